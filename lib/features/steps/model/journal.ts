// What a running handler and the store of its steps say to each other. It travels as JSON, from a worker to its node.
import type { Backoff } from "../../../model/config/settings";
import type { JobError } from "../../../model/jobs/evidence";
import type { JobContext } from "../../../model/jobs/task";
import type { StepKind, StepState } from "./step";

/** db/schema/steps.ts explains these. */
interface Placed {
  name: string;
  kind: StepKind;
  position: number;
  beganAfter: number;
  hasUndo: boolean;
}

export interface StepRecord extends Placed {
  state: StepState;
  settled: number | null;
  tries: number;
  dueInMs: number | null;
  /** JSON text, or null for `undefined`. */
  result: string | null;
  /** The result is left for `read`. */
  unread?: boolean;
  error: JobError | null;
  errorFields: Record<string, unknown> | null;
  final: boolean;
  escaped: boolean;
  seed: string | null;
}

export interface Settling {
  settled: number;
  nextPosition: number;
}

/** One try of a step's function, as it starts or as it has ended. The result, the error and its fields are JSON text. */
export interface StepTry extends Placed, Partial<Settling> {
  state: "running" | "retrying" | "completed" | "failed";
  tries: number;
  ranMs: number;
  dueInMs?: number;
  result?: string;
  error?: string;
  errorFields?: string;
  final?: boolean;
}

export interface Child {
  task: string;
  /** JSON text. */
  payload: string;
  queue?: string;
  priority?: number;
  tags?: Record<string, string>;
}

export interface WaitTerms {
  dueInMs?: number;
  /** ISO 8601. */
  dueAt?: string;
  keys?: string[];
  /** Its result says which key the message had. */
  namesKey?: boolean;
  child?: Child;
}

export type Wait = Placed & WaitTerms;

export interface Mark extends Partial<Settling> {
  name: string;
  escaped?: true;
  final?: true;
  /** The handler no longer waits for it. */
  cancelled?: true;
  /** A deploy has given it an undo. */
  hasUndo?: true;
}

/** What a handler finds on its `ctx` that only a live job has. The replay for an undo needs it too. */
export type KeptContext = Partial<Pick<JobContext, "resumed" | "delivery">>;

export interface Opened {
  /** Whose steps these are, and the claim under which they are written. */
  jobId: string;
  claim: string;
  seed: string;
  lingerMs: number;
  /** The task's, as they are in force. */
  retries: number;
  backoff: Backoff;
  steps: StepRecord[];
  /** No step may run yet: a rerun waits for an undo, or an undo for child jobs. */
  mustWait: boolean;
  /** For an undo: this node lacks the task, and another has it. */
  isForOthers?: true;
  /** For an undo: the job as its handler knew it. The payload is JSON text. */
  undone?: { job: JobContext["job"]; payload: string | null; context: KeptContext };
}

/** A fault in the handler's use of a step, which no retry can mend. */
export interface Refused {
  refused: string;
  step?: string;
}

export interface Journal {
  open(): Promise<Opened | Refused>;
  /** The results that were left unread, from this place in the order of endings on, as far as a reply holds them. */
  read(settled: number): Promise<Pick<StepRecord, "name" | "result">[]>;
  started(start: StepTry, timeoutMs: number | undefined): void;
  /** Gives the stored step, unless that is now this try. */
  save(ended: StepTry): Promise<StepRecord | undefined>;
  /** The try has been stored in its own transaction. */
  committed(ended: StepTry): void;
  begin(waits: Wait[]): Promise<StepRecord[] | Refused>;
  /** Ends those of these waits whose time or message has come. Gives their first endings and due retries, in order. */
  collect(names: string[]): Promise<StepRecord[]>;
  mark(marks: Mark[]): Promise<void>;
  /** The handler went on this long after its job had parked. */
  late(afterMs: number): void;
  /** The job has parked with a recheck, which is dropped if this worker outlives any code that the handler had under way. */
  parked?(): void;
}

export function hasEnded({ state }: Pick<StepRecord, "state">): boolean {
  return state === "completed" || state === "failed";
}

/**
 * A handler may have had code under way outside its steps when it parked. Its worker tells of that, unless it is ended first.
 * So the job is looked at again after this long, unless its worker is still there at half of it.
 */
export const RECHECK_MS = 60_000;
