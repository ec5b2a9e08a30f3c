import type { Queryable } from "../../../../db/connection";
import { addTally, sumTallies, type Tally } from "../../../model/tally";
import { tallyOf } from "./fragments";

/** An empty `queue` holds the runs of sync rules, which are also part of their writes' attempts. */
export interface TaskTotal extends Tally {
  queue: string;
  task: string;
}

/** Every attempt there has been, by queue and task. One statement, so that a fold meanwhile moves no count. */
export async function readTaskTotals(sql: Queryable): Promise<TaskTotal[]> {
  const rows = await sql<{ queue: string; task: string; tally: Tally; foldedPart: Tally | null }[]>`
    select queue, task, ${tallyOf(sql, "t")} as tally, null::jsonb as "foldedPart" from signalbox.task_total t
    union all
    select queue, task, ${tallyOf(sql, "s")}, folded_part from signalbox.task_stat s where not folded
    order by queue, task`;
  return sumTallies(
    rows.map(({ tally, foldedPart, ...key }) => [key, foldedPart ? addTally(tally, foldedPart, -1) : tally]),
  );
}
