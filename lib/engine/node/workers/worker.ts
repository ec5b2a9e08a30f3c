import type { Stack } from "../../../model/jobs/evidence";
import { monotonic } from "../../../runtime/clock";
import { within } from "../../../runtime/deadline";
import { Numbered } from "../../../runtime/numbered";
import type { DoneMessage, WorkerMessage } from "../../protocol/worker-protocol";
import type { ClaimedJob } from "../../store";
import { Pace } from "../dispatch/pace";
import { MAX_BATCH } from "../dispatch/task-speeds";
import { interrupted, keepNote, type Assignment, type RunningAssignment, type Verdict } from "./assignment";
import type { Place } from "./place";
import { noteRule } from "./rule-runs";
import { Stopper } from "./stopper";
import { WorkerFate } from "./worker-fate";
import type { WorkerHost } from "./worker-host";
import { WorkerMemory } from "./worker-memory";
import { WorkerProcess, type Exit } from "./worker-process";

const LIVE_SCAN_MS = 9000;
// Long enough for its last spans to be exported.
const EXIT_MS = 2000;
// How long a worker has to hand over its last tracked events when it retires, and before a kill.
const LAST_EVENTS_MS = 3000;
const KILL_EVENTS_MS = 300;
// How much longer than expected a job may have run, for others still to be sent after it.
const OVERDUE_MS = 10;
const READ_AGAIN_MS = 50;
const NO_BYTES = Buffer.alloc(0);

/** A worker process with its jobs. Every job that it is given leaves through exactly one call to the host. */
export class Worker {
  place: Place;
  readonly backend: string;
  readonly createdAt = monotonic();
  readonly jobs = new Numbered<Assignment>();
  /** Counts only with `jobsPerWorker`. */
  readonly pace = new Pace();
  /** Settles once all its jobs have their outcomes. Gives the cause if it never became ready. */
  readonly gone: Promise<string | undefined>;
  readonly memory: WorkerMemory;
  readonly stopper: Stopper;
  ready = false;
  /** Set once it is on its way out: the verdict on the running jobs that have none of their own. */
  ending: Verdict | undefined;
  /** It takes no more jobs, and ends when it has none. */
  retiring = false;
  /** It is retiring for its own state, and its pool wants a successor. */
  replaced = false;
  /** When a job last ended here. */
  freedAt = monotonic();
  /** When the node last read that one had, which on a busy host is later. */
  heardAt = -Infinity;
  /** The time spent in handlers since it was last given jobs. */
  batchMs = 0;
  /** None of its jobs is less urgent. */
  worstPriority = -Infinity;
  /** With `jobsPerWorker`: since when it has had jobs that its event loop has not picked up. */
  unreceivedSince: number | undefined;

  /** Set while the node leaves its messages unread, and for a moment after: nothing later is known of its jobs. */
  unreadSince: number | undefined;

  /** The jobs that claims under way have asked for on its behalf, with how long each should take. */
  readonly promised = new Set<{ count: number; lane: { expectedMs?: number } }>();

  readonly process: WorkerProcess;
  /** How long its jobs should take in all. Infinite if any is not known to be quick. */
  private expectedMs = 0;
  private readonly jobsPerWorker: number;
  private revokedUpTo = 0;
  private readonly fate: WorkerFate;

  constructor(
    private readonly host: WorkerHost,
    place: Place,
    jobsPerWorker: number,
  ) {
    this.place = place;
    this.jobsPerWorker = this.place.jobsPerWorker = jobsPerWorker;
    const setup = host.setupFor(jobsPerWorker);
    this.backend = setup.backend;
    this.memory = new WorkerMemory(setup.memoryMb);
    this.fate = new WorkerFate(this.memory);
    this.process = new WorkerProcess(setup, host.env, {
      readEventPipe: host.readEventPipe,
      logFields: () => ({ node: host.nodeName, worker: this.place.name }),
      onMessage: (message) => this.onMessage(message),
      onUsage: (usage) => {
        const why = this.memory.hearUsage(usage);
        if (why) this.endForMemory(why, "worker");
      },
    });
    this.stopper = new Stopper(this, this.process, host);
    this.process.setDeadline(host.deadline());
    this.gone = this.process.exited.then((exit) => this.onExit(exit));
  }

