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
  const pattern = new Cron(cron.trim(), { ...CRON_OPTIONS, timezone });
  return (after) => pattern.nextRun(after);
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

// Thousands of subscriptions share a few schedules. Answers are small, so many are kept. A parsed schedule takes
// 80 KB, and keeping a thousand had an import spend half of its time collecting garbage.
const MAX_ANSWERS = 50_000;
const MAX_PARSED = 16;
const answers = new Map<string, { after: Date; next: Date | null }>();
const parsed = new Map<string, NextOccurrence>();

/** As `occurrencesOf`, for work on many subscriptions. */
export function nextOccurrence(schedule: Schedule, after: Date): Date | null {
  const key = `${schedule.timezone} ${schedule.cron}`;
  const known = answers.get(key);
  if (known?.next && known.after <= after && after < known.next) return known.next;

  const find = parsed.get(key) ?? occurrencesOf(schedule);
  if (parsed.size >= MAX_PARSED) parsed.clear();
  if (answers.size >= MAX_ANSWERS) answers.clear();
  const next = find(after);
  parsed.set(key, find);
  answers.set(key, { after, next });
  return next;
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

/** An import asks the same few questions 20,000 times, and each answer takes about 0.1 ms. */
function checkedText(maxLength: number, problemOf: (text: string) => string | undefined): z.ZodString {
  const problems = new Map<string, string | undefined>();
  return z
    .string()
    .max(maxLength, { error: `is longer than the limit of ${maxLength} characters`, abort: true })
    .superRefine((text, context) => {
      if (problems.size > MAX_ANSWERS) problems.clear();
      if (!problems.has(text)) problems.set(text, problemOf(text));
      const problem = problems.get(text);
      if (problem) context.addIssue(problem);
    });
}

export const cronSchema = checkedText(500, cronProblem);
export const timezoneSchema = checkedText(100, timezoneProblem);
