import { countArrivals } from "../../../engine/store";
import { groupBy, type Some } from "../../../model/group-by";
import type { WaitingFor } from "../../../model/jobs/job";
import { sumOf } from "../../../model/lists";
import type { WaitReason } from "../../../model/states";
import { WRITE_TASK } from "../../../model/sync";
import type { Pass } from "../../findings";
import { statsIn } from "../../look-back";
import { countWaiting, waitingLanes, type WaitingLane } from "../../nodes";
import { POINTS, withReading, type Course } from "./backlog-trend";

const MEMORY = "falling-behind";
const MOST_TRACKED = 20;
/** A job that has waited for less is only taking its turn. */
const BACKLOG_MS = 1000;
/** While its finding is open, a backlog is counted at least this often. */
const OPEN_EVERY_MS = 5000;
const LIMIT_LASTS_MS = 15_000;
const STEP_MS = 10_000;
/** Of jobs that come steadily, the mean age is half of the oldest's. */
const BATCH = { jobs: 100, ageShare: 0.8 };
const WHOLE_STEPS_MS = 3 * STEP_MS;
/** Nodes have stored a step by this long after its end. */
const STORED_MS = 2000;
/** Jobs that wait for any other reason wait for a person. */
const FOR_ROOM: WaitReason[] = [
  "pool-full",
  "task-limit",
  "key-limit",
  "queue-limit",
  "global-limit",
  "rate-limit",
];

/** The lanes that wait for the same room, and how their backlog has gone. */
export interface Backlog extends Course {
  cause: string;
  lanes: Some<WaitingLane>;
  /** Since when there has been one. */
  since: number;
}

/** `limit` is the last that was seen to hold a lane. */
type Track = Pick<Backlog, "points" | "troughs" | "since"> & {
  limit?: { task: string; why: WaitingFor; at: number };
};

/** Between one job's end and the next one's start, a limit looks unused. */
function underLimit(lanes: Some<WaitingLane>, { limit }: Track, now: number): Some<WaitingLane> {
  if (!limit || now - limit.at > LIMIT_LASTS_MS) return lanes;
  const held = (lane: WaitingLane): WaitingLane =>
    lane.task === limit.task ? { ...lane, why: limit.why } : lane;
  return [held(lanes[0]), ...lanes.slice(1).map(held)];
}

/**
 * Lanes share a pool, where one may grow only because another has been given a batch. So they are counted together,
 * unless they have a limit of their own.
 */
function causeOf({ settings }: Pass, { task, queue, pool }: WaitingLane): string {
  const isLimited = (of?: { concurrency?: unknown; rateLimit?: unknown }): boolean =>
    Boolean(of?.concurrency ?? of?.rateLimit);
  if (isLimited(settings.tasks.get(task))) return `falling-behind:task:${task}`;
  return isLimited(settings.queues.get(queue))
    ? `falling-behind:queue:${queue}`
    : `falling-behind:pool:${pool}`;
}

export interface Ended {
  task: string;
  perSecond: number;
  /** Worker time. */
  heldMs: number;
}

/** Over the last `ms`, or as much of that as the backlog has lasted. The most worker time first. */
export async function readEnded({ sql, now }: Pass, { lanes, since }: Backlog, ms: number): Promise<Ended[]> {
  const began = Math.max(since, now - ms);
  // The steps at either end are only partly of it, so they count only while there is little else.
  const [from, to] =
    now - began >= WHOLE_STEPS_MS
      ? [Math.ceil(began / STEP_MS) * STEP_MS, Math.floor((now - STORED_MS) / STEP_MS) * STEP_MS]
      : [Math.floor(began / STEP_MS) * STEP_MS, now];
  const spans = [{ from, to, seconds: STEP_MS / 1000 }];
  const rows = await sql<(Omit<Ended, "perSecond"> & { ended: number })[]>`
    select task, sum(completed + failed + killed)::float8 as ended, sum(held_ms) as "heldMs" from ${statsIn(sql, spans, undefined)}
    where (queue, task) in (select * from unnest(${lanes.map(({ queue }) => queue)}::text[], ${lanes.map(({ task }) => task)}::text[]))
    group by task order by 3 desc`;
  const seconds = Math.max(1000, to - Math.max(from, since - BACKLOG_MS)) / 1000;
  return rows.map(({ ended, ...row }) => ({ ...row, perSecond: ended / seconds }));
}

