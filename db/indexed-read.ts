import { transaction, type Queryable } from "./connection";

/**
 * Runs reads that a `limit` or a range keeps short. The planner prices them by the size of their tables, and on large
 * ones would spend longer compiling them, or starting helper processes, than they take, and would read all of a
 * range before the limit applies. One plan for all values
 * would be as wrong: a task may have ten jobs or ten million.
 */
export function indexedRead<T>(sql: Queryable, read: (tx: Queryable) => Promise<T>): Promise<T> {
  return transaction(sql, async (tx) => {
    await tx`
      select set_config('jit', 'off', true), set_config('max_parallel_workers_per_gather', '0', true),
        set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
        set_config('plan_cache_mode', 'force_custom_plan', true)`;
    return read(tx);
  });
}