  get pid(): number | null {
    return this.process.pid;
  }

  get shared(): boolean {
    return this.jobsPerWorker > 1;
  }

  /** Whether it may be given jobs at all. */
  get open(): boolean {
    return this.ready && !this.retiring && !this.ending && !this.stopper.busy;
  }

  /** Whether every job that it has been given has been asked for back. */
  get allRevoked(): boolean {
    return this.revokedUpTo === this.jobs.next;
  }

  /** How many more jobs it can start now. */
  get room(): number {
    return this.roomUpTo(this.jobsPerWorker);
  }

  /** The same, with those that it is about to have room for, so that no place stays empty for the length of a claim. */
  get roomAhead(): number {
    return this.roomUpTo(this.jobsPerWorker + Math.min(this.jobsPerWorker, this.pace.at(monotonic())));
  }

  /** Whether its batch of quick jobs will end before the claim after this one could bring it more. */
  get isAboutToEnd(): boolean {
    if (this.shared || !this.open) return false;
    const head = this.jobs.get(this.jobs.oldest);
    let [count, ms] = head ? [this.jobs.size, this.expectedMs] : [0, 0];
    for (const grant of this.promised)
      [count, ms] = [count + grant.count, ms + grant.count * (grant.lane.expectedMs ?? Infinity)];
    if (count === 0 || count > MAX_BATCH || ms > this.host.roundTrip.leadMs) return false;
    return (
      !head ||
      (!this.allRevoked &&
        monotonic() - Math.max(head.givenAt, this.freedAt) < 2 * head.expectedMs + OVERDUE_MS)
    );
  }

  /** Gives a standby its place. False if it is on its way out. */
  moveTo(place: Place): boolean {
    if (this.retiring || this.ending) return false;
    this.place = place;
    this.freedAt = monotonic();
    return true;
  }

  running(): RunningAssignment[] {
    const running: RunningAssignment[] = [];
    for (const each of this.jobs.values()) {
      if (running.length === this.jobsPerWorker) break;
      each.startedAt ??= Math.max(each.givenAt, this.freedAt);
      running.push(each as RunningAssignment);
    }
    return running;
  }

  /** The jobs that wait for those that run. */
  behind(): Assignment[] {
    return this.jobs.size > this.jobsPerWorker ? [...this.jobs.values()].slice(this.jobsPerWorker) : [];
  }

  /** `expectedMs` is for all of them. */
  give(jobs: readonly ClaimedJob[], expectedMs = Infinity): void {
    const [givenAt, each] = [monotonic(), expectedMs / jobs.length];
    this.batchMs = 0;
    this.expectedMs = (this.jobs.size > 0 ? this.expectedMs : 0) + expectedMs;
    const worst = this.jobs.size > 0 ? this.worstPriority : -Infinity;
    this.worstPriority = jobs.reduce((worst, job) => Math.max(worst, job.priority), worst);
    const firstSeq = this.jobs.next;
    for (const job of jobs)
      this.jobs.add({
        job,
        seq: this.jobs.next,
        givenAt,
        expectedMs: each,
        startedAt: undefined,
        followed: false,
      });
    if (this.shared) this.unreceivedSince ??= givenAt;
    this.process.run(firstSeq, jobs, this.jobs.next - this.jobs.oldest);
    // The node has no more use for them, and holds each job until its outcome is stored.
    for (const job of jobs) job.payloads = NO_BYTES;
  }

  /** Reads what its journal has of the jobs below `end`. Until then, one that has ended may look as if it ran. */
  catchUp(end = this.jobs.next): void {
    if (this.shared || this.jobs.oldest >= end) return;
    this.process.readJournal(this.jobs.oldest, end, (done) => {
      const assignment = this.jobs.get(done.seq);
      if (assignment) this.onDone(assignment, done);
    });
  }

