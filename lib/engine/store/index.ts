// All that the rest of Signalbox may do with jobs. Nothing outside this folder and db names their tables.

export * from "./reads";

// Adding
export { addJobs, type AddedJob } from "./enqueue/add-jobs";
export { queryThrough } from "./enqueue/caller-transaction";
export { enqueueJobs } from "./enqueue/enqueue";
export { enqueueTask, enqueueTasks, type TaskRequest } from "./enqueue/enqueue-task";
export { importJobs, lockKeys, newJobId, selectKeysInUse } from "./enqueue/import-jobs";
export { mergeKeyedWrites } from "./enqueue/merge-writes";
export { keyInUse, rerunJobs, type Rerun } from "./enqueue/rerun-jobs";

// Changing
export { holdClaimed, takeBackStops } from "./claim/hold-claimed";
export { markSteps } from "./claim/mark-steps";
export { unbatchJobs } from "./claim/unbatch";
export { forgetAttempts, markCompleted, markRerun } from "./history/amend-history";
export { lockJobs } from "./lock-jobs";
export { runNow, setPriority, updateJobs } from "./update-jobs";

// Ending, and those who must hear of it
export { awaitStop } from "./outcome/await-stop";
export { finishJobs } from "./outcome/finish-jobs";
export { requeueJobs } from "./outcome/requeue-jobs";
export { fitsStop, stopJobs, type StopAction } from "./outcome/stop-jobs";
export {
  ownerOf,
  registerOwners,
  type EndedJob,
  type JobHooks,
  type OwnedJob,
  type Ownership,
  type RequestedWait,
} from "./owners";

// The search index
export { readIndexProgress } from "./search/index-progress";
export { indexWords, type JobText, type WordsOfSegment } from "./search/index-words";
export { SettledIds } from "./search/settled-ids";

// Looking into a running job
export { applicationName, ruleTag } from "./claim/backends";
export { askForStacks, askForTaskStack, readStacks, requestStack } from "./claim/commands";
export { requestProfile } from "./claim/profiles";

export * from "./for-nodes";
