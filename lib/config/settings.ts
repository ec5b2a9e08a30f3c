import * as z from "zod";
import type { catalogue } from "../../db/schema/catalogue";
import type { ConfigData } from "../model/config/config";
import {
  engineSettingsShape,
  type EngineSettings,
  type FeatureSettings,
  type PoolSettings,
  type QueueSettings,
  type TaskSettings,
} from "../model/config/settings";
import { keyPattern } from "../model/masking/redaction";
import type { Override } from "./overrides";

export interface NodeControls {
  runState?: "running" | "paused" | "draining";
  /** Any change of this value has the node replace its workers. */
  restartAt?: string;
}

/** What a config declares, one entry to each task, queue and pool, and one for the engine. */
export type Entry = Pick<typeof catalogue.$inferSelect, "kind" | "name" | "settings">;

/** The settings in force: the config's, with what operators have changed laid over them. */
export interface Settings {
  tasks: Map<string, TaskSettings & { paused: boolean }>;
  queues: Map<string, QueueSettings & { paused: boolean }>;
  pools: Map<string, PoolSettings>;
  /** A feature's are absent until a config has been published, so it has its defaults at hand. */
  engine: EngineSettings & Partial<FeatureSettings>;
  nodes: Map<string, NodeControls>;
  overrides: Override[];
}

export const ENGINE = "engine";

export function entriesOf(config: ConfigData): Entry[] {
  const published = [...Object.keys(engineSettingsShape), ...config.featureSettings];
  const engine = Object.entries(config).filter(([key]) => published.includes(key));
  // For searches, which are redacted in SQL.
  engine.push(["redactPattern", keyPattern(config.redact)], ["revealPattern", keyPattern(config.reveal)]);
  return [
    ...config.tasks.map((settings): Entry => ({ kind: "task", name: settings.name, settings })),
    ...Object.entries(config.queues).map(([name, settings]): Entry => ({ kind: "queue", name, settings })),
    ...Object.entries(config.pools).map(([name, settings]): Entry => ({ kind: "pool", name, settings })),
    { kind: "engine", name: ENGINE, settings: Object.fromEntries(engine) },
  ];
}

export function settingsOf(entries: readonly Entry[], overrides: Override[]): Settings {
  function section<T>(kind: Override["kind"], defaults: Partial<T> = {}): Map<string, T> {
    const map = new Map<string, T>();
    for (const entry of entries) {
      if (entry.kind === kind) map.set(entry.name, { ...defaults, ...(entry.settings as T) });
    }
    for (const { name, setting, value } of overrides.filter((override) => override.kind === kind)) {
      // Nodes are the one kind that no config declares.
      const settings = map.get(name) ?? (kind === "node" ? ({} as T) : undefined);
      if (settings) map.set(name, { ...settings, [setting]: value });
    }
    return map;
  }
  return {
    tasks: section<TaskSettings & { paused: boolean }>("task", { paused: false }),
    queues: section<QueueSettings & { paused: boolean }>("queue", { paused: false }),
    pools: section("pool"),
    engine: { ...DEFAULT_ENGINE, ...section<EngineSettings>("engine").get(ENGINE) },
    nodes: section("node"),
    overrides,
  };
}

const DEFAULT_ENGINE: EngineSettings = z.object(engineSettingsShape).parse({});
