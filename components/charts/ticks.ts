const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const DURATION_STEPS = [
  ...[0.5, 1, 2, 5, 10, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR),
  DAY,
];

function roundUp(value: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 5].find((factor) => factor * magnitude >= value) ?? 10) * magnitude;
}

function durationStep(least: number): number {
  return DURATION_STEPS.find((step) => step >= least) ?? roundUp(least / DAY) * DAY;
}

/** Round values from 0 to at least `max`. */
export function valueTicks(max: number, unit?: "ms"): number[] {
  const step = unit === "ms" ? durationStep(max / 4) : roundUp(Math.max(max, 1) / 4);
  return Array.from({ length: Math.max(2, Math.ceil(max / step)) + 1 }, (_, index) => index * step);
}

/** Round times of the viewer's day, which stay put as the window slides. */
export function timeTicks(from: number, to: number): number[] {
  const step = durationStep(Math.max(10_000, (to - from) / 8));
  const zone = new Date(to).getTimezoneOffset() * MINUTE;
  const ticks = [];
  for (let at = Math.ceil((from - zone) / step) * step + zone; at <= to; at += step) {
    // Days stay at midnight across a change of the clocks.
    ticks.push(step < DAY ? at : new Date(at + 2 * HOUR).setHours(0, 0, 0, 0));
  }
  return ticks;
}

const day = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric" });
const minute = new Intl.DateTimeFormat(undefined, { timeStyle: "short", hourCycle: "h23" });
const second = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** Midnight is named by its date. */
export function formatTick(at: number): string {
  const date = new Date(at);
  if (date.getSeconds() > 0) return second.format(at);
  return (date.getHours() === 0 && date.getMinutes() === 0 ? day : minute).format(at);
}
