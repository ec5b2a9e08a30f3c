/** A job on a worker. Times in a node's status are on the database's clock. */
export interface WorkerJob {
  id: string;
  name: string;
  task: string;
  rule: string | null;
  startedAt: string;
}

/** A stretch of a worker's timeline. Quick jobs of one task in a row share a span. */
export interface WorkerSpan {
  task: string;
  /** The last job of the span. */
  jobId: string;
  jobs: number;
  failed: number;
  /** Milliseconds since 1970. */
  from: number;
  to: number;
}

export interface WorkerStatus {
  /** `default-3`, or `default-burst-1`. */
  name: string;
  pool: string;
  burst: boolean;
  /** `cold`: a place in the pool with no process yet, since workers start on demand. */
  state: "cold" | "starting" | "idle" | "busy";
  pid: number | null;
  /** The longest-running job. */
  job: WorkerJob | null;
  /** Above 1 only in a pool with `jobsPerWorker`. */
  running: number;
  /** How many jobs wait behind the running one, and the first few of them. */
  prefetched: number;
  prefetchedJobs: Omit<WorkerJob, "startedAt">[];
  totalJobs: number;
  meanDurationMs: number | null;
  timeline: WorkerSpan[];
}

export interface PoolStatus {
  name: string;
  workers: number;
  burst: number;
  jobsPerWorker: number;
  /** Why the pool's workers fail to start, when they do. */
  startError: string | null;
}

/** What a node writes about itself whenever it changes, at most four times a second. */
export interface NodeStatus {
  /** The node's own name for its environment. */
  environment?: string;
  /** It starts no job until the engine is released. */
  held?: true;
  totalJobs: number;
  totalBurstWorkers: number;
  pools: PoolStatus[];
  workers: WorkerStatus[];
}

/** What a node's config declares. */
export interface NodeDeclarations {
  tasks: string[];
  /** Each queue with its pool. */
  queues: Record<string, string>;
  /** The tasks that ask for a pool by a flag. */
  taskPools?: Record<string, "coordinator" | "lightweight">;
  rules: string[];
  /** Absent from a node of an earlier release. */
  schedules?: string[];
}
