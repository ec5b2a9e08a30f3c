import type { Queryable } from "../../../../db/connection";
import { firstState, type WatchState } from "./watch-state";

/** A process that dies in mid-pass holds the others up for this long. */
export const CLAIM_MS = 8000;

export interface PassClaim {
  number: string;
  now: number;
  state: WatchState;
}

/**
 * The next pass if it is due and no one else has it, or else the milliseconds until it is due. One that lies further
 * ahead than any wait is due too: the clock has stepped back.
 */
export async function claimPass(sql: Queryable): Promise<PassClaim | number> {
  const [row] = await sql<{ number: string | null; state: WatchState | null; now: Date; dueInMs: number }[]>`
    with taken as (
      update signalbox.finding_watch set turn = turn + 1, next_at = now() + ${CLAIM_MS}::int * interval '1 ms'
      where only_row in (
        select only_row from signalbox.finding_watch
        where next_at <= now()
          or next_at > clock_timestamp() + greatest(${CLAIM_MS}::float8, (state ->> 'intervalMs')::float8) * interval '1 ms'
        for update skip locked)
      returning turn, state)
    select taken.turn as number, taken.state, now(), date_part('epoch', w.next_at - now()) * 1000 as "dueInMs"
    from signalbox.finding_watch w left join taken on true`;
  if (!row) {
    await sql`insert into signalbox.finding_watch (turn, next_at, state) values (0, now(), '{}') on conflict do nothing`;
    return 0;
  }
  if (row.number === null) return row.dueInMs;
  return { number: row.number, now: row.now.getTime(), state: { ...firstState(), ...row.state } };
}

export async function extendClaim(sql: Queryable, { number }: PassClaim): Promise<void> {
  await sql`
    update signalbox.finding_watch set next_at = now() + ${CLAIM_MS}::int * interval '1 ms' where turn = ${number}::int8`;
}

/** False if the claim has passed to another process, whose view is the newer. */
export async function finishPass(
  sql: Queryable,
  { number, state }: PassClaim,
  intervalMs: number,
  changed: boolean,
): Promise<boolean> {
  const { count } = await sql`
    update signalbox.finding_watch
    set state = ${JSON.stringify({ ...state, intervalMs })}::text::json, next_at = now() + ${intervalMs}::int * interval '1 ms',
      changed_at = case when ${changed}::boolean then now() else changed_at end
    where turn = ${number}::int8`;
  return count > 0;
}
