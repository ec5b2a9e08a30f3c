import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { packageRoot } from "../../db/package-root";

export interface ThreadLimits {
  heapMb: number;
  withinMs: number;
}

async function run<Answer>(
  file: string,
  workerData: unknown,
  { heapMb, withinMs }: ThreadLimits,
): Promise<Answer | undefined> {
  const thread = new Worker(join(packageRoot(), "dist", file), {
    workerData,
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: heapMb },
  });
  const signal = AbortSignal.timeout(withinMs);
  try {
    const [answer] = await once(thread, "message", { signal });
    return answer;
  } catch (error) {
    if (signal.aborted || Object(error).code === "ERR_WORKER_OUT_OF_MEMORY") return undefined;
    throw error;
  } finally {
    await thread.terminate();
  }
}

let previous: Promise<unknown> = Promise.resolve();

/**
 * Runs a file of dist/ in a thread, for work that has no pauses, such as parsing an upload. It gives the thread's first
 * message, or undefined past a limit. A process runs one at a time, so that the limits hold for all of them.
 */
export function inThread<Answer>(
  file: string,
  workerData: unknown,
  limits: ThreadLimits,
): Promise<Answer | undefined> {
  const answer = previous.then(() => run<Answer>(file, workerData, limits));
  previous = answer.then(
    () => {},
    () => {},
  );
  return answer;
}
