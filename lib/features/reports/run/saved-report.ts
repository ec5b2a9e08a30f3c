import { selectJobs } from "../../../engine/store";
import type { Config } from "../../../model/config/config";
import { messageOf } from "../../../model/errors";
import type { JobContext } from "../../../model/jobs/task";
import type { Rows } from "../../../model/rows";
import type { Draft } from "../model/api";
import { takeValues } from "../model/params";
import { NO_SETTING, savedReportsOff } from "../model/role";
import { byDeclaration } from "./bind";
import { openRows } from "./cursor";
import { dueOf } from "./due-params";
import { openSavedSession } from "./saved-session";
import { ReportError } from "./sql-fault";

export interface RunOptions {
  /** No more rows than these are computed. */
  limit?: number;
  /** In place of the config's, if it is shorter. */
  timeoutMs?: number;
  /** By the server's clock, so that the time to connect and to plan is no part of it. */
  firstFetchMs?: number;
  /** A param that has no value is null. */
  partial?: boolean;
}

export async function runSaved(
  { sql, params }: Draft,
  given: unknown,
  ctx: JobContext,
  { savedReports }: Config,
  { limit, timeoutMs = Infinity, firstFetchMs, partial }: RunOptions = {},
): Promise<Rows> {
  if (!savedReports) throw new ReportError("off", savedReportsOff(NO_SETTING));
  const due = dueOf(ctx);
  let values: Record<string, unknown>;
  try {
    values = takeValues(params, given, due, { partial });
  } catch (error) {
    // By that name, as a task's schema refuses them.
    throw Object.assign(new ReportError("run", messageOf(error)), { name: "InvalidPayloadError" });
  }
  const query = { sql, names: params.map(({ name }) => name), bindings: byDeclaration(params, values) };
  const times = { timeoutMs: Math.min(timeoutMs, savedReports.timeout), firstFetchMs };
  const session = await openSavedSession(savedReports, sql, times, ctx);
  return openRows(session, query, due.timezone, limit);
}

/** The handler of `SAVED_TASK`. It runs the version that is the newest now. */
export async function runSavedJob(given: unknown, ctx: JobContext, config: Config): Promise<Rows> {
  const { sql, job } = ctx;
  const [draft] = await sql<Draft[]>`
    select v.sql, v.params from signalbox.saved_report r
    join signalbox.report_version v on (v.report_id, v.version) = (r.id, r.version)
    where r.id = (select concurrency_key::bigint from (${selectJobs(sql, { state: "live", id: job.id, limit: 1 })}) j
      where concurrency_key ~ '^[0-9]{1,18}$')`;
  if (!draft) throw new ReportError("run", "Its saved report has been deleted");
  return runSaved(draft, given, ctx, config);
}
