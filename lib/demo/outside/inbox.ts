import type { Readable } from "node:stream";
import type { Arrival } from "../../model/api/drills";

const KEPT_OF_EACH_TYPE = 50;
const KEPT_BYTES = 16_384;

/** The latest of what the demo's servers have taken. */
export interface Inbox {
  add(arrival: Omit<Arrival, "id" | "at">): void;
  /** Newest first. */
  list(): Arrival[];
}

export function createInbox(): Inbox {
  const arrivals: Arrival[] = [];
  let lastId = 0;
  return {
    add(arrival): void {
      arrivals.unshift({ id: String(++lastId), at: new Date().toISOString(), ...arrival });
      const surplus = arrivals.filter(({ type }) => type === arrival.type)[KEPT_OF_EACH_TYPE];
      if (surplus) arrivals.splice(arrivals.indexOf(surplus), 1);
    },
    list: () => [...arrivals],
  };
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
