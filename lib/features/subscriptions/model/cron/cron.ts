import * as z from "zod";
import { remembered } from "../remembered";
import { timezoneProblem } from "../timezone-problem";
import { cronOn } from "./cron-pattern";
import { cronProblem } from "./cron-problem";

export type Schedule = z.output<typeof newScheduleSchema>;

/** The first occurrence after a time, or null if there is none. */
export type NextOccurrence = (after: Date) => Date | null;

/** Throws if the expression or the zone cannot be read. */
export function occurrencesOf({ cron, timezone }: Schedule): NextOccurrence {
  const pattern = cronOn(cron, { timezone });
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

function textUpTo(length: number): z.ZodString {
  return z.string().max(length, { error: `is longer than the limit of ${length} characters`, abort: true });
}

function checked(text: z.ZodString, problemOf: (text: string) => string | undefined): z.ZodString {
  // An import asks the same few questions 20,000 times, and each answer takes about 0.1 ms.
  const check = remembered(problemOf);
  return text.superRefine((value, context) => {
    const problem = check(value);
    if (problem) context.addIssue(problem);
  });
}

export const cronSchema = checked(textUpTo(500), cronProblem);
export const timezoneSchema = checked(textUpTo(100), timezoneProblem);
export const newScheduleSchema = z.object({ cron: cronSchema, timezone: timezoneSchema });

/** These take what an earlier release may have stored. A value that is new must pass `newScheduleFaults` too. */
export const cronTextSchema = textUpTo(500);
export const timezoneTextSchema = textUpTo(100);

/** What is wrong with a schedule. A part that is stored already may be given again as it is, and keeps its runs. */
export function newScheduleFaults(given: Partial<Schedule>, stored?: Schedule): Partial<Schedule> {
  const faults: Partial<Schedule> = {};
  for (const key of ["cron", "timezone"] as const) {
    const isNew = given[key] !== undefined && given[key] !== stored?.[key];
    const issue = isNew && newScheduleSchema.shape[key].safeParse(given[key]).error?.issues[0];
    if (issue) faults[key] = issue.message;
  }
  return faults;
}
