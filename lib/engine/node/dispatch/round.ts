import { allByIndex } from "../../../../db/by-index";
import { monotonic } from "../../../runtime/clock";
import {
  claimStatement,
  laneId,
  positionPast,
  readClaim,
  recount,
  type ClaimedJob,
  type ClaimReport,
  type LaneClaim,
  type LaneHead,
} from "../../store";
import type { NodeContext } from "../node-context";
import { handOver } from "./hand-over";
import { isConstrained, type Lane } from "./lane";
import { isStale, type LaneRequest } from "./lane-requests";
import type { LaneView } from "./lane-view";
import type { Lookout } from "./lookout";

/** How far a lane is counted, which tells how many workers it is worth. Less far where there are many to count. */
const LONG_COUNT = 1000;
const CROWD_COUNT = 250;
const CROWD_LANES = 16;
/** A lane that gives this many, and has more, is not counted again until that is due. */
const FLOOD_JOBS = 100;
const EMPTY_REST_MS = 20;

/** How many open keys to count beyond those that are taken. With that many, the lane is taken to have plenty. */
function keysToCount({ pool }: Lane): number {
  return Math.max(8, pool?.settings.workers ?? 0);
}

/** One claim, from any number of lanes. It takes one round trip, with the news of the lanes that it touches. */
export class Round {
  private readonly limits: Lane["limits"];

  constructor(
    private readonly context: NodeContext,
    readonly claim: string,
    private readonly requests: readonly LaneRequest[],
  ) {
    const limits = requests.flatMap(({ lane }) => lane.limits);
    this.limits = [...new Map(limits.map((limit) => [limit.id, limit])).values()];
  }

  /** For a job that is in no view and under no limit. Returns whether it was there. */
  async runAlone(): Promise<boolean> {
    const [rows] = await allByIndex(this.context.sql, [this.statement()]);
    const { jobs } = readClaim(rows, this.claim);
    await this.handOver(jobs);
    return jobs.size > 0;
  }

  async run(view: LaneView, lookout: Lookout): Promise<void> {
    const { sql, supervisor } = this.context;
    const now = monotonic();
    const counted = this.requests.map((request) => ({
      ...request.lane,
      countUpTo: this.countFor(request, now),
    }));
    const grants = this.requests.flatMap((request) => request.grants);
    for (const { lane } of this.requests) view.lend(lane);
    for (const grant of grants) grant.worker.promised.add(grant);
    const statements = [
      this.statement(),
      recount(
        sql,
        counted.filter(({ countUpTo }) => countUpTo > 0),
      ),
      lookout.beginLook(),
    ] as const;
    const [rows, counts, [arrivals]] = await allByIndex(sql, statements)
      .catch((error: unknown) => {
        for (const { lane } of this.requests) view.takeBack(lane);
        throw error;
      })
      .finally(() => grants.forEach((grant) => grant.worker.promised.delete(grant)));
    supervisor.roundTrip.record(monotonic() - now);

    const { jobs, report } = readClaim(rows, this.claim);
    view.admission.heard(this.limits, report);
    const keyed = new Map(report?.keyed.map((news) => [laneId(news), news]));
    this.requests.forEach(({ lane, count }, at) => {
      const [own, countUpTo] = [jobs.get(lane.id) ?? [], counted[at]?.countUpTo ?? 0];
      const taken = own.length;
      if (countUpTo === 0)
        return view.takeBack(noteFlood(lane, own.at(-1), taken === count || report?.full === true));
      const { head = null, ready = 0 } = counts.shift() ?? {};
      if (!head) return view.takeBack(Object.assign(lane, { ready: 0 }));
      // It has ready jobs and gave none: another node is just taking them, or a transaction holds their rows. It steps
      // aside, or it would win the same workers again.
      const isStuck = count > 0 && taken === 0 && !report?.full && head.id === lane.head.id;
      noteCount(lane, head, ready, countUpTo, taken);
      if (lane.keys && (keyed.has(lane.id) || !report?.full)) noteKeys(lane, lane.keys, keyed.get(lane.id));
      view.takeBack(lane, isStuck && view.admission.room(lane) > 0 ? EMPTY_REST_MS : undefined);
    });
    lookout.endLook(arrivals);
    await this.handOver(jobs);
  }

