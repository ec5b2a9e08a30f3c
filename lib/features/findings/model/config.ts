import * as z from "zod";
import { durationMs, strictObject, wholeNumber } from "../../../model/validate";

const threshold = durationMs("100ms", "365d").optional();

/** The config's `findings`. A threshold that is left out follows `stuckAfter`: see lib/features/findings/thresholds.ts. */
export const findingSettingsSchema = strictObject({
  /** How often the detectors run, in all processes together. */
  interval: durationMs("100ms", "1m").prefault("2s"),
  /** How long a cause must be gone before its finding closes. */
  closeAfter: durationMs(0, "1d").prefault("5s"),
  /** How long closed findings are kept. */
  keep: durationMs("1s", "3650d").prefault("90d"),
  /**
   * `stuck-job`: the lowest limit, for a task that is known to be quick.
   * @default `20s`
   */
  stuckAtLeast: threshold,
  /**
   * `starved-pool`: another task has waited this long behind stuck jobs, or has had no start behind healthy ones. It
   * also opens when work items of a second or more hold nearly all of a pool this long while other tasks wait.
   * @default `20s`
   */
  starvedAfter: threshold,
  /**
   * `queue-stalled`: no job of a waiting task has started or ended for this long. It is critical at 60 times this,
   * or in a pool with no workers. A rate limit, or a wait behind the task's own running jobs, is not a stall.
   * @default `1m`
   */
  stalledAfter: threshold,
  /**
   * `stranded-prefetch`: jobs wait behind one that has run this long, while a worker is idle.
   * @default `5s`
   */
  strandedAfter: threshold,
  /**
   * `semaphores-exhausted`: a caller has waited this long, or every semaphore has been held this long.
   * @default `5s`
   */
  exhaustedAfter: threshold,
  /**
   * `no-node`: due jobs have had no node that can run them for this long. Workers that fail to start raise it at
   * once.
   * @default `10s`
   */
  unservedAfter: threshold,
  /**
   * `blocked-key`: the first job of a key has been failing for this long. It is critical at 15 times this.
   * @default `20s`
   */
  blockedAfter: threshold,
  /** `failing-task`: how far back attempts count. They are counted for the task, and for each of its steps. */
  failureWindow: durationMs("1s", "1d").prefault("10m"),
  /** `failing-task`: at least this many of the latest attempts in the window have failed. */
  failureCount: wholeNumber(1, 20).default(5),
  /** `failing-task`: the failures are also at least this share of those attempts. */
  failureShare: z.number().min(0.01).max(1).default(0.5),
  /** How long a failed or missed delivery is reported for. */
  deliveryWindow: durationMs("1s", "30d").prefault("1d"),
  /** `schedule-herd`: this many subscriptions start within ten seconds. */
  herdSize: wholeNumber(10, 10_000_000).default(500),
  /**
   * `buffer-lag`: an event has waited this long to be stored. The default is longer if the config's `events` allow a
   * longer delay.
   * @default `10s`
   */
  laggingAfter: threshold,
  /** How old a run must be to count towards what is usual for its task. */
  usualAfter: durationMs("100ms", "7d").prefault("1h"),
  /** The span over which a trend is judged. */
  trendWindow: durationMs("100ms", "1d").prefault("10m"),
  /** `slower-than-usual`: a task's jobs take this many times as long as usual. */
  slowerBy: z.number().min(1.5).max(1000).default(3),
  /** `slower-than-usual`: they also take at least this much longer. */
  slowerAtLeast: durationMs(1, "1d").prefault("25ms"),
  /** `vacuum-blocked`: PostgreSQL has been kept from removing dead rows for this long. */
  vacuumBlockedAfter: durationMs("100ms", "365d").prefault("5m"),
  /** `storage-growth`: Signalbox's tables are larger than this many MiB, or will be at the present rate. */
  storageLimitMb: wholeNumber(1, 1_000_000_000).default(51_200),
});

export const findingsConfig = {
  settings: {
    /**
     * The thresholds at which problems are reported. The defaults from `stuckAtLeast` to `blockedAfter` are never more
     * than `stuckAfter`.
     */
    findings: findingSettingsSchema.prefault({}),
  },
};
