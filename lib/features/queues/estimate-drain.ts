import {
  covers,
  limitId,
  limitsOf,
  type AnyLimit,
  type BacklogPart,
  type KeyBacklog,
  type WaitContext,
} from "../../engine/store";
import type { BacklogReason } from "./model/queues";

type Context = Pick<WaitContext, "settings" | "usage"> & {
  /** The queue's longest backlogs under a rate limit for each key. `usage` has their limits. */
  longestKeys?: readonly KeyBacklog[];
};

/** When a rate limit lets the last of `count` jobs start. */
function lastStartMs(limit: AnyLimit, count: number, { usage }: Context): number {
  const { max, per = 0 } = limit;
  const { used = 0, freesInMs = per } = usage.get(limitId(limit)) ?? {};
  const room = Math.max(0, max - used);
  if (count <= room) return 0;
  // Each window lets `max` through: first those that take the place of past starts, then those that follow today's.
  const windows = Math.floor((count - room - 1) / max);
  const replacesPast = (count - room - 1) % max < used;
  return windows * per + (replacesPast ? freesInMs : per);
}

/**
 * How long until the last of a queue's due jobs starts, with no new ones. Null if some of them wait for a person,
 * or if nothing shows how fast they go. `parts` are the queue's own. `heldMs` is how long some must wait for
 * the retry of a job ahead of them, which for a blocked key may be for ever.
 */
export function estimateDrain(
  parts: readonly BacklogPart[],
  reasons: readonly BacklogReason[],
  perSecond: number,
  context: Context,
  heldMs = 0,
): number | null {
  const sum = (of: readonly BacklogPart[]): number => of.reduce((total, part) => total + part.count, 0);
  const waiting = sum(parts.filter((part) => part.state !== "running"));
  if (waiting === 0) return 0;
  if (heldMs === Infinity) return null;
  if (reasons.some(({ reason }) => ["paused", "held", "no-node", "unwritable"].includes(reason))) return null;

  const ready = parts.filter((part) => part.state === "ready");
  const byRateLimits = ready
    .flatMap((lane) => limitsOf(context.settings, lane))
    .filter((limit) => limit.per !== undefined)
    .map((limit) => lastStartMs(limit, sum(ready.filter((lane) => covers(limit, lane))), context));
  const byKeys = (context.longestKeys ?? []).map(({ limit, count }) => lastStartMs(limit, count, context));
  const floorMs = Math.max(1, heldMs, ...byRateLimits, ...byKeys);
  // The last minute says little about a limit of so many an hour, or about one that has just been changed.
  if (reasons.length > 0 && reasons.every(({ reason }) => reason === "rate-limit"))
    return Math.round(floorMs);
  return perSecond > 0 ? Math.round(Math.max(floorMs, (waiting / perSecond) * 1000)) : null;
}
