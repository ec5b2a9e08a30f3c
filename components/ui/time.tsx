"use client";

import { formatDuration } from "@/lib/model/duration";
import type { ReactNode } from "react";
import { serverNow, useNow } from "./clock";
import { None } from "./figures";

const clockTime = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const day = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric" });
const dayAndYear = new Intl.DateTimeFormat("en-US", { dateStyle: "medium" });

function isToday(at: string | number): boolean {
  return new Date(at).toDateString() === new Date(serverNow()).toDateString();
}

/** The words between a range's ends. Today's times show no date, which after another day's would read as that day. */
export function rangeJoint(from: string, to: string): string {
  return isToday(to) && !isToday(from) ? "to today," : "to";
}

/** In the viewer's zone, with the date unless it is today. */
export function formatTime(at: string | number): string {
  const date = new Date(at);
  const today = new Date(serverNow());
  const time = clockTime.format(date);
  if (isToday(at)) return time;
  return `${(date.getFullYear() === today.getFullYear() ? day : dayAndYear).format(date)}, ${time}`;
}

export function formatUtc(at: string | number): string {
  return new Date(at).toISOString().replace("T", " ").replace("Z", " UTC");
}

function Instant({ at, children }: { at: string; children: ReactNode }): ReactNode {
  return (
    <time translate="no" dateTime={at} title={formatUtc(at)} className="whitespace-nowrap">
      {children}
    </time>
  );
}

export function Time({ at }: { at: string | null | undefined }): ReactNode {
  return at ? <Instant at={at}>{formatTime(at)}</Instant> : <None />;
}

export function Duration({ ms }: { ms: number | null | undefined }): ReactNode {
  if (ms === null || ms === undefined) return <None />;
  return (
    <span translate="no" className="whitespace-nowrap">
      {ms > 0 && ms < 0.5 ? "< 1 ms" : formatDuration(ms)}
    </span>
  );
}

/** Tenths of a second that change twice a second are noise, so a ticking duration counts whole seconds. */
function formatElapsed(ms: number): string {
  return ms < 1000 ? "< 1 s" : formatDuration(Math.floor(ms / 1000) * 1000);
}

/** A ticking duration. */
export function Elapsed({ since }: { since: string }): ReactNode {
  return <Instant at={since}>{formatElapsed(useNow() - Date.parse(since))}</Instant>;
}

/** How long something took. With no end it ticks. */
export function TimeTaken({ from, to }: { from: string; to: string | null }): ReactNode {
  return to ? <Duration ms={Date.parse(to) - Date.parse(from)} /> : <Elapsed since={from} />;
}

/** When something began, and for how long it has gone on. */
export function Since({ at }: { at: string | null }): ReactNode {
  if (!at) return <None />;
  return (
    <>
      <Time at={at} />{" "}
      <span className="text-muted">
        (<Elapsed since={at} />)
      </span>
    </>
  );
}

/** "in 4 min" or "12 s ago", ticking. */
export function RelativeTime({ at }: { at: string }): ReactNode {
  const ahead = Date.parse(at) - useNow();
  const span = formatElapsed(Math.abs(ahead));
  return (
    <Instant at={at}>{Math.abs(ahead) < 1000 ? "now" : ahead > 0 ? `in ${span}` : `${span} ago`}</Instant>
  );
}
