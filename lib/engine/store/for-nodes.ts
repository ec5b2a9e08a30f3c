// The part of the store's interface that runs jobs. Features have little use for it.

// Claims and limits
export { endAbandoned, endBackends, nodeBackend, workerBackend } from "./claim/backends";
export {
  claimOneStatement,
  claimStatement,
  readClaim,
  readUnknownClaims,
  type Claimant,
  type Claimed,
  type ClaimReport,
  type KeyNews,
  type KeyPosition,
  type LaneClaim,
  type NamedKey,
  type NamedKeys,
  type RatedNews,
} from "./claim/claim";
export type { ClaimedJob } from "./claim/claimed-job";
export { answerStack, readCommands, type Command } from "./claim/commands";
export { answerProfile } from "./claim/profiles";
export {
  announcedLane,
  arrivalsSince,
  isAhead,
  laneId,
  positionPast,
  recount,
  scanLanes,
  type LaneHead,
  type LaneName,
  type SeenLane,
  type Sighting,
} from "./claim/lanes";
export { lineBytes, LogTail } from "./claim/log-tail";
export { markRunning, type RunningJob } from "./claim/mark-running";
export { BEFORE_ALL_KEYS, keyKind, nextKeys, type WaitingKey } from "./limits/key-rates";
export {
  allLimits,
  covers,
  limitId,
  limitsOf,
  perKeyRate,
  readUsage,
  roomUnder,
  type AnyLimit,
  type Limit,
} from "./limits/limits";
export { closeRateUses, dropUnknownRateUses, type RateUse } from "./limits/rate-uses";

// Outcomes and rescues
export { afterFailure, backoffMs } from "./outcome/backoff";
export { finishRuns } from "./outcome/finish-runs";
export { fitsRun, Run } from "./outcome/run";
export { storeLateFault, type LateFaultRow } from "./outcome/late-faults";
export { LOSSES_TO_RUN_ALONE, primeSuspect } from "./outcome/loss";
export type { EndedAttempt, Next, Outcome } from "./outcome/outcome";
export { readLeases, readLostClaims, rescueNode, type NodeLease, type Rescue } from "./outcome/rescue";
export { settle } from "./outcome/settle";

// Chores
export { promoteDue } from "./claim/promote";
export { rekeyJobs, routeJobs } from "./enqueue/route-jobs";
export { makePartitions, NO_PARTITION } from "./history/partitions";
export { dropExpiredHistory, pruneKeys, pruneStackRequests } from "./history/retention";
export { refreshStatistics } from "./history/statistics";
export { vacuumJobs } from "./history/vacuum";
export { pruneRateUses } from "./limits/rate-uses";
