import { LIMITS } from "../../../model/limits";
import { formatCount } from "../../../model/text/words";
import { monotonic } from "../../../runtime/clock";
import { hasEnded, type Mark, type Opened, type StepRecord } from "../model/journal";
import { Call, type Asked, type Terms } from "./call";
import { Endings } from "./endings";
import { OpenWaits } from "./open-waits";
import type { Host, RunState } from "./run-state";
import { InvalidStepError } from "./step-errors";
import { StepTryRun } from "./try-step";

/** About what a replay costs for each step. A wait that is shorter than the replay is sat out in the worker. */
const REPLAY_MS = 0.05;
const BUSY_POLL_MS = 20;

/** Of a failure that the handler has caught too, so that it takes the same branch again. */
function isReplayed(record: StepRecord): boolean {
  return (
    record.settled !== null &&
    (record.state === "completed" || (record.state === "failed" && (record.final || !record.escaped)))
  );
}

const familyOf = ({ kind }: Pick<Asked, "kind">): string => (kind === "sql" ? "step" : kind);

export interface RunParts {
  host: Host;
  opened: Opened;
  checkTerms(asked: Asked): Terms;
  /** Has `advance` called again. */
  soon(): void;
  halt(fault: unknown): void;
}

/** One run of a handler over its stored steps: replays what has ended, runs what has not, and says when to park. */
export class StepRun implements RunState {
  readonly host: Host;
  readonly opened: Opened;
  readonly records: Map<string, StepRecord>;
  readonly calls = new Map<string, Call>();
  readonly endings: Endings;
  readonly waits: OpenWaits;
  readonly running = new Map<Call, Promise<void>>();
  readonly requests = new Set<Promise<void>>();
  readonly halt: RunState["halt"];
  /** To store as the turn ends. */
  readonly marks: Mark[] = [];
  nextPosition = 0;
  activeAt = monotonic();

  private readonly openedAt = monotonic();
  private queued: Call[] = [];
  /** Those that have lost a race, and start only if they are awaited again. */
  private readonly skipped = new Set<Call>();
  private unusedPosition: number;
  /** A step that starts now comes after those whose endings the handler has been given. */
  private leastPosition = 0;
  private count: number;
  private hasStarted = false;

  constructor(private readonly parts: RunParts) {
    const { host, opened, halt } = parts;
    [this.host, this.opened, this.halt] = [host, opened, halt];
    const records = (this.records = new Map(opened.steps.map((record) => [record.name, record])));
    this.count = opened.steps.filter(({ kind }) => kind !== "undo").length;
    this.unusedPosition = opened.steps.reduce((next, { position }) => Math.max(next, position + 1), 0);
    const isReached = (name: string): boolean => this.calls.has(name);
    this.endings = new Endings(
      { journal: host.journal, records, isReached, isBusy: () => host.isBusy, ask: this.ask },
      opened.steps.filter(isReplayed),
    );
    this.waits = new OpenWaits(
      this,
      (call) => this.queued.push(call),
      (call) => this.skipped.add(call),
    );
  }

  readonly ask = (work: () => Promise<void>): void => {
    const request = work()
      .catch(this.halt)
      .finally(() => (this.requests.delete(request), this.parts.soon()));
    this.requests.add(request);
  };

  /** Whether steps are left for another worker to start. */
  get hasQueued(): boolean {
    return this.queued.length > 0;
  }

  /** Whether any step has begun or ended in this run. */
  get hasMoved(): boolean {
    return this.hasStarted || this.endings.hasNew;
  }

