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
  /** The least that counts as stuck, for a task that is known to be quick. */
  stuckAtLeast: threshold,
  starvedAfter: threshold,
  stalledAfter: threshold,
  strandedAfter: threshold,
  exhaustedAfter: threshold,
  unservedAfter: threshold,
  blockedAfter: threshold,
  /** A task is failing when, within the window, this many and this share of its latest attempts have failed. */
  failureWindow: durationMs("1s", "1d").prefault("10m"),
  failureCount: wholeNumber(1, 20).default(5),
  failureShare: z.number().min(0.01).max(1).default(0.5),
  /** How long a failed or missed delivery is reported for. */
  deliveryWindow: durationMs("1s", "30d").prefault("1d"),
  /** This many subscriptions that start within ten seconds are a herd. */
  herdSize: wholeNumber(10, 10_000_000).default(500),
  /** Left out, it is 10 s, or a little more than the config's `events` allow. */
  laggingAfter: threshold,
  /** How old a run must be to count as usual. */
  usualAfter: durationMs("100ms", "7d").prefault("1h"),
  /** The span over which a trend is judged. */
  trendWindow: durationMs("100ms", "1d").prefault("10m"),
  /** A task is slower than usual when its jobs take this many times as long, and this much more. */
  slowerBy: z.number().min(1.5).max(1000).default(3),
  slowerAtLeast: durationMs(1, "1d").prefault("25ms"),
  vacuumBlockedAfter: durationMs("100ms", "365d").prefault("5m"),
  storageLimitMb: wholeNumber(1, 1_000_000_000).default(51_200),
});

export const findingsConfig = { settings: { findings: findingSettingsSchema.prefault({}) } };
