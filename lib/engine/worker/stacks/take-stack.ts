import { once } from "node:events";
import { MessageChannel, type MessagePort } from "node:worker_threads";
import type { RawFrame, RawStack } from "../../protocol/worker-protocol";
import { withinPlusCpuWait } from "./cpu-wait";
import { MainThread, type Sample } from "./spinning-stack";

/** The main thread's first answer. It shows that the event loop turns, and has what is known without a search. */
export interface FirstAnswer {
  lastQuery: RawFrame[];
}

/** Sent to the main thread, which answers on `port` twice: at once, and then with the stack or null. */
export interface ScanRequest {
  seq: number;
  port: MessagePort;
}

const INTERRUPT_MS = 400;
const EVENT_LOOP_MS = 50;
const SAMPLES = 4;

const BLOCKED: RawStack = {
  mode: "blocked",
  frames: [],
  note: "The handler is inside a blocking native call, such as execSync or pbkdf2Sync, which has no stack until it returns.",
};

function spinning({ frames, otherJob, late }: Sample): RawStack {
  if (late)
    return {
      mode: "spinning",
      frames,
      late,
      note: `This job cannot run while code that job ${late.jobId} left running is spinning here.`,
    };
  const note = otherJob && `This job cannot run while job ${otherJob}, in the same worker, is spinning here.`;
  return { mode: "spinning", frames, note };
}

function unfinishedSearch({ lastQuery }: FirstAnswer): RawStack {
  const instead = lastQuery.length > 0 ? ", so this is where the handler last called ctx.sql" : "";
  const note = `Finding the awaiting line took too long in this worker's heap${instead}.`;
  return { mode: "awaiting", frames: lastQuery, note };
}

/** The job is not running. It has finished, unless code that belongs to no job keeps it from starting. */
function leftRunning(
  { frames, otherJob, late }: Sample,
  isUsers: (frame: RawFrame) => boolean,
): RawStack | null {
  if (otherJob !== undefined || !frames.some(isUsers)) return null;
  return {
    mode: "spinning",
    frames,
    late,
    note: "This job has not started: code that an earlier job left running holds its worker.",
  };
}

/** Runs in the watchdog, and tells a handler that spins from one that awaits or is blocked. */
export async function takeStack(
  main: MessagePort,
  { seq, scanMs, bundleUrl }: { seq: number; scanMs: number; bundleUrl: string },
): Promise<RawStack | null> {
  const isUsers = (frame: RawFrame): boolean => frame.file === bundleUrl;
  const thread = new MainThread();
  const { port1: replies, port2: port } = new MessageChannel();
  const turning = once(replies, "message").then(([first]) => first as FirstAnswer);
  const scanned = new Promise<RawStack | null>((resolve) => {
    replies.on("message", (reply: FirstAnswer | RawStack | null) => {
      if (reply === null || "mode" in reply) resolve(reply);
    });
  });
  try {
    let sample: Sample | undefined;
    for (let count = 0; count < SAMPLES; count++) {
      // After the first sample, the main thread may be in the scan that we asked for, and slow to interrupt.
      const sampled = thread.sample(seq).catch(() => undefined);
      const answer = await withinPlusCpuWait(
        INTERRUPT_MS,
        Promise.race([sampled, turning.then(() => "turning" as const)]),
      );
      if (answer === undefined) return BLOCKED;
      if (answer !== "turning") {
        sample = answer;
        if (!sample.running) return leftRunning(sample, isUsers);
        const innermost = sample.frames.find(isUsers);
        if (innermost?.atEntry) break;
        if (innermost) return spinning(sample);
        if (count === 0) main.postMessage({ seq, port } satisfies ScanRequest, [port]);
      }
      const known = await withinPlusCpuWait(EVENT_LOOP_MS, turning);
      if (known) {
        const stack = await withinPlusCpuWait(scanMs, scanned);
        return stack === undefined ? unfinishedSearch(known) : stack;
      }
    }
    const frames = await thread.stepToFile(bundleUrl, Math.min(scanMs, 2000));
    return spinning({
      running: true,
      ...sample,
      frames: frames.some(isUsers) ? frames : (sample?.frames ?? []),
    });
  } finally {
    thread.close();
    replies.close();
  }
}
