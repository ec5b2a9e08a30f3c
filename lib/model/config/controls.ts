import { formatDuration } from "../duration";
import type { Prefetch, RateLimit } from "./settings";

/** The settings of the config that an operator can override while nodes run. */
export const CONTROLS = {
  queue: ["prefetch", "concurrency", "rateLimit"],
  task: ["concurrency", "rateLimit", "io", "maxGrowthMb"],
  pool: ["workers", "burst"],
  engine: ["maxRunning"],
} as const;

export type ControlKind = keyof typeof CONTROLS;
export type Control = (typeof CONTROLS)[ControlKind][number];

/** Null is a limit that is not set. */
export type ControlValue = Prefetch | RateLimit | boolean | null;

export function isLimit(setting: Control): boolean {
  return ["concurrency", "rateLimit", "maxRunning", "maxGrowthMb"].includes(setting);
}

const DURATIONS = ["samplingInterval", "maxFlushInterval", "stagingInterval", "retryWait"];

/** "auto", "160", "100 per 1 s" or "no limit". Given its `setting`, a duration reads as one. */
export function formatControl(value: ControlValue, setting = ""): string {
  if (value === null) return "no limit";
  if (typeof value === "object")
    return `${value.max} per ${formatDuration(value.per)}${value.perKey ? " for each key" : ""}`;
  return DURATIONS.includes(setting) ? formatDuration(Number(value)) : String(value);
}
