import { byIndex } from "../../../../db/by-index";
import type { JobHooks } from "../../../engine/store";
import { endUndoneChildSteps } from "../children/end-child-steps";
import { closeSteps } from "../close-steps";
import { carryAfterUndos } from "../rerun/carry-steps";
import { needsUndo } from "./start-undo";

/** Of the jobs that run undos. */
export const hooks: JobHooks = {
  async ended(tx, undos) {
    const undone = await byIndex(
      tx,
      tx<{ id: string; undoId: string }[]>`
      update signalbox.step_job f
      set undo = case when exists (select from signalbox.step s where s.job_id = f.job_id and ${needsUndo(tx)}) then 'failed' else 'done' end
      from unnest(${undos.map(({ id }) => id)}::bigint[], ${undos.map(({ parentId }) => parentId)}::bigint[]) as u (id, parent_id)
      where f.job_id between u.parent_id and u.parent_id and f.undo_job_id = u.id
      returning f.job_id as id, u.id as "undoId"`,
    );
    const parentOf = new Map(undone.map(({ id, undoId }) => [undoId, id]));
    await closeSteps(
      tx,
      undos.flatMap(({ id, error }) => {
        const parentId = parentOf.get(id);
        return parentId ? { id: parentId, state: "failed" as const, error } : [];
      }),
    );
    const ids = [...parentOf.values()];
    await endUndoneChildSteps(tx, ids);
    await carryAfterUndos(tx, ids);
  },
};
