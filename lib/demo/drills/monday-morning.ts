import { stringify } from "csv-stringify/sync";
import type { Queryable } from "../../../db/connection";
import { databaseTime, importSubscriptions } from "../../features/subscriptions";
import { counted } from "../../model/text/words";
import { writeAudit } from "../../server/audit/write-audit";
import { CLOSED_MAILBOX } from "../outside/mail-server";
import { BRANCH_REPORT, deleteUnedited, noteReports, readEditedNames } from "./branch-reports";
import type { Drill, DrillContext } from "./drill";

const TOTAL = 20_000;
const DUE_AT_ONCE = 800;
// A drill starts inside a transaction, which may not idle for as long as one large file takes to read.
const ROWS_PER_FILE = 1000;
const NOTICE_MS = 5000;
const PATH = "/hooks/branches";
const TEAMS = ["Network", "Workplace", "Identity", "Databases"];
const ZONES = ["Europe/London", "Europe/Berlin", "America/New_York", "Asia/Singapore"];

/** A branch's weekly report. Of those due at once, four in five go to the webhook, and a few name a closed mailbox. */
function branchReport(index: number, cron: string, timezone: string, webUrl: string): Record<string, string> {
  const branch = String(index + 1).padStart(5, "0");
  const byWebhook = index < DUE_AT_ONCE && index % 5 !== 0;
  const bounces = index < DUE_AT_ONCE && index % 100 === 0;
  const addresses = `branch-${branch}@desk.example${bounces ? `, ${CLOSED_MAILBOX}` : ""}`;
  return {
    name: BRANCH_REPORT + branch,
    cron,
    timezone,
    task: "backlog-report",
    params: JSON.stringify({ team: TEAMS[index % TEAMS.length] }),
    type: byWebhook ? "webhook" : "email",
    to: byWebhook ? webUrl + PATH : addresses,
  };
}

/** It passes over the reports that an operator has edited. The rows have no `spread` column, so a spread stays too. */
async function load(
  { sql, actor, audit }: DrillContext,
  all: Record<string, string>[],
  edited: ReadonlySet<string>,
): Promise<void> {
  const rows = all.filter(({ name = "" }) => !edited.has(name));
  const detail = { created: 0, updated: 0, unchanged: 0 };
  for (let from = 0; from < rows.length; from += ROWS_PER_FILE) {
    const file = stringify(rows.slice(from, from + ROWS_PER_FILE), { header: true });
    const result = await importSubscriptions(sql, Buffer.from(file), { actor });
    for (const count of ["created", "updated", "unchanged"] as const) detail[count] += result[count];
  }
  await audit(sql, { action: "subscription.import", detail });
}

/** Run at each start of the demo, which would otherwise keep 20,000 subscriptions for good. */
export async function removeBranchReports(tx: Queryable): Promise<void> {
  const deleted = await deleteUnedited(tx);
  if (deleted === 0) return;
  const detail = { drill: mondayMorning.name, deleted };
  await writeAudit(tx, { actor: "demo", action: "subscription.delete", detail });
}

export const mondayMorning: Drill = {
  name: "monday-0830",
  title: "Monday 08:30",
  summary:
    "20,000 weekly reports are imported. Five seconds later 800 fall due at once, as the branches' webhook starts to answer 403.",
  watch:
    "Each of the 800 gets a record. 152 arrive by mail, 640 fail at the webhook and 8 meet a closed mailbox.",
  cure: "Mend the endpoint first, then rerun the deliveries from their finding. Spread the herd from its own.",
  view: { label: "Deliveries", path: "/deliveries" },
  async start(context): Promise<void> {
    const { sql, web } = context;
    const edited = await readEditedNames(sql);
    const others = Array.from({ length: TOTAL - DUE_AT_ONCE }, (_, index) => {
      const cron = `${(index % 12) * 5} ${6 + (index % 13)} * * ${1 + (index % 5)}`;
      return branchReport(DUE_AT_ONCE + index, cron, ZONES[(index % 7) % ZONES.length] ?? "UTC", web.url);
    });
    await load(context, others, edited);

    // The weekly moment that stands for Monday 08:30 is chosen last, since the import takes a while.
    const at = new Date((await databaseTime(sql)).getTime() + NOTICE_MS);
    const cron = `${at.getUTCSeconds()} ${at.getUTCMinutes()} ${at.getUTCHours()} * * ${at.getUTCDay()}`;
    const herd = Array.from({ length: DUE_AT_ONCE }, (_, index) => branchReport(index, cron, "UTC", web.url));
    await load(context, herd, edited);
    await noteReports(sql, edited);
    if (edited.size > 0) context.tell(`It has left ${counted(edited.size, "edited report")} alone.`);
    web.broken.add(PATH);
  },
  status: async ({ web }) => (web.broken.has(PATH) ? "Answering 403" : null),
  mend: { label: "Mend endpoint", run: ({ web }) => void web.broken.delete(PATH) },
};
