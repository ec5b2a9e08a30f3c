import type { KeptContext, Mark, StepTry, Wait } from "./journal";

/** A call of a `Journal`, on its way from a worker to its node. */
export type Request =
  | { op: "open"; context: KeptContext; undoes?: string }
  | { op: "read"; settled: number }
  | { op: "started"; start: StepTry; timeoutMs?: number }
  | { op: "save"; ended: StepTry }
  | { op: "committed"; name: string; tries: number }
  | { op: "begin"; waits: Wait[] }
  | { op: "collect"; names: string[] }
  | { op: "mark"; marks: Mark[] }
  | { op: "quiet"; jobIds: string[] }
  | { op: "late"; jobId: string; afterMs: number };
