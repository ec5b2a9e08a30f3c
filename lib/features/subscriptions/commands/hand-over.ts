import { confirm } from "../../../cli/toolkit/confirm";
import type { CommandContext } from "../../../cli/toolkit/local-api";
import { say } from "../../../cli/toolkit/output";
import { SignalboxError } from "../../../model/errors";
import { formatCount } from "../../../model/text/words";
import { tellHandOver } from "../model/hand-over";
import type { routes } from "../routes";

export interface HandOverFlags {
  to?: string;
  toNobody?: boolean;
  from?: string;
  unowned?: boolean;
  search?: string;
  task?: string;
  yes?: boolean;
}

export async function handOver(
  { call, printReply }: CommandContext<typeof routes>,
  ids: string[],
  flags: HandOverFlags,
): Promise<void> {
  const { to = null, toNobody = false, from: analyst, unowned, search: q, task } = flags;
  if (toNobody === (to !== null))
    throw new SignalboxError("invalid", "Give either --to <analyst> or --to-nobody.");
  const body = { to, filter: { q, task, analyst, unowned, ids: ids.length > 0 ? ids : undefined } };
  const preview = await call("POST /subscriptions/hand-over", { body: { ...body, dryRun: true } });
  for (const { reason, count } of preview.skips) say(`${formatCount(count)} skipped: ${reason}`);
  if (preview.handed > 0) await confirm(tellHandOver(preview, "This would hand"), flags);
  const result = await call("POST /subscriptions/hand-over", { body: { ...body, plan: preview.plan } });
  printReply(result, () => [tellHandOver(result)]);
}
