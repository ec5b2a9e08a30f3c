import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { liveBelow, readState } from "../../../engine/store";
import { isFinished } from "../../../model/states";
import { sentences } from "../../../model/text/effects";
import { counted, listed } from "../../../model/text/words";
import type { UndoPreview } from "../model/api";
import { needsUndo } from "./start-undo";

const MOST_NAMES = 100;

export async function previewUndo(sql: Queryable, id: string): Promise<UndoPreview> {
  const isLive = !isFinished(await readState(sql, id));
  const [job] = await byIndex(
    sql,
    sql<(Pick<UndoPreview, "state" | "jobId"> & { rerunId: string | null })[]>`
    select undo as state, undo_job_id as "jobId", rerun_id as "rerunId" from signalbox.step_job where job_id = ${id}::bigint`,
  );
  const { state = null, jobId = null, rerunId = null } = job ?? {};
  // Every kill's dialog asks, so the items of a fan-out without steps are not walked.
  const withSteps = sql`select job_id from signalbox.step_job where job_id = ${id}::bigint`;
  const below = sql`select id from (${liveBelow(sql, withSteps)}) j`;
  const [steps, [counts]] = await Promise.all([
    byIndex(
      sql,
      sql<{ name: string }[]>`
      select name from signalbox.step s where job_id = ${id}::bigint and state = 'completed' and ${needsUndo(sql)}
      order by settled desc, position desc`,
    ),
    byIndex(
      sql,
      sql<[{ children: number; theirSteps: number }]>`
      with below as materialized (${below})
      select (select count(*)::integer from below) as children, (
        select count(*)::integer from below, lateral (
          select from signalbox.step s where job_id = below.id and state = 'completed' and ${needsUndo(sql)} offset 0) s) as "theirSteps"`,
    ),
  ]);
  const names = steps.map(({ name }) => name);
  const { children, theirSteps } = counts;
  const refusal =
    (state === "under-way" && `Job ${jobId} is undoing its steps already.`) ||
    (rerunId !== null && `Its rerun, job ${rerunId}, has taken its steps over. Undo that job instead.`) ||
    (names.length + theirSteps === 0 && "It has no finished step with an undo that has not run.");
  const message = sentences(
    names.length > 0 &&
      `It undoes ${counted(names.length, "finished step")}, the last first: ${listed(names, 5)}`,
    theirSteps > 0 && `It undoes ${counted(theirSteps, "finished step")} of its unfinished children`,
    isLive && "A step that finishes before the job stops is undone too",
  );
  return {
    possible: !refusal,
    message: refusal || message,
    steps: names.slice(0, MOST_NAMES),
    count: names.length,
    children,
    state,
    jobId,
  };
}