  /** Releases the jobs that have not started, even if the handler before them is spinning. */
  async takeBack(): Promise<void> {
    const upTo = this.jobs.next;
    if (upTo === this.revokedUpTo) return;
    this.revokedUpTo = upTo;
    await this.process.revoke(upTo, (from) => {
      this.catchUp();
      for (let seq = from; seq < upTo; seq++) this.remove(seq, ({ job }) => this.host.released(job));
    });
  }

  async stack({ seq }: Assignment): Promise<Stack | null> {
    const raw = await this.process.stack(seq, LIVE_SCAN_MS);
    return raw && this.host.toStack(raw);
  }

  /** Ends one attempt, whatever its handler is doing. If it has finished by itself meanwhile, that outcome stands. */
  stop(assignment: Assignment, verdict: Verdict): Promise<void> {
    return this.stopper.stop(assignment, verdict);
  }

  /** Ends the process group now. `verdict` is for the running jobs that have none of their own. */
  async end(verdict: Verdict): Promise<void> {
    this.ending ??= verdict;
    // Without its lease a node may not let a handler run on, even for a moment.
    if (this.ready && !this.host.lapse())
      await this.process.eventPipe?.finish(this.retiring ? LAST_EVENTS_MS : KILL_EVENTS_MS);
    this.process.kill();
    await this.gone;
  }

  endForMemory(message: string, whoseLimit: "worker" | "container"): void {
    this.fate.outOfMemory(message, whoseLimit);
    this.process.kill();
  }

  /** Its running jobs finish, and the others go back to their queues. */
  replace(why: string): void {
    if (!this.retiring) this.host.warn(this.place, `is being replaced: ${why}.`);
    this.replaced = true;
    void this.takeBack();
    this.retire();
  }

  retire(): void {
    this.retiring = true;
    if (this.jobs.size > 0 || this.ending) return;
    this.ending = interrupted("Its worker was retired");
    void this.exit();
  }

  tell(type: "permit" | "trim" | "retire"): void {
    this.process.send({ type });
  }

  prepare(task: string): void {
    this.process.send({ type: "prepare", task });
  }

  setDeadline(at: number): void {
    this.process.setDeadline(at);
  }

  /** For a worker with no job, while its node has no lease. It stays warm until it is given a deadline again. */
  sitOut(): void {
    this.process.setDeadline(null);
    this.process.send({ type: "reconnect" });
  }

  private async exit(): Promise<void> {
    if (this.ready) await this.process.eventPipe?.finish(LAST_EVENTS_MS);
    // An exit of its own lets the user's `exit` handlers run.
    this.process.send({ type: "exit" });
    await within(this.ready ? EXIT_MS : 0, this.gone);
    this.process.kill();
  }

  private get runsLow(): boolean {
    return this.expectedMs <= this.host.roundTrip.leadMs;
  }

  /** Large outcomes can come faster than they are stored. The worker then waits, so that they do not pile up here. */
  private async waitForRoom(): Promise<void> {
    const since = (this.unreadSince = monotonic());
    this.process.setReading(false);
    await this.host.untilRoomForOutcomes();
    this.process.setReading(true);
    setTimeout(() => this.unreadSince === since && (this.unreadSince = undefined), READ_AGAIN_MS).unref();
  }

  private roomUpTo(most: number): number {
    const stalled = this.unreceivedSince !== undefined && this.allRevoked;
    let taken = this.jobs.size;
    for (const { count } of this.promised) taken += count;
    return this.open && !stalled ? Math.max(0, most - taken) : 0;
  }

  private remove(seq: number, leave: (assignment: Assignment) => void): void {
    const assignment = this.jobs.get(seq);
    if (!assignment) return;
    this.jobs.delete(seq);
    if (assignment.expectedMs < Infinity) this.expectedMs -= assignment.expectedMs;
    leave(assignment);
    if (this.retiring) this.retire();
    // A worker that is part-way through a batch is worth a claim only where a fixed prefetch tops it up.
    const low = this.jobs.size < (this.shared ? 1.5 * this.jobsPerWorker : 1);
    if (low || this.host.topsUp(assignment.job.queue)) this.host.wake();
  }

