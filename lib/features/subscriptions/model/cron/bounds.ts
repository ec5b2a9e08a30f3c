import * as z from "zod";
import { dayOf } from "../../../calendars/model/days";
import { remembered } from "../remembered";
import { instantOn } from "./run-days";
import type { NextOccurrence, Timing } from "./timing";

const HINT = 'expected a date such as "2030-01-31", or a time such as "2030-01-31T08:30:00Z"';

/** Any other is a date, or a date and a time, on the clocks of the schedule's zone. */
export const isInstant = (bound: string): boolean => bound.endsWith("Z");

function normalised(bound: string | Date): string {
  if (typeof bound !== "string" || /(Z|[+-]\d\d:\d\d)$/.test(bound)) return new Date(bound).toISOString();
  return bound.includes("T") ? `${bound}:00`.slice(0, 19) : bound;
}

/** A `startAt` or an `endAt`. One with no zone is kept so, and follows a change of the schedule's. */
export const boundSchema = z
  .union([z.iso.date(HINT), z.iso.datetime({ offset: true, local: true, error: HINT }), z.date()], {
    error: HINT,
  })
  .transform(normalised)
  .refine((bound) => bound >= "1970" && bound < "3000", "expected a year from 1970 to 2999");

const timeOf = remembered((key) => {
  const [day = "", time = "", timezone = ""] = key.split(" ");
  return instantOn(Number(day), time, timezone).getTime();
});

type Bounded = Pick<Timing, "timezone" | "startAt" | "endAt">;

/** The first and the last millisecond in which it may run. */
export function boundsOf({ timezone, startAt, endAt }: Bounded): { first: number; last: number } {
  function read(bound: string, isEnd: boolean): number {
    if (isInstant(bound)) return Date.parse(bound);
    const [date = "", time] = bound.split("T");
    if (isEnd && !time) return timeOf(`${dayOf(date) + 1} 00:00:00 ${timezone}`) - 1;
    return timeOf(`${dayOf(date)} ${time ?? "00:00:00"} ${timezone}`);
  }
  return { first: startAt ? read(startAt, false) : -Infinity, last: endAt ? read(endAt, true) : Infinity };
}

export function withinBounds(timing: Bounded, next: NextOccurrence): NextOccurrence {
  if (!timing.startAt && !timing.endAt) return next;
  const { first, last } = boundsOf(timing);
  return (after) => {
    const at = next(after.getTime() < first ? new Date(first - 1) : after);
    return at && at.getTime() <= last ? at : null;
  };
}

/** What is wrong with `endAt`, in a zone that can be read. */
export function endFault(timing: Bounded): string | undefined {
  const { first, last } = boundsOf(timing);
  return last < first ? `is before the start, ${timing.startAt}` : undefined;
}
