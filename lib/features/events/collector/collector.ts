import { pick } from "../../../model/pick";
import type { BufferStatus, CollectorStatus, DropCause, FlushReason } from "../model/collector";
import type { EventSettings } from "../model/config";
import { BufferPool, bytesOf, fillOf, hasRoom, type EventBuffer } from "./buffer-pool";
import { dropDetail, EventCounts } from "./event-counts";
import { FlushWriter, type Sink } from "./flush-writer";
import { Sampler } from "./sampler";
import type { Timer } from "./timer";

export interface CollectorParts {
  settings: EventSettings;
  timer: Timer;
  sink: Sink;
  /** A buffer was begun or written, a write failed, or events were dropped. Not called for each event. */
  onChange?(): void;
}

/**
 * Keeps events in a pool of buffers, and flushes one when it is full, idle or overdue, or by force. Buffers are
 * written one at a time, in order. One that falls due meanwhile goes on filling until its turn, so that a slow
 * database or many forced flushes cannot use up the pool on buffers that are nearly empty. For the same
 * reason the buffer being written, which in an outage may hold one event, is filled up once the others are full.
 */
export class Collector {
  readonly counts = new EventCounts();
  readonly writer: FlushWriter;
  settings: EventSettings;
  /** Grows with every change of `status()`. */
  revision = 0;

  private readonly pool = new BufferPool();
  private readonly sampler: Sampler;
  private readonly queued: EventBuffer[] = [];
  private filling: EventBuffer | undefined;
  private writing: { buffer: EventBuffer; since: number; firstNumber: number } | undefined;

  constructor(private readonly parts: CollectorParts) {
    const { settings, timer, sink } = parts;
    this.settings = settings;
    this.sampler = new Sampler(settings, timer, (reason) => this.markDue(reason));
    this.writer = new FlushWriter({
      sink,
      timer,
      counts: this.counts,
      settings: () => this.settings,
      onChange: () => this.changed(),
    });
  }

  get empty(): boolean {
    return !this.filling && !this.writing;
  }

  /** The lowest number of a flush whose fate is not known. */
  get settledBelow(): number {
    return Math.min(this.writing?.firstNumber ?? this.writer.number + 1, ...this.counts.unclear.keys());
  }

  /** Buffers an event, or with every buffer full drops and counts it. */
  add(line: string): void {
    if (!this.offer(line)) this.drop("buffers-full", 1);
  }

  /** Buffers an event if there is room, and else leaves it with the caller. */
  offer(line: string): boolean {
    const bytes = bytesOf(line);
    const buffer = this.bufferFor(bytes);
    if (!buffer) return false;
    buffer.bytes += bytes;
    this.counts.accepted += 1;
    this.revision += 1;
    if (buffer.lines.push(line) >= this.settings.eventBufferSize) this.sealFull();
    else this.sampler.noteEvent();
    return true;
  }

  /** Buffers all of the events or none. */
  offerAll(lines: readonly string[]): boolean {
    if (!this.pool.fits(lines, this.settings, this.filling, this.writing?.buffer)) return false;
    for (const line of lines) this.offer(line);
    return true;
  }

  /** Counts events that never reached a buffer. */
  drop(cause: DropCause, count: number, detail?: string): void {
    this.counts.accepted += count;
    this.counts.drop(cause, count, this.parts.timer.now(), detail);
    this.changed();
  }

  /** Flushes by force. Settles once all that is buffered now has been written, with the lines that were lost. */
  async flush(): Promise<string[]> {
    const buffers = this.pool.inUse();
    this.markDue("forced");
    return (await Promise.all(buffers.map((buffer) => buffer.written))).flat();
  }

  /** As `flush`, but gives the fault in place of waiting once an outage has outlasted the retries. */
  async flushUnlessOutage(): Promise<{ lost: string[] } | { outage: string }> {
    let stopListening = (): void => {};
    const outage = new Promise<{ outage: string }>((resolve) => {
      stopListening = this.writer.onOutage((error) => resolve({ outage: dropDetail(error) }));
    });
    return Promise.race([this.flush().then((lost) => ({ lost })), outage]).finally(stopListening);
  }

