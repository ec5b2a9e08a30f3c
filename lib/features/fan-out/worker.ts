import { Context } from "../../engine/worker/context";
import type { WorkerPart } from "../../engine/worker/worker-part";
import type { TargetResult } from "../../model/jobs/fan-out";

export const worker: WorkerPart = {
  context: {
    fanOut: (ctx) => (options) => Context.ask(ctx, { call: "fanOut", options }),
    results: ({ sql }) =>
      async function* <Target, Result>(
        jobId: string,
        options?: object,
      ): AsyncGenerator<TargetResult<Target, Result>> {
        // Most workers never read results, and need not load Drizzle.
        const { readResults } = await import("./read-results");
        yield* readResults<Target, Result>((work) => work(sql), jobId, options);
      },
  },
  async endTurn(request, { order, ctx, taskSchema }) {
    if (request.call !== "fanOut") return undefined;
    const { stageFanOut } = await import("./stage-fan-out");
    return { kind: "work-items", on: await stageFanOut(ctx.sql, order, request.options, taskSchema) };
  },
};
