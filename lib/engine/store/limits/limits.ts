import type { Queryable } from "../../../../db/connection";
import { ENGINE, type Settings } from "../../../config/settings";
import { isForeground } from "../owners";
import { readRateUses } from "./rate-uses";

// The one statement of the limits. Dispatch claims by it, and the reasons for waiting are read from it. A claimed
// job is its own place under a limit: there is no counter that a crash could leave wrong.

export interface Limit {
  kind: "queue" | "task" | "engine";
  name: string;
  max: number;
  /** Set on a rate limit: `max` starts in this many milliseconds. */
  per?: number;
}

export function limitId({ kind, name, per }: Limit): string {
  return `${kind}\0${name}\0${per === undefined ? "at once" : "rate"}`;
}

function limitsOfOne(settings: Settings, kind: "queue" | "task", name: string): Limit[] {
  const own = kind === "queue" ? settings.queues.get(name) : settings.tasks.get(name);
  const perKey = kind === "task" && settings.tasks.get(name)?.concurrencyKey !== undefined;
  return [
    ...(own?.concurrency && !perKey ? [{ kind, name, max: own.concurrency }] : []),
    ...(own?.rateLimit ? [{ kind, name, ...own.rateLimit }] : []),
  ];
}

function overall({ engine }: Settings): Limit[] {
  return engine.maxRunning ? [{ kind: "engine", name: ENGINE, max: engine.maxRunning }] : [];
}

/** The limits that a lane's jobs are under, the narrowest first. Those of concurrency keys are in keys.ts. */
export function limitsOf(settings: Settings, { queue, task }: { queue: string; task: string }): Limit[] {
  return [
    ...limitsOfOne(settings, "task", task),
    ...limitsOfOne(settings, "queue", queue),
    ...(isForeground({ task }) ? [] : overall(settings)),
  ];
}

export function allLimits(settings: Settings): Limit[] {
  return [
    ...[...settings.tasks.keys()].flatMap((name) => limitsOfOne(settings, "task", name)),
    ...[...settings.queues.keys()].flatMap((name) => limitsOfOne(settings, "queue", name)),
    ...overall(settings),
  ];
}

export interface Use {
  used: number;
  /** For a rate limit: when its oldest start leaves the window, if that is known yet. */
  freesInMs?: number;
}

/** By `limitId`. */
export type Usage = Map<string, Use>;

export function covers(limit: Limit, lane: { queue: string; task: string }): boolean {
  return limit.kind === "engine" ? !isForeground(lane) : lane[limit.kind] === limit.name;
}

export async function readUsage(sql: Queryable, limits: readonly Limit[]): Promise<Usage> {
  const atOnce = limits.filter((limit) => limit.per === undefined);
  const rates = limits.filter((limit) => limit.per !== undefined);
  const [claimed, uses] = await Promise.all([
    atOnce.length === 0
      ? []
      : sql<{ queue: string; task: string; count: number }[]>`
          select queue, task, count(*)::integer from signalbox.job where node_id is not null group by queue, task`,
    readRateUses(sql, rates),
  ]);
  const held = (limit: Limit): number =>
    claimed.reduce((sum, lane) => sum + (covers(limit, lane) ? lane.count : 0), 0);
  return new Map([
    ...atOnce.map((limit): [string, Use] => [limitId(limit), { used: held(limit) }]),
    ...rates.map((limit, index): [string, Use] => [limitId(limit), uses[index] ?? { used: 0 }]),
  ]);
}

export function roomUnder(limit: Limit, usage: Usage): number {
  return limit.max - (usage.get(limitId(limit))?.used ?? 0);
}

/**
 * Claims under any limit take turns on one lock, held to their commit, and count after they have it. Throws
 * `LIMITS_BUSY` rather than wait long, so that a frozen node cannot hold up the queues that have no limit.
 */
export async function lockLimits(tx: Queryable): Promise<void> {
  await tx`select set_config('lock_timeout', '500', true), pg_advisory_xact_lock(hashtext('signalbox.limits'))`;
}

export const LIMITS_BUSY = "55P03";
