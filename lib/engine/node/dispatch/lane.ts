import type { KeyPosition, LaneHead, LaneName, Limit } from "../../store";
import type { Pool } from "../workers/pool";
import type { RatedKeys } from "./rated-keys";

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
  /** In a flood: the share of all jobs that are its own, where it last claimed. */
  density?: number;
  /** On the monotonic clock. */
  countedAt: number;
  /** Undefined while this node may not start its jobs. */
  pool: Pool | undefined;
  limits: (Limit & { id: string })[];
  /** For a task with concurrency keys. */
  keys: LaneKeys | undefined;
}

export interface LaneKeys {
  limit: number | null;
  /** How many of the lane's jobs could start, or with `more` at least how many. */
  open: number;
  more: boolean;
  /** The key that had the last turn. */
  after: string;
  /** Where to go on, among more keys at their limit than one claim looks at. */
  resume?: KeyPosition;
  /** When a claim last asked for its jobs, and no key had room. On the monotonic clock. */
  missedAt: number;
  /** Under a rate limit for each key, it says which keys to look at, and there is no walk. */
  rated?: RatedKeys;
}

/** Whether more of its jobs may be free to start than the node knows of. */
export function isUndercounted({ ready, more, keys }: Pick<Lane, "ready" | "more" | "keys">): boolean {
  return keys && keys.open < ready ? keys.more : more;
}

export function isConstrained({ limits, keys }: Pick<Lane, "limits" | "keys">): boolean {
  return limits.length > 0 || keys !== undefined;
}

export function isUnderRateLimit({ limits, keys }: Pick<Lane, "limits" | "keys">): boolean {
  return limits.some(({ per }) => per !== undefined) || keys?.rated !== undefined;
}