  /** Flushes by force if the filling buffer was begun before this time. */
  flushOlderThan(at: number): void {
    if (this.filling && this.filling.since <= at) this.markDue("forced");
  }

  /** The write under way, which frees a buffer when it ends. */
  currentWrite(): { since: number; ended: Promise<unknown> } | undefined {
    return this.writing && { since: this.writing.since, ended: this.writing.buffer.written };
  }

  configure(settings: EventSettings): void {
    this.settings = settings;
    this.sampler.configure(settings);
    this.writer.retrySooner();
    if (this.filling && this.filling.lines.length >= settings.eventBufferSize) this.sealFull();
    this.changed();
  }

  /** `iso` tells the time of day from the timer's. */
  status(iso: (at: number) => string): CollectorStatus {
    const { counts, filling } = this;
    const { retry } = this.writer;
    const inUse = this.pool.inUse();
    const next = filling?.due
      ? { ...filling.due, latestAt: filling.due.at }
      : filling && this.sampler.forecast();
    return {
      accepted: counts.accepted,
      flushed: counts.flushed,
      buffered: counts.accepted - counts.flushed - counts.dropped - counts.unclearEvents,
      unclear: counts.unclearEvents,
      oldestAt: inUse.length > 0 ? iso(Math.min(...inUse.map((buffer) => buffer.since))) : null,
      buffers: this.pool.list(this.settings).map((buffer) => this.describe(buffer)),
      ...pick(this.settings, ["eventBufferSize", "maxBufferBytes", "maxBuffers"]),
      nextFlush: next ? { at: iso(next.at), reason: next.reason, latestAt: iso(next.latestAt) } : null,
      retry: retry ? { at: iso(retry.at), failures: retry.failures, error: dropDetail(retry.error) } : null,
      flushCounts: { ...counts.flushCounts },
    };
  }

  private bufferFor(bytes: number): EventBuffer | undefined {
    const { pool, settings, filling } = this;
    if (filling && hasRoom(fillOf(filling), bytes, settings)) return filling;
    // It has room again once its host has been written.
    if (filling?.host && pool.spare(settings) === 0) return undefined;
    if (filling) this.sealFull();
    const now = this.parts.timer.now();
    if (pool.spare(settings) > 0) this.filling = pool.take(now);
    else this.filling = this.writing && pool.share(this.writing.buffer, bytes, settings, now);
    if (this.filling) this.changed();
    return this.filling;
  }

  private describe(buffer: EventBuffer | undefined): BufferStatus {
    if (!buffer) return { state: "free", events: 0, bytes: 0 };
    const fill = this.pool.fillAt(buffer);
    if (buffer === this.writing?.buffer)
      return { state: this.writer.retry ? "retrying" : "writing", ...fill };
    return { state: buffer === this.filling ? "filling" : "queued", ...fill };
  }

  private changed(): void {
    this.revision += 1;
    this.parts.onChange?.();
  }

  private markDue(reason: FlushReason): void {
    if (this.filling) this.filling.due ??= { reason, at: this.parts.timer.now() };
    this.revision += 1;
    this.writeNext();
  }

  private sealFull(): void {
    if (this.filling) this.filling.due = { reason: "full", at: this.parts.timer.now() };
    this.seal();
    this.writeNext();
  }

  private seal(): void {
    if (this.filling) this.queued.push(this.filling);
    this.filling = undefined;
    this.sampler.reset();
  }

  private writeNext(): void {
    if (this.writing) return;
    if (this.queued.length === 0 && this.filling?.due) this.seal();
    const buffer = this.queued.shift();
    if (!buffer?.due) return;
    this.writing = { buffer, since: this.parts.timer.now(), firstNumber: this.writer.number + 1 };
    void this.writer.write(buffer.lines, buffer.due).then((lost) => {
      this.writing = undefined;
      this.pool.giveBack(buffer, lost);
      this.changed();
      this.writeNext();
    });
  }
}
