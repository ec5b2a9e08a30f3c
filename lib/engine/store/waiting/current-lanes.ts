import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { monotonic } from "../../../runtime/clock";
import { restAfter } from "../../../runtime/time-share";
import {
  arrivalsSince,
  isAhead,
  laneId,
  recount,
  scanLanes,
  type SeenLane,
  type Sighting,
} from "../claim/lanes";

/** A scan that takes longer has had dead rows to step over. Scans are then held to a small share of the time. */
const QUICK_SCAN_MS = 10;
const SCAN_SHARE = 0.002;

const lastSeen = new WeakMap<Queryable, Sighting & { scanAt: number }>();

/** Undefined if only a scan can tell. */
async function follow(sql: Queryable, seen: Sighting): Promise<Sighting | undefined> {
  const [{ lanes: arrived, snapshot, complete }] = await byIndex(sql, arrivalsSince(sql, seen.snapshot));
  if (!complete) return undefined;
  const byId = new Map<string, SeenLane>();
  for (const lane of [...seen.lanes, ...arrived]) {
    const known = byId.get(laneId(lane));
    if (!known || isAhead(lane.head, known.head)) byId.set(laneId(lane), lane);
  }
  const lanes = [...byId.values()].map((lane) => ({ ...lane, countUpTo: 1 }));
  const now = await byIndex(sql, recount(sql, lanes));
  return {
    snapshot,
    lanes: lanes.flatMap(({ queue, task }, at) =>
      now[at]?.head ? { queue, task, head: now[at].head, ready: 1 } : [],
    ),
  };
}

/** Every lane and its head, for a reader that asks again and again on one pool. Its cost holds under an old transaction. */
export async function currentLanes(sql: Queryable): Promise<SeenLane[]> {
  const [last, sentAt] = [lastSeen.get(sql), monotonic()];
  const followed = last && sentAt < last.scanAt && (await follow(sql, last));
  if (followed) {
    lastSeen.set(sql, { ...followed, scanAt: last.scanAt });
    return followed.lanes;
  }
  const scanFrom = monotonic();
  const seen = await scanLanes(sql);
  const now = monotonic();
  const scanAt = now - scanFrom < QUICK_SCAN_MS ? 0 : now + restAfter(scanFrom, SCAN_SHARE);
  lastSeen.set(sql, { ...seen, scanAt });
  return seen.lanes;
}
