import { arrayText } from "../../../db/array-text";
import type { Queryable } from "../../../db/connection";
import { notify } from "../../../db/notifications";
import {
  lockJobs,
  stopJobs,
  type EndedJob,
  type JobHooks,
  type OwnedJob,
  type StopAction,
} from "../../engine/store";
import { toStorable } from "../../model/text/storable-text";
import { formatCount } from "../../model/text/words";

const ITEMS_AT_ONCE = 5000;

/** The fan-outs that these jobs are parked on. */
function fanOutsOf(jobs: readonly OwnedJob[]): string[] {
  return jobs.flatMap(({ waitsFor, parkedOn }) => (waitsFor === "work-items" && parkedOn) || []);
}

/** Has some node look at these fan-outs. It takes no lock that a node which is advancing them could hold. */
async function wakeFanOuts(tx: Queryable, ids: readonly string[]): Promise<void> {
  await tx`insert into signalbox.fan_out_inbox (fan_out_id) select unnest(${ids}::bigint[])`;
  await notify(tx, "fan-outs");
}

/**
 * Cancels the work items of these fan-outs that have not started, and with `kill` kills those that have, unless they
 * are spared. It takes a batch, and passes over locked rows so as never to deadlock with an outcome. Nodes repeat it
 * until none is left.
 */
export async function stopItems(
  tx: Queryable,
  ids: readonly string[],
  actor: string,
  { kill }: { kill: boolean },
): Promise<void> {
  const marks = await tx<{ id: string }[]>`
    select fan_out_id as id from signalbox.fan_out_spared where fan_out_id = any (${ids}::bigint[])`;
  const spared = new Set<string | null>(marks.map(({ id }) => id));
  const toKill = kill ? ids.filter((id) => !spared.has(id)) : [];
  const where = tx`j.stop is null and (j.state <> 'running' or j.item_of = any (${toKill}::bigint[]))`;
  const batch = { itemOf: ids, where, skipLocked: true, limit: ITEMS_AT_ONCE };
  const items = await lockJobs(tx, batch, ["id", "state", "itemOf"]);
  async function stop(action: StopAction, spareRunning: boolean): Promise<void> {
    const chosen = items
      .filter((item) => (item.state === "running") === (action === "kill"))
      .flatMap((item) => (spared.has(item.itemOf) === spareRunning ? item.id : []));
    if (chosen.length > 0) await stopJobs(tx, chosen, action, actor, { spareRunning });
  }
  await stop("cancel", false);
  await stop("cancel", true);
  await stop("kill", false);
}

/** What a fan-out groups its failures by. */
function errorLine({ error }: EndedJob): string | null {
  return error && toStorable(`${error.name}: ${error.message.slice(0, 200)}`);
}

/** Records how each item ended, with one note in the inbox to each fan-out. */
async function noteEnds(tx: Queryable, items: readonly EndedJob[]): Promise<void> {
  await tx`
    with items as (
      insert into signalbox.work_item (fan_out_id, job_id, position, stage, state, result, error)
      select unnest(${arrayText(items, (item) => item.itemOf)}::text::bigint[]),
        unnest(${arrayText(items, (item) => item.id)}::text::bigint[]),
        unnest(${arrayText(items, (item) => item.itemPosition)}::text::integer[]),
        unnest(${arrayText(items, (item) => item.itemStage)}::text::smallint[]),
        unnest(${arrayText(items, (item) => item.state)}::text::text[]),
        unnest(${arrayText(items, (item) => item.result)}::text::text[]),
        unnest(${arrayText(items, errorLine)}::text::text[])
      returning fan_out_id, position, stage, state)
    insert into signalbox.fan_out_inbox (fan_out_id, positions, stages, states)
    select fan_out_id, array_agg(position), array_agg(stage), array_agg(state) from items group by fan_out_id`;
  // A node that has run an item looks for itself.
  if (items.some((item) => item.outcome === null)) await notify(tx, "fan-outs");
}

export const hooks: JobHooks = {
  async ended(tx, jobs) {
    const items = jobs.filter((job) => job.itemOf !== null);
    if (items.length > 0) await noteEnds(tx, items);

    // A kill or a cancel reaches all below a parent. One call of `stopJobs` has ended them all.
    const stopped = jobs.filter((job) => job.state === "killed" || job.state === "cancelled");
    const fanOuts = fanOutsOf(stopped);
    if (fanOuts.length === 0) return;
    if (stopped[0]?.spareRunning)
      await tx`insert into signalbox.fan_out_spared select unnest(${fanOuts}::bigint[]) on conflict do nothing`;
    await stopItems(tx, fanOuts, stopped[0]?.stopBy ?? "signalbox", { kill: true });
    await wakeFanOuts(tx, fanOuts);
  },

  /** A staged fan-out becomes real only here, so an attempt that crashes, or whose outcome is refused, makes no items. */
  async requeued(tx, jobs) {
    const fanOuts = fanOutsOf(jobs);
    if (fanOuts.length === 0) return;
    await tx`update signalbox.fan_out set state = 'running' where id = any (${fanOuts}::bigint[])`;
    await wakeFanOuts(tx, fanOuts);
  },

  async explainWaits(sql, jobs) {
    type Counts = Record<"total" | "ended" | "inFlight" | "failed", number>;
    const rows = await sql<(Counts & { id: string; stopping: boolean })[]>`
      select job_id as id, total, started - in_flight as ended, in_flight as "inFlight", failed, state = 'stopping' as stopping
      from signalbox.fan_out where id = any (${fanOutsOf(jobs)}::bigint[])`;
    return rows.map(({ id, total, ended, inFlight, failed, stopping }) => {
      const message = stopping
        ? `Too many targets have failed (${formatCount(failed)}). Waiting for the ${formatCount(inFlight)} in flight to end`
        : `Waiting for its work items: ${formatCount(ended)} of ${formatCount(total)} targets have ended, and ${formatCount(inFlight)} are in flight`;
      return [id, { reason: "work-items", message, cause: null }];
    });
  },

  async describe(sql, id) {
    const fanOuts = await sql`
      select from signalbox.fan_out where job_id = ${id}::bigint and state not in ('staged', 'expired')`;
    return { fannedOut: fanOuts.length > 0 };
  },
};
