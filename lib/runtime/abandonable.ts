export interface Abandonable {
  /** What the work gives, or undefined once it is abandoned. */
  outcome: Promise<unknown>;
  /** Stops waiting for the work, which goes on. Returns it. */
  abandon(): PromiseLike<unknown>;
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

/** V8 follows an async stack from `work` to whoever awaits the outcome. */
export function abandonable(work: PromiseLike<unknown>): Abandonable {
  let settle: (value?: unknown) => void;
  const outcome = new Promise((resolve, reject) => void work.then((settle = resolve), reject));
  return { outcome, abandon: () => (settle(), work) };
}
