import type { JobError, LogLevel, Stack } from "../../model/jobs/evidence";
import type { LateFaultKind } from "../../model/jobs/late-fault";
import type { Turn } from "../../model/jobs/turn";
import type { ProfileSlice } from "./profile-slice";

// A node and a worker exchange lines of JSON over three pipes. Times are on the host's monotonic clock, which
// they share. A job is known by `seq`, its number among the jobs sent to that process.

/** Node to the worker's main thread. */
export const ORDERS_FD = 3;
/** Main thread to node. Writes block, so that a result is out before the next job can spin. */
export const MESSAGES_FD = 4;
/** Both ways between the node and the watchdog thread, which answers whatever the handler is doing. */
export const WATCHDOG_FD = 5;
/** Watchdog to node. It carries no JSON, but tracked events as they will be staged, and counts of those dropped. */
export const EVENTS_FD = 6;
/** Main thread to node: a file. See journal.ts. */
export const JOURNAL_FD = 7;

/** Why a worker has dropped events: there were too many, or they were none. */
type DropCause = "flood" | "invalid";

export function dropLine(cause: DropCause, count: number, detail = ""): string {
  return `!${cause}\t${count}\t${detail.slice(0, 300).replaceAll(/\s/g, " ")}\n`;
}

export function parseDropLine(
  line: string,
): { cause: DropCause; count: number; detail?: string } | undefined {
  if (!line.startsWith("!")) return undefined;
  const [cause, count, detail] = line.slice(1).split("\t");
  return { cause: cause as DropCause, count: Number(count), detail };
}

export interface WorkerSetup {
  bundlePath: string;
  /** What relative paths in the config start from. */
  configFolder: string;
  watchdogPath: string;
  databaseUrl: string;
  /** What the `application_name` of its connections starts with. */
  backend: string;
  jobsPerWorker: number;
  memoryMb: number;
}

export interface JobOrder {
  seq: number;
  id: string;
  task: string;
  queue: string;
  attempt: number;
  rule: string | null;
  depth: number | null;
  deliveryId: string | null;
  /** The `traceparent` of its enqueue. */
  trace?: string;
  /** The job is under a rate limit, so the node wants to hear when it has started. */
  announce?: boolean;
  payload: unknown;
  /** JSON text. */
  resumed?: string;
}

/** Jobs that differ only in their ids and payloads. */
export interface RunOrder {
  type: "run";
  firstSeq: number;
  /** With commas between. JSON.parse would put each short string in V8's table of names. */
  ids: string;
  payloads: unknown[];
  each: Omit<JobOrder, "seq" | "id" | "payload">;
  /** Whether they may be reported in the journal. The node has then read all that their slots held. */
  journal: boolean;
}

export type Order =
  | { type: "setup"; setup: WorkerSetup }
  | RunOrder
  | { type: "abort"; seq: number; reason: string }
  /** Jobs of this task are about to come. */
  | { type: "prepare"; task: string }
  /** The worker may open one more connection. */
  | { type: "permit" }
  /** Another worker waits for a connection: close those that no job is using. */
  | { type: "trim" }
  /** The database has been out of reach, so any connection may have gone silent. */
  | { type: "reconnect" }
  /** Its jobs will soon be interrupted. One with steps stops before its next. */
  | { type: "retire" }
  /** To the `request` with this id. */
  | { type: "reply"; id: number; body?: unknown; fault?: string }
  | { type: "exit" };

/** From a feature's code in a worker to the same feature in its node. Only one with an `id` gets a reply. */
export interface RequestMessage {
  type: "request";
  feature: string;
  seq: number;
  id?: number;
  body: unknown;
}

export interface RawLogLine {
  at: number;
  level: LogLevel;
  message: string;
}

export interface Ending {
  /** JSON text. */
  result?: string;
  /** With an `error` too, the attempt has failed, and the job goes on by this with none of its retries spent. */
  turn?: Turn;
  error?: JobError;
  permanent?: boolean;
  retryAfterMs?: number;
  /** A query of its may still run and hold locks, since its connection was lost or a cancel went unheeded. */
  cutOff?: boolean;
}

export interface DoneMessage extends Ending {
  type: "done";
  seq: number;
  from: number;
  to: number;
  /** Its signal had been aborted, so however it ended, it did not finish by itself. */
  aborted?: boolean;
}

/** A write has come to a sync rule, or the rule has returned. */
export interface RuleMessage {
  type: "rule";
  seq: number;
  rule: string;
  task: string;
  phase: "started" | "returned";
  at: number;
}

