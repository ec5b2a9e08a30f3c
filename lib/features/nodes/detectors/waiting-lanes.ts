import { byIndex } from "../../../../db/by-index";
import {
  currentLanes,
  explainWait,
  QUICK_COUNT,
  readBacklog,
  readHeads,
  readWaitContext,
  selectJobs,
  summarise,
  type BacklogPart,
  type BacklogSummary,
} from "../../../engine/store";
import type { WaitingFor } from "../../../model/jobs/job";
import { poolOnNode } from "../../../model/nodes/pools";
import type { Pass } from "../../findings";
import { declaresLane, type NodeRow } from "../read-nodes";
import { liveNodes } from "./seen-nodes";

/** The oldest lanes are looked into, so that thousands of them cost no more than this many. */
const MOST_LANES = 500;

export interface LaneName {
  queue: string;
  task: string;
}

/** The ready jobs of one task in one queue. */
export interface WaitingLane extends LaneName {
  /** Of the job that is next to start. */
  waitedMs: number;
  why: WaitingFor;
  /** Unset if no live node can run it. */
  pool: string | undefined;
  /** A worker of its pool is on its way. */
  workerStarting: boolean;
  /** How long it has been seen to wait with none of its jobs starting or ending. */
  stalledMs: number;
}

const keyOf = ({ queue, task }: LaneName): string => JSON.stringify([queue, task]);

/** Texts that change when one of a lane's jobs ends, and when one starts. */
type Marks = { ended?: string; claim?: string };

async function readMarks({ sql }: Pass): Promise<Map<string, Marks>> {
  const statement = sql<(LaneName & Marks)[]>`
    select queue, task, ended, claim from (
      select distinct on (queue, task) queue, task, concat(at, ' ', sum(completed + failed)) as ended
      from signalbox.task_stat where at > now() - interval '2 minutes' and completed + failed > 0
      group by queue, task, at order by queue, task, at desc) as stat
    full join (
      select queue, task, date_part('epoch', max(claimed_at))::text as claim
      from (${selectJobs(sql, { state: "live", claimed: true })}) j group by queue, task
    ) as claimed using (queue, task)`;
  const rows = await byIndex(sql, statement);
  return new Map(rows.map(({ ended, claim, ...lane }) => [keyOf(lane), { ended, claim }]));
}

/** Of a wait, the part in which one of these nodes is known to have lived. A node's absence has findings of its own. */
function servedMs({ now, settings }: Pass, nodes: readonly NodeRow[], since: number): number {
  const spans = nodes.map(({ startedAt, leaseUntil }) => {
    const renewedAt = leaseUntil.getTime() - settings.engine.lease;
    return Math.min(now, renewedAt) - Math.max(since, startedAt.getTime());
  });
  return Math.max(0, ...spans);
}

type Memory = Record<string, Marks & { halt?: string; since: number }>;

export async function waitingLanes(pass: Pass): Promise<WaitingLane[]> {
  const { sql, now } = pass;
  const lanes = (await currentLanes(sql))
    .toSorted((a, b) => a.head.dueUs - b.head.dueUs)
    .slice(0, MOST_LANES);
  const before = pass.recall<Memory>("lanes") ?? {};
  if (lanes.length === 0) {
    pass.remember("lanes", undefined);
    return [];
  }
  const parts = lanes.map(({ queue, task, head }): BacklogPart => {
    const waitedMs = Math.max(0, now - head.dueUs / 1000);
    const ages = { meanAgeMs: waitedMs, oldestAgeMs: waitedMs };
    return { queue, task, state: "ready", nodeId: null, head, count: 1, capped: true, ...ages };
  });
  const heads = await readHeads(sql, parts, () => false);
  const jobs = heads.map(({ job }) => job);
  const context = { ...(await readWaitContext(sql, jobs)), forFinding: true };
  const [marks, nodes] = await Promise.all([readMarks(pass), pass.once(liveNodes)]);

  const workers = nodes.flatMap(({ status }) => status.workers);
  const starting = new Set(workers.flatMap(({ state, pool }) => (state === "starting" ? pool : [])));

  const memory: Memory = {};
  const waiting = heads.flatMap(({ job, oldestAgeMs: waitedMs }): WaitingLane[] => {
    const { queue, task } = job;
    const key = keyOf(job);
    const [was, { ended, claim } = {}] = [before[key], marks.get(key)];
    const why = explainWait(job, context);
    const halt = why && ["paused", "held", "no-node"].includes(why.reason) ? why.reason : undefined;
    // A mark that has only aged out of the reading is no movement.
    const ran = (ended && ended !== was?.ended) || (claim && Number(claim) > Number(was?.claim ?? 0));
    // A pause, or its end, starts the count anew. Leases that lapsed in an outage do not.
    const switched = halt !== was?.halt && pass.settled;
    const seen = was && !ran && !switched ? was : { ended, claim: claim ?? was?.claim, halt, since: now };
    memory[key] = seen;
    // A single pass has no earlier one to compare with, but a halt leaves no doubt.
    const since = pass.preview && !was && halt ? 0 : seen.since;
    const able = nodes.filter((each) => declaresLane(each, job));
    const [node] = able;
    const pool = node && poolOnNode(job, node);
    const waitedSince = Math.max(since, now - waitedMs);
    const stalledMs = node && !halt ? servedMs(pass, able, waitedSince) : now - waitedSince;
    return why
      ? [{ queue, task, waitedMs, why, pool, workerStarting: starting.has(pool ?? ""), stalledMs }]
      : [];
  });
  pass.remember("lanes", memory);
  return waiting;
}

const backlog = ({ sql }: Pass): Promise<BacklogPart[]> => readBacklog(sql, QUICK_COUNT);

/** Counting costs more than the rest of a pass, so it is only for what is about to be reported. */
export async function countWaiting(pass: Pass, lanes: readonly LaneName[]): Promise<BacklogSummary> {
  const keys = new Set(lanes.map(keyOf));
  const parts = keys.size > 0 ? await pass.once(backlog) : [];
  return summarise(parts.filter((part) => part.state === "ready" && keys.has(keyOf(part))));
}
