import { Socket } from "node:net";
import { getDriver, importDriver, prepareDriver } from "../../../db/session/driver";
import { withCompileCache } from "../../config/compile-cache";
import type { ConfigParser } from "../../config/config-parser";
import { importBundle } from "../../config/import-bundle";
import { isBuiltInTask } from "../../model/jobs/built-in";
import { loadParts, type Feature } from "../../runtime/feature";
import { readJsonLines } from "../../runtime/json-lines";
import { isTracing } from "../../runtime/tracing";
import { readRunOrder } from "../protocol/worker-lines";
import { ORDERS_FD, type Order, type WorkerSetup } from "../protocol/worker-protocol";
import { hearReply } from "./ask-node";
import { captureConsole } from "./capture-console";
import { Connections } from "./connections";
import { Context } from "./context";
import type { EndTurn } from "./end-turn";
import { Faults } from "./faults";
import { Runner } from "./runner";
import { mapStacksOnDemand } from "./stacks/source-maps";
import { startWatchdog } from "./stacks/start-watchdog";
import { StartGate } from "./start-gate";
import { tellNode } from "./tell-node";
import type { AttemptTracing } from "./trace-attempts";
import { Growth } from "./usage/growth";
import { TimeSampler } from "./usage/time-sampler";
import { watchHttp } from "./usage/watch-http";
import { aroundAll, type Handler, type WorkerContext, type WrittenConfig } from "./worker-part";

/** Makes this process a worker, which obeys its node until it is ended. What only some jobs need is loaded by the first. */
export function runWorker(
  list: readonly Feature[],
  loadParser: () => Promise<Pick<ConfigParser, "parseConfig">>,
): void {
  const faults = new Faults();
  let runner: Runner | undefined;
  let connections: Connections | undefined;
  let tracing: AttemptTracing | undefined;
  let started: Promise<void> | undefined;
  let prepare: ((task: string) => Promise<unknown>) | undefined;

  async function start(setup: WorkerSetup): Promise<void> {
    // Before any of the user's code, which may never return.
    const gate = new StartGate();
    const [watch, features] = await Promise.all([
      startWatchdog(setup, gate),
      loadParts(list, "worker"),
      // Among many jobs, one might require the driver while another's import of it is under way, which Node refuses.
      setup.jobsPerWorker > 1 ? importDriver() : prepareDriver(),
    ]);
    const config = (await withCompileCache(setup.bundlePath, importBundle)) as WrittenConfig;
    await config.setup?.();
    if (isTracing()) tracing = await (await import("./trace-attempts")).traceAttempts(features);

    for (const { context } of features) Context.addMembers(context);
    connections = new Connections(setup);
    const handlers = new Map<string, Handler>(
      config.tasks?.flatMap((task) => (task.run ? [[task.name, task]] : [])),
    );
    let endTurn: Promise<EndTurn> | undefined;
    const loadEndTurn = (): Promise<EndTurn> =>
      (endTurn ??= import("./end-turn").then(({ createEndTurn }) =>
        createEndTurn(
          [...handlers.keys()].filter((task) => !isBuiltInTask(task)),
          features,
        ),
      ));
    const times = new TimeSampler(setup.jobsPerWorker > 1);
    watchHttp();
    const parts = { setup, connections, times, handlers };
    let context: Promise<WorkerContext> | undefined;
    const loadContext = (): Promise<WorkerContext> =>
      (context ??= loadParser().then(({ parseConfig }) => ({ ...parts, config: parseConfig(config) })));
    for (const feature of features)
      for (const [name, handler] of feature.handlers?.(config, loadContext) ?? [])
        handlers.set(name, handler);
    prepare = async (task) => {
      // Before any import of it, during which a job could not require it.
      getDriver();
      const [worker] = await Promise.all([loadContext(), loadEndTurn()]);
      return Promise.all(features.map((feature) => feature.prepare?.(task, worker)));
    };
    const growth = new Growth(setup.memoryMb);
    runner = faults.runner = new Runner({
      setup,
      handlers,
      around: aroundAll(features, loadContext),
      runTask: tracing?.runTask,
      endTurn: async (...turn) => (await loadEndTurn())(...turn),
      connections,
      gate,
      growth,
      times,
    });
    watch(runner);
    if (setup.jobsPerWorker === 1) captureConsole(runner);
    tellNode({ type: "ready", rssMb: growth.freshMb });
  }

  function obey(order: Order): void {
    switch (order.type) {
      case "setup":
        return void (started = start(order.setup).catch((error: unknown) => faults.die(error)));
      case "prepare":
        return void started?.then(() => prepare?.(order.task)).catch(() => {});
      case "run":
        return runner?.take(readRunOrder(order), order.journal);
      case "abort":
        return runner?.abort(order.seq, order.reason);
      case "retire":
        return runner?.retire();
      case "reply":
        return hearReply(order);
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

  // What a handler forks inherits these. It should have a heap of the usual size, and mapped stacks as here.
  process.execArgv = ["--enable-source-maps"];
  Error.stackTraceLimit = 30;
  mapStacksOnDemand();
  // A service manager may signal every process of a unit at once. When this one ends is the node's decision.
  for (const signal of ["SIGTERM", "SIGINT"] as const) process.on(signal, () => {});
  readJsonLines(new Socket({ fd: ORDERS_FD, readable: true, writable: false }), obey);
}
