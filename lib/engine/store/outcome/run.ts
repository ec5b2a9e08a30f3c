import { TICK_MS } from "../reads/batched";
import type { EndedAttempt, Outcome } from "./outcome";

const RESULT_LENGTH = 256;
/** Its start must fit an integer of microseconds. */
const LONGEST_MS = 60_000;

/** Whether a run can hold all that there is to know of an attempt. */
export function fitsRun(attempt: EndedAttempt): boolean {
  const { outcome, result = "", error, stack, log, progress, rule, startedAt, finishedAt } = attempt;
  return (
    outcome === "completed" &&
    (error ?? stack ?? log ?? progress ?? rule) === undefined &&
    result.length <= RESULT_LENGTH &&
    Math.abs(finishedAt - startedAt) < LONGEST_MS
  );
}

const tickOf = ({ finishedAt }: EndedAttempt): number => Math.floor(finishedAt / TICK_MS) * TICK_MS;

/** The outcomes of some jobs of a batch, which one worker has completed within one tick. They keep no object each. */
export class Run {
  readonly node: string;
  readonly release: string;
  readonly worker: string | null;
  /** Milliseconds since 1970. The jobs' times are microseconds past it. */
  readonly tickMs: number;
  readonly ids: string[] = [];
  readonly places: number[] = [];
  readonly started: number[] = [];
  readonly finished: number[] = [];
  readonly results: (string | undefined)[] = [];

  constructor(
    readonly batch: string,
    readonly claim: string,
    first: EndedAttempt,
  ) {
    [this.node, this.release, this.worker, this.tickMs] = [
      first.node,
      first.release,
      first.worker,
      tickOf(first),
    ];
  }

  takes(batch: string, claim: string, attempt: EndedAttempt): boolean {
    const isOfBatch = batch === this.batch && claim === this.claim;
    return isOfBatch && attempt.worker === this.worker && tickOf(attempt) === this.tickMs;
  }

  add(id: string, place: number, { startedAt, finishedAt, result }: EndedAttempt): void {
    this.ids.push(id);
    this.places.push(place);
    this.started.push(Math.floor((startedAt - this.tickMs) * 1000) | 0);
    this.finished.push(Math.floor((finishedAt - this.tickMs) * 1000) | 0);
    this.results.push(result);
  }

  /** The same outcomes, to be stored one by one. */
  toOutcomes(): Outcome[] {
    const { batch, claim, node, release, worker } = this;
    const ms = (micros = 0): number => this.tickMs + micros / 1000;
    return this.ids.map((jobId, at) => {
      const [startedAt, finishedAt] = [ms(this.started[at]), ms(this.finished[at])];
      const attempt = {
        outcome: "completed",
        node,
        release,
        worker,
        startedAt,
        finishedAt,
        result: this.results[at],
      } as const;
      return { jobId, claim, batch, attempt, next: { kind: "finish", state: "completed" }, alone: true };
    });
  }
}
