import type { Duplex } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import type { EventPipeReader } from "../../engine/node/workers/worker-process";
import { parseDropLine } from "../../engine/protocol/worker-protocol";
import { monotonic } from "../../runtime/clock";
import { within } from "../../runtime/deadline";
import type { Collector } from "./collector/collector";

/** A write that has taken this long is not about to free a buffer. */
const STALLED_MS = 2000;
/** How long the events of a worker that has ended may wait for room, so that those of many cannot pile up. */
const LEFT_OVER_MS = 10_000;
const RECHECK_MS = 50;
const SHED_PAUSE_MS = 5;

/**
 * Reads a worker's events into the node's collector. While every buffer is full and the database is taking them,
 * it reads no further: a burst then waits in the worker, and a flood is dropped there at no cost to the node.
 */
export class EventIntake implements EventPipeReader {
  /** Settles once the pipe has ended and all that came through it is buffered or counted. */
  readonly done: Promise<void>;
  private readonly read: Promise<unknown>;
  private taken = Promise.resolve();
  private partLine = "";
  private endingSince = Infinity;

  constructor(
    private readonly pipe: Duplex,
    private readonly collector: Collector,
  ) {
    this.read = new Promise((resolve) => pipe.on("error", resolve).on("end", resolve).on("close", resolve));
    this.done = this.read.then(() => this.taken);
    pipe.setEncoding("utf8").on("data", (chunk: string) => {
      if (this.endingSince === Infinity) pipe.pause();
      this.taken = this.taken.then(() => this.take(chunk)).then(() => void pipe.resume());
    });
  }

  /** Mostly it takes one poll of the worker's watchdog. */
  finish(limitMs: number): Promise<void> {
    this.pipe.end();
    return this.readRest(limitMs);
  }

  /** Takes all that the worker still has, which its ring bounds, without waiting for room in the buffers. */
  async readRest(limitMs: number): Promise<void> {
    this.endingSince = Math.min(this.endingSince, monotonic());
    this.pipe.resume();
    await within(limitMs, this.read);
  }

  private async take(chunk: string): Promise<void> {
    const { collector } = this;
    const lines = chunk.split("\n");
    lines[0] = this.partLine + lines[0];
    this.partLine = lines.pop() ?? "";
    let shed = 0;
    for (const line of lines) {
      const drop = parseDropLine(line);
      if (drop) collector.drop(drop.cause, drop.count, drop.detail);
      else if (shed > 0 || !(collector.offer(line) || (await this.offerWhenFree(line)))) shed += 1;
    }
    if (shed === 0) return;
    collector.drop("buffers-full", shed);
    if (this.endingSince === Infinity) await delay(SHED_PAUSE_MS);
  }

  private async offerWhenFree(line: string): Promise<boolean> {
    while (!this.collector.offer(line)) {
      const write = this.collector.currentWrite();
      const stalled = !write || this.collector.writer.retry || monotonic() - write.since > STALLED_MS;
      if (stalled || monotonic() - this.endingSince > LEFT_OVER_MS) return false;
      await within(RECHECK_MS, write.ended);
    }
    return true;
  }
}
