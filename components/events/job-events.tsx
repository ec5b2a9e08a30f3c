"use client";

import type { TrackedEvent } from "@/lib/features/events/model/api";
import type { Job } from "@/lib/model/jobs/job";
import { Radio } from "lucide-react";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { useLive } from "../api/use-live";
import { Link, showDialog, Time } from "../ui";
import { EventDialog } from "./event-dialog";

const SHOWN = 50;
/** An event's time and an attempt's start are read from the database's clock by different processes. */
const CLOCK_SLACK_MS = 100;

/** A job's latest events, oldest first, under the index of the attempt that each belongs to. */
export function useJobEvents({ id, attempts }: Job): { byAttempt: TrackedEvent[][]; more: boolean } {
  const { data } = useLive("/events", {
    about: id,
    query: { job: id, limit: SHOWN, preview: true },
  });
  const byAttempt = attempts.map((): TrackedEvent[] => []);
  for (const event of data?.items ?? []) {
    // Attempts that were interrupted, or that went on as another task, share a number.
    const index = attempts.findLastIndex(
      ({ number, startedAt }) =>
        (event.attempt ?? number) === number &&
        Date.parse(startedAt) <= Date.parse(event.at) + (event.attempt === null ? 0 : CLOCK_SLACK_MS),
    );
    const byNumber = attempts.findIndex(({ number }) => number === event.attempt);
    byAttempt[index < 0 ? Math.max(0, byNumber) : index]?.unshift(event);
  }
  return { byAttempt, more: Boolean(data?.nextCursor) };
}

export function AttemptEvents({ events }: { events: TrackedEvent[] | undefined }): ReactNode {
  if (!events?.length) return null;
  return (
    <ol aria-label="Events">
      {events.map((event) => (
        <li key={event.id}>
          <button
            type="button"
            onClick={() => showDialog(<EventDialog event={event} />)}
            className="flex h-6 w-full items-center gap-1.5 rounded-md px-2 text-left text-xs -outline-offset-2 hover:bg-canvas"
          >
            <Radio aria-hidden className="size-3 shrink-0 text-muted" />
            <span className="min-w-0 grow truncate">
              {event.name}{" "}
              <span className="font-mono text-muted">{event.preview === "null" ? "" : event.preview}</span>
            </span>
            <span className="text-muted">
              <Time at={event.at} />
            </span>
          </button>
        </li>
      ))}
    </ol>
  );
}

export function AllEventsLink({ jobId }: { jobId: string }): ReactNode {
  return (
    <p className="border-t px-3 py-1.5 text-xs text-muted">
      These are its latest {SHOWN} events.{" "}
      <Link href={url("/events", { query: { job: jobId } })}>See all</Link>
    </p>
  );
}
