import type { RoleStatus } from "./inspect-role";

/** What a worker asks of its node's guard. */
export type GuardRequest =
  /** Before any saved SQL is sent. Without a `pid`, the role was found unfit. */
  | { status: RoleStatus; pid?: number }
  /** Unless the report has ended `cleanly`, the reply comes once its backend has been told to end. */
  | { done: number; cleanly: boolean };

/** Why the guard has ended a backend. */
export type Ending = "timeout" | "lock" | "abandoned";

export const GUARD = "reports";

/**
 * Starts each statement of a saved report. A report can change its `application_name`, but not the text that
 * `pg_stat_activity` shows, so by this any node knows the backend of one that has died, and its time limit.
 */
export const reportTag = (timeoutMs: number): string => `/* signalbox report, ${timeoutMs} ms */ `;
export const TAG_PATTERN = String.raw`^/\* signalbox report, (\d{1,9}) ms \*/`;
