import { once } from "node:events";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import type { RawStack, WorkerSetup } from "../../protocol/worker-protocol";
import { eventRing } from "../event-pipe";
import { lateFaultMessage } from "../faults";
import { currentOrigin } from "../origin";
import type { Runner } from "../runner";
import type { StartGate } from "../start-gate";
import { framesOf, PROBE_NAME, slotOf } from "./frames";
import type { Sample } from "./spinning-stack";
import type { FirstAnswer, ScanRequest } from "./take-stack";
import type { WatchdogData } from "./watchdog";

function spinError(): Error {
  const error = Object.assign(new Error("It was still spinning here"), { name: "WorkerHeldError" });
  return Object.assign(error, { stack: error.stack?.replace(/\n +at <anonymous>.*/, "") });
}

/** Starts the watchdog thread. Returns what lets it see into a runner, once there is one. */
export async function startWatchdog(setup: WorkerSetup, gate: StartGate): Promise<(runner: Runner) => void> {
  const bundleUrl = pathToFileURL(setup.bundlePath).href;
  const workerData: WatchdogData = {
    gate: gate.memory,
    events: eventRing.memory,
    bundleUrl,
    memoryMb: setup.memoryMb,
    nodeOptions: process.env.NODE_OPTIONS,
  };
  const thread = new Worker(pathToFileURL(setup.watchdogPath), {
    workerData,
    execArgv: [],
    env: {},
    resourceLimits: { maxYoungGenerationSizeMb: 1 },
  });
  await once(thread, "message");

  return (runner) => {
    function probe(seq: number): Sample {
      const attempt = runner.attemptOf(seq);
      attempt?.flush();
      const frames = framesOf();
      const { slot, step = 0 } = slotOf(frames) ?? {};
      const origin = currentOrigin();
      // A timer's or a socket's callback has no slot on its stack.
      const owner =
        runner.attempts.find((each) => each.slot === slot) ??
        (origin && !origin.ended ? runner.attemptOf(origin.seq) : undefined);
      const otherJob = owner && owner !== attempt ? { id: owner.order.id, seq: owner.order.seq } : undefined;
      const late = origin?.ended ? lateFaultMessage(origin, "spin", spinError()) : undefined;
      const inStep = owner === attempt ? attempt?.steps?.get(step)?.name : undefined;
      return { running: attempt !== undefined, frames, otherJob, late, step: inStep };
    }
    Object.defineProperty(globalThis, Symbol.for(PROBE_NAME), { value: probe });

    async function answer({ seq, sparing, port }: ScanRequest): Promise<void> {
      const attempt = runner.attemptOf(seq);
      port.postMessage({
        lastQuery: attempt?.querySite ? framesOf(attempt.querySite) : [],
      } satisfies FirstAnswer);
      if (!attempt) return port.postMessage(null);
      if (attempt.remote)
        return port.postMessage({
          mode: "awaiting",
          frames: [],
          ...attempt.remote,
          abortable: true,
        } satisfies RawStack);
      const { awaitingStack } = await import("./awaiting-stack");
      const { run } = runner.handlerOf(attempt.order.task);
      const stack = await awaitingStack(attempt, runner.attempts, run, { bundleUrl, sparing });
      port.postMessage({ ...stack, abortable: attempt.abortable });
    }
    thread.on("message", (request: ScanRequest) => {
      answer(request).catch((error: unknown) => {
        request.port.postMessage({ mode: "unknown", frames: [], note: `No stack: ${String(error)}` });
      });
    });
  };
}
