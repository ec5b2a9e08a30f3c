import type * as z from "zod";
import { didYouMean } from "../text/suggest";
import type { engineKeys } from "./keys";
import type { FeatureSettings, PoolSettings, QueueSettings, TaskSettings } from "./settings";

/** The built-in task that sends a rendered report. It has a queue and a pool of its own, both `deliveries`. */
export const SEND_TASK = "signalbox.send";

/** The features' `keys`, parsed. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- filled in beside the list of them
export interface FeatureKeys {}

/** A config whose keys have each been parsed. */
export type ConfigFields = z.output<z.ZodObject<typeof engineKeys>> & FeatureKeys & FeatureSettings;

/** Checked, with defaults filled in. It holds the user's functions, so it lives only where their code runs. */
export type Config = Omit<ConfigFields, "pools" | "queues"> & {
  pools: Record<string, PoolSettings>;
  queues: Record<string, QueueSettings>;
};

/** A config less its functions, and with the built-in tasks: what a node knows of it. */
export type ConfigData = Omit<Config, "tasks" | "setup"> & {
  tasks: TaskSettings[];
  /** Those of its keys that are some feature's `settings`. */
  featureSettings: string[];
};

/** The defaults of a feature's pools and queues. */
export interface Placement {
  pools?: Record<string, Partial<PoolSettings>>;
  queues?: Record<string, Partial<QueueSettings>>;
}

/** What a feature adds to the config. Its pools always exist, and its queues once a task or the config names them. */
export interface ConfigPart extends Placement {
  /** For nodes and workers. They may hold secrets, so they are not published. */
  keys?: z.ZodRawShape;
  /** Keys that are published in the catalogue, where a console finds them too. */
  settings?: z.ZodRawShape;
  /** Of what one key's schema cannot see. */
  check?(config: ConfigFields, context: z.RefinementCtx): void;
  /** Its built-in tasks. */
  tasks?(config: ConfigFields): TaskSettings[];
  /** Those that only some configs need. */
  placement?(config: ConfigFields): Placement;
}

/** Refuses a name that is in the list twice, and a `task` that the config lacks. */
export function checkList<Key extends string>(
  config: Record<Key | "tasks", readonly { name: string; task?: string }[]>,
  key: Key,
  context: z.RefinementCtx,
): void {
  const taskNames = config.tasks.map((task) => task.name);
  const seen = new Set<string>();
  config[key].forEach(({ name, task }, index) => {
    const refuse = (field: string, message: string): void =>
      context.addIssue({ code: "custom", path: [key, index, field], message });
    if (seen.has(name)) refuse("name", `"${name}" is declared twice`);
    seen.add(name);
    if (task !== undefined && !taskNames.includes(task))
      refuse("task", `no task is named "${task}".${didYouMean(task, taskNames)}`);
  });
}
