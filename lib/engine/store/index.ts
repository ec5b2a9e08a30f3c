export {
  applicationName,
  endAbandoned,
  endBackends,
  nodeBackend,
  ruleTag,
  workerBackend,
} from "./claim/backends";
export { claimJobs, readClaims, type ClaimedJob, type LaneClaim } from "./claim/claim";
export { holdClaimed, takeBackStops } from "./claim/hold-claimed";
export { announcedLane, scanLanes, type Lane } from "./claim/lanes";
export { lineBytes, LogTail } from "./claim/log-tail";
export { markRunning, type RunningJob } from "./claim/mark-running";
export { promoteDue } from "./claim/promote";
export { requestStack } from "./claim/request-stack";
export { enqueueJobs } from "./enqueue/enqueue";
export { checkPayload, enqueueTask, enqueueTasks, type TaskRequest } from "./enqueue/enqueue-task";
export { keyInUse, rerunJobs, type Rerun } from "./enqueue/rerun-jobs";
export { rekeyJobs, routeJobs } from "./enqueue/route-jobs";
export { makePartitions } from "./history/partitions";
export { dropExpiredHistory, pruneKeys } from "./history/retention";
export { refreshStatistics } from "./history/statistics";
export { vacuumJobs } from "./history/vacuum";
export { readKeyedJobs, takeInTurn, type KeyedJobs } from "./limits/keys";
export {
  allLimits,
  covers,
  limitId,
  LIMITS_BUSY,
  limitsOf,
  lockLimits,
  readUsage,
  roomUnder,
  type Limit,
} from "./limits/limits";
export {
  closeRateUses,
  dropUnknownRateUses,
  openRateUses,
  pruneRateUses,
  type RateUse,
} from "./limits/rate-uses";
export { awaitStop } from "./outcome/await-stop";
export { afterFailure } from "./outcome/backoff";
export { finishJobs } from "./outcome/finish-jobs";
export { storeLateFault, type LateFaultRow } from "./outcome/late-faults";
export { LOSSES_TO_RUN_ALONE, primeSuspect } from "./outcome/loss";
export type { EndedAttempt, Next, Outcome } from "./outcome/outcome";
export { nudgeFanOuts } from "./outcome/park-jobs";
export { requeueJobs } from "./outcome/requeue-jobs";
export { runNow, setPriority } from "./outcome/reschedule";
export { readLeases, readLostClaims, rescueNode, type NodeLease, type Rescue } from "./outcome/rescue";
export { settle } from "./outcome/settle";
export { stopItems, stopJobs, type StopAction } from "./outcome/stop-jobs";
export * from "./reads";
