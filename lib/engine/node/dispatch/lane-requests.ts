import type { Settings } from "../../../config/settings";
import { isBuiltInTask } from "../../../model/jobs/built-in";
import { poolFor } from "../../../model/nodes/pools";
import { FOREGROUND } from "../../../model/sync";
import { monotonic } from "../../../runtime/clock";
import type { LaneName } from "../../store";
import type { NodeContext } from "../node-context";
import type { Pool } from "../workers/pool";
import { burst, fixedPrefetch, grow, makeWayFor, seatsOf } from "../workers/staffing";
import type { Worker } from "../workers/worker";
import { isUndercounted, isUnderRateLimit, type Lane } from "./lane";
import { plan, type Allowance, type Grant, type PlannedLane } from "./plan";

/** A count that is older may be out of date by what other nodes have taken. */
const COUNT_LASTS_MS = 500;
/** Such a job holds its place under a limit for longer on its way to the worker than behind others there. */
const BRIEF_MS = 1;

/** What to claim from a lane, and for which workers. With no grants, it asks only how the lane stands. */
export interface LaneRequest {
  lane: Lane;
  count: number;
  /** Jobs less urgent than this are left, since another lane has better ones. */
  worstPriority: number;
  grants: Grant<Worker>[];
  expectedMs?: number;
}

export function probeOf(lane: Lane): LaneRequest {
  return { lane, count: 0, worstPriority: lane.priority, grants: [] };
}

export function isStale({ countedAt }: Pick<Lane, "countedAt">, now = monotonic()): boolean {
  return now - countedAt > COUNT_LASTS_MS;
}

export function poolOf({ controls, node, supervisor }: NodeContext, lane: LaneName): Pool | undefined {
  const name = poolFor(
    lane,
    node.declares,
    (pool) => controls.settings.pools.get(pool)?.workers,
    supervisor.io.isOn,
  );
  return supervisor.pools.find((pool) => pool.name === name);
}

const warmPools = new WeakMap<Settings, Set<string | undefined>>();

/**
 * A pool that no queue of the user's tasks belongs to stays cold until it is needed. The caller of a foreground job
 * cannot wait for a process to start.
 */
function keepsSpare(context: NodeContext, pool: Pool): boolean {
  const { settings } = context.controls;
  let pools = warmPools.get(settings);
  if (!pools) {
    const tasks = [...settings.tasks.values()].filter(
      (task) => task.queue === FOREGROUND || !isBuiltInTask(task.name),
    );
    warmPools.set(
      settings,
      (pools = new Set(
        tasks.map(({ name, queue, io }) =>
          io ? poolOf(context, { queue, task: name })?.name : settings.queues.get(queue)?.pool,
        ),
      )),
    );
  }
  return pools.has(pool.name);
}

function toPlanned(
  { controls, ledger, clock, supervisor }: NodeContext,
  pool: Pool,
  lane: Lane,
  room: number,
  crowd: boolean,
): PlannedLane {
  const { workers, jobsPerWorker } = pool.settings;
  const prefetch = fixedPrefetch(controls.settings, lane.queue);
  // A stranded job would hold one of the window's starts for as long as it waited.
  const isRated = isUnderRateLimit(lane);
  const fixed = jobsPerWorker > 1 || (prefetch !== undefined && isRated) ? 1 : prefetch;
  const batch = fixed ?? ledger.speeds.batchSize(lane.task, supervisor.roundTrip.batchMs, crowd);
  const expectedMs = fixed === undefined ? ledger.speeds.expectedMs(lane.task, crowd) : undefined;
  return {
    ...lane,
    ready: Math.min(lane.ready, room),
    undercounted: isUndercounted(lane),
    waitedMs: clock.at() - lane.head.dueUs / 1000,
    batch,
    fixed: (fixed ?? 1) > 1,
    auto: prefetch === undefined,
    expectedMs,
    // A job that waits on a worker holds its place under a limit meanwhile, so that takes places to spare.
    goesAhead:
      prefetch === undefined &&
      (room >= workers * batch * jobsPerWorker || (expectedMs ?? Infinity) < BRIEF_MS),
  };
}

/**
 * Staffs a pool for the lanes at its front, and decides what to ask of each. `againInMs` is when there will be more to
 * decide.
 */
export function requestsFor(
  context: NodeContext,
  pool: Pool,
  front: readonly Lane[],
  allowance: Allowance,
): { requests: LaneRequest[]; againInMs: number } {
  const { settings } = context.controls;
  const crowd = front.length > pool.settings.workers;
  const lanes = front.flatMap((lane) => {
    const room = allowance.room(lane);
    return room > 0 ? toPlanned(context, pool, lane, room, crowd) : [];
  });
  grow(pool, lanes, context.ledger.speeds, keepsSpare(context, pool), crowd);
  if (front.length === 0) return { requests: [], againInMs: Infinity };

  const regular = plan(lanes, seatsOf(pool, settings, lanes), pool.roundRobin, allowance);
  if (regular.unseated !== undefined) makeWayFor(pool, regular.unseated);
  const now = monotonic();
  const extra = burst(
    pool,
    lanes.filter((lane) => !isStale(lane, now)),
    regular.grants,
    allowance,
  );

  const byLane = new Map<string, Grant<Worker>[]>();
  for (const grant of regular.grants.concat(extra.grants))
    if (!byLane.get(grant.lane.id)?.push(grant)) byLane.set(grant.lane.id, [grant]);
  const requests = front.flatMap((lane): LaneRequest[] => {
    const grants = byLane.get(lane.id);
    if (!grants) return isStale(lane, now) ? [probeOf(lane)] : [];
    const rival = front[front[0] === lane ? 1 : 0];
    const worstPriority = Math.max(lane.priority, rival?.priority ?? 2 ** 31 - 1);
    const count = grants.reduce((sum, grant) => sum + grant.count, 0);
    return [{ lane, count, worstPriority, grants, expectedMs: grants[0]?.lane.expectedMs }];
  });
  return { requests, againInMs: extra.againInMs };
}
