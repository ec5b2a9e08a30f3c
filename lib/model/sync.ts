import { SignalboxError, type ErrorCode } from "./errors";

/** The built-in task that runs a write with its sync rules. Only a config that has such a rule declares it. */
export const WRITE_TASK = "signalbox.write";

/** The queue of writes, and the pool whose workers are the semaphores. */
export const FOREGROUND = "foreground";

/** For where only a job's name is at hand, and only the wording depends on it. */
export function isWriteName(name: string): boolean {
  return /^SYNC: (insert|update|delete) /.test(name);
}

/** A write that did not commit. With the code `unknown` it may have, or may yet: look `id` up. */
export class WriteError extends SignalboxError {
  override name = "WriteError";
  /** The write's job, if it got as far as having one. */
  readonly id: string | null;
  /** The sync rule that threw, or that was running when the write was ended. */
  readonly rule: string | null;

  constructor(code: ErrorCode, message: string, id: string | null = null, rule: string | null = null) {
    super(code, message);
    this.id = id;
    this.rule = rule;
  }
}
