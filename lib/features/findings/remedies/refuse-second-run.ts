import type { Queryable } from "../../../../db/connection";
import { readLastCompletions } from "../../../engine/store";
import { SignalboxError } from "../../../model/errors";

// A finding stays open for some seconds after its cure, and its offer to start a job with it.

export function secondRun(reason: string): SignalboxError {
  return new SignalboxError("conflict", `Nothing was enqueued, since ${reason}.`);
}

/** Look for a live job first, so that one which ends in between is seen by one check or the other. */
export async function refuseIfCompleted(tx: Queryable, task: string, since: string): Promise<void> {
  const after = new Date(since);
  const { at } = (await readLastCompletions(tx, [{ task, after }])).get(task) ?? {};
  if (at && at > after) throw secondRun(`task ${task} has completed a job meanwhile, at ${at.toISOString()}`);
}
