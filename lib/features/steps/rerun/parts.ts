import { byIndex } from "../../../../db/by-index";
import { SignalboxError } from "../../../model/errors";
import type { JobSteps, Reruns } from "../../jobs";
import { failedParentOf } from "../children/rerun-children";
import { UNDO_TASK } from "../model/step";
import { askUndo } from "../undo/start-undo";
import { latestHolder, setPlan } from "./plan";
import { previewRerun } from "./preview-rerun";

const IS_AN_UNDO = "It is an undo. To try it again, undo its parent job.";

export const reruns: Reruns = {
  refusals: {
    codeOf: (sql) => sql`case when j.task = ${UNDO_TASK}::text then 'undo'
      when j.parent_id is not null and ${failedParentOf(sql, sql`j.id`)} is not null then 'of-failed-parent' end`,
    byCode: {
      undo: { label: "Undos, which are retried from their parents", message: IS_AN_UNDO },
      "of-failed-parent": {
        label: "Child jobs, which a rerun of their failed parents resumes",
        message: "",
        inBulkOnly: true,
      },
    },
  },
  async describe(sql, { id, task, parentId }) {
    if (task === UNDO_TASK) return { notEditable: "is an undo, which has no payload of its own" };
    const steps = await byIndex(
      sql,
      sql`
      select from signalbox.step where job_id = ${parentId}::bigint and child_id = ${id}::bigint and (state = 'failed' and settled is not null) is true`,
    );
    if (steps.length === 0) return undefined;
    return {
      effect: `It runs again as a new job. Its parent, job ${parentId}, has had its error, and may have been undone. A rerun of the parent reruns this job too, or takes the result of its rerun.`,
    };
  },
  async rerun(_tx, { id, task }) {
    if (task === UNDO_TASK) throw new SignalboxError("conflict", `Job ${id} was not rerun. ${IS_AN_UNDO}`);
    return undefined;
  },
};

export const jobSteps: JobSteps = {
  previewRerun,
  planReruns: setPlan,
  askUndo,
  hasSteps: (sql, id) => sql`exists (select from signalbox.step_job where job_id = ${id})`,
  hasStep: (sql, id, name) =>
    sql`exists (select from signalbox.step where job_id = ${latestHolder(sql, id)} and name = ${name}::text)`,
  hasOpenChildren: (sql, id) =>
    sql`exists (select from signalbox.step where job_id = ${id} and settled is null and kind = 'job' and state = 'waiting')`,
};
