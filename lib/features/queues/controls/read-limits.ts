import type { Queryable } from "../../../../db/connection";
import { readEntries } from "../../../config/catalogue";
import { findChange } from "../../../config/overrides";
import { ENGINE, settingsOf, type Settings } from "../../../config/settings";
import {
  allLimits,
  countJobsBy,
  limitId,
  readBusiestKeys,
  readUsage,
  type Limit,
} from "../../../engine/store";
import type { EngineState } from "../../../model/api/engine-state";
import type { EngineView, LimitsView } from "../model/controls";

export interface Limits {
  /** What the config alone says. */
  configured: Settings;
  of(kind: "queue" | "task", name: string): LimitsView;
  engine: Omit<EngineView, keyof EngineState>;
}

/** Each limit beside the config's value and its present use. */
export async function readLimits(sql: Queryable, settings: Settings): Promise<Limits> {
  // Jobs are counted where there is no limit too: the figure is what an operator chooses one by.
  const atOnce = (kind: Limit["kind"], name: string): Limit => ({ kind, name, max: Infinity });
  const keyed = { state: "live", claimed: true, where: sql`j.concurrency_key <> ''` } as const;
  const [entries, byKey, keyStarts, usage] = await Promise.all([
    readEntries(sql),
    countJobsBy(sql, keyed, ["task", "concurrencyKey"]),
    readBusiestKeys(sql, settings),
    readUsage(sql, [
      atOnce("engine", ENGINE),
      ...[...settings.queues.keys()].map((name) => atOnce("queue", name)),
      ...[...settings.tasks.keys()].map((name) => atOnce("task", name)),
      ...allLimits(settings).filter((limit) => limit.per !== undefined),
    ]),
  ]);
  const configured = settingsOf(entries, []);
  const used = (limit: Limit): number => usage.get(limitId(limit))?.used ?? 0;
  const busiestKey = (task: string): number =>
    byKey.reduce((most, key) => (key.task === task ? Math.max(most, key.count) : most), 0);
  const { overrides } = settings;

  return {
    configured,
    of(kind, name): LimitsView {
      const { concurrency = null, rateLimit = null } = settings[`${kind}s`].get(name) ?? {};
      const config = configured[`${kind}s`].get(name);
      const perKey = kind === "task" && settings.tasks.get(name)?.concurrencyKey !== undefined;
      return {
        concurrency,
        configuredConcurrency: config?.concurrency ?? null,
        concurrencyChange: findChange(overrides, { kind, name, setting: "concurrency" }),
        concurrencyUsed: perKey ? busiestKey(name) : used(atOnce(kind, name)),
        rateLimit,
        configuredRateLimit: config?.rateLimit ?? null,
        rateLimitChange: findChange(overrides, { kind, name, setting: "rateLimit" }),
        rateLimitUsed:
          rateLimit && ((perKey ? keyStarts.get(name) : undefined) ?? used({ kind, name, ...rateLimit })),
      };
    },
    engine: {
      maxRunning: settings.engine.maxRunning ?? null,
      configuredMaxRunning: configured.engine.maxRunning ?? null,
      maxRunningChange: findChange(overrides, { kind: "engine", name: ENGINE, setting: "maxRunning" }),
      maxRunningUsed: used(atOnce("engine", ENGINE)),
    },
  };
}
