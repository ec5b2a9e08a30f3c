import type { RawFrame } from "../../protocol/worker-protocol";

const MAX_FRAMES = 200;

/** The global function by which the watchdog samples the main thread. */
export const PROBE_NAME = "signalbox.probe";

export function slotName(slot: number): string {
  return `signalboxSlot${slot}`;
}

/** The slot of the job whose stack this is, if it reaches down to the runner. */
export function slotOf(frames: RawFrame[]): number | undefined {
  const name = frames.find((frame) => /^signalboxSlot\d+$/.test(frame.function))?.function;
  return name === undefined ? undefined : Number(name.replace(/\D/g, ""));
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
