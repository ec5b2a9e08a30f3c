export { readLastCompletions, type LastCompletion } from "../history/last-completions";
export { countFollowers, findFailingHeads, type FailingHead, type Followers } from "../limits/failing-heads";
export { readBusiestKeys, readLongestKeys, type KeyBacklog } from "../limits/key-rates";
export {
  QUICK_COUNT,
  readBacklog,
  summarise,
  type BacklogPart,
  type BacklogSummary,
} from "../waiting/backlog";
export { countArrivals } from "../waiting/arrivals";
export { readHeads, type Head } from "../waiting/backlog-heads";
export {
  createCallback,
  createCallbacks,
  findAwaitable,
  pruneCallbacks,
  publishConsoleAddress,
  timeOutCallbacks,
} from "../waiting/callbacks";
export { currentLanes } from "../waiting/current-lanes";
export { receiveCallback } from "../waiting/receive-callback";
export { explainWait, readWaitContext, type WaitContext, type WaitingJob } from "../waiting/waiting";
export type { JobField, JobFields } from "./job-fields";
export type { JobFilter } from "./job-filter";
export { waitForResult } from "./job-result";
export { findLastEnded, findLeadingJobs, selectLastFailure } from "./jobs-of-tasks";
export { keyHolder, noSuchJob, readState } from "./job-state";
export { countJobList } from "./lists/count-list";
export { selectJobList, selectLatestFailed, type ListFilter } from "./lists/list-filter";
export type { ListOrder } from "./lists/paths";
export { readJobPage, type JobPage } from "./lists/read-page";
export { readJob } from "./read-job";
export { countRunningBelow, liveBelow, runningBelow } from "./running-below";
export { selectAttempts } from "./select-attempts";
export {
  countJobs,
  countJobsBy,
  hasJobs,
  jobColumns,
  readJobs,
  selectJobs,
  type JobQuery,
} from "./select-jobs";
export { everEnqueued, jobActivity, JOBS_ARE_REPLICATED, readLiveStorage } from "./store-state";
export { readTableSizes, type TableSize } from "./table-sizes";
