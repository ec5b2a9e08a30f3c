import type { Queryable } from "../../../db/connection";
import { consoleUrl } from "../../model/api/url";
import { FINISHED_STATES } from "../../model/states";
import { findJobs } from "../jobs";
import type { JobFilter } from "../jobs/model/jobs";
import type { RangeJobs, RangeJobsQuery } from "./model/api";

/** The jobs that ran at a range's end are among the first to finish after it. */
const LATER_ROWS = 2000;
/** A job that has run for less will be in History by the time that the page has loaded and been read. */
const HOLDING_MS = 5000;

type Place = () => Promise<string | false>;

/** When the jobs that were under way at the range's end had finished. Failing those, the first that waited for a retry. */
async function readLaterEnd(sql: Queryable, { to, task, rule, queue }: RangeJobsQuery): Promise<Date | null> {
  const [{ end }] = await sql<[{ end: Date | null }]>`
    select coalesce(max(finished_at) filter (where started_at < ${to}),
                    min(finished_at) filter (where created_at < ${to} and attempts > 1)) + interval '1 second' as "end"
    from (
      select queue, created_at, started_at, finished_at, attempts from signalbox.job_history
      where finished_at >= ${to} ${task ? sql`and task = ${task}` : sql``} ${rule ? sql`and rule = ${rule}` : sql``}
      order by finished_at limit ${LATER_ROWS}::int) later
    where ${queue ? sql`queue = ${queue}` : sql`true`}`;
  return end;
}

/** Rollups count attempts and worker time, whose jobs may since have finished, still run, or wait for a retry. */
export async function findRangeJobs(sql: Queryable, query: RangeJobsQuery): Promise<RangeJobs> {
  const { from, to, about, ...who } = query;
  const any = async (order: "finished" | "due", filter: JobFilter): Promise<boolean> =>
    (await findJobs(sql, { ...who, ...filter, order, limit: 1 })).items.length > 0;

  const finished =
    (end: Date, state?: "failed"): Place =>
    async () =>
      (await any("finished", { state: state ? [state] : [...FINISHED_STATES], from, to: end })) &&
      consoleUrl("/history", { query: { ...who, state, from, to: end } });
  const running =
    (forMs: number): Place =>
    async () => {
      const { task, rule, queue } = who;
      const [job] = await sql`
        select from signalbox.job
        where node_id is not null and state = 'running'
          and started_at < least(${to}::timestamptz, now() - ${forMs}::int * interval '1 ms')
          ${task ? sql`and task = ${task}` : sql``} ${rule ? sql`and rule = ${rule}` : sql``}
          ${queue ? sql`and queue = ${queue}` : sql``}
        limit 1`;
      return job !== undefined && consoleUrl("/transactions", { query: who });
    };
  const waiting: Place = async () =>
    (await any("due", { state: ["ready", "prefetched", "scheduled", "parked"], to })) &&
    consoleUrl("/triggers", { query: who });

  const end = (await readLaterEnd(sql, query)) ?? to;
  const places = {
    workers: [running(HOLDING_MS), finished(end), running(0), waiting],
    attempts: [finished(to), running(0), finished(end), waiting],
    failures: [finished(to, "failed"), finished(end, "failed"), waiting, finished(end), running(0)],
  };
  for (const place of places[about]) {
    const href = await place();
    if (href) return { href };
  }
  return { href: null };
}
