import type { LaneHead, LaneName, Limit } from "../../store";
import type { Pool } from "../workers/pool";

/** What a node knows of a lane. Its figures are as of the last look, and the claim decides. */
export interface Lane extends LaneName {
  id: string;
  /** No ready job is ahead of it. */
  head: LaneHead;
  /**
   * In a flood: just past the last job that was taken. The next claim starts there, which saves a second step over each
   * dead row. A job that was locked meanwhile is passed over until the lane is next counted.
   */
  cursor: LaneHead | undefined;
  /** Of the job that would start next. */
  priority: number;
  /** How many jobs are ready, or with `more` at least how many. */
  ready: number;
  more: boolean;
  /** On the monotonic clock. */
  countedAt: number;
  /** Undefined while this node may not start its jobs. */
  pool: Pool | undefined;
  limits: (Limit & { id: string })[];
  /** For a task with concurrency keys: how many of its jobs could start, and the key that had the last turn. */
  keys: { limit: number | null; open: number; after: string } | undefined;
}

export function isConstrained({ limits, keys }: Pick<Lane, "limits" | "keys">): boolean {
  return limits.length > 0 || keys !== undefined;
}
