// The two messages that every job costs are written by hand, since JSON.stringify and JSON.parse of an object for each
// would take longer than a quick job.
import type { DoneMessage, JobOrder, RunOrder } from "./worker-protocol";

/** A batch goes in short messages, so that its first job starts before its last is read, and each is soon garbage. */
const RUN_LENGTH = 16_384;

interface JobToRun extends Pick<JobOrder, "id" | "task" | "queue" | "rule" | "depth" | "deliveryId"> {
  attempts: number;
  trace: string | null;
  rated?: boolean;
  /** As a `ClaimedJob` has them. */
  payloads: Buffer;
  payloadFrom: number;
  payloadTo: number;
  /** JSON text. */
  resumed: string | null;
}

function differsInPayloadOnly(a: JobToRun, b: JobToRun): boolean {
  return (
    a.task === b.task &&
    a.queue === b.queue &&
    a.attempts === b.attempts &&
    a.rule === b.rule &&
    a.depth === b.depth &&
    a.deliveryId === b.deliveryId &&
    a.trace === b.trace &&
    a.rated === b.rated &&
    a.resumed === b.resumed
  );
}

/** Payloads go in as the bytes that they are, so that they are neither escaped here nor parsed twice there. */
function payloadsOf(jobs: readonly JobToRun[]): (Buffer | string)[] {
  const parts: (Buffer | string)[] = [];
  let from: number | undefined;
  jobs.forEach(({ payloads, payloadFrom, payloadTo }, at) => {
    const next = jobs[at + 1];
    from ??= payloadFrom;
    if (next?.payloads === payloads && next.payloadFrom === payloadTo + 1) return;
    parts.push(payloads.subarray(from, payloadTo), next ? "," : "]}\n");
    from = undefined;
  });
  return parts;
}

/** The parts of the lines of `RunOrder`s. */
export function writeRunOrders(
  firstSeq: number,
  jobs: readonly JobToRun[],
  journal: boolean,
): (Buffer | string)[] {
  const parts: (Buffer | string)[] = [];
  for (let from = 0, to = 0; from < jobs.length; from = to) {
    const first = jobs[from] as JobToRun;
    let [job, length]: [JobToRun | undefined, number] = [first, 0];
    for (; job && length < RUN_LENGTH && differsInPayloadOnly(job, first); job = jobs[++to])
      length += job.id.length + job.payloadTo - job.payloadFrom;
    const alike = jobs.slice(from, to);
    const { task, queue, attempts, rule, depth, deliveryId, trace, rated: announce, resumed } = first;
    const each = {
      task,
      queue,
      attempt: attempts + 1,
      rule,
      depth,
      deliveryId,
      trace: trace ?? undefined,
      announce,
      resumed: resumed ?? undefined,
    };
    const ids = alike.map(({ id }) => id).join();
    const order: Omit<RunOrder, "payloads"> = { type: "run", firstSeq: firstSeq + from, ids, each, journal };
    parts.push(`${JSON.stringify(order).slice(0, -1)},"payloads":[`, ...payloadsOf(alike));
  }
  return parts;
}

export function readRunOrder({ firstSeq, ids, each, payloads }: RunOrder): JobOrder[] {
  const { task, queue, attempt, rule, depth, deliveryId, trace, announce, resumed } = each;
  return ids.split(",").map((id, at) => {
    return {
      seq: firstSeq + at,
      id,
      payload: payloads[at],
      task,
      queue,
      attempt,
      rule,
      depth,
      deliveryId,
      trace,
      announce,
      resumed,
    };
  });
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
