import { Cron, type CronOptions } from "croner";
import { z } from "zod";
import { messageOf } from "./errors";
import { didYouMean } from "./suggest";

/**
 * croner's defaults refuse `5/15`, and skip a listed time such as the midnight of `0 23,0 * * *` when the
 * clocks jump over it. With these options every time written without `*` or a step runs once a day: at the
 * jump if it does not exist, and the first time if it comes twice. The rest follow real time.
 */
export const CRON_OPTIONS = {
  mode: "5-or-6-parts",
  sloppyRanges: true,
  fixedTimeRule: "no-wildcard",
} as const satisfies CronOptions;

export interface Schedule {
  cron: string;
  timezone: string;
}

/** The first occurrence after a time, or null if there is none. */
export type NextOccurrence = (after: Date) => Date | null;

/** Throws if the expression or the zone cannot be read. */
export function occurrencesOf({ cron, timezone }: Schedule): NextOccurrence {
  const parsed = new Cron(cron.trim(), { ...CRON_OPTIONS, timezone });
  return (after) => parsed.nextRun(after);
}

/** Up to `count` occurrences after a time, in order. */
export function nextOccurrences(schedule: Schedule, after: Date, count: number): Date[] {
  const next = occurrencesOf(schedule);
  const found: Date[] = [];
  while (found.length < count) {
    const occurrence = next(found.at(-1) ?? after);
    if (!occurrence) break;
    found.push(occurrence);
  }
  return found;
}

/** Thousands of subscriptions share a few schedules, so one batch of work finds each occurrence once. */
export function createOccurrenceCache(): (schedule: Schedule, after: Date) => Date | null {
  const schedules = new Map<string, { next: NextOccurrence; found: Map<number, Date | null> }>();
  return (schedule, after) => {
    const key = `${schedule.timezone} ${schedule.cron}`;
    const known = schedules.get(key) ?? { next: occurrencesOf(schedule), found: new Map() };
    schedules.set(key, known);
    if (!known.found.has(after.getTime())) known.found.set(after.getTime(), known.next(after));
    return known.found.get(after.getTime()) ?? null;
  };
}

const FIELDS_HINT = 'expected five fields, or six with seconds first, such as "30 8 * * MON"';

function cronProblem(cron: string): string | undefined {
  const fields = cron.trim().split(/\s+/);
  const nickname = fields.length === 1 && fields[0]?.startsWith("@");
  // croner would take text with a colon as a date to run at once.
  if ((!nickname && fields.length !== 5 && fields.length !== 6) || cron.includes(":")) return FIELDS_HINT;
  try {
    return occurrencesOf({ cron, timezone: "UTC" })(new Date(0)) ? undefined : "never fires: no date fits it";
  } catch (error) {
    const message = messageOf(error).replace(/^CronPattern: /, "");
    return message.includes("space separated parts") ? FIELDS_HINT : message;
  }
}

function timezoneProblem(timezone: string): string | undefined {
  try {
    // Only some versions of Node take an offset for a zone, and every node must read a schedule alike.
    if (/^[a-z]/i.test(timezone) && new Intl.DateTimeFormat("en", { timeZone: timezone })) return undefined;
  } catch {
    // Not a zone.
  }
  const hint = didYouMean(timezone, Intl.supportedValuesOf("timeZone")) || ' One is "Europe/London".';
  return `"${timezone}" is not an IANA time zone.${hint}`;
}

const MAX_REMEMBERED = 5000;

/** An import asks the same few questions 20,000 times, and each answer takes about 0.1 ms. */
function checkedText(maxLength: number, problemOf: (text: string) => string | undefined): z.ZodString {
  const answers = new Map<string, string | undefined>();
  return z
    .string()
    .max(maxLength, { error: `is longer than the limit of ${maxLength} characters`, abort: true })
    .superRefine((text, context) => {
      if (answers.size > MAX_REMEMBERED) answers.clear();
      if (!answers.has(text)) answers.set(text, problemOf(text));
      const problem = answers.get(text);
      if (problem) context.addIssue(problem);
    });
}

export const cronSchema = checkedText(500, cronProblem);
export const timezoneSchema = checkedText(100, timezoneProblem);