  private onMessage(message: WorkerMessage): void {
    const assignment = "seq" in message && message.seq !== undefined ? this.jobs.get(message.seq) : undefined;
    switch (message.type) {
      case "done":
        this.catchUp(message.seq);
        if (assignment) this.onDone(assignment, message);
        if (!this.host.hasRoomForOutcomes()) void this.waitForRoom();
        return this.runsLow ? this.host.wake() : undefined;
      case "started":
        return assignment && this.host.started(assignment.job);
      case "request":
        // So that the job which asks is known to be the one that runs.
        this.catchUp(message.seq);
        return this.process.reply(message.id, this.host.answer(message, assignment));
      case "rule":
        return assignment && noteRule(assignment, message);
      case "log":
      case "progress":
        return assignment && keepNote(assignment, message, this.host.clock);
      case "ready":
        this.ready = true;
        this.memory.ready(message.rssMb);
        this.freedAt = monotonic();
        return this.host.wake();
      case "received":
        this.unreceivedSince = message.seq + 1 < this.jobs.next ? monotonic() : undefined;
        return this.allRevoked ? this.host.wake() : undefined;
      case "connect":
        return this.host.connections.request(this);
      case "starved":
        return this.host.connections.hasten(this);
      case "disconnect":
        return this.host.connections.release(this);
      case "spent":
      case "grown":
      case "checked":
        return this.host.hearUsage(this, message);
      case "late":
        this.catchUp();
        return void this.stopper.onLateFault(message);
      case "leaving":
      case "fatal":
        return this.fate.hear(message);
    }
  }

  private onDone(assignment: Assignment, message: DoneMessage): void {
    const verdict = message.aborted ? assignment.verdict : undefined;
    assignment.startedAt = message.from;
    this.fate.ran(assignment.job.task);
    if (message.cutOff) {
      // Its backends are ended when it has gone, and no other job can then be using one.
      this.retiring = this.replaced = true;
      void this.takeBack();
    }
    // A worker that is the job's alone is ended even so, with all that the handler left behind. Only then is the
    // outcome stored, so that it cannot overlap a retry.
    if (!verdict || this.shared) {
      this.freedAt = Math.max(this.freedAt, message.to);
      this.heardAt = monotonic();
      this.batchMs += message.to - message.from;
      assignment.followed = this.jobs.size > this.jobsPerWorker;
      if (this.shared) this.pace.record(message.to);
      this.remove(message.seq, () => this.host.ended(this.place, assignment, verdict ?? message, message.to));
    }
    assignment.onReturn?.();
  }

  private async onExit(exit: Exit): Promise<string | undefined> {
    this.catchUp();
    this.process.closeJournal();
    if (exit.status === "SIGKILL" && !this.ending && this.host.memoryGuard?.kernelWasFirst())
      this.fate.outOfMemory(
        "The kernel ended the worker, since the container was out of memory",
        "container",
      );
    const { running, error, verdictOn } = this.fate.judge(exit, this.running());
    const byEngine = this.ending ?? this.host.lapse();
    if (this.ready && !byEngine && running.length === 0)
      this.host.warn(
        this.place,
        `has ended with no job running: ${error.name}: ${error.message.slice(0, 500)}`,
      );
    this.ending ??= { outcome: "lost", error };
    const endedAt = monotonic();
    await this.host.cleanUpAfter(this);

    for (const assignment of running) {
      const verdict = assignment.verdict ?? byEngine ?? verdictOn(assignment);
      this.remove(assignment.seq, () => this.host.ended(this.place, assignment, verdict, endedAt));
    }
    for (const { seq } of this.jobs.values()) this.remove(seq, ({ job }) => this.host.released(job));
    return this.ready || byEngine ? undefined : error.message;
  }
}
