import { transaction, type Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import type { LiveState } from "../../../model/states";
import { makePartitions } from "../history/partitions";
import { finishJobs } from "./finish-jobs";
import { nudgeFanOuts } from "./park-jobs";

export type StopAction = "kill" | "cancel";

export interface Stops {
  /** Waiting jobs, now cancelled, or parked ones, now killed. */
  ended: string[];
  /** Claimed jobs whose node has been asked. One that is cancelled runs on if it has just started. */
  requested: string[];
}

interface Stoppable {
  id: string;
  state: LiveState;
  claimed: boolean;
  /** The fan-out that it is parked on, and the one that it is an item of. */
  parentOf: string | null;
  itemOf: string | null;
}

const ITEMS_AT_ONCE = 5000;

/**
 * Cancels the work items of these fan-outs that have not started, and with `kill` kills those that have, unless they
 * are spared. It takes a batch, and passes over locked rows so as never to deadlock with an outcome. Nodes repeat it until none is left.
 */
export async function stopItems(
  tx: Queryable,
  fanOutIds: readonly string[],
  actor: string,
  { kill }: { kill: boolean },
): Promise<void> {
  const items = await tx<{ id: string; running: boolean; spared: boolean }[]>`
    select item.*, spared from unnest(${fanOutIds}::bigint[]) as fan (id),
      lateral (select exists (select from signalbox.fan_out_spared where fan_out_id = fan.id) as spared) as mark, lateral (
      select id, state = 'running' as running from signalbox.job
      where item_of = fan.id and stop is null and (${kill}::boolean and not spared or state <> 'running')
      order by item_position limit ${ITEMS_AT_ONCE} for update skip locked) as item
    limit ${ITEMS_AT_ONCE}`;
  for (const [action, spareRunning] of [
    ["cancel", false],
    ["cancel", true],
    ["kill", false],
  ] as const) {
    const ids = items
      .filter(({ running, spared }) => running === (action === "kill") && spared === spareRunning)
      .map((item) => item.id);
    if (ids.length > 0) await stopJobs(tx, ids, action, actor, { spareRunning });
  }
}

/**
 * A kill fits any claimed or parked job, and a cancel any that is not known to be running. Others are left out.
 * Either reaches all below a job that has fanned out: with `spareRunning`, all but the items that are running.
 */
export function stopJobs(
  sql: Queryable,
  ids: readonly string[],
  action: StopAction,
  actor: string,
  { spareRunning = false } = {},
): Promise<Stops> {
  return transaction(sql, async (tx) => {
    const rows = await tx<Stoppable[]>`
      select id, state, claim is not null as claimed, item_of as "itemOf",
        case waits_for when 'work-items' then parked_on end as "parentOf"
      from signalbox.job
      where id = any (${ids}::bigint[]) order by id for update`;
    const fitting = rows.filter((row) =>
      action === "kill" ? row.claimed || row.state === "parked" : row.state !== "running",
    );
    const requested = fitting.filter((row) => row.claimed).map((row) => row.id);
    const ended = fitting.filter((row) => !row.claimed).map((row) => row.id);

    if (requested.length > 0) {
      await tx`
        update signalbox.job set stop = ${action}, stop_by = ${actor}, stop_holds = null
        where id = any (${requested}::bigint[]) and (stop is distinct from 'kill' or stop_holds)`;
      await notify(tx, "commands");
    }
    if (ended.length > 0) {
      const state = action === "kill" ? "killed" : "cancelled";
      await makePartitions(tx);
      await finishJobs(
        tx,
        ended.map((jobId) => ({ jobId, claim: null, state, attempt: null, stopBy: actor })),
      );
      await notify(tx, "changes");
    }
    const fanOuts = fitting.flatMap((row) => row.parentOf ?? []);
    if (fanOuts.length > 0) {
      if (spareRunning)
        await tx`insert into signalbox.fan_out_spared select unnest(${fanOuts}::bigint[]) on conflict do nothing`;
      await stopItems(tx, fanOuts, actor, { kill: true });
      await nudgeFanOuts(tx, fanOuts);
    } else if (fitting.some((row) => row.itemOf !== null && !row.claimed)) await notify(tx, "fan-outs");
    return { ended, requested };
  });
}
