import type { RawFrame } from "../../protocol/worker-protocol";

const MAX_FRAMES = 200;

/** The global function by which the watchdog samples the main thread. */
export const PROBE_NAME = "signalbox.probe";

export type Slot = <T>(work: () => T | PromiseLike<T>) => Promise<T>;

/** A function that only runs `work`. Its name tells whose stack it is on: that of a slot's job, or of one of its steps. */
export function slotFunction(slot: number, step = 0): Slot {
  const run: Slot = async (work) => await work();
  return Object.defineProperty(run, "name", { value: `signalboxSlot${slot}_${step}` });
}

/** Whose stack this is, if it reaches down to such a function. `step` is 0 for the handler itself. */
export function slotOf(frames: RawFrame[]): { slot: number; step: number } | undefined {
  for (const frame of frames) {
    const found = /^signalboxSlot(\d+)_(\d+)$/.exec(frame.function);
    if (found) return { slot: Number(found[1]), step: Number(found[2]) };
  }
  return undefined;
}

const readFrames = new WeakMap<Error, RawFrame[]>();

/** The frames of an error whose `stack` nobody else has read, or of this call. */
export function framesOf(site?: Error): RawFrame[] {
  const known = site && readFrames.get(site);
  if (known) return known;
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.stackTraceLimit = MAX_FRAMES;
  Error.prepareStackTrace = (_error, calls): RawFrame[] =>
    calls.map((call) => ({
      function: call.getFunctionName() ?? "",
      file: call.getFileName() ?? "",
      line: call.getLineNumber() ?? 0,
      column: call.getColumnNumber() ?? 0,
      atEntry: call.getLineNumber() === call.getEnclosingLineNumber(),
    }));
  try {
    const stack: unknown = (site ?? new Error()).stack;
    const frames = Array.isArray(stack) ? (stack as RawFrame[]) : [];
    if (site) readFrames.set(site, frames);
    return frames;
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}
