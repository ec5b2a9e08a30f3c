import type { Queryable } from "../../../../db/connection";
import { fitsStop, lockJobs, stopJobs, type JobFilter } from "../../../engine/store";
import { groupBy } from "../../../model/group-by";
import { UNDO_TASK } from "../model/step";
import { askUndo } from "../undo/start-undo";

const AT_ONCE = 5000;

export interface StoppedParent {
  id: string;
  stopBy: string;
  /** Set if its children are to be undone too. */
  undoBy: string | null;
}

/** The children that a stop has yet to reach. */
export function unstoppedChildren(tx: Queryable, parentId: readonly string[]): JobFilter {
  return {
    parentId,
    where: tx`j.item_of is null and j.task <> ${UNDO_TASK}::text and j.stop is distinct from 'kill'`,
  };
}

/**
 * Kills the children of these jobs that have started, and cancels the others. It takes a batch, and passes over locked
 * rows so as never to deadlock with an outcome. Nodes repeat it until none is left.
 */
export async function stopChildren(
  tx: Queryable,
  parents: readonly StoppedParent[],
  { spareRunning = false } = {},
): Promise<void> {
  for (const alike of groupBy(parents, ({ stopBy, undoBy }) => `${undoBy !== null} ${stopBy}`)) {
    const [{ stopBy, undoBy }] = alike;
    const batch = {
      ...unstoppedChildren(
        tx,
        alike.map(({ id }) => id),
      ),
      skipLocked: true,
      limit: AT_ONCE,
    };
    const children = await lockJobs(tx, batch, ["state", "claim"]);
    if (children.length === 0) continue;
    if (undoBy !== null)
      await askUndo(
        tx,
        children.map(({ id }) => id),
        undoBy,
      );
    const toKill = children.filter((child) => !spareRunning && fitsStop(child, "kill"));
    const toCancel = new Set(children);
    for (const child of toKill) toCancel.delete(child);
    for (const [action, jobs] of [
      ["kill", toKill],
      ["cancel", [...toCancel]],
    ] as const)
      if (jobs.length > 0)
        await stopJobs(
          tx,
          jobs.map(({ id }) => id),
          action,
          stopBy,
          { spareRunning },
        );
  }
}
