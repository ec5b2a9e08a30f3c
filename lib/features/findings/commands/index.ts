import { writeFile } from "node:fs/promises";
import { awaitBulk, refuseUnfinished, stopOnInterrupt } from "../../../cli/toolkit/bulk";
import type { CommandLine } from "../../../cli/toolkit/command";
import { confirm } from "../../../cli/toolkit/confirm";
import { duration } from "../../../cli/toolkit/flags";
import type { Finding } from "../model/api";
import type { routes } from "../routes";
import { findingLines, stateOf } from "./finding-lines";

const marked = (finding: Finding): string[] => [`Finding ${finding.id} is ${stateOf(finding)}`];

export function commands(cli: CommandLine): void {
  const command = cli.group<typeof routes>("findings", "list findings, and apply their remedies");
  command("list", "list the open findings, the most severe first")
    .details("With --state or --leftovers, it lists past ones.")
    .paged()
    .option("--state <state>", "open, closed or all")
    .option("--kind <kinds>", "only those of these kinds")
    .option("--severity <severity>", "warning or critical")
    .option("--leftovers", "only closed ones whose jobs or deliveries are still failed, killed or held")
    .run(
      async (
        { call, page, printPage },
        { state, kind, severity, leftovers }: Record<string, string | undefined>,
      ) =>
        printPage(
          await call("GET /findings", { query: { state, kind, severity, leftovers, ...page } }),
          ["ID", "SEVERITY", "KIND", "STATE", "OPENED", "SUMMARY"],
          (each) => [each.id, each.severity, each.kind, stateOf(each), each.openedAt, each.summary],
        ),
    );
  command("show <id>", "show a finding with its evidence and remedies")
    .json()
    .run(async ({ call, printReply }, id: string) => {
      const finding = await call("GET /findings/:id", { params: { id } });
      printReply(finding, () => findingLines(finding, { evidence: true }));
    });
  command("remedy <id> <remedy>", "preview a remedy, then apply it")
    .details("A destructive one asks first.")
    .previewed()
    .run(async (context, id: string, remedy: string, flags: { dryRun?: boolean; yes?: boolean }) => {
      const { call, printReply } = context;
      const [route, params] = ["POST /findings/:id/remedies/:remedy", { id, remedy }] as const;
      const preview = await call(route, { params, body: { dryRun: true } });
      if (flags.dryRun) return printReply(preview, ({ message }) => [message]);
      await confirm(preview.message, { yes: flags.yes || !preview.remedy.destructive });

      const result = await call(route, { params, body: { plan: preview.plan } });
      printReply(result, ({ message }) => [message]);
      if (result.bulkId === null) return;
      stopOnInterrupt(context, result.bulkId);
      refuseUnfinished(await awaitBulk(context, result.bulkId));
    });
  command(
    "export <id> [file]",
    "write a finding's post-mortem as Markdown, to a file or to standard output",
  ).run(async ({ send }, id: string, file: string | undefined) => {
    const report = await (await send("GET /findings/:id/report", { params: { id } })).text();
    if (file && file !== "-") await writeFile(file, report);
    else process.stdout.write(report);
  });
  command("acknowledge <id>", "say that you are dealing with a finding")
    .json()
    .run(async ({ call, printReply }, id: string) =>
      printReply(await call("POST /findings/:id/acknowledge", { params: { id } }), marked),
    );
  command("mute <id>", "silence a finding's cause for a time")
    .json()
    .option("--for <duration>", "how long (default: 1h)", duration)
    .run(async ({ call, printReply }, id: string, flags: { for?: string }) =>
      printReply(await call("POST /findings/:id/mute", { params: { id }, body: { for: flags.for } }), marked),
    );
  command("unmute <id>", "end a finding's mute")
    .json()
    .run(async ({ call, printReply }, id: string) =>
      printReply(await call("POST /findings/:id/unmute", { params: { id } }), marked),
    );
}
