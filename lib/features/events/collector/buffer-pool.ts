import type { FlushReason } from "../model/collector";
import type { EventSettings } from "../model/config";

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
  /** The buffer being written whose unused room this one fills, until it takes over that one's place. */
  host?: EventBuffer;
}

export interface Fill {
  events: number;
  bytes: number;
}

const EMPTY: Fill = { events: 0, bytes: 0 };

export function fillOf({ lines, bytes, host }: EventBuffer): Fill {
  return { events: lines.length + (host?.lines.length ?? 0), bytes: bytes + (host?.bytes ?? 0) };
}

/** Whether an event of this size fits. */
export function hasRoom({ events, bytes }: Fill, size: number, settings: EventSettings): boolean {
  return events === 0 || (events < settings.eventBufferSize && bytes + size <= settings.maxBufferBytes);
}

function newBuffer(now: number, host?: EventBuffer): EventBuffer {
  let settle: EventBuffer["settle"] = () => {};
  const written = new Promise<string[]>((resolve) => (settle = resolve));
  return { lines: [], bytes: 0, since: now, written, settle, host };
}

export function bytesOf(line: string): number {
  return Buffer.byteLength(line) + 1;
}

/** A collector's buffers. One is taken from those that have come back, or else made while there are too few. */
export class BufferPool {
  /** Each place is a buffer that has been made. It is empty while that buffer is free. */
  private readonly places: (EventBuffer | undefined)[] = [];
  private taken = 0;
  private guest: EventBuffer | undefined;

  /** How many more can be taken. */
  spare({ maxBuffers }: EventSettings): number {
    return Math.max(0, maxBuffers - this.taken);
  }

  take(now: number): EventBuffer {
    const buffer = newBuffer(now);
    const free = this.places.indexOf(undefined);
    this.places[free < 0 ? this.places.length : free] = buffer;
    this.taken += 1;
    return buffer;
  }

  /** Opens the room that is left in the buffer being written, if an event of this size fits there. */
  share(host: EventBuffer, size: number, settings: EventSettings, now: number): EventBuffer | undefined {
    if (this.guest || !hasRoom(fillOf(host), size, settings)) return undefined;
    return (this.guest = newBuffer(now, host));
  }

  /** Takes back the buffer that has been written. */
  giveBack(buffer: EventBuffer, lost: string[]): void {
    this.places[this.places.indexOf(buffer)] = this.guest;
    if (this.guest) this.guest.host = undefined;
    else this.taken -= 1;
    this.guest = undefined;
    buffer.settle(lost);
  }

  inUse(): EventBuffer[] {
    return [...this.places, this.guest].filter((buffer) => buffer !== undefined);
  }

  /** What a buffer's place holds. */
  fillAt(buffer: EventBuffer): Fill {
    return fillOf(this.guest?.host === buffer ? this.guest : buffer);
  }

  /** Whether all of these lines would find room. */
  fits(
    lines: readonly string[],
    settings: EventSettings,
    filling?: EventBuffer,
    writing?: EventBuffer,
  ): boolean {
    const rooms = Array<Fill>(this.spare(settings)).fill(EMPTY);
    if (filling) rooms.unshift(fillOf(filling));
    if (writing && !this.guest) rooms.push(fillOf(writing));
    return fitInto(rooms, lines, settings);
  }

  /** A free buffer is undefined. Those past a lowered `maxBuffers` are left out once they are free. */
  list({ maxBuffers }: EventSettings): (EventBuffer | undefined)[] {
    return this.places.filter((buffer, index) => buffer !== undefined || index < maxBuffers);
  }
}

function fitInto(rooms: Fill[], lines: readonly string[], settings: EventSettings): boolean {
  let room = rooms.shift();
  for (const line of lines) {
    const size = bytesOf(line);
    while (room && !hasRoom(room, size, settings)) room = rooms.shift();
    if (!room) return false;
    room = { events: room.events + 1, bytes: room.bytes + size };
  }
  return true;
}

export function fitEmptyBuffers(lines: readonly string[], settings: EventSettings): boolean {
  return fitInto(Array<Fill>(settings.maxBuffers).fill(EMPTY), lines, settings);
}
