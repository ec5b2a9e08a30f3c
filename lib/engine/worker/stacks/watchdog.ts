// A thread in each worker. Whatever the handler is doing, it takes stacks and profiles, gives back unstarted jobs,
// watches memory, passes on tracked events, and ends the process group when the node dies or falls silent.
import { Socket } from "node:net";
import { parentPort, workerData, type MessagePort } from "node:worker_threads";
import { monotonic } from "../../../runtime/clock";
import { readJsonLines } from "../../../runtime/json-lines";
import {
  WATCHDOG_FD,
  type RawStack,
  type WatchdogMessage,
  type WatchdogOrder,
} from "../../protocol/worker-protocol";
import { pumpEvents } from "../event-pump";
import { EventRing } from "../event-ring";
import { SmallHeap } from "../small-heap";
import { StartGate } from "../start-gate";
import { ProcessUsage } from "../usage/process-usage";
import { MainProfiler } from "./main-profiler";
import { takeStack } from "./take-stack";

export interface WatchdogData {
  gate: SharedArrayBuffer;
  events: SharedArrayBuffer;
  bundleUrl: string;
  memoryMb: number;
  nodeOptions: string | undefined;
}

const MEMORY_POLL_MS = 500;

const data = workerData as WatchdogData;
const main = parentPort as MessagePort;
const gate = new StartGate(data.gate);
const node = new Socket({ fd: WATCHDOG_FD, readable: true, writable: true });
const heap = new SmallHeap(data.nodeOptions);
const profiler = new MainProfiler();
let deadline: NodeJS.Timeout | undefined;
let stacks = Promise.resolve();

function endGroup(): void {
  process.kill(-process.pid, "SIGKILL");
}

function endGroupAt(at: number): NodeJS.Timeout {
  // Timers run before input is read, and a thread that has waited for a core may have a later deadline in its pipe.
  const timer: NodeJS.Timeout = setTimeout(
    () => setImmediate(() => deadline === timer && endGroup()),
    at - monotonic(),
  );
  return timer;
}

function tell(message: WatchdogMessage): void {
  node.write(`${JSON.stringify(message)}\n`);
}

function obey(order: WatchdogOrder): void {
  switch (order.type) {
    case "deadline":
      clearTimeout(deadline);
      deadline = order.at === null ? undefined : endGroupAt(order.at);
      return;
    case "flood":
      return heap.flood();
    case "revoke":
      return tell({ type: "revoked", request: order.request, from: gate.revoke(order.seq) });
    case "profile":
      return void profiler
        .slice()
        .catch(() => null)
        .then((slice) => tell({ type: "profile", request: order.request, slice }));
    case "end-profile":
      return profiler.stop();
    case "stack":
      stacks = stacks.then(async () => {
        const stack = await takeStack(main, { ...order, bundleUrl: data.bundleUrl }).catch(
          (error: unknown): RawStack => ({ mode: "unknown", frames: [], note: `No stack: ${String(error)}` }),
        );
        tell({ type: "stack", request: order.request, stack });
      });
  }
}

node.on("error", endGroup).on("end", endGroup);
readJsonLines(node, obey);
void pumpEvents(new EventRing(data.events));

const usage = new ProcessUsage();
setInterval(() => {
  const rssBytes = process.memoryUsage.rss();
  heap.look(rssBytes);
  // The heap limit does not count Buffers.
  const news = usage.read(rssBytes, rssBytes > data.memoryMb * 2 ** 20);
  if (news) tell(news);
}, MEMORY_POLL_MS);

main.postMessage("watching");
