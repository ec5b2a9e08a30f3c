import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { hasJobs } from "../../../engine/store";
import { SignalboxError } from "../../../model/errors";
import type { RerunSteps } from "../../../model/jobs/steps";
import { sentences } from "../../../model/text/effects";
import { didYouMean } from "../../../model/text/suggest";
import { counted, listed } from "../../../model/text/words";
import type { RerunPreview } from "../../jobs/model/jobs";
import { latestHolder, plannedSteps, rerunIsGone } from "./plan";

const MOST_NAMES = 100;

interface Planned {
  name: string;
  kept: boolean;
  renewed: boolean;
  state: string;
}

function some(steps: readonly Planned[]): { count: number; names: string[] } {
  return { count: steps.length, names: steps.slice(0, MOST_NAMES).map(({ name }) => name) };
}

function named(steps: readonly Planned[]): string {
  return `${counted(steps.length, "step")} (${listed(
    steps.map(({ name }) => name),
    5,
  )})`;
}

/** What a rerun would do with a job's steps, or nothing if it has none. It throws for a `fromStep` that the job lacks. */
export async function previewRerun(
  sql: Queryable,
  id: string,
  plan: RerunSteps,
): Promise<RerunPreview | undefined> {
  const [holder] = await byIndex(
    sql,
    sql<{ id: string; stepsOf: string; rerunId: string | null; undoing: boolean }[]>`
    select job_id as id, rerun_id as "rerunId", coalesce(after_undo, job_id) as "stepsOf", (undo = 'under-way' or after_undo is not null) is true as undoing
    from signalbox.step_job where job_id = ${latestHolder(sql, sql`${id}::bigint`)}`,
  );
  const steps = holder
    ? await byIndex(
        sql,
        sql<Planned[]>`
      select name, state, renewed, kept and not (has_undo and state = 'completed' and ${holder.undoing}::boolean) as kept
      from (${plannedSteps(sql, sql`${holder.stepsOf}::bigint`, sql`${JSON.stringify(plan)}::text::jsonb`)}) s order by position`,
      )
    : [];
  const { fromStep } = plan;
  if (fromStep !== undefined && !steps.some(({ name }) => name === fromStep)) {
    const hint = didYouMean(
      fromStep,
      steps.map(({ name }) => name),
    );
    throw new SignalboxError("invalid", `fromStep: job ${id} has no step "${fromStep}".${hint}`);
  }
  if (!holder || steps.length === 0) return undefined;
  if (holder.rerunId !== null && !plan.fresh)
    return { possible: false, message: rerunIsGone(holder.rerunId) };
  if (holder.id !== id && (await hasJobs(sql, { state: "live", id: holder.id })))
    return { possible: false, message: `Job ${holder.id} is its rerun already.` };

  const kept = steps.filter((step) => step.kept);
  const again = steps.filter((step) => !step.kept && (step.state !== "waiting" || step.renewed));
  const notes = [
    holder.undoing && "It waits for the undo that is under way",
    holder.id !== id && `It goes on from its last rerun, job ${holder.id}`,
  ];
  const outside = "The code outside its steps runs again, in a new job";
  const message = sentences(
    ...notes,
    kept.length > 0 ? `It keeps ${named(kept)}` : "It keeps no step",
    again.length > 0 && `It runs ${named(again)} again`,
    outside,
  );
  const note = sentences(...notes, outside);
  return { possible: true, message, steps: { kept: some(kept), again: some(again), note } };
}
