import { toStorable } from "../../../model/text/storable-text";
import type { DropCause, FlushReason } from "../model/collector";

/** One write to staging. A collector numbers them, and a retry keeps the number. */
export interface Flush {
  number: number;
  at: number;
  reason: FlushReason;
  count: number;
}

export interface Drops {
  count: number;
  /** Of the latest. */
  at: number;
  detail: string | null;
}

// In a long outage only the first few can have reached the database.
const MAX_UNCLEAR = 1000;
const DETAIL_LENGTH = 300;

/** Text that is short, and that PostgreSQL can store. */
export function dropDetail(text: string): string {
  return toStorable(text.slice(0, DETAIL_LENGTH));
}

/** Where the events that a collector accepted have gone. */
export class EventCounts {
  accepted = 0;
  flushed = 0;
  readonly flushCounts: Record<FlushReason, number> = { full: 0, idle: 0, overdue: 0, forced: 0 };
  readonly drops = new Map<DropCause, Drops>();
  /** Flushes that were given up. A commit's answer can be lost, so only the database knows if they are dropped. */
  readonly unclear = new Map<number, Flush & { error: string; told?: boolean }>();
  private toldButArrived = 0;

  get dropped(): number {
    return [...this.drops.values()].reduce((sum, { count }) => sum + count, 0);
  }

  get unclearEvents(): number {
    return [...this.unclear.values()].reduce((sum, { count }) => sum + count, 0);
  }

  /**
   * The events that a caller is to be told are lost. It never falls, not even when a flush that was told of turns
   * out to have arrived, since a fall would hide as many later losses.
   */
  tellLosses(): number {
    for (const flush of this.unclear.values()) flush.told = true;
    return this.dropped + this.unclearEvents + this.toldButArrived;
  }

  staged({ count, reason }: Flush): void {
    this.flushed += count;
    this.flushCounts[reason] += 1;
  }

  drop(cause: DropCause, count: number, at: number, detail?: string): void {
    const before = this.drops.get(cause)?.count ?? 0;
    this.drops.set(cause, { count: before + count, at, detail: detail ? dropDetail(detail) : null });
  }

  gaveUp(flush: Flush, error: string): void {
    if (this.unclear.size < MAX_UNCLEAR) this.unclear.set(flush.number, { ...flush, error });
    else this.drop("write-failed", flush.count, flush.at, error);
  }

  /** Takes the database's word on a flush that was given up. */
  clearUp(number: number, arrived: boolean): void {
    const flush = this.unclear.get(number);
    if (!flush) return;
    this.unclear.delete(number);
    if (arrived && flush.told) this.toldButArrived += flush.count;
    if (arrived) this.staged(flush);
    else this.drop("write-failed", flush.count, flush.at, flush.error);
  }
}
