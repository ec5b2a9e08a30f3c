import { spawn, type ChildProcess } from "node:child_process";
import { closeSync } from "node:fs";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { packageRoot } from "../../../../db/package-root";
import { messageOf } from "../../../model/errors";
import type { JobError } from "../../../model/jobs/evidence";
import { toStorable } from "../../../model/text/storable-text";
import { within } from "../../../runtime/deadline";
import { readJsonLines } from "../../../runtime/json-lines";
import { logsAreJson, type LogFields } from "../../../runtime/logger";
import { JOURNAL_SLOTS, openJournal, readJournal } from "../../protocol/journal";
import type { ProfileSlice } from "../../protocol/profile-slice";
import { readDoneLine, writeRunOrders, type DoneLine } from "../../protocol/worker-lines";
import {
  EVENTS_FD,
  MESSAGES_FD,
  ORDERS_FD,
  WATCHDOG_FD,
  type DoneMessage,
  type Order,
  type RawStack,
  type WatchdogMessage,
  type WatchdogOrder,
  type WorkerMessage,
  type WorkerSetup,
} from "../../protocol/worker-protocol";
import type { ClaimedJob } from "../../store";
import { relayOutput } from "./relay-output";
import { workerFlags } from "./worker-flags";

export const WORKER_PATH = join(packageRoot(), "dist", "worker.js");
const WATCHDOG_PATH = join(packageRoot(), "dist", "watchdog.js");

const FLOOD_JOBS = 500;
const REVOKE_MS = 500;
const LAST_WORDS = 4000;

export interface Exit {
  /** "code 1", or a signal's name. */
  status: string;
  /** The end of its standard error. */
  lastWords: string;
}

export const ranOutOfHeap = ({ lastWords }: Exit): boolean => lastWords.includes("heap out of memory");

export function exitError(exit: Exit): JobError {
  const { status, lastWords } = exit;
  const cause = ranOutOfHeap(exit) ? ": it ran out of memory" : "";
  const stack = toStorable(lastWords) || undefined;
  return { name: "WorkerExitError", message: `The worker process ended (${status})${cause}`, stack };
}

/** A feature's end of one worker's event pipe. Neither call waits longer than `limitMs`. */
export interface EventPipeReader {
  /** Asks for the last events of a worker that is about to be ended. */
  finish(limitMs: number): Promise<void>;
  /** Takes what a worker that has ended has left in the pipe. */
  readRest(limitMs: number): Promise<void>;
}

type Answer = Exclude<WatchdogMessage, { type: "usage" }>;

function closed(stream: Duplex): Promise<void> {
  return new Promise((resolve) => stream.on("error", () => {}).once("close", resolve));
}

/** A child process and its pipes. It keeps no account of jobs. */
export class WorkerProcess {
  /** Settles once the process group is gone and every message has been read. */
  readonly exited: Promise<Exit>;
  /** Absent if the process could not be started, or no feature reads its events. */
  readonly eventPipe: EventPipeReader | undefined;
  private readonly child: ChildProcess;
  private readonly questions = new Map<number, (answer: Answer | undefined) => void>();
  private journal = openJournal();
  private requests = 0;
  private reaped = false;

  constructor(
    setup: Omit<WorkerSetup, "watchdogPath">,
    env: NodeJS.ProcessEnv,
    events: {
      onMessage(message: WorkerMessage): void;
      onUsage(usage: { rssBytes: number; cpu: number }): void;
      readEventPipe?(pipe: Duplex): EventPipeReader;
      /** Says whose output a line of the JSON log is. */
      logFields(): LogFields;
    },
  ) {
    // A group of its own, so that one signal ends the handler and all that it has started.
    this.child = spawn(process.execPath, [...workerFlags(env), WORKER_PATH], {
      detached: true,
      env,
      stdio: [
        "ignore",
        logsAreJson() ? "pipe" : "inherit",
        "pipe",
        "pipe",
        "pipe",
        "pipe",
        "pipe",
        this.journal ?? "ignore",
      ],
    });
    const exit = new Promise<string>((resolve) => {
      this.child.on("error", (error) => resolve(error.message));
      this.child.on("exit", (code, signal) => resolve(signal ?? `code ${code}`));
    });
    if (this.child.pid === undefined) {
      this.closeJournal();
      this.exited = exit.then((status) => ({ status, lastWords: "" }));
      return;
    }

    let lastWords = "";
    const [errors, messages] = [this.pipe(2), this.pipe(MESSAGES_FD)];
    errors.setEncoding("utf8").on("data", (text: string) => {
      lastWords = (lastWords + text).slice(-LAST_WORDS);
      if (!logsAreJson()) process.stderr.write(text);
    });
    if (logsAreJson()) {
      const fields = (): LogFields => ({ ...events.logFields(), pid: this.child.pid });
      relayOutput(this.pipe(1), "stdout", fields);
      relayOutput(errors, "stderr", fields);
    }
    for (const fd of [ORDERS_FD, WATCHDOG_FD]) this.pipe(fd).on("error", () => {});
    this.eventPipe = events.readEventPipe?.(this.pipe(EVENTS_FD));
    readJsonLines<WorkerMessage | DoneLine>(messages, (line) =>
      events.onMessage(Array.isArray(line) ? readDoneLine(line) : line),
    );
    readJsonLines<WatchdogMessage>(this.pipe(WATCHDOG_FD), (message) => {
      if (message.type === "usage") events.onUsage(message);
      else this.questions.get(message.request)?.(message);
    });

    const [errorsRead, messagesRead] = [closed(errors), closed(messages)];
    this.exited = exit.then(async (status) => {
      this.kill();
      this.reaped = true;
      messages.resume();
      // A child that left the group may hold a pipe open for ever.
      await Promise.all([
        within(2000, messagesRead),
        within(100, errorsRead),
        this.eventPipe?.readRest(2000),
      ]);
      for (const stream of this.child.stdio) stream?.destroy();
      for (const answer of this.questions.values()) answer(undefined);
      return { status, lastWords };
    });
    this.send({ type: "setup", setup: { ...setup, watchdogPath: WATCHDOG_PATH } });
  }

