import { Socket } from "node:net";
import { importBundle } from "../../config/import-bundle";
import type { Config } from "../../model/config/config";
import { loadParts, type Feature } from "../../runtime/feature";
import { readJsonLines } from "../../runtime/json-lines";
import { isTracing } from "../../runtime/tracing";
import { readOrderLine } from "../protocol/worker-lines";
import { ORDERS_FD, type Order, type WorkerSetup } from "../protocol/worker-protocol";
import { captureConsole } from "./capture-console";
import { Connections } from "./connections";
import { Context } from "./context";
import { createEndTurn } from "./end-turn";
import { Faults } from "./faults";
import { Growth } from "./growth";
import { Runner } from "./runner";
import { startWatchdog } from "./stacks/start-watchdog";
import { StartGate } from "./start-gate";
import { tellNode } from "./tell-node";
import type { AttemptTracing } from "./trace-attempts";
import { aroundAll } from "./worker-part";

/** Makes this process a worker, which obeys its node until it is ended. */
export function runWorker(list: readonly Feature[], parseConfig: (input: unknown) => Config): void {
  const faults = new Faults();
  let runner: Runner | undefined;
  let connections: Connections | undefined;
  let tracing: AttemptTracing | undefined;

  async function start(setup: WorkerSetup): Promise<void> {
    // Before any of the user's code, which may never return.
    const gate = new StartGate();
    const [watch, features] = await Promise.all([startWatchdog(setup, gate), loadParts(list, "worker")]);
    const config = parseConfig(await importBundle(setup.bundlePath));
    await config.setup?.();
    if (isTracing()) tracing = await (await import("./trace-attempts")).traceAttempts(features);

    for (const { context } of features) Context.addMembers(context);
    connections = new Connections(setup);
    const handlers = new Map(config.tasks.map((task) => [task.name, task]));
    const growth = new Growth(setup.memoryMb);
    runner = faults.runner = new Runner({
      setup,
      handlers,
      around: aroundAll(features, { config, setup, connections }),
      runTask: tracing?.runTask,
      endTurn: createEndTurn([...handlers.keys()], features),
      connections,
      gate,
      growth,
    });
    watch(runner);
    if (setup.jobsPerWorker === 1) captureConsole(runner);
    tellNode({ type: "ready", rssMb: growth.freshMb });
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
}
