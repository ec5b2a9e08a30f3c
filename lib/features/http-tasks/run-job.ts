import { atReadCommitted, type Sql } from "../../../db/connection";
import { createCallbacks, selectAttempts, selectJobs } from "../../engine/store";
import { Context } from "../../engine/worker/context";
import { SharedStatement } from "../../engine/worker/sql/shared-statement";
import type { WorkerContext } from "../../engine/worker/worker-part";
import type { HttpTask, JobContext } from "../../model/jobs/task";
import { takeTurn, type Outgoing, type TurnSource } from "./take-turn";

export type JobRunner = (
  task: Pick<HttpTask, "name" | "http">,
  payload: unknown,
  ctx: JobContext,
) => Promise<unknown>;

/** A payload may be 1 MiB. */
const JOBS_TO_A_STATEMENT = 100;

/** The payloads are read again, since a handler's own has been parsed, which rounds long numbers. */
async function beginCalls(sql: Sql, ids: string[]): Promise<(Outgoing | undefined)[]> {
  const callbacks = await atReadCommitted(sql, (tx) => createCallbacks(tx, ids, 0));
  const rows = await sql<{ id: string; payload: string; origin: string }[]>`
    select id, coalesce(step_payload, payload)::text as payload, extract(epoch from created_at)::text as origin
    from (${selectJobs(sql, { state: "live", id: ids })}) j`;
  const byId = new Map(rows.map((row) => [row.id, row]));
  return ids.map((id, at) => {
    const [row, callback] = [byId.get(id), callbacks[at]];
    return row && callback && { ...row, callback };
  });
}

/** A report's params are not what is stored once relative dates are filled in, or in a preview. */
function paramsText(params: unknown, stored: string): string {
  const text = JSON.stringify(params);
  return text === JSON.stringify(JSON.parse(stored)) ? stored : text;
}

/** `ctx.resumed` stays through retries. Once it has failed an attempt, the next one asks the service again. */
async function readWait(ctx: JobContext): ReturnType<TurnSource["readWait"]> {
  const { resumed } = Context.attemptOf(ctx).order;
  if (resumed === undefined) return undefined;
  const { sql, job } = ctx;
  const [last] = await sql<{ outcome: string }[]>`
    select outcome from (${selectAttempts(sql, { jobId: job.id, outcome: ["continued", "failed"], limit: 1 })}) a`;
  if (last?.outcome === "failed") return undefined;
  return { data: ctx.resumed?.timedOut ? undefined : resumed.slice('{"data":'.length, -1) };
}

export function createRunner(worker: WorkerContext): JobRunner {
  const statement = new SharedStatement(worker, JOBS_TO_A_STATEMENT, beginCalls);
  return ({ name, http }, payload, ctx) => {
    const attempt = Context.attemptOf(ctx);
    async function begin(): Promise<Outgoing> {
      const outgoing = await statement.call(ctx.job.id);
      if (!outgoing) throw new Error(`Job ${ctx.job.id} has ended, so its service was not called`);
      if (!ctx.delivery) return outgoing;
      const params = ctx.job.task === name ? attempt.order.payload : payload;
      return { ...outgoing, payload: paramsText(params, outgoing.payload) };
    }
    return takeTurn(http, ctx, { attempt, begin, readWait: () => readWait(ctx) });
  };
}
