// A worker process. Its node starts it in a process group of its own, and sends its setup as the first order.
import { Socket } from "node:net";
import { importBundle } from "../../config/import-bundle";
import { readJsonLines } from "../../runtime/json-lines";
import { isTracing } from "../../runtime/tracing";
import { readOrderLine } from "../protocol/worker-lines";
import { ORDERS_FD, type Order, type WorkerSetup } from "../protocol/worker-protocol";
import { captureConsole } from "./capture-console";
import { Connections } from "./connections";
import { createEndTurn } from "./end-turn";
import { Faults } from "./faults";
import { workerFeatures } from "./features";
import { Growth } from "./growth";
import { report } from "./report";
import type { Handler } from "./run-task";
import { Runner } from "./runner";
import { startWatchdog } from "./stacks/start-watchdog";
import type { AttemptTracing } from "./trace-attempts";
import { Turnstile } from "./turnstile";

const faults = new Faults();
let runner: Runner | undefined;
let connections: Connections | undefined;
let tracing: AttemptTracing | undefined;

async function start(setup: WorkerSetup): Promise<void> {
  // Before any of the user's code, which may never return.
  const turnstile = new Turnstile();
  const watch = await startWatchdog(setup, turnstile);
  const config = await importBundle(setup.bundlePath);
  await config.setup?.();
  if (isTracing()) tracing = await (await import("./trace-attempts")).traceAttempts();

  connections = new Connections(setup);
  const { handlers: builtIn, around } = workerFeatures(config, setup, connections);
  const own = config.tasks.map((task): [string, Handler] => [task.name, task]);
  const growth = new Growth(setup.memoryMb);
  runner = faults.runner = new Runner({
    setup,
    handlers: new Map([...own, ...Object.entries(builtIn)]),
    around,
    runTask: tracing?.runTask,
    endTurn: createEndTurn(own.map(([name]) => name)),
    connections,
    turnstile,
    growth,
  });
  watch(runner);
  if (setup.jobsPerWorker === 1) captureConsole(runner);
  report({ type: "ready", rssMb: growth.freshMb });
}

function obey(order: Order): void {
  switch (order.type) {
    case "setup":
      return void start(order.setup).catch((error: unknown) => faults.die(error));
    case "run":
      return runner?.take(order.jobs.map(readOrderLine));
    case "abort":
      return runner?.abort(order.seq, order.reason);
    case "permit":
      return connections?.permit();
    case "trim":
      return connections?.trim();
    case "reconnect":
      return connections?.reconnect();
    case "exit":
      return void Promise.resolve(tracing?.flush()).then(() => faults.exit(0));
  }
}

Error.stackTraceLimit = 30;
// A service manager may signal every process of a unit at once. When this one ends is the node's decision.
for (const signal of ["SIGTERM", "SIGINT"] as const) process.on(signal, () => {});
readJsonLines(new Socket({ fd: ORDERS_FD, readable: true, writable: false }), obey);
