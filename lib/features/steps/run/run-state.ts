import type { TurnControl } from "../../../engine/worker/turn-control";
import type { Journal, Opened, StepRecord } from "../model/journal";
import type { Call } from "./call";
import type { Endings } from "./endings";
import type { Commit } from "./in-transaction";

/** Where steps run: in a worker, or in a user's test. */
export interface Host extends Pick<TurnControl, "isBusy" | "isRetiring" | "aborted" | "asStep"> {
  readonly task: string;
  readonly signal: AbortSignal;
  readonly journal: Journal;
  readonly commit: Commit;
  /** A worker has this. It leaves the handler where it waits, and goes on to `conclude`. */
  abandonHandler?(): PromiseLike<unknown> | undefined;
  /** A test has this, and never parks: it lets the first of these waits fall due. */
  passTime?(names: readonly string[]): void;
}

/** What the parts of one run of a handler share. */
export interface RunState {
  readonly host: Host;
  readonly opened: Opened;
  /** By name, as they are stored. */
  readonly records: Map<string, StepRecord>;
  /** By name: those that the handler has come to. */
  readonly calls: Map<string, Call>;
  readonly endings: Endings;
  /** Past the position of every step that the handler has come to. */
  nextPosition: number;
  /** Runs a request to the journal. The run is not idle meanwhile, and halts if that fails. */
  ask(work: () => Promise<void>): void;
  /** Ends the attempt with this error, whatever the handler would catch. */
  halt(fault: unknown): void;
}
