// The part of the store's interface that runs jobs. Features have little use for it.

// Claims and limits
export { endAbandoned, endBackends, nodeBackend, workerBackend } from "./claim/backends";
export { claimJobs, readClaims, type ClaimedJob, type LaneClaim } from "./claim/claim";
export { answerStack, readCommands, type Command } from "./claim/commands";
export { announcedLane, scanLanes, type Lane } from "./claim/lanes";
export { lineBytes, LogTail } from "./claim/log-tail";
export { markRunning, type RunningJob } from "./claim/mark-running";
export { readKeyedJobs, takeRoundRobin, type KeyedJobs } from "./limits/keys";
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
export { closeRateUses, dropUnknownRateUses, openRateUses, type RateUse } from "./limits/rate-uses";

// Outcomes and rescues
export { afterFailure } from "./outcome/backoff";
export { storeLateFault, type LateFaultRow } from "./outcome/late-faults";
export { LOSSES_TO_RUN_ALONE, primeSuspect } from "./outcome/loss";
export type { EndedAttempt, Next, Outcome } from "./outcome/outcome";
export { readLeases, readLostClaims, rescueNode, type NodeLease, type Rescue } from "./outcome/rescue";
export { settle } from "./outcome/settle";

// Chores
export { promoteDue } from "./claim/promote";
export { rekeyJobs, routeJobs } from "./enqueue/route-jobs";
export { makePartitions } from "./history/partitions";
export { dropExpiredHistory, pruneKeys, pruneStackRequests } from "./history/retention";
export { refreshStatistics } from "./history/statistics";
export { vacuumJobs } from "./history/vacuum";
export { pruneRateUses } from "./limits/rate-uses";
export { runMissedHooks } from "./outcome/missed-hooks";
