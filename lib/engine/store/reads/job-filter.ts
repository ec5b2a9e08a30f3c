import type { Fragment } from "postgres";
import { FINISHED_STATES, JOB_STATES, LIVE_STATES, type JobState } from "../../../model/states";
import type { JobFields } from "./job-fields";

/** One value, any of several, the value of an SQL expression, or any that a subquery gives. */
export type Match = string | readonly string[] | Fragment | { among: Fragment };
export type Moment = Date | string | Fragment;

export type JobStates = "any" | "live" | "finished" | JobState | readonly JobState[];

/** Which jobs a read or a write is about: those that meet every condition given. */
export interface JobFilter {
  state?: JobStates;
  id?: Match;
  /** The text of an `int8multirange` that holds its id. Every job in it is read. */
  idRanges?: string;
  task?: Match;
  queue?: Match;
  rule?: Match;
  parentId?: Match;
  /** Whether it belongs to a delivery. */
  delivery?: boolean;

  // Only a live job meets any of these.
  nodeId?: Match;
  /** The fan-out that it is a work item of. */
  itemOf?: Match;
  /** Whether a node holds it: it is prefetched or running. */
  claimed?: boolean;
  /** Whether it has been asked to stop, and its node has yet to answer. */
  stopping?: boolean;
  /** Whether it waits for its rule to be activated. */
  held?: boolean;
  /** Whether its `runAt` has come. */
  due?: boolean;
  waitsFor?: NonNullable<JobFields["waitsFor"]>;

  // Only a finished job meets any of these. A time makes a read of history much cheaper.
  /** Inclusive. */
  finishedSince?: Moment;
  finishedBefore?: Moment;
  /** Whether it has been rerun. */
  rerun?: boolean;

  /** Any other condition, on the fields of the job `j`. Expect no index to serve it. */
  where?: Fragment;
}

const LIVE_ONLY = ["nodeId", "itemOf", "claimed", "stopping", "held", "due", "waitsFor"] as const;
const FINISHED_ONLY = ["finishedSince", "finishedBefore", "rerun"] as const;

export const isClaimed = (state: JobState): boolean => state === "prefetched" || state === "running";

/** Those of `among` that the filter's `state` admits. */
export function statesOf<State extends JobState>(
  { state = "any" }: JobFilter,
  among: readonly State[],
): State[] {
  if (state === "any") return [...among];
  const wanted = state === "live" ? LIVE_STATES : state === "finished" ? FINISHED_STATES : [state].flat();
  return among.filter((each) => wanted.some((one) => one === each));
}

export function admits(filter: JobFilter, jobs: "live" | "finished"): boolean {
  const others = jobs === "live" ? FINISHED_ONLY : LIVE_ONLY;
  const states = statesOf({ state: jobs }, statesOf(filter, JOB_STATES));
  return states.length > 0 && others.every((key) => filter[key] === undefined);
}

/** Whether such a job could be in a batch. See db/functions/is_plain.sql. */
export function admitsBatched(filter: JobFilter, jobs: "live" | "finished"): boolean {
  const { parentId, itemOf, waitsFor, delivery, stopping, held, rerun, claimed, due } = filter;
  return (
    admits(filter, jobs) &&
    statesOf(filter, [jobs === "live" ? "prefetched" : "completed"]).length > 0 &&
    [parentId, itemOf, waitsFor].every((match) => match === undefined) &&
    ![delivery, stopping, held, rerun].includes(true) &&
    ![claimed, due].includes(false)
  );
}
