/** One worker that has grown steadily, up to its last check. Times are milliseconds since 1970, and sizes resident bytes. */
export interface Growth {
  /** Whose jobs it grows with. */
  task: string;
  /** Others that would explain it as well. */
  or: string[];
  perJobBytes: number;
  worker: string;
  since: number;
  at: number;
  /** If it still grew, it would have been checked again by then. */
  staleAt: number;
  grownBytes: number;
  sizeBytes: number;
  /** Its size at the start, and that at which it is replaced. */
  freshBytes: number;
  limitBytes: number;
  /** What its container or host had left, for all workers together. */
  spareBytes: number;
}

/** What a node makes of its workers' checks. */
export interface MemoryReport {
  /** What each job of these tasks leaves behind. */
  perJob: [task: string, bytes: number][];
  growing: Growth[];
}
