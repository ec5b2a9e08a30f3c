import type { Queryable } from "../../../../db/connection";
import type { ChoreContext } from "../../../engine/node/node-part";
import { startLoop, type Loop } from "../../../runtime/loop";
import { keepMs } from "../model/config";

const AT_ONCE = 10_000;
const LONGEST_REST_MS = 60_000;

/** One that a job waits for stays, however long that job's queue is paused. Returns whether to go on. */
export async function expireMessages(sql: Queryable, keep: number): Promise<boolean> {
  const { count } = await sql`
    delete from signalbox.message where id = any (array(
      select id from signalbox.message m
      where sent_at < now() - ${keep}::float8 * interval '1 ms'
        and (select id from signalbox.message_wait w where w.key = m.key limit 1) is null
      order by sent_at limit ${AT_ONCE}::integer for update skip locked))`;
  return count === AT_ONCE;
}

export function startMessageExpiry({ sql, log, settings }: ChoreContext): Loop {
  async function pass(): Promise<number> {
    const keep = keepMs(settings().engine);
    return (await expireMessages(sql, keep)) ? 0 : Math.min(LONGEST_REST_MS, keep / 4);
  }
  return startLoop({ name: "remove expired messages", intervalMs: LONGEST_REST_MS, log, pass });
}
