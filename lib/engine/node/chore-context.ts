import type { WriteWatch } from "../../../db/watch-writes";
import type { HoldWatch } from "../../config/watch-hold";
import type { Dispatch } from "./dispatch/dispatch";
import type { NodeContext } from "./node-context";
import type { ChoreContext } from "./node-part";

export function choreContext(
  { sql, log, clock, node, loaded, controls, activity, supervisor, featureList }: NodeContext,
  { claimFirst }: Dispatch,
  hold: HoldWatch,
  writes: WriteWatch,
): ChoreContext {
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
    sharePool: (name, share) => supervisor.pools.find((pool) => pool.name === name)?.setShare(share),
    readEventPipes: (read) => void (supervisor.readEventPipe = read),
  };
}
