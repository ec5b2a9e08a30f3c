import type { Queryable } from "../../../db/connection";
import type { WorkerHolder } from "./model/api";
import { meanWorkers, type Range } from "./resolve-range";
import { readPeaks } from "./rollups/peaks";
import { statsIn, stepOf, stepTimes } from "./rollups/read-steps";
import { coarsestSpans } from "./rollups/tiers";

const RANKED = 8;

/** A node's reading of the database's clock is corrected as it goes, which may add a millisecond to a second. */
function rounded(workers: number): number {
  return workers < 1 ? Number(workers.toPrecision(2)) : Math.round(workers * 10) / 10;
}

/** The tasks and rules that held the workers longest, and then all the others as one. */
export async function readHolders(sql: Queryable, range: Range, queue?: string): Promise<WorkerHolder[]> {
  const rows = await sql<{ task: string | null; rule: string | null; heldMs: Record<number, number> }[]>`
    with ranked as (
      select task, rule from ${statsIn(sql, coarsestSpans(range), queue)}
      group by 1, 2 order by sum(held_ms) desc, 1, 2 limit ${RANKED}::int)
    select task, nullif(rule, '') as rule, json_object_agg(step, held_ms) as "heldMs" from (
      select ranked.task, ranked.rule, ${stepOf(sql, range)} as step, sum(held_ms) as held_ms
      from ${statsIn(sql, [range], queue)} left join ranked on (ranked.task, ranked.rule) = (stats.task, stats.rule)
      group by 1, 2, 3) steps
    group by steps.task, steps.rule having sum(held_ms) > 0
    order by task is null, sum(held_ms) desc, task, rule`;

  const times = stepTimes(range);
  const holders = rows.map(({ task, rule, heldMs }) => ({
    task,
    rule,
    heldMs: Object.values(heldMs).reduce((sum, ms) => sum + ms, 0),
    workers: times.map((_, step) => meanWorkers(heldMs[step] ?? 0, step, range)),
  }));
  const all = holders.reduce((sum, { heldMs }) => sum + heldMs, 0);
  const ranked = rows.flatMap(({ task, rule }) => (task === null ? [] : { task, rule: rule ?? "" }));
  const peaks = await readPeaks(sql, range, ranked, queue);
  return holders.map((holder, index) => ({
    ...holder,
    share: holder.heldMs / all,
    // Steps that an older release folded may have only their mean.
    peak: holder.task === null ? null : rounded(Math.max(peaks[index] ?? 0, ...holder.workers)),
  }));
}