/** A fault of code that an attempt left running. */
export interface LateFaultMessage {
  type: "late";
  jobId: string;
  task: string;
  attempt: number;
  kind: LateFaultKind;
  error: JobError;
  /** The worker starts no more jobs, and is to be ended soon. */
  unfit?: boolean;
}

/** Where the time of a task's attempts has gone since the last such report. */
export interface TimeSpent extends Pick<JobOrder, "task" | "queue" | "rule"> {
  /** Microseconds, by the parts of lib/model/time-parts.ts. */
  parts: [part: string, micros: number][];
}

/** What a worker keeps once its garbage is collected. */
export interface MemoryCheck {
  at: number;
  /** On the heap and in Buffers. */
  heldBytes: number;
  rssBytes: number;
  /** Those that have ended since the last check. An empty name stands for the tasks that there was no room for. */
  jobs: [task: string, count: number][];
}

/** A worker is replaced once it keeps this much of the room between its size at the start and its limit. */
export const SWOLLEN_SHARE = 0.75;

export type WorkerMessage =
  | { type: "ready"; rssMb: number }
  /** Its size between jobs has changed, most of all by those of `task`. Once swollen, it starts no more. */
  | { type: "grown"; rssMb: number; task: string; swollen: boolean }
  | { type: "checked"; check: MemoryCheck }
  | { type: "spent"; tasks: TimeSpent[] }
  | LateFaultMessage
  /** With `jobsPerWorker`: the event loop is turning, and has received the jobs up to `seq`. */
  | { type: "received"; seq: number }
  | { type: "started"; seq: number }
  | DoneMessage
  | RuleMessage
  | RequestMessage
  /** `cut` lines were dropped before these. */
  | { type: "log"; seq: number; cut: number; lines: RawLogLine[] }
  | { type: "progress"; seq: number; at: number; percent: number | null; message: string | null }
  | { type: "connect" }
  | { type: "disconnect" }
  /** A query waits for the connection that it has asked for, since all that it has are in transactions. */
  | { type: "starved" }
  /** The process is about to exit, and of the jobs that it still has, only these have started. */
  | { type: "leaving"; started: number[] }
  /** Why it is leaving, and whose code that was if it is known. */
  | { type: "fatal"; error: JobError; seq?: number };

/** A position in the code as it runs, before source maps. Lines and columns count from 1. */
export interface RawFrame {
  function: string;
  file: string;
  line: number;
  column: number;
  /** On its function's first line, which is also where V8 puts an async function that is just resuming. */
  atEntry?: boolean;
}

export interface RawStack {
  mode: Stack["mode"];
  frames: RawFrame[];
  steps?: { name: string; frames: RawFrame[] }[];
  note?: string;
  host?: Stack["host"];
  /** The handler has taken `ctx.signal`, so an abort may end its wait. */
  abortable?: boolean;
  /** What is spinning is the code of another running job, which has this `seq`. */
  heldBy?: number;
  /** What is spinning was left running by a job that has ended. */
  late?: LateFaultMessage;
}

/** As the `seq` of a stack order: whatever holds up the worker. The answer is null if its event loop turns. */
export const WHATEVER_HOLDS = -1;

export type WatchdogOrder =
  /** End the process group at this time, unless told a later one first. Null is never, for a worker with no job. */
  | { type: "deadline"; at: number | null }
  /** It is being sent instant jobs as fast as it can run them. */
  | { type: "flood" }
  /** Start none of the jobs below `seq`. */
  | { type: "revoke"; request: number; seq: number }
  /** Sample the main thread from now on, and answer with the samples since the last such order. */
  | { type: "profile"; request: number }
  | { type: "end-profile" }
  /** With `sparing`, a heap is not searched if that would hold up the worker's other jobs for long. */
  | { type: "stack"; request: number; seq: number; scanMs: number; sparing: boolean };

export type WatchdogMessage =
  /** The jobs from `from` on had not started, and never will. */
  | { type: "revoked"; request: number; from: number }
  /** Null if the profiler has failed, or was ended first. */
  | { type: "profile"; request: number; slice: ProfileSlice | null }
  /** Null if the job is not running. */
  | { type: "stack"; request: number; stack: RawStack | null }
  /** Sent when either has changed, and for as long as it is past its limit. `cpu` is a share of a core. */
  | { type: "usage"; rssBytes: number; cpu: number };
