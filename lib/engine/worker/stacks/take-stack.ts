import { once } from "node:events";
import { MessageChannel, type MessagePort } from "node:worker_threads";
import { WHATEVER_HOLDS, type RawFrame, type RawStack } from "../../protocol/worker-protocol";
import { withinPlusCpuWait } from "./cpu-wait";
import { MainThread, type Sample } from "./spinning-stack";

/** The main thread's first answer. It shows that the event loop turns, and has what is known without a search. */
export interface FirstAnswer {
  lastQuery: RawFrame[];
}

/** Sent to the main thread, which answers on `port` twice: at once, and then with the stack or null. */
export interface ScanRequest {
  seq: number;
  sparing?: boolean;
  port: MessagePort;
}

const INTERRUPT_MS = 400;
const EVENT_LOOP_MS = 50;
// A worker with hundreds of jobs is often caught in a neighbour's code, which holds up nothing unless it stays there.
const NEIGHBOUR_MS = 300;
const SAMPLES = 4;

const BLOCKED: RawStack = {
  mode: "blocked",
  frames: [],
  note: "The handler is inside a blocking native call, such as execSync or pbkdf2Sync, which has no stack until it returns.",
};

function spinning({ frames, otherJob, late, step }: Sample): RawStack {
  if (late)
    return {
      mode: "spinning",
      frames,
      late,
      note: `This job cannot run while code that job ${late.jobId} left running is spinning here.`,
    };
  const note =
    otherJob && `This job cannot run while job ${otherJob.id}, in the same worker, is spinning here.`;
  const steps = step === undefined ? undefined : [{ name: step, frames }];
  return { mode: "spinning", frames, steps, note, heldBy: otherJob?.seq };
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

/** Null if the event loop turns, which it finds out without the inspector. */
async function holderStack(main: MessagePort, bundleUrl: string): Promise<RawStack | null> {
  const { port1: replies, port2: port } = new MessageChannel();
  const turning = once(replies, "message");
  main.postMessage({ seq: WHATEVER_HOLDS, port } satisfies ScanRequest, [port]);
  const turns = await withinPlusCpuWait(NEIGHBOUR_MS, turning);
  replies.close();
  if (turns) return null;
  const thread = new MainThread();
  try {
    for (let count = 1; ; count++) {
      const sample = await withinPlusCpuWait(INTERRUPT_MS, thread.sample(WHATEVER_HOLDS));
      if (!sample) return BLOCKED;
      if (count === SAMPLES || sample.frames.some(({ file }) => file === bundleUrl)) return spinning(sample);
    }
  } finally {
    thread.close();
  }
}

/** Runs in the watchdog, and tells a handler that spins from one that awaits or is blocked. */
export async function takeStack(
  main: MessagePort,
  { seq, scanMs, sparing, bundleUrl }: Omit<ScanRequest, "port"> & { scanMs: number; bundleUrl: string },
): Promise<RawStack | null> {
  if (seq === WHATEVER_HOLDS) return holderStack(main, bundleUrl);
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
        if (count > 0 || !sample.otherJob) {
          if (innermost?.atEntry) break;
          if (innermost) return spinning(sample);
        }
        if (count === 0) main.postMessage({ seq, sparing, port } satisfies ScanRequest, [port]);
      }
      const waitMs = count === 0 && sample?.otherJob ? NEIGHBOUR_MS : EVENT_LOOP_MS;
      const known = await withinPlusCpuWait(waitMs, turning);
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