  /** Takes in a step that the handler has come to. Throws an `InvalidStepError`. */
  admit(call: Call): void {
    const { name, asked } = call;
    call.terms = this.parts.checkTerms(asked);
    if (this.calls.has(name))
      throw new InvalidStepError(
        name,
        "the job has come to a step of this name already. In a loop, put the item's id in the name",
      );
    const record = this.records.get(name);
    if (!record && asked.kind !== "undo" && ++this.count > LIMITS.steps)
      throw new InvalidStepError(
        name,
        `it is past the limit of ${formatCount(LIMITS.steps)} steps in a job. Use child jobs, or a fan-out`,
      );
    const stands =
      record &&
      (isReplayed(record) || record.state === "waiting" || (hasEnded(record) && record.settled === null));
    if (stands && familyOf(record) !== familyOf(asked))
      throw new InvalidStepError(
        name,
        `it is stored as a ${record.kind} step, and is now a ${asked.kind} step. Give it a new name`,
      );
    this.calls.set(name, call);

    const keepsPlace = record && (stands || record.position >= this.leastPosition);
    call.position = keepsPlace ? record.position : this.unusedPosition++;
    call.beganAfter = this.endings.given;
    this.nextPosition = Math.max(this.nextPosition, call.position + 1);
    if (stands && call.terms.undo && !record.hasUndo) this.marks.push({ name, hasUndo: true });

    if (record && isReplayed(record)) this.endings.replay(call, record);
    else if (stands || (record?.state === "retrying" && asked.body))
      this.waits.add(call, record, this.openedAt);
    else this.queued.push(call);
  }

  /** The handler has awaited it. */
  taken(call: Call): void {
    this.activeAt = monotonic();
    this.waits.taken(call);
    if (this.skipped.delete(call)) this.queued.push(call);
  }

  /** Does the next thing. Returns the milliseconds until there may be more to do, or `park`. */
  advance(): number | "park" {
    const next = this.endings.next();
    if (typeof next === "object") {
      this.leastPosition = this.nextPosition;
      this.activeAt = monotonic();
      next.call.end(next.record);
      // The handler has its own copy.
      next.record.result = null;
      return 0;
    }
    if (next === Infinity) return next;
    // A step that began now might be cut short, and so run twice.
    const yields = this.host.isRetiring && !this.host.isBusy && this.hasQueued;
    if (!yields) this.start(this.queued.splice(0));
    const inMs = Math.min(next ?? Infinity, this.waits.watch());
    if (this.running.size + this.requests.size > 0 || !this.endings.isEmpty) return inMs;
    if (yields) return "park";
    if (!this.waits.live.some((call) => call.promise.interest === "wanted")) return inMs;
    if (this.host.isBusy) return ((this.activeAt = monotonic()), Math.min(inMs, BUSY_POLL_MS));
    const lingerMs = this.opened.lingerMs + Math.floor(REPLAY_MS * this.records.size);
    const left = this.activeAt + lingerMs - monotonic();
    return left > 0 ? Math.min(inMs, left) : "park";
  }

  /** For a handler that has returned, and has left steps behind that can be no race's losers. */
  startLeftBehind(): void {
    const isLeftBehind = ({ promise, asked, beganAfter }: Call): boolean =>
      (promise.interest === "none" || beganAfter === this.endings.given) &&
      (asked.body ?? asked.child) !== undefined;
    const calls = this.queued.splice(0).filter(isLeftBehind);
    for (const call of calls) call.isLeftBehind = true;
    this.start(calls);
  }

  private start(calls: readonly Call[]): void {
    const waits: Call[] = [];
    for (const call of calls) {
      const { body } = call.asked;
      if (call.isLost) this.skipped.add(call);
      else if (this.host.aborted) call.fail(this.host.signal.reason);
      else if (!body) waits.push(call);
      else this.running.set(call, this.try(call, new StepTryRun(this, call, body)));
    }
    this.hasStarted ||= waits.length + this.running.size > 0;
    if (waits.length > 0) this.waits.begin(waits);
  }

  private async try(call: Call, once: StepTryRun): Promise<void> {
    const record = await once.run().catch(this.halt);
    if (record) this.records.set(record.name, record);
    if (record?.state === "retrying") this.waits.add(call, record);
    this.running.delete(call);
    this.activeAt = monotonic();
    this.parts.soon();
  }
}
