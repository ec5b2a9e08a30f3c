import type { CommandLine } from "../../../cli/toolkit/command";
import { confirm } from "../../../cli/toolkit/confirm";
import type { CommandContext } from "../../../cli/toolkit/local-api";
import type { RecipientDomainsEffect } from "../model/recipient-limit";
import type { routes } from "../routes";

type Flags = { anyWebhook?: boolean; dryRun?: boolean; yes?: boolean };

async function setDomains(
  { call, printReply }: CommandContext<typeof routes>,
  domains: string[],
  flags: Flags,
): Promise<void> {
  const { tellDomainsEffect } = await import("../model/recipient-limit");
  const lines = (effect: RecipientDomainsEffect): string[] => [
    ...tellDomainsEffect(effect),
    ...effect.examples.map(({ name, outside }) => `  ${name}: ${outside}`),
  ];
  const body = { domains, limitWebhooks: !flags.anyWebhook };
  const preview = await call("PATCH /recipient-domains", { body: { ...body, dryRun: true } });
  if (flags.dryRun)
    return printReply(preview, (effect) => ["Nothing was stored. With this list:", ...lines(effect)]);
  await confirm(tellDomainsEffect(preview).join(" "), flags);
  printReply(await call("PATCH /recipient-domains", { body }), lines);
}

export function addDomainCommands(cli: CommandLine): void {
  const command = cli.group<typeof routes>("domains", "limit the domains that reports may go to");
  command("list", "list the allowed domains")
    .json()
    .run(async ({ call, printReply }) =>
      printReply(await call("GET /recipient-domains"), ({ domains }) =>
        domains.length > 0 ? domains : ["Reports may go to any domain."],
      ),
    );
  command("set <domains...>", "allow only these domains, such as example.com and *.example.com")
    .json()
    .option("--any-webhook", "let webhooks go to any host")
    .option("--dry-run", "show which subscriptions it would stop, and store nothing")
    .option("-y, --yes", "do not ask before going ahead")
    .run(setDomains);
  command("clear", "allow any domain")
    .json()
    .option("-y, --yes", "do not ask before going ahead")
    .run((context, flags: Flags) => setDomains(context, [], flags));
}