/** A backlog that is too long to count is followed by what has come and gone since the last look. */
async function readLevel(pass: Pass, backlog: Backlog): Promise<number> {
  const { waiting, capped } = await countWaiting(pass, backlog.lanes);
  const last = backlog.points.at(-1);
  if (!capped || !last) return waiting;
  const [at, before] = last;
  const [arrived, ended] = await Promise.all([
    countArrivals(pass.sql, backlog.lanes, new Date(at), new Date(pass.now)),
    readEnded(pass, backlog, Math.max(WHOLE_STEPS_MS, pass.now - at)),
  ]);
  return Math.round(before + arrived - (sumOf(ended, ({ perSecond }) => perSecond) * (pass.now - at)) / 1000);
}

/** Whether other lanes wait behind one whose jobs all came at about one time. They will catch up once it is done. */
async function isBehindBatch(pass: Pass, [oldest, ...others]: Some<WaitingLane>): Promise<boolean> {
  if (others.length === 0) return false;
  const { waiting, capped, meanAgeMs, oldestAgeMs } = await countWaiting(pass, [oldest]);
  return !capped && waiting >= BATCH.jobs && meanAgeMs >= BATCH.ageShare * oldestAgeMs;
}

/** The backlogs of now, the oldest first. Each is counted some twenty times in a window. */
export async function trackBacklogs(pass: Pass): Promise<Backlog[]> {
  const { now, thresholds } = pass;
  const { trendWindow } = thresholds;
  const before = pass.recall<Record<string, Track>>(MEMORY) ?? {};
  const lanes = (await pass.once(waitingLanes)).filter(
    ({ why, task }) => FOR_ROOM.includes(why.reason) && task !== WRITE_TASK,
  );
  const groups = groupBy(lanes, (lane) => causeOf(pass, lane))
    .filter(([oldest]) => oldest.waitedMs >= Math.min(BACKLOG_MS, trendWindow / POINTS))
    .sort(([a], [b]) => b.waitedMs - a.waitedMs)
    .slice(0, MOST_TRACKED);

  const memory: Record<string, Track> = {};
  const backlogs: Backlog[] = [];
  for (const own of groups) {
    const cause = causeOf(pass, own[0]);
    const known = before[cause];
    // What came while nobody watched, as in an outage, is no trend.
    const isWatched = known && now - (known.points.at(-1)?.[0] ?? 0) <= pass.watchedMs;
    const track: Track = (memory[cause] = isWatched ? { ...known } : { points: [], troughs: [], since: now });
    const limited = own.find(({ why }) => why.reason !== "pool-full");
    if (limited) track.limit = { task: limited.task, why: limited.why, at: now };
    const backlog = { cause, lanes: underLimit(own, track, now), since: track.since };
    const everyMs = Math.min(trendWindow / POINTS, pass.openAs(cause) ? OPEN_EVERY_MS : Infinity);
    if (now - (track.points.at(-1)?.[0] ?? 0) >= everyMs) {
      const level = await readLevel(pass, { ...backlog, ...track });
      if (!pass.openAs(cause) && (await isBehindBatch(pass, own))) track.points = [];
      Object.assign(track, withReading(track, [now, level], trendWindow));
    }
    backlogs.push({ ...backlog, points: track.points, troughs: track.troughs });
  }
  pass.remember(MEMORY, backlogs.length > 0 ? memory : undefined);
  return backlogs;
}
