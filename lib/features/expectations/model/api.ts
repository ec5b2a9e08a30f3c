import * as z from "zod";
import { oneOf, timeSchema } from "../../../model/api/common";
import { formatDuration } from "../../../model/duration";
import { strictObject, textSchema } from "../../../model/validate";

/** What is expected of a task or a check-in, and how it stands. */
export const expectationSchema = z.object({
  /** Either this is set, or `by` and `timezone` are. */
  everyMs: z.number().nullable(),
  by: z.string().nullable(),
  timezone: z.string().nullable(),
  graceMs: z.number(),
  /** `pending`: not yet due, with no success to count on. `failed`: a check-in has said so. */
  state: z.enum(["met", "pending", "overdue", "failed"]),
  /** The last completed job, or the last check-in that was `ok`. */
  lastAt: timeSchema.nullable(),
  /** When the next must come, the grace aside. While it is overdue, the first deadline that it missed. */
  dueAt: timeSchema.nullable(),
});
export type Expectation = z.infer<typeof expectationSchema>;

const STATUSES = ["ok", "failed"] as const;
const MESSAGE_LENGTH = 10_000;

/** An item of GET /check-ins. */
export const checkInSchema = z.object({
  name: z.string(),
  ...expectationSchema.shape,
  /** The last report. `by` is the token or user, or for one made in SQL the database role. */
  report: z
    .object({ status: z.enum(STATUSES), message: z.string().nullable(), at: timeSchema, by: z.string() })
    .nullable(),
});
export type CheckIn = z.infer<typeof checkInSchema>;

/** POST /check-ins/:name */
export const checkInReportSchema = strictObject({
  /** Whether the work has succeeded. */
  status: oneOf(STATUSES).default("ok"),
  /** What happened. */
  message: textSchema
    .max(MESSAGE_LENGTH, `is longer than the limit of ${MESSAGE_LENGTH} characters`)
    .nullish(),
}).prefault({});
export type CheckInReport = z.output<typeof checkInReportSchema>;

export const checkInReceiptSchema = z.object({ name: z.string(), status: z.enum(STATUSES), at: timeSchema });
export type CheckInReceipt = z.infer<typeof checkInReceiptSchema>;

/** "every 1 d", or "by 0 6 * * * (Europe/Paris)". */
export function describeExpectation({ everyMs, by, timezone }: Expectation): string {
  return everyMs === null ? `by ${by} (${timezone})` : `every ${formatDuration(everyMs)}`;
}
