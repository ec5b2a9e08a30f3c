import { randomBytes } from "node:crypto";
import type { Queryable } from "../../db/connection";
import { addSavedReport } from "../features/reports";
import type { Content } from "../features/reports/model/api";
import { CLOSED_MAILBOX } from "./outside/mail-server";

const ROLE = "desk_reports";

/** Makes the role of saved reports, with a new password at each start, and returns its URL. */
export async function openReportsRole(tx: Queryable, databaseUrl: string): Promise<string> {
  const password = randomBytes(18).toString("hex");
  const verb = (await tx`select from pg_roles where rolname = ${ROLE}::text`).length > 0 ? "alter" : "create";
  await tx.unsafe(`${verb} role ${ROLE} login password '${password}'`);
  await tx.unsafe(`grant select on public.incident to ${ROLE}`);
  return databaseUrl.replace(/\/\/([^/?]*@)?/, `//${ROLE}:${password}@`);
}

const REPORTS: Content[] = [
  {
    name: "Incidents of a caller",
    description: "What one department has reported, for a subscription with a row for each caller",
    sql: `select number, title, priority, state, opened_at
from incident
where caller = :caller
  and opened_at::date <@ :period
order by id desc`,
    params: [
      { name: "caller", type: "text", default: "sales@desk.example" },
      { name: "period", type: "period", default: { $relative: "this month" } },
    ],
  },
  {
    name: "Callers",
    description: 'One row for each department, with its address in the column "to"',
    sql: `select distinct caller, caller as "to"
from incident
where caller <> '${CLOSED_MAILBOX}'
order by 1`,
    params: [],
  },
];

/** Only the first start with saved reports makes them, so that an analyst's edits and deletions stay. */
export async function saveReports(tx: Queryable): Promise<void> {
  const [{ used }] = await tx<
    [{ used: boolean }]
  >`select is_called as used from signalbox.saved_report_id_seq`;
  if (!used) for (const report of REPORTS) await addSavedReport(tx, report, "demo");
}
