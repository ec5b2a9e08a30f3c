// Every contender runs these very handlers. Each process keeps what they saw in memory, and writes it as it exits.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { monotonic } from "../../lib/runtime/clock";
import { WAIT_MS, type Payload, type Work } from "./contender";

export type Handler = (payload: Payload) => void | Promise<void>;

export interface Seen {
  numbers: number[];
  /** From enqueue to start, in the order of `numbers`. */
  delaysMs: number[];
}

export function createHandler(kind: Work["handler"], records: string): Handler {
  const seen: Seen = { numbers: [], delaysMs: [] };
  process.on("exit", () => {
    if (seen.numbers.length > 0) writeFileSync(join(records, `${process.pid}.json`), JSON.stringify(seen));
  });
  return ({ n, sentAt = NaN }) => {
    if (kind === "timed") seen.delaysMs.push(monotonic() - sentAt);
    seen.numbers.push(n);
    if (kind === "waits") return new Promise((resolve) => setTimeout(resolve, WAIT_MS));
  };
}

/** Throws if a job ran twice, or if fewer ran than are stored as done. */
export function readSeen(records: string, done: number): Seen {
  const parts = readdirSync(records).map(
    (file) => JSON.parse(readFileSync(join(records, file), "utf8")) as Seen,
  );
  const numbers = parts.flatMap((part) => part.numbers);
  const distinct = new Set(numbers).size;
  if (distinct < numbers.length) throw new Error(`${numbers.length - distinct} runs repeated a job`);
  if (distinct < done) throw new Error(`${done} jobs are stored as done, but handlers saw ${distinct}`);
  return { numbers, delaysMs: parts.flatMap((part) => part.delaysMs) };
}
