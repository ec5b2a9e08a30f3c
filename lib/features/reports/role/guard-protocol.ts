/** A backend, and when its server started, which tells that from any other behind the same URL. */
export interface Backend {
  pid: number;
  server: string;
}

export const SERVER = "extract(epoch from pg_postmaster_start_time())::text";

/** What a worker asks of its node's guard. */
export type GuardRequest =
  /** Before any saved SQL is sent. The reply is the `problem` of a role that is not fit. */
  | { watch: Backend }
  /** The worker could not connect. */
  | { problem: string }
  /** Unless the report has ended `cleanly`, the reply comes once its backend has been told to end, with the `ending`. */
  | { done: number; cleanly: boolean };

export interface GuardReply {
  problem?: string | null;
  ending?: Ending | undefined;
}

/** Why the guard has ended a backend. */
export type Ending = "timeout" | "lock" | "abandoned";

export const GUARD = "reports";

/**
 * Starts each statement of a saved report. A report can change its `application_name`, but not the text that
 * `pg_stat_activity` shows, so by this any node knows the backend of one that has died, and its time limit.
 */
export const reportTag = (timeoutMs: number): string => `/* signalbox report, ${timeoutMs} ms */ `;
export const TAG_PATTERN = String.raw`^/\* signalbox report, (\d{1,9}) ms \*/`;
