import type { Sql } from "../../../db/connection";
import { enqueueJobs } from "../../engine/store";
import { monotonic } from "../../runtime/clock";
import { createLog } from "../../runtime/logger";
import { startLoop, type Loop } from "../../runtime/loop";

const log = createLog("demo");

export interface Calls {
  everyMs: number;
  forMs: number;
  /** The tasks of one round, which each get a job. */
  round(elapsedMs: number): string[];
}

/** Applications that enqueue steadily. Each stops by itself, so that a drill that is forgotten does no harm. */
export class Callers {
  private readonly running = new Map<string, Loop>();

  constructor(private readonly sql: Sql) {}

  isOn(name: string): boolean {
    return this.running.has(name);
  }

  /** It takes the place of any by that name. */
  start(name: string, { everyMs, forMs, round }: Calls): void {
    this.end(name);
    const from = monotonic();
    const pass = async (): Promise<number | void> => {
      const elapsedMs = monotonic() - from;
      if (elapsedMs >= forMs) return this.end(name);
      await enqueueJobs(
        this.sql,
        round(elapsedMs).map((task) => ({ task, payload: {} })),
      );
      return everyMs - ((monotonic() - from) % everyMs);
    };
    this.running.set(name, startLoop({ name: `enqueue for ${name}`, intervalMs: everyMs, log, pass }));
  }

  end(name: string): void {
    void this.running.get(name)?.stop();
    this.running.delete(name);
  }

  async stop(): Promise<void> {
    await Promise.all([...this.running.values()].map((loop) => loop.stop()));
    this.running.clear();
  }
}
