import * as z from "zod";
import { CATCH_UPS } from "../../../model/delivery-states";
import { isAddress, parseMailboxes } from "../../../model/destination";
import { durationMs, nameSchema, strictObject, textSchema, wholeNumber } from "../../../model/validate";
import { variableNameSchema } from "../../../model/webhook-secret";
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

export const smtpSchema = strictObject({
  // The message must not repeat the value, which may hold a password.
  url: z
    .string()
    .refine(
      (url) => /^smtps?:\/\/./.test(url) && URL.canParse(url),
      'expected a URL that starts with "smtp://" or "smtps://"',
    ),
  from: textSchema.refine((from) => {
    const [sender, ...others] = parseMailboxes(from);
    return sender && isAddress(sender.address) && others.length === 0 && !/\p{Cc}/u.test(from);
  }, "expected one email address"),
  /** Per worker. Mail servers turn away a client that opens many. */
  connections: wholeNumber(1, 100).default(8),
  timeout: durationMs("100ms", "4m").prefault("1m"),
});
export type SmtpSettings = z.output<typeof smtpSchema>;

const webhookSchema = strictObject({
  /** Names, addresses or CIDR ranges that may be reached although they are not public. */
  allowHosts: z
    .array(
      z
        .string()
        .regex(
          /^([\w.-]+|\[[\da-f:.]+\]|[\da-f]*:[\da-f]*:[\da-f:.]*)(\/\d{1,3})?$/i,
          'expected a host name, an address or a range such as "10.0.0.0/8", with no scheme or port',
        ),
    )
    .default([]),
  /** The environment variables that a subscription, or a channel added in the console, may take its secret from. */
  allowEnv: z.array(variableNameSchema).default([]),
  timeout: durationMs("100ms", "4m").prefault("30s"),
});
export type WebhookSettings = z.output<typeof webhookSchema>;

/** Through a day of retries, a receiver that is back should not wait long for what it missed. */
export const LONGEST_RETRY_WAIT_MS = 15 * 60_000;

export const deliveriesSchema = strictObject({
  smtp: smtpSchema.optional(),
  webhook: webhookSchema.prefault({}),
  /** `root` is relative to the config's folder. */
  file: strictObject({ root: textSchema.min(1) }).optional(),
  /** Sends at once to one webhook host, by mail, or to files, across all nodes. */
  concurrency: wholeNumber(1, 10_000).default(64),
  /** For a send that meets a passing fault. Left out, it is retried for a day. */
  retries: wholeNumber(0, 100).optional(),
  /** The first wait. Each is three times the one before. */
  backoff: durationMs(1, "1h").prefault("1s"),
});
export type DeliverySettings = z.output<typeof deliveriesSchema>;
