/** `"250ms"`, `"30s"`, `"10m"`, `"2h"`, `"7d"`, or milliseconds. */
export type Duration = string | number;

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export const DURATION_HINT =
  'expected a duration such as "250ms", "30s", "10m", "2h" or "7d", or milliseconds';

/** Milliseconds, or undefined for what is no duration. */
export function parseDuration(value: unknown): number | undefined {
  if (typeof value === "number") return Number.isFinite(value) && value >= 0 ? value : undefined;
  if (typeof value !== "string") return undefined;
  const [, amount, unit] = /^(\d{1,15}(?:\.\d{1,9})?) ?(ms|s|m|h|d)$/.exec(value.trim()) ?? [];
  const unitMs = UNIT_MS[unit ?? ""];
  return unitMs === undefined ? undefined : Math.round(Number(amount) * unitMs);
}

/** The one way that durations are shown: "250 ms", "4.2 s", "1 min 9 s", "2 h 5 min", "7 d". */
export function formatDuration(ms: number): string {
  if (ms > 0 && ms < 0.5) return "< 1 ms";
  const rounded = Math.max(0, Math.round(ms));
  if (rounded < 1000) return `${rounded} ms`;
  if (rounded < 10_000) return `${Math.floor(rounded / 100) / 10} s`;
  const seconds = Math.floor(rounded / 1000);
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return twoUnits(seconds, 60, "min", "s");
  if (seconds < 86_400) return twoUnits(Math.floor(seconds / 60), 60, "h", "min");
  return twoUnits(Math.floor(seconds / 3600), 24, "d", "h");
}

function twoUnits(count: number, per: number, large: string, small: string): string {
  const rest = count % per;
  return `${Math.floor(count / per)} ${large}${rest ? ` ${rest} ${small}` : ""}`;
}

/** A duration as one would type it, which `parseDuration` reads back exactly: "90s", "15m". */
export function durationText(ms: number): string {
  const [unit, unitMs] = Object.entries(UNIT_MS).findLast(([, size]) => ms % size === 0) ?? ["ms", 1];
  return ms === 0 ? "0s" : `${ms / unitMs}${unit}`;
}
