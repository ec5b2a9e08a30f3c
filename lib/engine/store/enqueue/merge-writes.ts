import { byIndex } from "../../../../db/by-index";
import type { Sql } from "../../../../db/connection";

/** Each key takes a subtransaction or two, and past 64 of those every snapshot on the server is slower. */
const KEYS = 30;

/**
 * Makes the jobs of the keyed rules' writes that their own transactions could not merge. A key that another transaction
 * holds is left for the next call, and holds up no other. Stops after `forMs`, and returns whether more may remain.
 */
export async function mergeKeyedWrites(sql: Sql, forMs = Infinity): Promise<boolean> {
  const until = performance.now() + forMs;
  let [after, mergedAny] = [{ task: "", key: "" }, false];
  for (;;) {
    const keys = await byIndex(
      sql,
      sql<(typeof after & { merged: boolean })[]>`
      select task, key, signalbox.merge_writes(array[task], array[key], 1) as merged from (
        select distinct task, key from signalbox.keyed_write where (task, key) > (${after.task}::text, ${after.key}::text)
        order by task, key limit ${KEYS}::integer) as next`,
    );
    const last = keys[KEYS - 1];
    if (!last) return false;
    mergedAny ||= keys.some(({ merged }) => merged);
    if (mergedAny && performance.now() > until) return true;
    after = last;
  }
}
