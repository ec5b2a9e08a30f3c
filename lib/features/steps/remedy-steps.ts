import type { Fragment } from "postgres";
import { transaction, type Queryable } from "../../../db/connection";
import { cameLater, hasDone, sentences, type Verb } from "../../model/text/effects";
import { confirmedIn } from "../../server/plans/id-set";
import { planIds, plannedIds, type StepHandler, type StepHandlers } from "../findings";
import { startUndos } from "./undo/start-undo";

declare module "../findings/model/remedy" {
  interface StepFields {
    /** Both take the ids of the jobs whose undos have failed. */
    "retry-undos": { ids: string[] };
    "settle-undos": { ids: string[] };
  }
}

function stillFailed(sql: Queryable, ids: readonly string[]): Fragment {
  return sql`select job_id as id from signalbox.step_job where job_id = any (${ids}::bigint[]) and undo = 'failed'`;
}

/** `act` returns the ids that it has acted on. */
function onUndos(
  verb: Verb,
  action: string,
  act: (tx: Queryable, ids: string[]) => Promise<string[]>,
): StepHandler<{ ids: string[] }> {
  return {
    plan: ({ sql }, step) => planIds(sql, stillFailed(sql, step.ids), verb, "undo"),
    run: (call, step) =>
      transaction(call.sql, async (tx) => {
        const jobs = await tx<{ id: string; planned: boolean }[]>`
          select id, ${confirmedIn(tx, plannedIds(call))} as planned from (${stillFailed(tx, step.ids)}) jobs`;
        const chosen = jobs.flatMap(({ id, planned }) => (planned ? id : []));
        const ids = await act(tx, chosen);
        const message = sentences(
          hasDone([[verb, ids.length, "undo"]]) || "No failed undo was left",
          cameLater(jobs.length - chosen.length),
        );
        if (ids.length > 0)
          await call.audit(tx, {
            action,
            ...(ids.length === 1 ? { target: ids[0] } : { detail: { message, ids } }),
          });
        return { did: message };
      }),
  };
}

export const remedySteps: StepHandlers = {
  "retry-undos": onUndos("retry", "job.undo", async (tx, ids) => [...(await startUndos(tx, ids)).keys()]),
  "settle-undos": onUndos("stop reporting", "job.settle-undo", async (tx, ids) => {
    const settled = await tx<{ id: string }[]>`
      update signalbox.step_job set undo = 'settled' where job_id = any (${ids}::bigint[]) and undo = 'failed' returning job_id as id`;
    return settled.map(({ id }) => id);
  }),
};
