import type { HttpOptions, JobContext } from "../../model/jobs/task";

/** For `signalbox/testing`: the real request, with no database. Calls with the same `origin` and job are repeats. */
export async function runForTest(
  http: HttpOptions,
  ctx: JobContext,
  job: { payload: string; origin: string },
): Promise<unknown> {
  const { takeTurn } = await import("./take-turn");
  const { resumed } = ctx;
  return takeTurn(http, ctx, {
    attempt: { remote: undefined, exactResult: undefined },
    begin: async () => ({ ...job, callback: await ctx.callback() }),
    readWait: async () =>
      resumed && { data: resumed.timedOut ? undefined : JSON.stringify(resumed.data ?? {}) },
  });
}
