import type { Queryable } from "../../../../db/connection";
import type { Tally } from "../../../model/tally";
import type { StepCounts } from "./count-steps";
import { tallyColumns, tallyOf, tallyRows } from "./fragments";

/** A row of `task_stat`. `at` is in milliseconds since 1970. */
export interface Stat extends Tally {
  at: number;
  queue: string;
  task: string;
  rule: string;
  /** `heldMs` in each of its seconds. Without it the time counts as evenly spread. */
  heldBySecond?: number[];
  byStep?: StepCounts;
  release?: string;
}

/** Writes a node's rows whole. One that has been folded remembers by how much, so that only the rest is added. */
export async function storeStats(sql: Queryable, nodeId: string, stats: readonly Stat[]): Promise<void> {
  await sql`
    insert into signalbox.task_stat as s (at, node_id, queue, task, rule, ${tallyColumns(sql)}, held_by_second, by_step, release)
    select to_timestamp(at / 1000), ${nodeId}::int8, queue, task, rule, ${tallyColumns(sql)}, "heldBySecond", "byStep", release
    from ${tallyRows(sql, stats)}
    on conflict (at, node_id, queue, task, rule) do update set
      completed = excluded.completed, failed = excluded.failed, killed = excluded.killed, busy_ms = excluded.busy_ms,
      wait_ms = excluded.wait_ms, held_ms = excluded.held_ms, durations = excluded.durations, waits = excluded.waits,
      held_by_second = excluded.held_by_second, spent = excluded.spent, by_step = excluded.by_step,
      folded = false, folded_part = case when s.folded then ${tallyOf(sql, "s")} else s.folded_part end`;
}
