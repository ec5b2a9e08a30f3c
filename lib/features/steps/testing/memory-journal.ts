import { describeError } from "../../../engine/worker/describe-error";
import { messageOf } from "../../../model/errors";
import { toJsonText } from "../../../model/text/json-text";
import {
  hasEnded,
  type Child,
  type Journal,
  type Mark,
  type Opened,
  type StepRecord,
  type StepTry,
  type Wait,
} from "../model/journal";
import { toRecord } from "../run/try-step";

/** What the world outside a handler does, in a test. */
export interface World {
  /** Takes the next message with one of these keys, if there is one. */
  take(keys: readonly string[]): { key: string; data: string } | undefined;
  runChild(child: Child): Promise<unknown>;
  /** Called with each sleep's length. */
  slept(ms: number): void;
}

const BACKOFF = { base: 1000, max: 3_600_000, factor: 2 };

/** Steps in memory, on a clock that jumps to the next due time whenever the handler has nothing else to do. */
export class MemoryJournal implements Journal {
  readonly records = new Map<string, StepRecord>();
  private readonly waits = new Map<string, Partial<Wait> & { at: number }>();
  private now = 0;

  constructor(
    private readonly world: World,
    private readonly retries: number,
  ) {}

  async open(): Promise<Opened> {
    const steps = [...this.records.values()].map((record) => ({ ...record }));
    return {
      jobId: "1",
      claim: "1",
      seed: "test",
      lingerMs: 0,
      retries: this.retries,
      backoff: BACKOFF,
      steps,
      mustWait: false,
    };
  }

  async save(ended: StepTry): Promise<undefined> {
    this.records.set(ended.name, toRecord(ended, null));
    if (ended.dueInMs !== undefined) this.waits.set(ended.name, { at: this.now + ended.dueInMs });
  }

  committed(ended: StepTry): void {
    void this.save(ended);
  }

  async begin(waits: Wait[]): Promise<StepRecord[]> {
    const begun: StepRecord[] = [];
    for (const wait of waits) {
      const {
        name,
        kind,
        dueAt,
        dueInMs = dueAt ? Math.max(0, Date.parse(dueAt) - Date.now()) : Infinity,
        child,
      } = wait;
      const record = {
        ...toRecord({ ...wait, state: "running", tries: 1, ranMs: 0 }, null),
        state: "waiting" as const,
        dueInMs: null,
      };
      this.records.set(name, record);
      this.waits.set(name, { ...wait, at: this.now + dueInMs });
      begun.push({ ...record });
      if (kind === "sleep") this.world.slept(dueInMs);
      if (child) await this.runChild(name, child);
    }
    return begun;
  }

  /** One ending at a time, so that a race's losers take nothing. */
  async collect(names: string[]): Promise<StepRecord[]> {
    for (const name of names) {
      const [record, wait] = [this.records.get(name), this.waits.get(name)];
      if (!record || !wait) continue;
      const message = record.state === "waiting" && wait.keys && this.world.take(wait.keys);
      if (message)
        this.end(
          name,
          `{${wait.namesKey ? `"key":${JSON.stringify(message.key)},` : ""}"data":${message.data}}`,
        );
      else if (record.state === "waiting" && wait.at <= this.now)
        this.end(name, wait.keys ? '{"timedOut":true}' : null);
      if (hasEnded(record) || wait.at <= this.now) return [{ ...record }];
    }
    return [];
  }

  /** For a handler that waits for nothing but these. It throws if none of them will ever end. */
  passTime(names: readonly string[]): void {
    const first = names.reduce((at, name) => Math.min(at, this.waits.get(name)?.at ?? Infinity), Infinity);
    if (first < Infinity) return void (this.now = Math.max(this.now, first));
    const [name = ""] = names;
    const keys = this.waits
      .get(name)
      ?.keys?.map((key) => `"${key}"`)
      .join(" or ");
    throw new Error(
      `The step "${name}" would wait for ever for a message with the key ${keys}. Pass one in the option \`messages\`.`,
    );
  }

  async mark(marks: Mark[]): Promise<void> {
    for (const { name, settled } of marks)
      if (settled !== undefined) Object.assign(this.records.get(name) ?? {}, { settled });
  }

  async read(): Promise<[]> {
    return [];
  }

  started(): void {}

  late(): void {}

  private end(name: string, result: string | null): void {
    Object.assign(this.records.get(name) ?? {}, { state: "completed", result });
  }

  private async runChild(name: string, child: Child): Promise<void> {
    try {
      const result = await this.world.runChild(child);
      this.end(name, result === undefined ? null : toJsonText(result, "result", false));
    } catch (thrown) {
      const message = `A job of task ${child.task} failed: ${messageOf(thrown)}`;
      const error = { name: "JobFailedError", message, cause: describeError(thrown) };
      Object.assign(this.records.get(name) ?? {}, { state: "failed", final: true, error });
    }
  }
}
