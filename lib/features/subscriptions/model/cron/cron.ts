import * as z from "zod";
import { timezoneProblem } from "../../../../model/text/timezone-problem";
import { remembered } from "../remembered";
import { withinBounds } from "./bounds";
import { cronOn } from "./cron-pattern";
import { cronProblem } from "./cron-problem";
import { altersDays, findMovedFrom, onRunDays } from "./run-days";
import type { NextOccurrence, Timing } from "./timing";

export type Schedule = z.output<typeof newScheduleSchema>;

function unbounded(timing: Timing): NextOccurrence {
  if (altersDays(timing)) return onRunDays(timing);
  const pattern = cronOn(timing.cron, { timezone: timing.timezone });
  return (after) => pattern.nextRun(after);
}

/** When something runs, by its cron, calendar, start and end. Throws if the expression or the zone cannot be read. */
export function occurrencesOf(timing: Timing): NextOccurrence {
  return withinBounds(timing, unbounded(timing));
}

/** Up to `count` occurrences after a time, in order. */
export function nextOccurrences(schedule: Timing, after: Date, count: number): Date[] {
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
const origins = new Map<string, Date | null>();

function keyOf({ cron, timezone, calendar, onHoliday, keptDays }: Timing): string {
  return `${timezone} ${cron} ${calendar?.version} ${onHoliday} ${keptDays && JSON.stringify(keptDays)}`;
}

function rememberedAfter(timing: Timing, after: Date): Date | null {
  const key = keyOf(timing);
  const known = answers.get(key);
  if (known && known.after <= after && (!known.next || after < known.next)) return known.next;

  const find = parsed.get(key) ?? unbounded(timing);
  if (parsed.size >= MAX_PARSED) parsed.clear();
  if (answers.size >= MAX_ANSWERS) answers.clear();
  const next = find(after);
  parsed.set(key, find);
  answers.set(key, { after, next });
  return next;
}

/** As `occurrencesOf`, for work on many subscriptions. */
export function nextOccurrence(timing: Timing, after: Date): Date | null {
  return withinBounds(timing, (from) => rememberedAfter(timing, from))(after);
}

/** The time that the cron gave an occurrence, or null if no day off has moved it. Its report is for that time. */
export function movedFrom(timing: Timing, at: Date): Date | null {
  if ((timing.onHoliday ?? "skip") === "skip" && !timing.keptDays) return null;
  const key = `${at.getTime()} ${keyOf(timing)}`;
  if (origins.size >= MAX_ANSWERS) origins.clear();
  if (!origins.has(key)) origins.set(key, findMovedFrom(timing, at));
  return origins.get(key) ?? null;
}

/** Why a valid cron has no run on this calendar, if it has none. */
export function neverRunsFault(timing: Timing): string | undefined {
  if (rememberedAfter(timing, new Date())) return undefined;
  return `is "skip", and every run of "${timing.cron}" falls on a day off. Choose "before" or "after"`;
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
