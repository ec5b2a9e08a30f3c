import type { Queryable } from "../../../../db/connection";
import { SignalboxError } from "../../../model/errors";
import { isFinished, type JobState } from "../../../model/states";
import { poll } from "../../../runtime/poll";
import { readState } from "../reads/job-state";
import type { StopAction, Stops } from "./stop-jobs";

const ANSWER_MS = 8000;

function refusal(id: string, action: StopAction, state: JobState): SignalboxError {
  const why = isFinished(state)
    ? `has already finished: it is ${state}`
    : action === "kill"
      ? `is ${state}, not running: cancel it instead`
      : "has started: kill it instead";
  return new SignalboxError("conflict", `Job ${id} ${why}.`);
}

/**
 * Follows a committed `stopJobs` for one job. Returns `pending` if its node has not answered, in which case the
 * request stands and the rescue will honour it. Throws `not_found`, or `conflict` if the action does not fit the
 * job or the job finished first.
 */
export async function awaitStop(
  sql: Queryable,
  id: string,
  action: StopAction,
  stops: Stops,
): Promise<"killed" | "cancelled" | "pending"> {
  if (stops.ended.includes(id)) return action === "kill" ? "killed" : "cancelled";
  if (!stops.requested.includes(id)) throw refusal(id, action, await readState(sql, id));
  const state = await poll(ANSWER_MS, async () => {
    const now = await readState(sql, id);
    return isFinished(now) || (action === "cancel" && now === "running") ? now : undefined;
  });
  if (state === undefined) return "pending";
  if (state === "killed" || state === "cancelled") return state;
  throw refusal(id, action, state);
}