  /** How far to count a lane after the claim. 1 only finds its head, and 0 not even that. */
  private countFor({ lane, count }: LaneRequest, now: number): number {
    const cap = this.requests.length > CROWD_LANES ? CROWD_COUNT : LONG_COUNT;
    if (lane.more && count >= FLOOD_JOBS && !isConstrained(lane)) return isStale(lane, now) ? FLOOD_JOBS : 0;
    if (isStale(lane, now)) return cap;
    return lane.more && lane.ready - count < cap / 2 ? cap : 1;
  }

  private statement(): ReturnType<typeof claimStatement> {
    const { sql, node, controls, ledger } = this.context;
    const indexes = new Map(this.limits.map(({ id }, index) => [id, index]));
    const lanes = this.requests.flatMap(({ lane, count, worstPriority }): LaneClaim[] => {
      if (count === 0 && !isConstrained(lane)) return [];
      const { queue, task, cursor, head, keys } = lane;
      return [
        {
          queue,
          task,
          count,
          worstPriority,
          head: cursor ?? head,
          batched: ledger.speeds.endsPlainly(task),
          limits: lane.limits.map(({ id }) => indexes.get(id) as number),
          keys: keys && { limit: keys.limit, after: keys.after, look: keysToCount(lane) },
        },
      ];
    });
    const claimant = { nodeId: node.id, claim: this.claim, environment: controls.environment };
    return claimStatement(sql, claimant, lanes, this.limits);
  }

  private handOver(byLane: Map<string, ClaimedJob[]>): Promise<void> {
    const { ledger } = this.context;
    const filled = this.requests.map((request) => ({ ...request, jobs: byLane.get(request.lane.id) ?? [] }));
    for (const { lane, jobs } of filled) {
      const rated = lane.limits.some(({ per }) => per !== undefined);
      if (isConstrained(lane)) for (const job of jobs) [job.limited, job.rated] = [true, rated];
      ledger.claimed(jobs);
    }
    const rates = this.limits.filter(({ per }) => per !== undefined);
    if (rates.length > 0)
      ledger.rates.follow(
        this.claim,
        rates,
        filled.flatMap(({ jobs }) => jobs.filter((job) => job.rated)),
      );
    return handOver(this.context, filled);
  }
}

function noteFlood(lane: Lane, last: ClaimedJob | undefined, goesOn: boolean): Lane {
  if (last) [lane.cursor, lane.priority] = [positionPast(last) ?? lane.cursor, last.priority];
  if (!goesOn) Object.assign(lane, { ready: 1, countedAt: -Infinity });
  return lane;
}

function noteCount(lane: Lane, head: LaneHead, ready: number, countUpTo: number, taken: number): void {
  [lane.head, lane.cursor, lane.priority] = [head, undefined, head.priority];
  if (countUpTo > 1) Object.assign(lane, { ready, more: ready === countUpTo, countedAt: monotonic() });
  else if (lane.ready > taken) lane.ready -= taken;
  else Object.assign(lane, { ready: 1, more: true, countedAt: -Infinity });
}

/** With no news, the limits' lock was busy. */
function noteKeys(
  lane: Lane,
  keys: NonNullable<Lane["keys"]>,
  news: ClaimReport["keyed"][number] | undefined,
): void {
  const { open = 0, after, priority } = news ?? {};
  keys.open = open >= keysToCount(lane) ? Math.max(open, lane.ready) : open;
  keys.after = after ?? keys.after;
  if (open > 0) lane.priority = priority ?? lane.priority;
}
