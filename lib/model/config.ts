import type { StandardSchemaV1 } from "@standard-schema/spec";
import * as z from "zod";
import { alertsSchema, checkAlerts } from "../features/alerts/model/config";
import { ruleSchema } from "../features/rules/model/config";
import {
  deliveriesSchema,
  LONGEST_RETRY_WAIT_MS,
  scheduleSchema,
} from "../features/subscriptions/model/config";
import { checkForeground, hasSyncRules, writeTask } from "../features/sync-rules/model/config";
import { toPayloadSchema } from "./payload-schema";
import { ASYNC } from "./pools";
import {
  engineSettingsShape,
  poolSettingsSchema,
  queueSettingsSchema,
  taskSettingsShape,
  type PoolSettings,
  type QueueSettings,
  type TaskSettings,
} from "./settings";
import { didYouMean } from "./suggest";
import { FOREGROUND } from "./sync";
import type { AnyTask } from "./task";
import { nameSchema, strictObject, validate } from "./validate";

/** The built-in task that sends a rendered report. It has a queue and a pool of its own, both `deliveries`. */
export const SEND_TASK = "signalbox.send";

const OTHER_POOL: PoolSettings = { workers: 1, burst: 0, burstAfter: 1000, jobsPerWorker: 1 };
const DEFAULT_POOLS: Record<string, PoolSettings> = {
  default: { ...OTHER_POOL, workers: 8, burst: 2 },
  coordinator: { ...OTHER_POOL, workers: 2 },
  lightweight: { ...OTHER_POOL, workers: 0 },
  [ASYNC]: { ...OTHER_POOL, jobsPerWorker: 1000 },
  deliveries: { ...OTHER_POOL, jobsPerWorker: 256 },
  [FOREGROUND]: { ...OTHER_POOL, workers: 16 },
};

const taskSchema = strictObject({
  ...taskSettingsShape,
  name: nameSchema.refine(
    (name) => !name.startsWith("signalbox."),
    'names that start with "signalbox." are reserved',
  ),
  payload: z
    .custom<StandardSchemaV1>(
      (value) => "~standard" in Object(value),
      "expected a Standard Schema, such as one from zod or valibot",
    )
    .optional(),
  run: z.custom<AnyTask["run"]>((value) => typeof value === "function", "expected a function"),
});

export const fieldsSchema = strictObject({
  ...engineSettingsShape,
  tasks: z.array(taskSchema).default([]),
  rules: z.array(ruleSchema).default([]),
  schedules: z.array(scheduleSchema).default([]),
  pools: z.record(nameSchema, poolSettingsSchema.partial()).default({}),
  queues: z
    .record(
      nameSchema,
      queueSettingsSchema.partial({ prefetch: true }).extend({ pool: nameSchema.optional() }),
    )
    .default({}),
  deliveries: deliveriesSchema.prefault({}),
  alerts: alertsSchema.prefault({}),
  setup: z.custom<() => unknown>((value) => typeof value === "function", "expected a function").optional(),
});
type Fields = z.output<typeof fieldsSchema>;

function checkReferences(config: Fields, context: z.RefinementCtx): void {
  const refuse = (path: PropertyKey[], message: string): void =>
    context.addIssue({ code: "custom", path, message });
  const taskNames = config.tasks.map((task) => task.name);
  for (const list of ["tasks", "rules", "schedules"] as const) {
    const seen = new Set<string>();
    config[list].forEach((item, index) => {
      if (seen.has(item.name)) refuse([list, index, "name"], `"${item.name}" is declared twice`);
      seen.add(item.name);
      if ("task" in item && !taskNames.includes(item.task)) {
        refuse([list, index, "task"], `no task is named "${item.task}".${didYouMean(item.task, taskNames)}`);
      }
    });
  }
  config.tasks.forEach(({ coordinator, lightweight }, index) => {
    if (coordinator && lightweight)
      refuse(["tasks", index, "lightweight"], "a coordinator has a pool already");
  });
  const poolNames = Object.keys({ ...DEFAULT_POOLS, ...config.pools });
  for (const [name, { pool }] of Object.entries(config.queues)) {
    if (pool !== undefined && !poolNames.includes(pool)) {
      refuse(["queues", name, "pool"], `no pool is named "${pool}".${didYouMean(pool, poolNames)}`);
    }
  }
}

function defined<T extends object>(values: T | undefined): Partial<T> {
  return Object.fromEntries(
    Object.entries(values ?? {}).filter(([, value]) => value !== undefined),
  ) as Partial<T>;
}

function withDefaults(config: Fields): Omit<Fields, "pools" | "queues"> & {
  pools: Record<string, PoolSettings>;
  queues: Record<string, QueueSettings>;
} {
  const poolNames = Object.keys({ ...DEFAULT_POOLS, ...config.pools });
  const queueNames = [
    "default",
    "deliveries",
    ASYNC,
    ...(hasSyncRules(config) ? [FOREGROUND] : []),
    ...Object.keys(config.queues),
    ...config.tasks.map((task) => task.queue),
  ];
  const pool = (name: string): PoolSettings => ({
    ...OTHER_POOL,
    ...DEFAULT_POOLS[name],
    ...defined(config.pools[name]),
  });
  const queue = (name: string): QueueSettings => ({
    pool: ["deliveries", ASYNC, FOREGROUND].includes(name) ? name : "default",
    prefetch: name === FOREGROUND ? "none" : "auto",
    ...defined(config.queues[name]),
  });
  return {
    ...config,
    pools: Object.fromEntries(poolNames.map((name) => [name, pool(name)])),
    queues: Object.fromEntries(queueNames.map((name) => [name, queue(name)])),
  };
}

const configSchema = fieldsSchema
  .superRefine(checkReferences)
  .superRefine(checkForeground)
  .superRefine(checkAlerts)
  .transform(withDefaults);

/** What the user writes. */
export type ConfigInput = Omit<z.input<typeof fieldsSchema>, "tasks"> & { tasks?: readonly AnyTask[] };
/** Checked, with defaults filled in. It holds the user's functions, so it lives only where their code runs. */
export type Config = z.output<typeof configSchema>;
/** A config less its functions, and with the built-in task: what a node knows of it. */
export type ConfigData = Omit<Config, "tasks" | "setup"> & { tasks: TaskSettings[] };

export function parseConfig(input: unknown): Config {
  return validate(configSchema, input, "The config is not valid");
}

export function configData({ tasks, setup: _setup, ...rest }: Config): ConfigData {
  const { retries, backoff } = rest.deliveries;
  const longestWait = retries === undefined ? Math.max(backoff, LONGEST_RETRY_WAIT_MS) : 3_600_000;
  const send: TaskSettings = {
    name: SEND_TASK,
    queue: "deliveries",
    priority: 0,
    // With no count set, the sender ends the retries by the time.
    retries: retries ?? 100_000,
    timeout: 5 * 60_000,
    concurrency: rest.deliveries.concurrency,
    // Not read from the payload: signalbox.destination_key gives the key when a job turns to sending.
    concurrencyKey: "destination",
    backoff: { base: backoff, max: longestWait, factor: 3 },
  };
  return {
    ...rest,
    tasks: [
      ...tasks.map(({ run: _run, payload, ...settings }) => {
        const payloadSchema = toPayloadSchema(payload);
        return payloadSchema ? { ...settings, payloadSchema } : settings;
      }),
      send,
      ...writeTask(rest.rules, tasks),
    ],
  };
}
