import * as z from "zod";
import { DURATION_HINT, durationText, formatDuration, parseDuration, type Duration } from "./duration";
import { SignalboxError } from "./errors";
import { LIMITS } from "./limits";
import { formatPath } from "./text/format-path";
import { isStorable, UNSTORABLE_HINT } from "./text/storable-text";
import { didYouMean } from "./text/suggest";

const MAX_PROBLEMS = 10;

/** Parses, or throws an `invalid` error that names each wrong field and its cause. */
export function validate<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  what?: string,
): z.output<Schema> {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) =>
    path.length ? `${formatPath(path)}: ${message}` : message,
  );
  const more = problems.length > MAX_PROBLEMS ? `; and ${problems.length - MAX_PROBLEMS} more` : "";
  throw new SignalboxError(
    "invalid",
    `${what ? `${what}: ` : ""}${problems.slice(0, MAX_PROBLEMS).join("; ")}${more}`,
  );
}

/** An object that refuses unknown keys, and suggests the nearest known one. */
export function strictObject<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape);
  const explain = (key: string): string =>
    `unknown key "${key.slice(0, 100)}".${didYouMean(key, known) || ` Known keys: ${known.join(", ") || "none"}.`}`;
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.slice(0, MAX_PROBLEMS).map(explain).join(" ")
        : undefined,
  }) as z.ZodObject<Shape, z.core.$strict>;
}

export function wholeNumber(min: number, max: number): z.ZodNumber {
  const error = `expected a whole number from ${min} to ${max}`;
  return z
    .number({ error })
    .refine((value) => Number.isInteger(value) && value >= min && value <= max, { error })
    .meta({ type: "integer", minimum: min, maximum: max });
}

/** A duration between two bounds, parsed to milliseconds. */
export function durationMs(min: Duration, max: Duration): z.ZodType<number, Duration> {
  const [minMs = 0, maxMs = 0] = [parseDuration(min), parseDuration(max)];
  return z
    .union([z.string(), z.number()], { error: DURATION_HINT })
    .transform((value, context) => {
      const ms = parseDuration(value);
      if (ms !== undefined && ms >= minMs && ms <= maxMs) return Math.round(ms);
      const range = `expected a duration from ${formatDuration(minMs)} to ${formatDuration(maxMs)}`;
      const negative = /^-\d/.test(String(value));
      context.addIssue({ code: "custom", message: ms === undefined && !negative ? DURATION_HINT : range });
      return z.NEVER;
    })
    .meta({ "x-range": `${durationText(minMs)} to ${durationText(maxMs)}` });
}

/** Text that PostgreSQL can store and give back unchanged. */
export const textSchema = z.string().refine(isStorable, UNSTORABLE_HINT);

export const nameSchema = textSchema
  .min(1, "cannot be empty")
  .max(LIMITS.nameLength, `is longer than the limit of ${LIMITS.nameLength} characters`);

export const idSchema = z
  .string()
  .refine(
    (id) => /^\d{1,19}$/.test(id) && BigInt(id) < 2n ** 63n,
    "expected an id, which is a string of digits",
  );

const INSTANT_HINT = 'expected a time in ISO 8601 with its zone, such as "2030-01-31T08:30:00Z"';

/** An ISO 8601 time with its offset, or a Date. */
export const instantSchema = z
  .union([z.date(), z.iso.datetime({ offset: true, error: INSTANT_HINT })], { error: INSTANT_HINT })
  .transform((value) => new Date(value))
  .refine(
    (date) => date.getUTCFullYear() >= 1 && date.getUTCFullYear() <= 9999,
    "expected a year from 1 to 9999",
  );

export const prioritySchema = wholeNumber(-2_147_483_647, 2_147_483_647);
