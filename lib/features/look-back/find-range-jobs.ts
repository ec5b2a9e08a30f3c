import type { Queryable } from "../../../db/connection";
import { hasJobs, readJobPage, selectJobs, type ListFilter } from "../../engine/store";
import { DEFAULT_BUDGET_MS } from "../../model/api/common";
import { consoleUrl } from "../../model/api/url";
import type { RangeJobs, RangeJobsQuery } from "./model/api";

/** The jobs that ran at a range's end are among the first to finish after it. */
const LATER_ROWS = 2000;
/** A job that has run for less will be in History by the time that the page has loaded and been read. */
const HOLDING_MS = 5000;

type Place = () => Promise<string | false>;

/** When the jobs that were under way at the range's end had finished. Failing those, the first that waited for a retry. */
async function readLaterEnd(sql: Queryable, { to, task, rule, queue }: RangeJobsQuery): Promise<Date | null> {
  const later = selectJobs(sql, {
    state: "finished",
    task,
    rule,
    finishedSince: to,
    order: "finished",
    limit: LATER_ROWS,
  });
  const [{ end }] = await sql<[{ end: Date | null }]>`
    select coalesce(max(finished_at) filter (where started_at < ${to}),
                    min(finished_at) filter (where created_at < ${to} and attempts > 1)) + interval '1 second' as "end"
    from (${later}) later where ${queue ? sql`queue = ${queue}` : sql`true`}`;
  return end;
}

/** Rollups count attempts and worker time, whose jobs may since have finished, still run, or wait for a retry. */
export async function findRangeJobs(sql: Queryable, query: RangeJobsQuery): Promise<RangeJobs> {
  const { from, to, about, ...who } = query;
  const any = async (order: "finished" | "due", filter: ListFilter): Promise<boolean> =>
    (await readJobPage(sql, { ...who, ...filter }, { order, limit: 1, budgetMs: DEFAULT_BUDGET_MS }, sql`id`))
      .rows.length > 0;

  const finished =
    (end: Date, state?: "failed"): Place =>
    async () =>
      (await any("finished", { state: state && [state], from, to: end })) &&
      consoleUrl("/history", { query: { ...who, state, from, to: end } });
  const running =
    (forMs: number): Place =>
    async () => {
      const where = sql`j.started_at < least(${to}::timestamptz, now() - ${forMs}::int * interval '1 ms')`;
      return (
        (await hasJobs(sql, { ...who, state: "running", where })) &&
        consoleUrl("/transactions", { query: who })
      );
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
