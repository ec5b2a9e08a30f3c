import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { awaitCallbacks, endRounds } from "../waiting/callbacks";
import type { Outcome } from "./outcome";

/** After any other outcome the job runs the same step again, on its way to the same wait. */
const ENDS_ROUND: readonly Outcome["next"]["kind"][] = ["callback", "continue", "work-items"];

/** Has some node look at these fan-outs. It takes no lock that a node which is advancing them could hold. */
export async function nudgeFanOuts(sql: Queryable, ids: readonly string[]): Promise<void> {
  await sql`insert into signalbox.fan_out_inbox (fan_out_id) select unnest(${ids}::bigint[])`;
  await notify(sql, "fan-outs");
}

/**
 * Starts what newly parked jobs wait for, in the transaction that ends their claims. A staged fan-out becomes real
 * only here, so an attempt that crashes, or whose outcome is refused, makes no work items.
 */
export async function startWaits(tx: Queryable, outcomes: readonly Outcome[]): Promise<void> {
  await endRounds(
    tx,
    outcomes.flatMap(({ jobId, next }) => (ENDS_ROUND.includes(next.kind) ? jobId : [])),
  );
  await awaitCallbacks(
    tx,
    outcomes.flatMap(({ jobId, next }) => (next.kind === "callback" ? { jobId, ...next } : [])),
  );
  const fanOuts = outcomes.flatMap(({ next }) => (next.kind === "work-items" ? next.on : []));
  if (fanOuts.length === 0) return;
  await tx`update signalbox.fan_out set state = 'running' where id = any (${fanOuts}::bigint[])`;
  await nudgeFanOuts(tx, fanOuts);
}
