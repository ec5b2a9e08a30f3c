import { monotonic } from "../../../runtime/clock";
import type { Journal, StepRecord } from "../model/journal";
import type { Call } from "./call";

/** How long an ending waits for the handler to come to a step that ran beside it and ended first. A deploy may have removed that. */
const GRACE_MS = 1000;

/** A place in the order of endings. */
export interface Ending {
  call: Call;
  settled: number;
  /** The steps that were settled after this place ran beside it. */
  beside: number;
  /** Set once it is stored. */
  record?: StepRecord;
}

export interface EndingsParts {
  journal: Pick<Journal, "read">;
  records: Map<string, StepRecord>;
  isReached(name: string): boolean;
  isBusy(): boolean;
  /** Runs `work`, and then has the owner look again. */
  ask(work: () => Promise<void>): void;
}

/** The endings that a handler has yet to be given. It gets them in their stored order, so a race keeps its winner. */
export class Endings {
  /** The latest place that the handler has been given. */
  given = 0;
  private readonly queue: Ending[] = [];
  private readonly replayed = new Map<number, string>();
  private readonly lastStored: number;
  private last: number;
  private passed = 0;
  private graceFrom: number | undefined;
  private isReading = false;

  constructor(
    private readonly parts: EndingsParts,
    toReplay: readonly StepRecord[],
  ) {
    for (const { settled, name } of toReplay) this.replayed.set(settled ?? 0, name);
    const all = [...parts.records.values()];
    this.last = this.lastStored = all.reduce((last, { settled }) => Math.max(last, settled ?? 0), 0);
  }

  get isEmpty(): boolean {
    return this.queue.length === 0;
  }

  get hasNew(): boolean {
    return this.last > this.lastStored;
  }

  replay(call: Call, record: StepRecord): void {
    const settled = record.settled ?? (this.last += 1);
    const at = this.queue.findLastIndex((ending) => ending.settled < settled) + 1;
    this.queue.splice(at, 0, { call, settled, beside: record.beganAfter, record });
  }

  /** Takes the next place for an ending that is about to be stored. Later ones wait for its `record`, or its `drop`. */
  reserve(call: Call, beside = Infinity): Ending {
    const ending = { call, settled: (this.last += 1), beside };
    this.queue.push(ending);
    return ending;
  }

  drop(ending: Ending | undefined): void {
    const at = ending ? this.queue.indexOf(ending) : -1;
    if (at >= 0) this.queue.splice(at, 1);
  }

  /** The next ending, or else how long to wait for it. Nothing if it is not stored yet, or if there is none. */
  next(): Required<Ending> | number | undefined {
    const [first] = this.queue;
    const { record } = first ?? {};
    if (!first || !record) return undefined;
    const graceLeft = this.graceLeft(first);
    if (graceLeft > 0) return graceLeft;
    if (record.unread) return this.read(first.settled);
    this.queue.shift();
    this.graceFrom = undefined;
    this.given = Math.max(this.given, first.settled);
    return { ...first, record };
  }

  private graceLeft({ settled, beside }: Ending): number {
    const upTo = Math.min(settled - 1, this.lastStored);
    for (let place = Math.max(beside, this.passed) + 1; place <= upTo; place++) {
      const name = this.replayed.get(place);
      if (name !== undefined && !this.parts.isReached(name)) {
        if (this.parts.isBusy()) this.graceFrom = undefined;
        const left = (this.graceFrom ??= monotonic()) + GRACE_MS - monotonic();
        if (left > 0) return left;
      }
      this.passed = place;
    }
    return 0;
  }

  private read(from: number): number {
    const { journal, records, ask } = this.parts;
    if (!this.isReading) {
      this.isReading = true;
      ask(async () => {
        for (const { name, result } of await journal.read(from))
          Object.assign(records.get(name) ?? {}, { result, unread: false });
        this.isReading = false;
      });
    }
    return Infinity;
  }
}
