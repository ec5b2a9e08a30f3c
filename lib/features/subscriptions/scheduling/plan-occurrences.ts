import type { delivery, subscription } from "../../../../db/schema/subscriptions";
import { formatDuration } from "../../../model/duration";
import type { NextOccurrence } from "../model/cron/timing";
import { GRACE_MS } from "../model/input";

export interface DueSchedule extends Pick<typeof subscription.$inferSelect, "catchUp" | "skipOverlap"> {
  nextDueAt: Date;
  /** It has a pending delivery, other than those that wait to resend. */
  unfinished: boolean;
  /** It is working off overdue occurrences in order. */
  catchingUp: boolean;
}

type Occurrence = Pick<
  typeof delivery.$inferSelect,
  "dueAt" | "origin" | "state" | "inBacklog" | "cause" | "error"
> & { movedFrom?: Date };

export interface OccurrencePlan {
  occurrences: Occurrence[];
  nextDueAt: Date | null;
}

/** Decides the fate of up to `limit` occurrences that are due at `now`, the oldest first. */
export function planOccurrences(
  schedule: DueSchedule,
  next: NextOccurrence,
  now: Date,
  limit: number,
): OccurrencePlan {
  const isOverdue = (at: Date | null): boolean => at !== null && now.getTime() - at.getTime() > GRACE_MS;
  const occurrences: Occurrence[] = [];
  let { unfinished, catchingUp } = schedule;
  let dueAt: Date | null = schedule.nextDueAt;

  while (dueAt && dueAt <= now && occurrences.length < limit) {
    const following = next(dueAt);
    const overdue = isOverdue(dueAt);
    const due = { dueAt, origin: overdue ? "catch-up" : "schedule", inBacklog: false } as const;
    const pending = { ...due, state: "pending", cause: null, error: null } as const;
    const superseded = schedule.catchUp === "latest" && isOverdue(following);

    if (overdue && schedule.catchUp === "all") {
      occurrences.push({ ...pending, inBacklog: true });
      catchingUp = unfinished = true;
    } else if (overdue && (superseded || schedule.catchUp === "none")) {
      const lateBy = formatDuration(now.getTime() - dueAt.getTime());
      const error = `No node came to it until ${lateBy} after its due time, and catchUp is "${schedule.catchUp}"`;
      occurrences.push({ ...due, state: "missed", cause: "overdue", error });
    } else if (schedule.skipOverlap && unfinished) {
      const error = "The run before it had not finished";
      occurrences.push({ ...due, state: "skipped", cause: "overlap", error });
    } else {
      // Waiting only while overdue ones remain keeps the order, and lets a slow task's queue come to an end.
      occurrences.push({ ...pending, inBacklog: catchingUp });
      unfinished = true;
    }
    dueAt = following;
  }
  return { occurrences, nextDueAt: dueAt };
}
