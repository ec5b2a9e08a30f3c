import type { WriteWatch } from "../../../db/watch-writes";
import type { HoldWatch } from "../../config/watch-hold";
import type { Dispatch } from "./dispatch/dispatch";
import { poolOf } from "./dispatch/lane-requests";
import type { NodeContext } from "./node-context";
import type { ChoreContext } from "./node-part";

/** One for the first jobs, and the spare that a pool would start as soon as it saw them. */
const PREPARED_WORKERS = 2;

function prepare(context: NodeContext, lane: { queue: string; task: string }): void {
  const { controls } = context;
  const pool = poolOf(context, lane);
  if (!pool || controls.runState !== "running" || !controls.allows(lane)) return;
  pool.growTo(PREPARED_WORKERS, false);
  for (const worker of pool.staying(false).slice(0, PREPARED_WORKERS)) worker.prepare(lane.task);
}

export function choreContext(
  context: NodeContext,
  { claimFirst }: Dispatch,
  hold: HoldWatch,
  writes: WriteWatch,
): ChoreContext {
  const { sql, log, clock, node, loaded, controls, activity, supervisor, featureList } = context;
  return {
    sql,
    log,
    clock,
    node,
    hold,
    writes,
    activity,
    claimFirst,
    features: featureList,
    config: loaded.data,
    settings: () => controls.settings,
    running: () =>
      supervisor.workers.map((worker) => ({
        jobs: worker.running(),
        jobsPerWorker: worker.place.jobsPerWorker,
      })),
    prepare: (lane) => prepare(context, lane),
    sharePool: (name, share) => supervisor.pools.find((pool) => pool.name === name)?.setShare(share),
    answerWorkers: (feature, answer) => void supervisor.answers.set(feature, answer),
    readEventPipes: (read) => void (supervisor.readEventPipe = read),
  };
}
