import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { ENGINE, type Settings } from "../../../config/settings";
import { foregroundTasks, isForeground } from "../owners";

// The one statement of the limits. Dispatch claims by it, and the reasons for waiting are read from it.

export interface Limit {
  kind: "queue" | "task" | "engine";
  name: string;
  max: number;
  /** Set on a rate limit: `max` starts in this many milliseconds. */
  per?: number;
}

/** A limit of any kind, those of key-rates.ts too. */
export type AnyLimit = Omit<Limit, "kind"> & { kind: string };

/** The rate limit that holds for each of a task's keys. An override may outlive the `concurrencyKey`, and then holds for the task. */
export function perKeyRate(
  { tasks }: Pick<Settings, "tasks">,
  task: string,
): { max: number; per: number } | undefined {
  const { rateLimit, concurrencyKey } = tasks.get(task) ?? {};
  return rateLimit?.perKey && concurrencyKey !== undefined
    ? { max: rateLimit.max, per: rateLimit.per }
    : undefined;
}

export function limitId({ kind, name, per }: AnyLimit): string {
  return `${kind}\0${name}\0${per === undefined ? "at once" : "rate"}`;
}

function limitsOfOne(settings: Settings, kind: "queue" | "task", name: string): Limit[] {
  const own = kind === "queue" ? settings.queues.get(name) : settings.tasks.get(name);
  const perKey = kind === "task" && settings.tasks.get(name)?.concurrencyKey !== undefined;
  const rate = kind === "task" && perKeyRate(settings, name) ? undefined : own?.rateLimit;
  return [
    ...(own?.concurrency && !perKey ? [{ kind, name, max: own.concurrency }] : []),
    ...(rate ? [{ kind, name, max: rate.max, per: rate.per }] : []),
  ];
}

function overall({ engine }: Settings): Limit[] {
  return engine.maxRunning ? [{ kind: "engine", name: ENGINE, max: engine.maxRunning }] : [];
}

/** The limits that a lane's jobs are under, the narrowest first. Those of concurrency keys are in keys.ts and key-rates.ts. */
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

export function limitsJson(limits: readonly AnyLimit[]): string {
  return JSON.stringify(limits, ["kind", "name", "max", "per"]);
}

export async function readUsage(sql: Queryable, limits: readonly AnyLimit[]): Promise<Usage> {
  if (limits.length === 0) return new Map();
  const rows = await byIndex(
    sql,
    sql<{ used: number; freesInMs: number | null }[]>`
    select used, frees_in_ms as "freesInMs"
    from signalbox.limit_usage(${limitsJson(limits)}::text::jsonb, ${foregroundTasks()}::text[]) order by number`,
  );
  return new Map(
    limits.map((limit, at) => [
      limitId(limit),
      { used: rows[at]?.used ?? 0, freesInMs: rows[at]?.freesInMs ?? undefined },
    ]),
  );
}

export function roomUnder(limit: AnyLimit, usage: Usage): number {
  return limit.max - (usage.get(limitId(limit))?.used ?? 0);
}
