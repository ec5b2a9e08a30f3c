import { monotonic } from "../../../runtime/clock";
import { hasEnded, type Mark, type StepRecord, type Wait } from "../model/journal";
import type { Call } from "./call";
import type { RunState } from "./run-state";
import { InvalidStepError } from "./step-errors";

/** How often a job that has not parked asks for messages and children. */
const POLL_MS = 250;
/** It asks for a lone child this soon, and then less and less often. A quick one then costs a long job no replay. */
const FIRST_POLL_MS = 4;
/** The worker's clock may find a wait due just before the database's does. */
const SHORTEST_POLL_MS = 2;
const BEGUN_AT_ONCE = 500;
const BEGUN_BYTES = 2 ** 20;

function inChunks(waits: readonly Wait[]): Wait[][] {
  const chunks: Wait[][] = [];
  let bytes = Infinity;
  for (const wait of waits) {
    if (bytes > BEGUN_BYTES || chunks.at(-1)?.length === BEGUN_AT_ONCE) [bytes] = [0, chunks.push([])];
    bytes += wait.child?.payload.length ?? 0;
    chunks.at(-1)?.push(wait);
  }
  return chunks;
}

/** The sleeps, messages, child jobs and retries that a handler has come to, and that have not ended. */
export class OpenWaits {
  private readonly open = new Set<Call>();
  /** Those that have ended, and have yet to be given their places in the order. */
  private ended: StepRecord[] = [];
  private askedAt = monotonic();
  private addedAt = 0;
  private isAsking = false;
  /** Set for each wait that the journal has not been asked about, since it may have ended already. */
  private mayHaveNews = false;
  private leaving: Promise<void> | undefined;

  constructor(
    private readonly state: RunState,
    private readonly retry: (call: Call) => void,
    /** It begins again if the handler awaits it after all. */
    private readonly skip: (call: Call) => void,
  ) {}

  /** Without those that have lost a race. */
  get live(): Call[] {
    return [...this.open].filter((call) => !call.isLost);
  }

  begin(calls: readonly Call[]): void {
    const { host, ask, halt } = this.state;
    ask(async () => {
      await this.leaving;
      const waits = calls.map(({ placed, terms: { dueInMs, dueAt, keys, namesKey, child } }) => ({
        ...placed,
        dueInMs,
        dueAt,
        keys,
        namesKey,
        child,
      }));
      for (const chunk of inChunks(waits)) {
        const begun = await host.journal.begin(chunk);
        if ("refused" in begun) return halt(new InvalidStepError(begun.step, begun.refused));
        for (const record of begun) this.add(this.state.calls.get(record.name) as Call, record);
      }
    });
  }

  /** `readAt` is when the record's `dueInMs` was true. */
  add(call: Call, record: StepRecord, readAt = monotonic()): void {
    this.state.records.set(record.name, record);
    this.open.add(call);
    this.addedAt = monotonic();
    call.dueAt = readAt + (record.dueInMs ?? Infinity);
    this.mayHaveNews = true;
  }

  /** The handler has awaited it, perhaps after it had lost a race. */
  taken(call: Call): void {
    this.mayHaveNews ||= this.open.has(call);
  }

  /** Asks the journal if that is due. Returns the milliseconds until it next is. */
  watch(): number {
    if (this.ended.length > 0) return this.settle();
    // A race that an ending is about to decide may have a loser among them.
    if (this.isAsking || !this.state.endings.isEmpty) return Infinity;
    this.leaveLines();
    const { live } = this;
    if (live.length === 0) return Infinity;
    const dueAt = live.reduce((first, call) => Math.min(first, call.dueAt), this.askedAt + this.pollMs(live));
    const inMs = Math.max(dueAt, this.askedAt + SHORTEST_POLL_MS) - monotonic();
    if (inMs > 0 && !this.mayHaveNews) return inMs;
    this.collect(live);
    return Infinity;
  }

  passTime(): void {
    const { live, state } = this;
    state.ask(async () => {
      state.host.passTime?.(live.map(({ name }) => name));
      this.mayHaveNews = true;
    });
  }

  private pollMs(live: readonly Call[]): number {
    if (!live.some(({ asked }) => asked.kind === "job")) return POLL_MS;
    return Math.min(POLL_MS, Math.max(FIRST_POLL_MS * live.length, (this.askedAt - this.addedAt) / 2));
  }

  private collect(live: readonly Call[]): void {
    const { host, records, calls, ask } = this.state;
    [this.isAsking, this.mayHaveNews] = [true, false];
    ask(async () => {
      for (const record of await host.journal.collect(live.map(({ name }) => name))) {
        const call = calls.get(record.name);
        if (!call || !this.open.delete(call)) continue;
        records.set(record.name, record);
        // The journal holds a message back until the handler has seen what came before it.
        this.mayHaveNews = true;
        if (hasEnded(record)) this.ended.push(record);
        else this.retry(call);
      }
      [this.isAsking, this.askedAt] = [false, monotonic()];
    });
  }

  /** The waits to close as the job parks, so that they neither wake it nor stand in line for a message. */
  unwanted(): Mark[] {
    const { records, calls } = this.state;
    return [...records.values()]
      .filter(({ state, kind }) => state === "retrying" || (state === "waiting" && kind !== "job"))
      .flatMap(({ name }) => (calls.get(name)?.isLost === false ? [] : { name, cancelled: true }));
  }

  /** A wait that has lost a race must not keep a message from the next job in line. */
  private leaveLines(): void {
    const { host, records, ask } = this.state;
    const losers = [...this.open].filter((call) => call.asked.kind === "receive" && call.isLost);
    if (losers.length === 0) return;
    for (const call of losers) {
      this.open.delete(call);
      Object.assign(records.get(call.name) ?? {}, { state: "cancelled" });
      this.skip(call);
    }
    const marks = losers.map(({ name }): Mark => ({ name, cancelled: true }));
    const before = this.leaving;
    ask(() => (this.leaving = Promise.resolve(before).then(() => host.journal.mark(marks))));
  }

  private settle(): number {
    const { host, calls, endings, nextPosition, ask } = this.state;
    const places = this.ended.splice(0).map((record) => {
      const place = endings.reserve(calls.get(record.name) as Call, record.beganAfter);
      return { place, record: Object.assign(record, { settled: place.settled }) };
    });
    this.isAsking = true;
    ask(async () => {
      await host.journal.mark(
        places.map(({ record: { name, settled } }) => ({ name, settled, nextPosition })),
      );
      for (const { place, record } of places) place.record = record;
      this.isAsking = false;
    });
    return Infinity;
  }
}
