import type { z } from "zod";
import { durationMs, strictObject } from "./validate";

const threshold = durationMs("100ms", "365d").optional();

/** The config's `findings`. A threshold that is left out follows `stuckAfter`: see lib/findings/thresholds.ts. */
export const findingSettingsSchema = strictObject({
  /** How often the detectors run, in all processes together. */
  interval: durationMs("100ms", "1m").prefault("2s"),
  /** How long a cause must be gone before its finding closes. */
  closeAfter: durationMs(0, "1d").prefault("5s"),
  /** How long closed findings are kept. */
  keep: durationMs("1s", "3650d").prefault("90d"),
  starvedAfter: threshold,
  stalledAfter: threshold,
  strandedAfter: threshold,
  exhaustedAfter: threshold,
  unservedAfter: threshold,
});
export type FindingSettings = z.output<typeof findingSettingsSchema>;
