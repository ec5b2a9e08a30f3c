// How a lane's figures follow what a node sees of it.
import { monotonic } from "../../../runtime/clock";
import {
  isAhead,
  positionPast,
  type ClaimedJob,
  type KeyNews,
  type LaneHead,
  type SeenLane,
} from "../../store";
import { REST_MS } from "./admission";
import type { Lane, LaneKeys } from "./lane";

/** All that is known is that it has a job. The next round counts it. */
const UNCOUNTED = { ready: 1, more: true, countedAt: -Infinity };

/** How many open keys to count beyond those that are taken. With that many, the lane is taken to have plenty. */
export function keysToCount({ pool }: Lane): number {
  return Math.max(8, pool?.settings.workers ?? 0);
}

/** Brings the figures of a lane with a rate limit for each key up to what is known of its keys. */
export function noteRoom(lane: Lane): void {
  const { keys } = lane;
  if (!keys?.rated) return;
  [keys.open, keys.more] = [keys.rated.room(keys.limit), false];
  lane.priority = keys.rated.priority ?? lane.priority;
}

/** `arrived` jobs are new since the last look. Otherwise only the lane's head has been seen. */
export function noteSighting(
  lane: Lane,
  { head, ready, keys: arrivedKeys }: SeenLane,
  arrived: boolean,
): void {
  if (isAhead(head, lane.head)) lane.head = head;
  if (lane.cursor && isAhead(head, lane.cursor)) lane.cursor = head;
  lane.priority = Math.min(lane.priority, head.priority);
  if (arrived) lane.ready += ready;
  else Object.assign(lane, UNCOUNTED, { ready: Math.max(1, lane.ready) });

  const { keys } = lane;
  if (!keys) return;
  if (keys.rated) {
    if (arrivedKeys) keys.rated.see(head.priority, arrivedKeys);
    else keys.rated.surveyAgain();
    return noteRoom(lane);
  }
  // Only a claim can tell whether their keys have room. Less urgent lanes wait for that, but not round after round.
  keys.more ||= monotonic() - keys.missedAt > REST_MS;
  if (keys.open === 0) [keys.open, lane.countedAt] = [1, -Infinity];
}

/** Fewer jobs than this say little of how they lie among the others. */
const SAMPLE_JOBS = 16;

export function noteDensity(lane: Lane, taken: readonly ClaimedJob[]): void {
  if (taken.length < SAMPLE_JOBS || lane.keys) return;
  const span = Math.abs(Number(taken.at(-1)?.id) - Number(taken[0]?.id)) + 1;
  const density = Math.min(1, taken.length / span);
  lane.density = (density + (lane.density ?? density)) / 2;
}

/** After a claim with no count. `last` is the last job that it took. */
export function noteFlood(lane: Lane, last: ClaimedJob | undefined, goesOn: boolean): void {
  if (last) [lane.cursor, lane.priority] = [positionPast(last) ?? lane.cursor, last.priority];
  if (!goesOn) Object.assign(lane, UNCOUNTED);
}

/** After a claim that took `taken` jobs. A count up to 1 has only found the head. */
export function noteCount(
  lane: Lane,
  { head, ready, upTo }: { head: LaneHead; ready: number; upTo: number },
  taken: number,
): void {
  [lane.head, lane.cursor, lane.priority] = [head, undefined, head.priority];
  if (upTo > 1) Object.assign(lane, { ready, more: ready === upTo, countedAt: monotonic() });
  else if (lane.ready > taken) lane.ready -= taken;
  else Object.assign(lane, UNCOUNTED);
}

/** With no news, the limits' lock was busy. `asked` is whether the claim wanted any job. */
export function noteKeys(lane: Lane, keys: LaneKeys, news: KeyNews | undefined, asked: boolean): void {
  const { open = 0, more = false, priority = null, after = null, stop = null } = news ?? {};
  keys.more = more;
  keys.open = open >= keysToCount(lane) ? Math.max(open, lane.ready) : Math.max(open, Number(more));
  if (keys.open > 0) lane.priority = priority ?? lane.priority;
  if (after !== null) {
    [keys.after, keys.resume] = [after, undefined];
    // The first lane of a claim gets the room of a key that two share, so that is the other one next time.
    lane.pool?.roundRobin.serve(lane);
  } else if (open === 0) {
    if (news) keys.resume = stop ?? undefined;
    if (asked) keys.missedAt = monotonic();
  }
}
