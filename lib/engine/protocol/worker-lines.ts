// The two messages that every job costs go as arrays, which take a third of the time of objects to write and to read.
import type { DoneMessage, JobOrder, OrderLine, OrderRest } from "./worker-protocol";

const NOTHING: OrderRest = { rule: null, depth: null, deliveryId: null };

const RUN_LENGTH = 16_384;

/** The last lane's names as JSON, since a batch is mostly of one lane. */
let lane = { task: "", queue: "", names: '"",""' };

/** The payload goes in as the JSON text that it is, so that it is neither escaped here nor parsed twice there. */
export function writeOrderLine(
  seq: number,
  { id, task, queue, payload }: { id: string; task: string; queue: string; payload: string },
  attempt: number,
  rest?: OrderRest,
): string {
  if (task !== lane.task || queue !== lane.queue)
    lane = { task, queue, names: `${JSON.stringify(task)},${JSON.stringify(queue)}` };
  const value = payload.includes("\n") ? payload.replaceAll("\n", " ") : payload;
  return `[${seq},"${id}",${lane.names},${attempt},${value}${rest ? `,${JSON.stringify(rest)}` : ""}]`;
}

/** A batch goes in short messages, so that its first job starts before its last is read, and each is soon garbage. */
export function writeRunOrders(orderLines: readonly string[]): string[] {
  const messages: string[] = [];
  let jobs = "";
  orderLines.forEach((line, index) => {
    jobs = jobs ? `${jobs},${line}` : line;
    if (jobs.length < RUN_LENGTH && index < orderLines.length - 1) return;
    messages.push(`{"type":"run","jobs":[${jobs}]}\n`);
    jobs = "";
  });
  return messages;
}

export function readOrderLine([seq, id, task, queue, attempt, payload, rest = NOTHING]: OrderLine): JobOrder {
  return { seq, id, task, queue, attempt, payload, ...rest };
}

/** For a job that has returned nothing. Its times are microseconds past `baseMs`. */
export type DoneLine = [seq: number, baseMs: number, from: number, to: number];

export function writeDoneLine(seq: number, from: number, to: number): string {
  const baseMs = Math.floor(from);
  return `[${seq},${baseMs},${Math.round((from - baseMs) * 1000)},${Math.round((to - baseMs) * 1000)}]\n`;
}

export function readDoneLine([seq, baseMs, from, to]: DoneLine): DoneMessage {
  return { type: "done", seq, from: baseMs + from / 1000, to: baseMs + to / 1000 };
}
