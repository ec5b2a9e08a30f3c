import { isBuiltInTask } from "../../../model/jobs/built-in";
import { poolFor } from "../../../model/nodes/pools";
import { FOREGROUND } from "../../../model/sync";
import { limitsOf, type Lane, type LaneClaim } from "../../store";
import type { NodeContext } from "../node-context";
import type { Pool } from "../workers/pool";
import { burst, fixedPrefetch, grow, makeWayFor, seatsOf } from "../workers/staffing";
import type { Worker } from "../workers/worker";
import { isConstrained } from "./admission";
import { plan, worstPriority, type Allowance, type Grant, type PlannedLane } from "./plan";

/** What to claim from a lane, and for which workers. */
export interface LaneRequest extends Lane, LaneClaim {
  grants: Grant<Worker>[];
}

export function poolOf(
  { controls, node, supervisor }: NodeContext,
  lane: Pick<Lane, "queue" | "task">,
): Pool | undefined {
  const name = poolFor(
    lane,
    node.declares,
    (pool) => controls.settings.pools.get(pool)?.workers,
    supervisor.io.isOn,
  );
  return supervisor.pools.find((pool) => pool.name === name);
}

export function withBatch({ controls, ledger }: NodeContext, pool: Pool, lane: Lane): PlannedLane {
  const { settings } = controls;
  let fixed = pool.settings.jobsPerWorker > 1 ? 1 : fixedPrefetch(settings, lane.queue);
  // A stranded job would hold one of the window's starts for as long as it waited.
  if (fixed !== undefined && limitsOf(settings, lane).some((limit) => limit.per !== undefined)) fixed = 1;
  return {
    ...lane,
    batch: fixed ?? ledger.speeds.batchSize(lane.task),
    fixed: (fixed ?? 1) > 1,
    auto: fixedPrefetch(settings, lane.queue) === undefined,
  };
}

/** Staffs a pool for its lanes, and decides what to claim for it. `againInMs` is when there will be more to decide. */
export function requestsFor(
  context: NodeContext,
  pool: Pool,
  all: readonly Lane[],
  allowance: Allowance,
): { requests: LaneRequest[]; againInMs: number } {
  const { settings } = context.controls;
  const lanes = all
    .filter((lane) => poolOf(context, lane) === pool)
    .map((lane) => withBatch(context, pool, lane));
  // A pool that no queue of the user's tasks belongs to stays cold until it is needed. The caller of a
  // foreground job cannot wait for a process to start.
  const keepSpare = [...settings.tasks.values()].some(
    (task) =>
      (task.queue === FOREGROUND || !isBuiltInTask(task.name)) &&
      settings.queues.get(task.queue)?.pool === pool.name,
  );
  grow(pool, lanes, context.ledger.speeds, keepSpare);
  if (lanes.length === 0) return { requests: [], againInMs: Infinity };

  // A job that waits on a worker would hold its place under a limit meanwhile.
  const ahead = lanes.every((lane) => lane.auto && !isConstrained(settings, lane));
  const regular = plan(lanes, seatsOf(pool, settings, ahead), pool.roundRobin, allowance);
  if (regular.unseated !== undefined) makeWayFor(pool, regular.unseated);
  const extra = burst(pool, lanes, regular.grants, allowance);
  const requests = lanes.flatMap((lane): LaneRequest[] => {
    const grants = [...regular.grants, ...extra.grants].filter((grant) => grant.lane === lane);
    const count = grants.reduce((sum, grant) => sum + grant.count, 0);
    return count > 0 ? [{ ...lane, count, worstPriority: worstPriority(lane, lanes), grants }] : [];
  });
  return { requests, againInMs: extra.againInMs };
}
