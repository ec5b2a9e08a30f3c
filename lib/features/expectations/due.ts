import type { ExpectSettings } from "../../model/config/expect";
import { occurrencesOf } from "../subscriptions/model/cron/cron";

type Deadlines = Extract<ExpectSettings, { by: string }>;

/** Each pass asks the same few questions of every cron line, and an answer takes about 0.1 ms. */
const answers = new Map<string, { after: number; next: number }[]>();
const MOST_LINES = 5000;
const MOST_ANSWERS = 16;

/** The first deadline after a time, or Infinity if there is none. */
export function nextDeadline({ by, timezone }: Deadlines, after: number): number {
  if (after === Infinity) return after;
  const key = `${timezone} ${by}`;
  const known = answers.get(key) ?? [];
  const found = known.find((answer) => answer.after <= after && after < answer.next);
  if (found) return found.next;
  const next = occurrencesOf({ cron: by, timezone })(new Date(after))?.getTime() ?? Infinity;
  if (answers.size >= MOST_LINES) answers.clear();
  answers.set(
    key,
    [{ after, next }, ...known.filter((answer) => answer.next !== next)].slice(0, MOST_ANSWERS),
  );
  return next;
}

export interface Counted {
  expect: ExpectSettings;
  countsFrom: Date;
  metAt: Date | null;
}

/** The last success, or the start of the count if that is later. */
export function seenToAt({ metAt, countsFrom }: Counted): number {
  return Math.max(metAt?.getTime() ?? 0, countsFrom.getTime());
}

/** When a success at this time stops counting. Under `by`, it meets the deadline that follows it, grace included. */
export function goodUntil(expect: ExpectSettings, at: number): number {
  return "every" in expect
    ? at + expect.every
    : nextDeadline(expect, nextDeadline(expect, at - expect.grace - 1));
}

/** When the next success must come, the grace aside, in milliseconds since 1970. */
export function dueAt({ expect, countsFrom, metAt }: Counted): number {
  const from = countsFrom.getTime();
  const first = "every" in expect ? from + expect.every : nextDeadline(expect, from);
  return metAt ? Math.max(first, goodUntil(expect, metAt.getTime())) : first;
}

export function isOverdue(counted: Counted, now: number): boolean {
  return now > dueAt(counted) + counted.expect.grace;
}

/** The time from one deadline to the next. */
export function periodAfter(expect: ExpectSettings, due: number): number {
  return "every" in expect ? expect.every : nextDeadline(expect, due) - due;
}