  get pid(): number | null {
    return this.child.pid ?? null;
  }

  get hasEnded(): boolean {
    return this.reaped;
  }

  /** A request with no id wants no reply. */
  reply(id: number | undefined, answer: Promise<unknown>): void {
    answer.then(
      (body) => id !== undefined && this.send({ type: "reply", id, body }),
      (error: unknown) => id !== undefined && this.send({ type: "reply", id, fault: messageOf(error) }),
    );
  }

  send(order: Order): void {
    this.write(ORDERS_FD, order);
  }

  /** `unread` is how many jobs the node will then have yet to hear of, from the oldest to the last of these. */
  run(firstSeq: number, jobs: readonly ClaimedJob[], unread: number): void {
    if (this.child.pid === undefined || this.reaped) return;
    if (jobs.length >= FLOOD_JOBS) this.write(WATCHDOG_FD, { type: "flood" });
    const pipe = this.pipe(ORDERS_FD);
    pipe.cork();
    for (const line of writeRunOrders(firstSeq, jobs, this.journal !== undefined && unread <= JOURNAL_SLOTS))
      pipe.write(line);
    pipe.uncork();
  }

  readJournal(first: number, end: number, onDone: (done: DoneMessage) => void): void {
    if (this.journal !== undefined) readJournal(this.journal, first, end, onDone);
  }

  /** Call it once the process has ended, and the journal has been read. */
  closeJournal(): void {
    if (this.journal !== undefined) closeSync(this.journal);
    this.journal = undefined;
  }

  /** While the node does not read them, the worker's messages wait in their pipe, and it waits behind them. */
  setReading(reading: boolean): void {
    if (this.child.pid !== undefined && !this.reaped) this.pipe(MESSAGES_FD)[reading ? "resume" : "pause"]();
  }

  setDeadline(at: number | null): void {
    this.write(WATCHDOG_FD, { type: "deadline", at });
  }

  /** Bars the jobs below `seq` from starting, and tells `onRevoked` the first that had not, however late. */
  async revoke(seq: number, onRevoked: (from: number) => void): Promise<void> {
    const answered = this.ask((request) => ({ type: "revoke", request, seq })).then((answer) => {
      if (answer?.type === "revoked") onRevoked(answer.from);
    });
    await within(REVOKE_MS, answered);
  }

  /** Null if the job is not running. `scanMs` bounds the search for an awaiting handler. */
  async stack(seq: number, scanMs: number, { sparing = false } = {}): Promise<RawStack | null> {
    const asked = this.ask((request) => ({ type: "stack", request, seq, scanMs, sparing }));
    const answer = await within(scanMs + 5000, asked);
    return answer?.type === "stack"
      ? answer.stack
      : { mode: "unknown", frames: [], note: "The worker did not answer." };
  }

  /** The samples since the last call. The first starts the profiler. Null if the process has ended. */
  async profile(): Promise<ProfileSlice | null> {
    const answer = await this.ask((request) => ({ type: "profile", request }));
    return answer?.type === "profile" ? answer.slice : null;
  }

  endProfile(): void {
    this.write(WATCHDOG_FD, { type: "end-profile" });
  }

  kill(): void {
    // Once the process has been reaped, its id may be given to a stranger.
    if (this.child.pid === undefined || this.reaped) return;
    try {
      process.kill(-this.child.pid, "SIGKILL");
    } catch {
      // The group is empty.
    }
  }

  private pipe(fd: number): Duplex {
    return this.child.stdio[fd] as Duplex;
  }

  private write(fd: number, message: Order | WatchdogOrder): void {
    if (this.child.pid === undefined || this.reaped) return;
    this.pipe(fd).write(`${JSON.stringify(message)}\n`);
  }

  private ask(order: (request: number) => WatchdogOrder): Promise<Answer | undefined> {
    if (this.reaped) return Promise.resolve(undefined);
    const request = ++this.requests;
    this.write(WATCHDOG_FD, order(request));
    return new Promise<Answer | undefined>((resolve) => this.questions.set(request, resolve)).finally(() =>
      this.questions.delete(request),
    );
  }
}
