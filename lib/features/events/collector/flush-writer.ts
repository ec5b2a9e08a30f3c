import { messageOf } from "../../../model/errors";
import type { FlushReason } from "../model/collector";
import type { EventSettings } from "../model/config";
import type { EventCounts, Flush } from "./event-counts";
import type { Timer } from "./timer";

/** Where flushes go. */
export interface Sink {
  /** Stores all the lines or none, and nothing if it has seen the flush's number. */
  write(flush: Flush, lines: readonly string[]): Promise<void>;
  /** Whether a write failed for what one of its events holds, so that trying again is no use. */
  isBadEvent(error: unknown): boolean;
  /** Whether it failed because the database takes no writes for now, so that trying again is bound to work in the end. */
  isOutage(error: unknown): boolean;
}

interface WriterParts {
  sink: Sink;
  timer: Timer;
  counts: EventCounts;
  settings(): EventSettings;
  onChange(): void;
}

// At shutdown `retryWait` may be more than the process has left, so these stand in for the settings.
const LAST_RETRIES = { retryCount: 6, retryWait: 500 };

/**
 * Writes one buffer at a time: retries a failed write, and halves a refused one until the bad event is alone.
 * An outage spends none of `retryCount`, so its events stay buffered for as long as it lasts.
 */
export class FlushWriter {
  retry: { at: number; failures: number; error: string } | undefined;
  /** The latest fault, while an outage has lasted for more than `retryCount` retries. */
  outage: string | undefined;
  /** The number of the latest flush. */
  number = 0;
  private readonly outageListeners = new Set<(error: string) => void>();
  private failures = 0;
  private retriesSpent = 0;
  private closing = false;
  private abandoned: string | undefined;
  private endWait: (() => void) | undefined;
  private endWrite: ((error: Error) => void) | undefined;

  constructor(private readonly parts: WriterParts) {}

  /** Gives the lines that it could not stage, and never rejects. */
  async write(lines: string[], due: { reason: FlushReason; at: number }): Promise<string[]> {
    const { sink, counts, timer } = this.parts;
    const pieces = [lines];
    const refused: string[] = [];
    this.failures = this.retriesSpent = 0;
    for (let piece = pieces.shift(); piece; piece = pieces.shift()) {
      const flush: Flush = { ...due, number: ++this.number, count: piece.length };
      try {
        await this.writeWithRetries(flush, piece);
        counts.staged(flush);
      } catch (error) {
        if (!sink.isBadEvent(error)) {
          const untried = pieces.flat();
          counts.gaveUp(flush, messageOf(error));
          if (untried.length > 0) counts.drop("write-failed", untried.length, timer.now(), messageOf(error));
          if (this.closing) this.abandoned = messageOf(error);
          return refused.concat(piece, untried);
        }
        const half = piece.length >> 1;
        if (half > 0) pieces.unshift(piece.slice(0, half), piece.slice(half));
        else {
          counts.drop("refused-by-staging", 1, timer.now(), messageOf(error));
          refused.push(...piece);
        }
      } finally {
        this.retry = this.outage = undefined;
      }
    }
    return refused;
  }

  /** Calls back at each failure that sets `outage`. Returns the way to stop. */
  onOutage(listener: (error: string) => void): () => void {
    this.outageListeners.add(listener);
    return () => void this.outageListeners.delete(listener);
  }

  /** Follows a change of `retryWait`. */
  retrySooner(): void {
    const { timer, settings } = this.parts;
    if (this.retry && this.retry.at > timer.now() + settings().retryWait) this.endWait?.();
  }

  /** The process is ending: retries come quickly, and once a refusal has spent them no other buffer is tried. */
  close(): void {
    this.closing = true;
    this.retriesSpent = 0;
    this.endWait?.();
  }

  /** Gives up the write under way, and all later ones. */
  abandon(why: string): void {
    this.abandoned = why;
    this.endWrite?.(new Error(why));
    this.endWait?.();
  }

  private async writeWithRetries(flush: Flush, lines: readonly string[]): Promise<void> {
    const { sink, timer } = this.parts;
    while (this.abandoned === undefined) {
      try {
        return await new Promise<void>((resolve, reject) => {
          this.endWrite = reject;
          sink.write(flush, lines).then(resolve, reject);
        });
      } catch (error) {
        const { retryCount, retryWait } = this.closing ? LAST_RETRIES : this.parts.settings();
        if (sink.isBadEvent(error) || this.abandoned !== undefined) throw error;
        const waitsOut = sink.isOutage(error);
        if (!waitsOut && this.retriesSpent++ >= retryCount) throw error;
        this.retry = { at: timer.now() + retryWait, failures: ++this.failures, error: messageOf(error) };
        if (waitsOut && this.failures > retryCount) {
          this.outage = this.retry.error;
          for (const listener of this.outageListeners) listener(this.outage);
        }
        this.parts.onChange();
        await this.wait(retryWait);
      }
    }
    throw new Error(this.abandoned);
  }

  private wait(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const cancel = this.parts.timer.after(ms, resolve);
      this.endWait = (): void => {
        cancel();
        resolve();
      };
    });
  }
}
