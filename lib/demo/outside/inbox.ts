import type { Readable } from "node:stream";
import type { Arrival } from "../model";

export const ALERT_PATH = "/hooks/alerts";
export const ALERT_MAILBOX = "on-call@desk.example";

const KEPT_OF_EACH_TYPE = 50;
const KEPT_BYTES = 16_384;

/** The latest of what the demo's servers have taken. */
export class Inbox {
  /** Newest first. */
  readonly arrivals: Arrival[] = [];
  private readonly taken = new Map<string, number>();
  private lastId = 0;

  add(arrival: Omit<Arrival, "id" | "at" | "alert" | "nth">): void {
    const { arrivals, taken } = this;
    const alert = arrival.to === ALERT_PATH || arrival.to === ALERT_MAILBOX;
    const nth = (taken.get(arrival.to) ?? 0) + 1;
    taken.set(arrival.to, nth);
    arrivals.unshift({ id: String(++this.lastId), at: new Date().toISOString(), alert, nth, ...arrival });
    // Alerts are counted apart, or the desk's own mail would push them out within a minute.
    const alike = arrivals.filter((other) => other.type === arrival.type && other.alert === alert);
    for (const surplus of alike.slice(KEPT_OF_EACH_TYPE)) arrivals.splice(arrivals.indexOf(surplus), 1);
  }
}

/** Reads a stream to its end, and keeps only its start. */
export async function readStart(stream: Readable): Promise<{ bytes: number; text: string }> {
  const kept: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    if (bytes < KEPT_BYTES) kept.push(chunk);
    bytes += chunk.length;
  }
  return { bytes, text: Buffer.concat(kept).toString("utf8", 0, KEPT_BYTES) };
}
