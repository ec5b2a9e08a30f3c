import type { EventEmitter } from "node:events";
import type { MemoryCheck, TimeSpent } from "../protocol/worker-protocol";
import type { ClaimedJob, EndedAttempt, Rescue } from "../store";
import type { Assignment } from "./workers/assignment";

/** A worker process whose memory has been checked. */
export interface CheckedWorker {
  /** No other process of the node has it. */
  id: string;
  name: string;
  freshBytes: number;
  /** The size at which it is replaced. */
  limitBytes: number;
  /** What its container or host has left, for all workers together. */
  spareBytes: number;
}

/** What a node is doing, for its own loops and for features. A listener runs on the path of jobs: it is quick, and never throws. */
export type Activity = EventEmitter<{
  /** `endedAt` is the attempt's `finishedAt` on the monotonic clock. Its outcome is not stored yet. */
  attemptEnded: [assignment: Assignment, attempt: EndedAttempt, endedAt: number, jobsPerWorker: number];
  /** Left out are jobs that ended in a run and were under no limit. */
  outcomesStored: [jobs: readonly ClaimedJob[]];
  /** This node has made jobs ready. It need not wait for its own notification, which a pooler may not pass on. */
  jobsReady: [];
  /** There may be room for more jobs. */
  workersChanged: [];
  /** A burst worker has been given its first job. */
  burstStarted: [job: ClaimedJob, pool: string, worker: string];
  /** This node has rescued the jobs of a lost one. */
  rescued: [rescue: Rescue];
  timeSpent: [tasks: readonly TimeSpent[]];
  /** Only a worker that grows is checked. */
  memoryChecked: [worker: CheckedWorker, check: MemoryCheck];
  settingsChanged: [];
}>;
