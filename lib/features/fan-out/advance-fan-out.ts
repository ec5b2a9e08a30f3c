import { eq, sql as fragment } from "drizzle-orm";
import { transaction, type Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { fanOut } from "../../../db/schema/fan-out";
import { lockJobs, readJobs } from "../../engine/store";
import { bandSize, emptyStageCounts } from "../../model/jobs/fan-out";
import type { FinishedState } from "../../model/states";
import { stopItems } from "./job-hooks";
import { resumeNested } from "./rerun-targets";
import { PARENT_FIELDS, settleFanOut } from "./settle-fan-out";
import type { StoredFanOut } from "./stored-fan-out";

// The transaction that ends work items also notes them in the inbox. Here the notes are taken and acted on in one
// transaction, so whoever crashes when, each end leads to its next stage exactly once.

const BATCH_ITEMS = 5000;
const BATCH_BYTES = 16 * 2 ** 20;
const BATCH_NOTES = 200;

interface Note {
  positions: number[] | null;
  stages: number[];
  states: FinishedState[];
}

/** The items to start next, as two arrays of one length. */
type NextStages = Record<"positions" | "stages", number[]>;

/** The oldest notes, up to about `items` ends. */
function takeNotes(tx: Queryable, id: string, items: number): Promise<Note[]> {
  return tx<Note[]>`
    delete from signalbox.fan_out_inbox where ctid = any (array(
      select ctid from (
        select ctid, sum(size) over (rows unbounded preceding) - size as before from (
          select ctid, coalesce(cardinality(positions), 0) as size from signalbox.fan_out_inbox
          where fan_out_id = ${id}::bigint order by id limit ${BATCH_NOTES}) as oldest
      ) as sized where before < ${items}::integer))
    returning positions, stages, states`;
}

/** Counts the ends into `fan`, and returns the stages that follow from them. */
function countEnds(fan: StoredFanOut, notes: readonly Note[]): NextStages {
  const tallies = (fan.tallies ??= emptyStageCounts(fan.total, fan.stages.length));
  const size = bandSize(fan.total);
  const next: NextStages = { positions: [], stages: [] };
  for (const { positions, stages, states } of notes) {
    positions?.forEach((position, index) => {
      const [stage = 0, state, band] = [stages[index], states[index], Math.floor(position / size)];
      fan.inFlight -= 1;
      if (state === "cancelled") return;
      const bands = tallies[stage]?.[state === "completed" ? "passed" : "failed"] ?? [];
      bands[band] = (bands[band] ?? 0) + 1;
      if (state !== "completed") fan.failed += 1;
      else if (stage === fan.stages.length - 1) fan.completed += 1;
      else {
        next.positions.push(position);
        next.stages.push(stage + 1);
      }
    });
  }
  return next;
}

async function startItems(tx: Queryable, fan: StoredFanOut, next: NextStages, batch: number): Promise<void> {
  fan.inFlight += next.positions.length;
  const wanted = Math.min(fan.total - fan.started, (fan.maxParallel ?? Infinity) - fan.inFlight);
  const count = Math.min(wanted, batch);
  if (count + next.positions.length === 0) return;
  await tx`
    select signalbox.start_items(${fan.id}::bigint, ${next.positions}::integer[], ${next.stages}::integer[],
      ${fan.started}::integer, ${count}::integer)`;
  if (count > 0) await resumeNested(tx, fan, count);
  fan.started += count;
  fan.inFlight += count;
  if (wanted > count) await tx`insert into signalbox.fan_out_inbox (fan_out_id) values (${fan.id}::bigint)`;
}

async function whoEnded(tx: Queryable, jobId: string): Promise<string> {
  const [job] = await readJobs(tx, { state: "finished", id: jobId }, ["stopBy"]);
  return job?.stopBy ?? "signalbox";
}

/** Whether an item that was stopped had itself fanned out, and some of its own items are still in flight. */
async function inFlightBelow(tx: Queryable, id: string): Promise<boolean> {
  const below = await tx`
    select from signalbox.work_item w
    where fan_out_id = ${id}::bigint and state in ('killed', 'cancelled')
      and (select true from signalbox.fan_out where job_id = w.job_id and state in ('running', 'stopping') limit 1)
    limit 1`;
  return below.length > 0;
}

/** Moves one fan-out on by a batch. Returns false if another node is doing so. */
export function advanceFanOut(sql: Queryable, id: string): Promise<boolean> {
  return transaction(sql, async (tx) => {
    const query = orm(tx).select().from(fanOut).where(eq(fanOut.id, id));
    const [fan] = await query.for("update", { skipLocked: true });
    if (!fan) return false;
    const batch = Math.min(BATCH_ITEMS, Math.ceil(BATCH_BYTES / (fan.itemBytes + 1)));
    // A kill of the parent waits for this lock, or we for its: no item is made after a kill has looked for them.
    const parked = { id: fan.jobId, waitsFor: "work-items", where: tx`j.parked_on = ${id}::bigint` } as const;
    const [[parent], notes] = await Promise.all([
      lockJobs(tx, parked, PARENT_FIELDS),
      takeNotes(tx, id, batch),
    ]);
    if (fan.state !== "running" && fan.state !== "stopping") return true;

    const next = countEnds(fan, notes);
    if (!parent) fan.stopBy ??= await whoEnded(tx, fan.jobId);
    if (!parent || fan.failed > (fan.tolerate ?? Infinity)) fan.state = "stopping";

    if (fan.state === "running") await startItems(tx, fan, next, batch);
    // Past the tolerance, a stage that is running is left to finish: half a patch is worse than a whole one.
    else if (fan.inFlight > 0) await stopItems(tx, [id], fan.stopBy ?? `job ${fan.jobId}`, { kill: !parent });

    const { state, started, inFlight, completed, failed, tallies, stopBy } = fan;
    await orm(tx)
      .update(fanOut)
      .set({ state, started, inFlight, completed, failed, tallies, stopBy, sweptAt: fragment`now()` })
      .where(eq(fanOut.id, id));
    if (inFlight === 0 && (state === "stopping" ? !(await inFlightBelow(tx, id)) : started === fan.total))
      await settleFanOut(tx, fan, parent);
    return true;
  });
}
