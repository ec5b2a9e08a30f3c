import { hasReports, PREVIEW_MS, PREVIEWS } from "../../reports/model/config";
import * as z from "zod";
import { destinationsConfigShape } from "../../../destinations/model";
import { oneOf } from "../../../model/api/common";
import { checkList, SEND_TASK } from "../../../model/config/config";
import type { TaskSettings } from "../../../model/config/settings";
import { CATCH_UPS, ON_HOLIDAYS } from "../../../model/delivery-states";
import { didYouMean } from "../../../model/text/suggest";
import { durationMs, nameSchema, strictObject, wholeNumber } from "../../../model/validate";
import type { CalendarInput } from "../../calendars/model/calendar";
import { declaredCalendar } from "../../calendars/model/config";
import { boundSchema, endFault } from "./cron/bounds";
import { cronSchema, neverRunsFault, newScheduleFaults, timezoneSchema } from "./cron/cron";

/** A recurring job. It is run as a subscription that has no destination. */
export const scheduleSchema = strictObject({
  name: nameSchema,
  cron: cronSchema,
  timezone: timezoneSchema.default("UTC"),
  /** One of the config's `calendars`. */
  calendar: nameSchema.nullable().default(null),
  onHoliday: oneOf(ON_HOLIDAYS).default("skip"),
  startAt: boundSchema.nullable().default(null),
  endAt: boundSchema.nullable().default(null),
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
  /** How long the news of a failed delivery waits for more, before its subscription's owner is told. */
  noteAfter: durationMs("100ms", "1h").prefault("10s"),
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

type Listed = { schedules: ScheduleDefinition[]; tasks: TaskSettings[]; calendars: CalendarInput[] };

/** A schedule may name only the config's own calendars, or a new database could not start it. */
function checkSchedules(config: Listed, context: z.RefinementCtx): void {
  checkList(config, "schedules", context);
  const names = config.calendars.map(({ name }) => name);
  config.schedules.forEach((schedule, index) => {
    const { cron, timezone, calendar: name } = schedule;
    if (Object.keys(newScheduleFaults({ cron, timezone })).length > 0) return;
    const calendar = declaredCalendar(config.calendars, name);
    const faults = {
      calendar:
        name && !calendar && `the config's calendars have none named "${name}".${didYouMean(name, names)}`,
      onHoliday: calendar && neverRunsFault({ ...schedule, calendar }),
      endAt: endFault(schedule),
    };
    for (const [key, message] of Object.entries(faults))
      if (message) context.addIssue({ code: "custom", path: ["schedules", index, key], message });
  });
}

/** The built-in task that makes a report and mails it as a test. */
export const TEST_TASK = "signalbox.test-send";

type Sending = { deliveries: DeliverySettings } & Parameters<typeof hasReports>[0];

/** The console that waits for it stops it long before its timeout. */
function testTask(config: Sending): TaskSettings[] {
  if (!config.deliveries.smtp) return [];
  const queue = hasReports(config) ? PREVIEWS : "default";
  const backoff = { base: 1000, max: 1000, factor: 1 };
  return [{ name: TEST_TASK, queue, priority: 0, retries: 0, timeout: 2 * PREVIEW_MS, backoff }];
}

export const subscriptionsConfig = {
  keys: { schedules: z.array(scheduleSchema).default([]), deliveries: deliveriesSchema.prefault({}) },
  check: checkSchedules,
  tasks: (config: Sending): TaskSettings[] => [...sendTask(config), ...testTask(config)],
  pools: { deliveries: { jobsPerWorker: 256 } },
  queues: { deliveries: { pool: "deliveries" } },
};
