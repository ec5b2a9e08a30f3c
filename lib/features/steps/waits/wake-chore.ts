import { allByIndex, byIndex } from "../../../../db/by-index";
import { transaction, type Queryable } from "../../../../db/connection";
import type { ChoreContext } from "../../../engine/node/node-part";
import { lockJobs, readJobs, requeueJobs } from "../../../engine/store";
import { startLoop, type Loop } from "../../../runtime/loop";
import { stopChildren, unstoppedChildren, type StoppedParent } from "../children/stop-children";
import { offerMessages } from "../messages/offer-messages";
import { wakeJobs } from "./wake-jobs";

const POLL_MS = 1000;
const LOCKED_MS = 25;
/** Of the transactions that send messages at one time, only one notifies. The others commit a little later. */
const SECOND_LOOK_MS = 50;
const AT_ONCE = 1000;

/** A finished job is woken for its undo, which waits for its children, or to go on stopping those. */
async function wakeFinished(tx: Queryable, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  const jobs = await byIndex(
    tx,
    tx<(Omit<StoppedParent, "stopBy"> & { stopBy: string | null; undoId: string | null })[]>`
    select job_id as id, stop_by as "stopBy", undo_by as "undoBy", case undo when 'under-way' then undo_job_id end as "undoId"
    from signalbox.step_job where job_id = any (${ids}::bigint[])`,
  );
  await wakeJobs(
    tx,
    jobs.flatMap(({ undoId }) => undoId ?? []),
  );
  const stopped = jobs.flatMap(({ stopBy, ...job }) => (stopBy === null ? [] : { ...job, stopBy }));
  if (stopped.length === 0) return;
  await stopChildren(tx, stopped);
  const left = await readJobs(
    tx,
    {
      state: "live",
      ...unstoppedChildren(
        tx,
        stopped.map(({ id }) => id),
      ),
    },
    ["parentId"],
  );
  await tx`
    insert into signalbox.step_wake (job_id, at)
    select distinct unnest(${left.map(({ parentId }) => parentId)}::bigint[]), now() + interval '300 ms'`;
}

/** Returns how many it has dealt with. It passes over those that another transaction holds. */
function wake(sql: Queryable, ids: readonly string[]): Promise<number> {
  return transaction(sql, async (tx) => {
    const locked = await lockJobs(tx, { id: ids, skipLocked: true }, ["state", "waitsFor"]);
    const live =
      locked.length === ids.length ? locked : await readJobs(tx, { state: "live", id: ids }, ["id"]);
    const liveIds = new Set(live.map(({ id }) => id));
    const finished = ids.filter((id) => !liveIds.has(id));
    const isParked = (job: (typeof locked)[number]): boolean =>
      job.state === "parked" && job.waitsFor === "steps";
    const others = locked.filter((job) => !isParked(job)).map(({ id }) => id);
    const taken = await byIndex(
      tx,
      tx<{ id: string }[]>`
      with taken as (
        delete from signalbox.step_wake where id = any (array(
          select id from signalbox.step_wake
          where job_id = any (${[...finished, ...locked.map(({ id }) => id)]}::bigint[]) for update skip locked))
        returning job_id
      ), kept as (
        insert into signalbox.step_wake (job_id, at)
        select job_id, 'infinity' from (select job_id from taken intersect select unnest(${others}::bigint[])) as waking)
      select distinct job_id as id from taken`,
    );
    const next = { kind: "release", delayMs: 0 } as const;
    await requeueJobs(
      tx,
      locked.filter(isParked).map(({ id }) => ({ jobId: id, attempt: null, next })),
    );
    await wakeFinished(
      tx,
      taken.flatMap(({ id }) => (liveIds.has(id) ? [] : id)),
    );
    return taken.length;
  });
}

/** Makes parked jobs ready when a wait of theirs has ended. Its work follows those, and not the jobs that go on waiting. */
export function startWaking({ sql, log }: ChoreContext): Loop {
  let isNotified = false;
  async function pass(): Promise<number> {
    const restMs = isNotified ? SECOND_LOOK_MS : POLL_MS;
    isNotified = false;
    const [offered, first, [next]] = await allByIndex(sql, [
      sql<{ count: number }[]>`${offerMessages(sql, AT_ONCE)}`,
      sql<
        { id: string }[]
      >`select job_id as id from signalbox.step_wake where at <= now() order by at limit ${AT_ONCE}::integer`,
      sql<{ inMs: number }[]>`
        select date_part('epoch', at - clock_timestamp()) * 1000 as "inMs" from signalbox.step_wake
        where at > now() and at < 'infinity' order by at limit 1`,
    ]);
    if (first.length > 0)
      return (await wake(sql, [...new Set(first.map(({ id }) => id))])) > 0 ? 0 : LOCKED_MS;
    return offered[0]?.count ? 0 : Math.min(restMs, Math.max(1, next?.inMs ?? Infinity));
  }
  const loop = startLoop({ name: "wake jobs that wait in steps", intervalMs: POLL_MS, log, pass });
  return { stop: loop.stop, wake: () => ((isNotified = true), loop.wake()) };
}
