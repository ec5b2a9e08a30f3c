import { SignalboxError } from "../../model/errors";
import { LIMITS } from "../../model/limits";
import { toJsonText } from "../../model/text/json-text";
import { isStorable, UNSTORABLE_HINT } from "../../model/text/storable-text";
import { monotonic } from "../../runtime/clock";

// An event is written once, as a line of five fields between tabs, and travels so until the mover takes it apart:
// microseconds on the monotonic clock, job id, attempt, name, and data as JSON. A name that holds a control
// character or a quote is written as a JSON string.

const ENGINE_PREFIX = "signalbox.";
// eslint-disable-next-line no-control-regex -- they are what a line cannot hold
const UNUSUAL = /["\0-\x1f\ud800-\udfff]/;

/** The job id and attempt fields of an event that belongs to no job. */
export const NO_JOB = "\t";

export function jobFields(jobId: string, attempt?: number): string {
  return `${jobId}\t${attempt ?? ""}`;
}

/** Checks what `nameSchema` does, at a tenth of its cost. */
export function nameField(name: unknown, field = "name"): string {
  const refuse = (fault: string): never => {
    throw new SignalboxError("invalid", `${field}: ${fault}`);
  };
  if (typeof name !== "string") return refuse("expected the event's name");
  if (name === "") refuse("cannot be empty");
  if (name.length > LIMITS.nameLength) refuse(`is longer than the limit of ${LIMITS.nameLength} characters`);
  if (name.startsWith(ENGINE_PREFIX)) refuse(`names that start with "${ENGINE_PREFIX}" are reserved`);
  if (!UNUSUAL.test(name)) return name;
  if (!isStorable(name)) refuse(UNSTORABLE_HINT);
  return JSON.stringify(name);
}

/** Of fields that have been checked. */
export function eventLine(job: string, name: string, dataText: string): string {
  return `${Math.round(monotonic() * 1000)}\t${job}\t${name}\t${dataText}`;
}

/** Of what a user passed to `track`. Throws if that is no event. */
export function trackedLine(job: string, name: unknown, data: unknown): string {
  return eventLine(job, nameField(name), toJsonText(data ?? null, "data", false));
}

export function engineLine(job: string, name: string, data: object): string {
  return eventLine(job, ENGINE_PREFIX + name, JSON.stringify(data));
}

export function timeField(line: string): string {
  return line.slice(0, line.indexOf("\t"));
}

/** Milliseconds on the monotonic clock. */
export function timeOf(line: string): number {
  return parseInt(line, 10) / 1000;
}
