import type { FlushReason } from "../model/collector";
import type { EventSettings } from "../model/config-events";

export interface EventBuffer {
  lines: string[];
  bytes: number;
  /** When its first event came. */
  readonly since: number;
  /** Why it is to be flushed, and since when. */
  due?: { reason: FlushReason; at: number };
  /** Settles once it is back in the pool, with the lines that were not staged. */
  readonly written: Promise<string[]>;
  readonly settle: (lost: string[]) => void;
}

export function bytesOf(line: string): number {
  return Buffer.byteLength(line) + 1;
}

/** A collector's buffers. One is taken from those that have come back, or else made while there are too few. */
export class BufferPool {
  /** Each place is a buffer that has been made. It is empty while that buffer is free. */
  private readonly places: (EventBuffer | undefined)[] = [];
  private taken = 0;

  /** How many more can be taken. */
  spare({ maxBuffers }: EventSettings): number {
    return Math.max(0, maxBuffers - this.taken);
  }

  take(now: number): EventBuffer {
    let settle: EventBuffer["settle"] = () => {};
    const written = new Promise<string[]>((resolve) => (settle = resolve));
    const buffer: EventBuffer = { lines: [], bytes: 0, since: now, written, settle };
    const free = this.places.indexOf(undefined);
    this.places[free < 0 ? this.places.length : free] = buffer;
    this.taken += 1;
    return buffer;
  }

  giveBack(buffer: EventBuffer, lost: string[]): void {
    this.places[this.places.indexOf(buffer)] = undefined;
    this.taken -= 1;
    buffer.settle(lost);
  }

  inUse(): EventBuffer[] {
    return this.places.filter((buffer) => buffer !== undefined);
  }

  /** A free buffer is undefined. Those past a lowered `maxBuffers` are left out once they are free. */
  list({ maxBuffers }: EventSettings): (EventBuffer | undefined)[] {
    return this.places.filter((buffer, index) => buffer !== undefined || index < maxBuffers);
  }
}

/** How many new buffers these lines need, after what is left of the one that is filling. */
export function buffersNeeded(
  lines: readonly string[],
  { eventBufferSize, maxBufferBytes }: EventSettings,
  filling?: EventBuffer,
): number {
  let [needed, count, bytes] = [0, filling?.lines.length ?? Infinity, filling?.bytes ?? 0];
  for (const line of lines) {
    const size = bytesOf(line);
    if (count >= eventBufferSize || bytes + size > maxBufferBytes)
      [needed, count, bytes] = [needed + 1, 0, 0];
    count += 1;
    bytes += size;
  }
  return needed;
}
