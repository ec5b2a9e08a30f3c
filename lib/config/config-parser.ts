import type * as z from "zod";
import {
  checkList,
  type Config,
  type ConfigData,
  type ConfigFields,
  type ConfigPart,
  type Placement,
} from "../model/config/config";
import { toPayloadSchema } from "../model/config/payload-schema";
import type { PoolSettings, QueueSettings, TaskSettings } from "../model/config/settings";
import { ASYNC, IO_POOL } from "../model/nodes/pools";
import { didYouMean } from "../model/text/suggest";
import { validate } from "../model/validate";

const POOL: PoolSettings = { workers: 1, burst: 0, burstAfter: 1000, jobsPerWorker: 1 };
const QUEUE: QueueSettings = { pool: "default", prefetch: "auto" };

const ENGINE: ConfigPart = {
  pools: {
    default: { workers: 8, burst: 2 },
    coordinator: { workers: 2 },
    lightweight: { workers: 0 },
    [ASYNC]: { jobsPerWorker: 1000 },
    [IO_POOL]: { workers: 4, burst: 1, jobsPerWorker: 500 },
  },
  queues: { [ASYNC]: { pool: ASYNC } },
};

type ByName<Settings> = Record<string, Partial<Settings>>;

/** Each name's settings: the user's, over its defaults, over `base`. */
function withDefaults<Settings extends object>(
  names: readonly string[],
  base: Settings,
  defaults: ByName<Settings>,
  given: ByName<Settings>,
): Record<string, Settings> {
  const set = (name: string): object =>
    Object.fromEntries(Object.entries(given[name] ?? {}).filter(([, value]) => value !== undefined));
  return Object.fromEntries(names.map((name) => [name, { ...base, ...defaults[name], ...set(name) }]));
}

const variableOf = (value: string | { env: string }): string | undefined =>
  typeof value === "string" ? undefined : value.env;

export interface ConfigParser {
  /** Throws an error that names each wrong field. */
  parseConfig(input: unknown): Config;
  configData(config: Config): ConfigData;
}

/** `fields` has the engine's keys, and those of these features. */
export function configParser(fields: z.ZodType<ConfigFields>, features: readonly ConfigPart[]): ConfigParser {
  const parts = [ENGINE, ...features];
  const placements = (config: ConfigFields): Placement[] =>
    parts.flatMap((part) => [part, part.placement?.(config) ?? {}]);
  const pools = (config: ConfigFields): ByName<PoolSettings> =>
    Object.assign({}, ...placements(config).map((each) => each.pools));
  const queues = (config: ConfigFields): ByName<QueueSettings> =>
    Object.assign({}, ...placements(config).map((each) => each.queues));
  const poolNames = (config: ConfigFields): string[] => Object.keys({ ...pools(config), ...config.pools });
  const builtIn = (config: ConfigFields): TaskSettings[] =>
    parts.flatMap((part) => part.tasks?.(config) ?? []);

  const schema = fields.superRefine((config, context) => {
    const refuse = (path: PropertyKey[], message: string): void =>
      context.addIssue({ code: "custom", path, message });
    checkList(config, "tasks", context);
    config.tasks.forEach(({ coordinator, lightweight }, index) => {
      if (coordinator && lightweight)
        refuse(["tasks", index, "lightweight"], "a coordinator has a pool already");
    });
    const known = poolNames(config);
    for (const [name, { pool }] of Object.entries(config.queues)) {
      if (pool !== undefined && !known.includes(pool))
        refuse(["queues", name, "pool"], `no pool is named "${pool}".${didYouMean(pool, known)}`);
    }
    for (const part of parts) part.check?.(config, context);
  });

  return {
    parseConfig(input): Config {
      const config = validate(schema, input, "The config is not valid");
      const queuesOf = (tasks: TaskSettings[]): string[] => tasks.map((task) => task.queue);
      const queueNames = [
        "default",
        ...queuesOf(builtIn(config)),
        ASYNC,
        ...Object.keys(config.queues),
        ...queuesOf(config.tasks),
      ];
      return {
        ...config,
        pools: withDefaults(poolNames(config), POOL, pools(config), config.pools),
        queues: withDefaults(queueNames, QUEUE, queues(config), config.queues),
      };
    },

    configData(config): ConfigData {
      const { tasks, setup: _setup, ...rest } = config;
      const own = tasks.map(({ run: _run, payload, http, ...settings }) => {
        const payloadSchema = toPayloadSchema(payload);
        const variables = http && { url: variableOf(http.url), secret: variableOf(http.secret) };
        return {
          ...settings,
          ...(payloadSchema && { payloadSchema }),
          ...(variables && { httpEnv: variables }),
        };
      });
      const featureSettings = parts.flatMap((part) => Object.keys(part.settings ?? {}));
      return { ...rest, tasks: [...own, ...builtIn(config)], featureSettings };
    },
  };
}
