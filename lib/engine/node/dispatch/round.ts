import { allByIndex } from "../../../../db/by-index";
import { monotonic } from "../../../runtime/clock";
import {
  claimStatement,
  laneId,
  nextKeys,
  readClaim,
  recount,
  type Claimed,
  type ClaimedJob,
  type KeyNews,
  type LaneClaim,
  type LaneHead,
  type RatedNews,
  type WaitingKey,
} from "../../store";
import type { NodeContext } from "../node-context";
import { handOver } from "./hand-over";
import { isConstrained, isUnderRateLimit, type Lane, type LaneKeys } from "./lane";
import { keysToCount, noteCount, noteDensity, noteFlood, noteKeys, noteRoom } from "./lane-news";
import { isStale, type LaneRequest } from "./lane-requests";
import type { LaneView } from "./lane-view";
import type { Arrivals, Lookout } from "./lookout";
import { SURVEY_PAGE, type RatedKeys } from "./rated-keys";

/** How far a lane is counted, which tells how many workers it is worth. Less far where there are many to count. */
const LONG_COUNT = 1000;
const CROWD_COUNT = 250;
const CROWD_LANES = 16;
/** A lane that gives this many, and has more, is not counted again until that is due. */
const FLOOD_JOBS = 100;
const EMPTY_REST_MS = 20;

/** A request, with how far to count its lane after the claim. 1 only finds its head, and 0 not even that. */
type Counted = LaneRequest & { countUpTo: number };

interface Answer extends Claimed {
  /** Both by `laneId`. */
  counts: Map<string, { head: LaneHead | null; ready: number } | undefined>;
  keyed: Map<string, KeyNews>;
  rated: Map<string, RatedNews>;
  /** Of the surveys of keys that are under way. */
  pages: Map<string, WaitingKey[] | undefined>;
  arrivals: Arrivals;
}

function noteRated(lane: Lane, keys: LaneKeys, rated: RatedKeys, answer: Answer): void {
  const [news, page] = [answer.rated.get(lane.id), answer.pages.get(lane.id)];
  if (news) rated.note(news, monotonic());
  if (page) rated.notePage(page, monotonic());
  noteRoom(lane);
  // With no news, the limits' lock was busy.
  if (!news && !answer.report?.full) keys.open = 0;
  const own = answer.jobs.get(lane.id) ?? [];
  for (const job of own) job.ratedKey = news?.keyOf[job.id];
  if (own.length > 0) lane.pool?.roundRobin.serve(lane);
}

/** Returns whether the lane has ready jobs and gave none: another node is just taking them, or a transaction holds their rows. */
function noteAnswer({ lane, count, countUpTo }: Counted, answer: Answer): boolean {
  const { jobs, report, counts, keyed } = answer;
  const own = jobs.get(lane.id) ?? [];
  const wasPassedOver = report?.full === true;
  const { head = null, ready = 0 } = counts.get(lane.id) ?? {};
  const isStuck = count > 0 && own.length === 0 && !wasPassedOver && head?.id === lane.head.id;
  noteDensity(lane, own);
  if (countUpTo === 0) noteFlood(lane, own.at(-1), own.length === count || wasPassedOver);
  else if (head) noteCount(lane, { head, ready, upTo: countUpTo }, own.length);
  else lane.ready = 0;
  if (lane.keys?.rated) noteRated(lane, lane.keys, lane.keys.rated, answer);
  else if (lane.keys && (keyed.has(lane.id) || !wasPassedOver))
    noteKeys(lane, lane.keys, keyed.get(lane.id), count > 0);
  return isStuck;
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

  async run(view: LaneView, lookout: Lookout): Promise<void> {
    const now = monotonic();
    const requests = this.requests.map((request) => ({ ...request, countUpTo: this.countFor(request, now) }));
    const grants = requests.flatMap((request) => request.grants);
    const stuck = new Set<Lane>();
    let answer: Answer;
    for (const { lane } of requests) view.lend(lane);
    for (const grant of grants) grant.worker.promised.add(grant);
    try {
      answer = await this.ask(requests, lookout);
      view.admission.heard(this.limits, answer.report);
      for (const request of requests) if (noteAnswer(request, answer)) stuck.add(request.lane);
    } finally {
      for (const grant of grants) grant.worker.promised.delete(grant);
      // One that is stuck steps aside, or it would win the same workers again.
      for (const { lane } of requests)
        view.takeBack(lane, stuck.has(lane) && view.admission.room(lane) > 0 ? EMPTY_REST_MS : undefined);
    }
    lookout.endLook(answer.arrivals);
    await this.handOver(answer.jobs);
  }

  private async ask(requests: readonly Counted[], lookout: Lookout): Promise<Answer> {
    const { sql, supervisor } = this.context;
    const sentAt = monotonic();
    const lanes = requests.flatMap(({ lane, countUpTo }) => (countUpTo > 0 ? { ...lane, countUpTo } : []));
    const surveys = requests.flatMap(({ lane }) => {
      const after = lane.keys?.rated?.nextPage(sentAt);
      return after ? { ...lane, after } : [];
    });
    const survey = surveys.length > 0 ? [nextKeys(sql, surveys, SURVEY_PAGE)] : [];
    const statements = [this.statement(), recount(sql, lanes), lookout.beginLook(), ...survey] as const;
    const [rows, counts, [arrivals], pages] = await allByIndex(sql, statements);
    supervisor.roundTrip.record(monotonic() - sentAt);
    const claimed = readClaim(rows, this.claim);
    return {
      ...claimed,
      counts: new Map(lanes.map(({ id }, at) => [id, counts[at]])),
      keyed: new Map(claimed.report?.keyed.map((news) => [laneId(news), news])),
      rated: new Map(claimed.report?.rated.map((news) => [laneId(news), news])),
      pages: new Map(surveys.map(({ id }, at) => [id, pages?.[at]?.keys])),
      arrivals,
    };
  }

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
          keys: keys && {
            limit: keys.limit,
            after: keys.after,
            resume: keys.resume,
            look: keysToCount(lane),
            rate: keys.rated?.name(count, monotonic()),
          },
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
      const rated = isUnderRateLimit(lane);
      if (isConstrained(lane)) for (const job of jobs) [job.limited, job.rated] = [true, rated];
      ledger.claimed(jobs);
    }
    const rates = this.limits.filter(({ per }) => per !== undefined);
    if (this.requests.some(({ lane }) => isUnderRateLimit(lane)))
      ledger.rates.follow(
        this.claim,
        rates,
        filled.flatMap(({ jobs }) => jobs.filter((job) => job.rated)),
      );
    return handOver(this.context, filled);
  }
}
