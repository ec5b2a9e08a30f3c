import * as z from "zod";
import { destinationsConfigShape } from "../../../destinations/model";
import { checkList, SEND_TASK } from "../../../model/config/config";
import type { TaskSettings } from "../../../model/config/settings";
import { CATCH_UPS } from "../../../model/delivery-states";
import { durationMs, nameSchema, strictObject, wholeNumber } from "../../../model/validate";
import { cronSchema, timezoneSchema } from "./cron/cron";

/** A recurring job. It is run as a subscription that has no destination. */
export const scheduleSchema = strictObject({
  name: nameSchema,
  cron: cronSchema,
  timezone: timezoneSchema.default("UTC"),
  task: nameSchema,
  payload: z.json().default({}),
  catchUp: z.enum(CATCH_UPS).default("latest"),
  skipOverlap: z.boolean().default(false),
  spread: durationMs(0, "1d").default(0),
  deadline: durationMs("1s", "30d").prefault("15m"),
});
export type ScheduleDefinition = z.output<typeof scheduleSchema>;

/** Through a day of retries, a receiver that is back should not wait long for what it missed. */
export const LONGEST_RETRY_WAIT_MS = 15 * 60_000;

export const deliveriesSchema = strictObject({
  ...destinationsConfigShape,
  /** Sends at once to one webhook host, by mail, or to files, across all nodes. */
  concurrency: wholeNumber(1, 10_000).default(64),
  /** For a send that meets a passing fault. Left out, it is retried for a day. */
  retries: wholeNumber(0, 100).optional(),
  /** The first wait. Each is three times the one before. */
  backoff: durationMs(1, "1h").prefault("1s"),
});
export type DeliverySettings = z.output<typeof deliveriesSchema>;

function sendTask({ deliveries }: { deliveries: DeliverySettings }): TaskSettings[] {
  const { retries, backoff, concurrency } = deliveries;
  const longestWait = retries === undefined ? Math.max(backoff, LONGEST_RETRY_WAIT_MS) : 3_600_000;
  return [
    {
      name: SEND_TASK,
      queue: "deliveries",
      priority: 0,
      // With no count set, the sender ends the retries by the time.
      retries: retries ?? 100_000,
      timeout: 5 * 60_000,
      concurrency,
      // Not read from the payload: `sendKey` gives the key when a job turns to sending.
      concurrencyKey: "destination",
      backoff: { base: backoff, max: longestWait, factor: 3 },
    },
  ];
}

type Listed = { schedules: ScheduleDefinition[]; tasks: TaskSettings[] };

export const subscriptionsConfig = {
  keys: { schedules: z.array(scheduleSchema).default([]), deliveries: deliveriesSchema.prefault({}) },
  check: (config: Listed, context: z.RefinementCtx): void => checkList(config, "schedules", context),
  tasks: sendTask,
  pools: { deliveries: { jobsPerWorker: 256 } },
  queues: { deliveries: { pool: "deliveries" } },
};
