import type * as z from "zod";
import type { Config } from "../../model/config/config";
import type { AnyTask, JobContext, Task, TurnRequest } from "../../model/jobs/task";
import type { Turn } from "../../model/jobs/turn";
import type { JobOrder, WorkerSetup } from "../protocol/worker-protocol";
import type { Connections } from "./connections";
import type { TimeSampler } from "./usage/time-sampler";

declare module "../../runtime/feature" {
  interface FeatureParts {
    worker: WorkerPart;
  }
}

export type Handler = Pick<Task, "payload" | "report" | "run" | "timeout">;

/** What a worker needs of the user's config at its start. The node has checked it, so it is taken as written. */
export interface WrittenConfig {
  tasks?: readonly AnyTask[];
  setup?(): unknown;
}

/** A worker, as a feature sees it. */
export interface WorkerContext {
  config: Config;
  setup: WorkerSetup;
  connections: Connections;
  handlers: ReadonlyMap<string, Handler>;
  times: Pick<TimeSampler, "timeAs">;
}

/** `run` checks the payload and calls the task's own handler. */
export type Around = (
  order: JobOrder,
  ctx: JobContext,
  run: () => Promise<unknown>,
  task: Pick<AnyTask, "report">,
) => Promise<unknown>;

/** What a feature adds to every worker. Each worker loads it at its start, so import what is heavy on first use. */
export interface WorkerPart {
  /** The handlers of its built-in tasks, by name. */
  tasks?: Record<string, (order: JobOrder, ctx: JobContext, worker: WorkerContext) => Promise<unknown>>;
  /** Those of tasks that it makes from its own keys of the config. They are wrapped as the user's are. */
  handlers?(config: WrittenConfig, load: () => Promise<WorkerContext>): [name: string, Handler][];
  /** Wraps the jobs of the user's tasks. */
  around?: Around;
  /** Loads and connects what it will need for jobs of this task. It only hastens them, so a fault is ignored. */
  prepare?(task: string, worker: WorkerContext): Promise<void>;
  /** Members of `ctx`. Each is made when a handler reads it. */
  context?: { [Member in keyof JobContext]?: (ctx: JobContext, order: JobOrder) => JobContext[Member] };
  /** For a way of ending a turn that its `context` offers. `taskSchema` accepts the config's tasks. */
  endTurn?(
    request: TurnRequest,
    job: { order: JobOrder; ctx: JobContext; taskSchema: z.ZodType<string> },
  ): Promise<Turn | undefined>;
  /** For the OpenTelemetry span of an attempt. */
  spanAttributes?(order: JobOrder): Record<string, string | undefined>;
}

/** Runs a job with the features' help: as a built-in task, or inside every `around`. Only a built-in one calls `load`. */
export function aroundAll(features: readonly WorkerPart[], load: () => Promise<WorkerContext>): Around {
  const builtIn = new Map(features.flatMap(({ tasks = {} }) => Object.entries(tasks)));
  const wrapped = features
    .flatMap(({ around }) => around ?? [])
    .reduce(
      (inner, outer) => (order, ctx, run, task) =>
        outer(order, ctx, () => inner(order, ctx, run, task), task),
      (_order, _ctx, run) => run(),
    );
  return (order, ctx, run, task) => {
    const own = builtIn.get(order.task);
    return own ? load().then((loaded) => own(order, ctx, loaded)) : wrapped(order, ctx, run, task);
  };
}
