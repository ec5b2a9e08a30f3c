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
import { hasReports, PREVIEW_MS, PREVIEWS } from "../../reports/model/config";
import { boundSchema, endFault } from "./cron/bounds";
import { cronSchema, neverRunsFault, newScheduleFaults, timezoneSchema } from "./cron/cron";
import { TEST_TASK } from "./test-task";

/** A recurring job. It is run as a subscription that has no destination. */
export const scheduleSchema = strictObject({
  /** Identifies the schedule. */
  name: nameSchema,
  /** When it runs: five fields, or six with seconds first. */
  cron: cronSchema,
  /** The IANA time zone of its clocks and dates. The host's zone has no effect. */
  timezone: timezoneSchema.default("UTC"),
  /** The name of one of the config's `calendars`, which gives its days off. */
  calendar: nameSchema.nullable().default(null),
  /** A run on a day off is skipped, or moves to the nearest working day `before` or `after`. */
  onHoliday: oneOf(ON_HOLIDAYS).default("skip"),
  /** No run happens before this time, or this date in its zone. */
  startAt: boundSchema.nullable().default(null),
  /** No run happens after this time, or this date in its zone. The date is included. */
  endAt: boundSchema.nullable().default(null),
  /** The task to run. */
  task: nameSchema,
  /** The payload of each job. */
  payload: z.json().default({}),
  /**
   * Which runs still happen when they are over a minute overdue: the `latest`, `all` one after another, or `none`.
   * The rest are recorded as missed.
   */
  catchUp: z.enum(CATCH_UPS).default("latest"),
  /** Skips a run while an earlier one is still pending. */
  skipOverlap: z.boolean().default(false),
  /** Starts each run up to this much after its due time, by an amount that the name fixes. */
  spread: durationMs(0, "1d").default(0),
  /** How long after its start an unfinished run counts as late. */
  deadline: durationMs("1s", "30d").prefault("15m"),
});
export type ScheduleDefinition = z.output<typeof scheduleSchema>;

/** Through a day of retries, a receiver that is back should not wait long for what it missed. */
export const LONGEST_RETRY_WAIT_MS = 15 * 60_000;

export const deliveriesSchema = strictObject({
  ...destinationsConfigShape,
  /**
   * How many sends may run at once, across all nodes. It applies separately to each webhook host and port, to mail,
   * to files and to S3.
   */
  concurrency: wholeNumber(1, 10_000).default(64),
  /**
   * How many times a send is retried after a temporary fault. If you set it, the waits grow up to 1 h.
   * @default as many as fit in a day
   */
  retries: wholeNumber(0, 100).optional(),
  /**
   * The wait before the first retry. Each is three times the last, up to 15 min. A `Retry-After` takes its place, up
   * to a day.
   */
  backoff: durationMs(1, "1h").prefault("1s"),
  /** How long a note to a subscription's owner waits for more failures before it is sent. */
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

type Sending = { deliveries: DeliverySettings } & Parameters<typeof hasReports>[0];

/** The console that waits for it stops it long before its timeout. */
function testTask(config: Sending): TaskSettings[] {
  if (!config.deliveries.smtp) return [];
  const queue = hasReports(config) ? PREVIEWS : "default";
  const backoff = { base: 1000, max: 1000, factor: 1 };
  return [{ name: TEST_TASK, queue, priority: 0, retries: 0, timeout: 2 * PREVIEW_MS, backoff }];
}

export const subscriptionsConfig = {
  keys: {
    /** Tasks that run on a cron schedule. */
    schedules: z.array(scheduleSchema).default([]),
    /**
     * How the reports of subscriptions are sent: the mail server, allowed hosts, the report folder, S3 and retries.
     */
    deliveries: deliveriesSchema.prefault({}),
  },
  check: checkSchedules,
  tasks: (config: Sending): TaskSettings[] => [...sendTask(config), ...testTask(config)],
  pools: { deliveries: { jobsPerWorker: 256 } },
  queues: { deliveries: { pool: "deliveries" } },
};
