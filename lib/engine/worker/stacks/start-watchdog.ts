import { once } from "node:events";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import type { WorkerSetup } from "../../protocol/worker-protocol";
import { eventRing } from "../event-pipe";
import { lateFaultMessage } from "../faults";
import { currentOrigin } from "../origin";
import type { Runner } from "../runner";
import type { StartGate } from "../start-gate";
import { awaitingStack } from "./awaiting-stack";
import { framesOf, slotOf } from "./frames";
import { PROBE_NAME, type Sample } from "./spinning-stack";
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
  const thread = new Worker(pathToFileURL(setup.watchdogPath), { workerData, execArgv: [], env: {} });
  await once(thread, "message");

  return (runner) => {
    function probe(seq: number): Sample {
      const attempt = runner.attempts.get(seq);
      attempt?.flush();
      const frames = framesOf();
      const slot = slotOf(frames);
      const other = [...runner.attempts.values()].find((each) => each.slot === slot && each !== attempt);
      const origin = currentOrigin();
      const late = origin?.ended ? lateFaultMessage(origin, "spin", spinError()) : undefined;
      return { running: attempt !== undefined, frames, otherJob: other?.order.id, late };
    }
    Object.defineProperty(globalThis, Symbol.for(PROBE_NAME), { value: probe });

    async function answer({ seq, port }: ScanRequest): Promise<void> {
      const attempt = runner.attempts.get(seq);
      port.postMessage({
        lastQuery: attempt?.querySite ? framesOf(attempt.querySite) : [],
      } satisfies FirstAnswer);
      const stack =
        attempt && (await awaitingStack(attempt, runner.handlerOf(attempt.order.task).run, bundleUrl));
      port.postMessage(stack ? { ...stack, abortable: attempt.abortable } : null);
    }
    thread.on("message", (request: ScanRequest) => {
      answer(request).catch((error: unknown) => {
        request.port.postMessage({ mode: "unknown", frames: [], note: `No stack: ${String(error)}` });
      });
    });
  };
}
