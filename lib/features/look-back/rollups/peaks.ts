import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { unionAll } from "../../../../db/fragments";
import { TASK_STAT_SECONDS } from "../../../../db/schema/rollups";
import { inSpan } from "./read-steps";
import { coarsestSpans, RAW, TIERS, type Span } from "./tiers";

// A peak is the most workers held over one second. Peaks do not add up, so the seconds of all nodes are added first.

/** Of each `(at, task, rule)` that `steps` gives: its peak in each queue, and in all together. */
function peaksOf(sql: Queryable, steps: Fragment): Fragment {
  const seconds = sql`${TASK_STAT_SECONDS}::int`;
  return sql`
    select at, queue, task, rule, max(workers) as peak, max(together) as peak_of_all_queues from (
      select at, queue, task, rule, sum(ms) / 1000 as workers,
        sum(sum(ms)) over (partition by at, task, rule, nth) / 1000 as together
      from (select distinct at, task, rule from (${steps}) given) steps join signalbox.task_stat using (at, task, rule),
        unnest(coalesce(held_by_second, array_fill((held_ms / ${seconds})::real, array[${seconds}])))
          with ordinality as second (ms, nth)
      group by at, queue, task, rule, nth) seconds
    group by at, queue, task, rule`;
}

/** Raises the peaks of the tiers' rows that these rows of `task_stat` have been folded into. */
export async function foldPeaks(
  tx: Queryable,
  rows: readonly { at: Date; task: string; rule: string }[],
): Promise<void> {
  const keys = JSON.stringify(rows.map(({ at, task, rule }) => ({ at, task, rule })));
  const steps = tx`select * from json_to_recordset(${keys}::text::json) as t (at timestamptz, task text, rule text)`;
  await tx`
    update signalbox.task_rollup r
    set peak = greatest(r.peak, p.own), peak_of_all_queues = greatest(r.peak_of_all_queues, p.together)
    from (
      select seconds, date_bin(seconds * interval '1 second', at, 'epoch') as at, queue, task, rule,
        max(peak)::real as own, max(peak_of_all_queues)::real as together
      from (${peaksOf(tx, steps)}) peaks, unnest(${TIERS.map((tier) => tier.seconds)}::int[]) as tier (seconds)
      group by 1, 2, 3, 4, 5) p
    where (r.seconds, r.at, r.queue, r.task, r.rule) = (p.seconds, p.at, p.queue, p.task, p.rule)
      and (r.peak is null or r.peak < p.own or r.peak_of_all_queues < p.together)`;
}

/** The peak of each of these tasks and rules over a range, in their order. An empty `rule` is for none. */
export async function readPeaks(
  sql: Queryable,
  range: Span,
  holders: readonly { task: string; rule: string }[],
  queue: string | undefined,
): Promise<number[]> {
  const chosen = (span: Span): Fragment =>
    sql`${inSpan(sql, span)} and task = any (${holders.map(({ task }) => task)}::text[])`;
  const columns = sql`queue, task, rule, ${sql(queue ? "peak" : "peak_of_all_queues")} as peak`;
  const parts = coarsestSpans(range).flatMap((span) => {
    const raw = span.seconds === RAW.seconds;
    const steps = sql`select * from signalbox.task_stat where ${chosen(span)} ${raw ? sql`` : sql`and not folded`}`;
    const unfolded = sql`select ${columns} from (${peaksOf(sql, steps)}) peaks`;
    const folded = sql`select ${columns} from signalbox.task_rollup where seconds = ${span.seconds}::int and ${chosen(span)}`;
    return raw ? [unfolded] : [unfolded, folded];
  });
  const rows = await sql<{ task: string; rule: string; peak: number | null }[]>`
    select task, rule, max(peak)::float8 as peak
    from (${unionAll(sql, parts)}) parts
    where ${queue ? sql`queue = ${queue}` : sql`true`} group by 1, 2`;
  return holders.map(
    ({ task, rule }) => rows.find((row) => row.task === task && row.rule === rule)?.peak ?? 0,
  );
}
