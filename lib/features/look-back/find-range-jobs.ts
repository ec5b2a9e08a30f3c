import type { Queryable } from "../../../db/connection";
import { indexedRead } from "../../../db/indexed-read";
import { hasJobs, readJobPage, selectJobs, type ListFilter } from "../../engine/store";
import { DEFAULT_BUDGET_MS } from "../../model/api/common";
import { consoleUrl } from "../../model/api/url";
import type { RangeJobs, RangeJobsQuery } from "./model/api";

/** The jobs that ran at a range's end are among the first to finish after it. */
const LATER_ROWS = 2000;
/** A job that has run for less will be in History by the time that the page has loaded and been read. */
const HOLDING_MS = 5000;

/** When the jobs that were under way at the range's end had finished. Failing those, the first that waited for a retry. */
async function readLaterEnd(sql: Queryable, { to, task, rule, queue }: RangeJobsQuery): Promise<Date | null> {
  const finished = { state: "finished", task, rule, finishedSince: to } as const;
  const later = selectJobs(sql, { ...finished, order: "finished", limit: LATER_ROWS });
  const [{ end }] = await indexedRead(
    sql,
    (tx) => tx<[{ end: Date | null }]>`
    select coalesce(max(finished_at) filter (where started_at < ${to}),
                    min(finished_at) filter (where created_at < ${to} and attempts > 1)) + interval '1 second' as "end"
    from (${later}) later where ${queue ? sql`queue = ${queue}` : sql`true`}`,
  );
  return end;
}

/** Rollups count attempts and worker time, whose jobs may since have finished, still run, or wait for a retry. */
export async function findRangeJobs(sql: Queryable, query: RangeJobsQuery): Promise<RangeJobs> {
  const { from, to, about, ...who } = query;
  const lists = async (order: "finished" | "due", filter: ListFilter): Promise<boolean> => {
    const page = { order, limit: 1, budgetMs: DEFAULT_BUDGET_MS };
    return (await readJobPage(sql, { ...who, ...filter }, page, sql`id`)).rows.length > 0;
  };

  // Each gives the address of its page, if that lists any of the jobs.
  const finished = (end: Date, state?: "failed") => async (): Promise<string | false> =>
    (await lists("finished", { state: state && [state], from, to: end })) &&
    consoleUrl("/history", { query: { ...who, state, from, to: end } });
  const running = (forMs: number) => async (): Promise<string | false> => {
    const where = sql`j.started_at < least(${to}::timestamptz, now() - ${forMs}::int * interval '1 ms')`;
    const any = await hasJobs(sql, { ...who, state: "running", where });
    return any && consoleUrl("/transactions", { query: who });
  };
  const waiting = async (): Promise<string | false> =>
    (await lists("due", { state: ["ready", "prefetched", "scheduled", "parked"], to })) &&
    consoleUrl("/triggers", { query: who });

  const end = (await readLaterEnd(sql, query)) ?? to;
  const pages = {
    workers: [running(HOLDING_MS), finished(end), running(0), waiting],
    attempts: [finished(to), running(0), finished(end), waiting],
    failures: [finished(to, "failed"), finished(end, "failed"), waiting, finished(end), running(0)],
  };
  for (const page of pages[about]) {
    const href = await page();
    if (href) return { href };
  }
  return { href: null };
}
