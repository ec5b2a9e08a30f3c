import { transaction, type Queryable } from "../../../../db/connection";
import { errorCode } from "../../../../db/faults";
import { ASYNC } from "../../../model/nodes/pools";
import { monotonic } from "../../../runtime/clock";
import { startLoop } from "../../../runtime/loop";
import {
  announcedLane,
  claimJobs,
  covers,
  dropUnknownRateUses,
  LIMITS_BUSY,
  limitsOf,
  openRateUses,
  readClaims,
  type ClaimedJob,
  type Lane,
  type Limit,
} from "../../store";
import type { NodeContext } from "../node-context";
import type { ChoreContext, ClaimOne, RunningChore } from "../node-part";
import type { Pool } from "../workers/pool";
import { fixedPrefetch, seatsOf } from "../workers/staffing";
import { Admission, isConstrained } from "./admission";
import { give, handOver } from "./hand-over";
import { poolOf, requestsFor, withBatch, type LaneRequest } from "./lane-requests";
import { LaneView } from "./lane-view";
import { allowanceOf, laneId, UNLIMITED, type Allowance } from "./plan";
import { rateUsesOf } from "./rate-starts";
import { wakeRepeatedly } from "./wake-repeatedly";

const POLL_MS = 1000;
// With this many outcomes unstored, claiming more would only lengthen the line.
const MAX_BACKLOG = 10_000;
const MOST_KEYED_JOBS = 1000;
const EMPTY_REST_MS = 20;
const ORPHAN_SWEEP_MS = 5000;

interface Round {
  requests: LaneRequest[];
  jobs: ClaimedJob[];
  againInMs: number;
  /** The rate limits that the jobs were claimed under. */
  rates?: Limit[];
}

interface FirstClaim {
  lane: { queue: string; task: string };
  claimOne: ClaimOne;
}

function jobsOf({ queue, task }: LaneRequest, jobs: readonly ClaimedJob[]): ClaimedJob[] {
  return jobs.filter((job) => job.task === task && job.queue === queue);
}

/** Fills a node's free workers: finds the lanes, shares the workers among them, and claims in one statement. */
class Dispatcher {
  readonly admission = new Admission();
  readonly view: LaneView;
  /** For the start of the next pass. */
  first: FirstClaim | undefined;
  /** Those served longest ago first, so that pools take turns under a limit that they share. */
  private pools: Pool[];
  private claims = 0n;
  private sweepAt = monotonic() + ORPHAN_SWEEP_MS;

  constructor(private readonly context: NodeContext) {
    this.view = new LaneView(context.sql);
    this.pools = context.supervisor.pools;
  }

  async pass(): Promise<number> {
    const { sql, controls, lease, ledger } = this.context;
    if (monotonic() >= this.sweepAt) await this.releaseOrphans();
    if (controls.runState !== "running" || !lease.held) return POLL_MS / 4;
    if (this.first) await this.claimFirst(this.first).catch(this.sweepSoon);
    if (ledger.writer.backlog > MAX_BACKLOG) return 5;

    const lone = this.loneJob();
    const inView = lone ? [lone] : await this.view.read(() => this.room());
    const allowed = inView.filter((lane) => controls.allows(lane));
    if (controls.runState !== "running" || !lease.held) return 0;
    const resting = allowed.filter((lane) => this.admission.restMs(lane) > 0);
    const lanes = allowed.filter((lane) => !resting.includes(lane));

    const claim = this.nextClaim();
    const constrained = lanes.some((lane) => isConstrained(controls.settings, lane));
    const round = constrained
      ? this.claimUnderLimits(claim, lanes)
      : this.claim(sql, claim, lanes, lone ? allowanceOf(1) : UNLIMITED);
    const { requests, jobs, againInMs, rates = [] } = await round.catch(this.sweepSoon);
    ledger.claimed(jobs);
    this.view.claimed(
      requests.reduce((sum, request) => sum + request.count, 0),
      jobs.length,
    );
    if (rates.length > 0)
      ledger.rates.follow(
        claim,
        rates,
        jobs.filter((job) => job.rated),
      );

    const filled = requests.map((request) => ({ ...request, jobs: jobsOf(request, jobs) }));
    await handOver(this.context, filled);

    // The repeats of the wake look for any others.
    if (lone) return jobs.length > 0 ? POLL_MS : 0;

    // A lane had ready jobs and gave none: another node has just taken them, or a transaction holds their rows. It
    // steps aside, or it would win the same workers again.
    const empty = filled.filter((request) => request.jobs.length === 0);
    if (lanes.length > 1) for (const request of empty) this.admission.rest(request, EMPTY_REST_MS);
    if (requests.length > 0) return jobs.length > 0 || lanes.length > 1 ? 0 : EMPTY_REST_MS;
    const rests = allowed.map(
      (lane) => this.admission.restMs(lane) || (resting.includes(lane) ? 0 : Infinity),
    );
    return Math.min(POLL_MS, againInMs, ...rests);
  }

  /** A claim that has failed may have committed all the same. */
  private readonly sweepSoon = (error: unknown): never => {
    this.sweepAt = 0;
    throw error;
  };

  private async claimFirst({ lane, claimOne }: FirstClaim): Promise<void> {
    const { controls, ledger } = this.context;
    this.first = undefined;
    if (!controls.allows(lane) || limitsOf(controls.settings, lane).length > 0) return;
    const worker = poolOf(this.context, lane)
      ?.staying(false)
      .find(({ room }) => room > 0);
    const job = worker && (await claimOne(this.nextClaim()));
    if (!job) return;
    ledger.claimed([job]);
    give(this.context, worker, [job]);
  }

  /** Unique to this node and one statement. */
  private nextClaim(): string {
    return String((BigInt(this.context.node.id) << 32n) | BigInt.asUintN(32, ++this.claims));
  }

  private loneJob(): Lane | undefined {
    const { controls } = this.context;
    const serves = (lane: Lane): boolean => controls.allows(lane) && poolOf(this.context, lane) !== undefined;
    const lane = this.view.takeLoneJob(serves);
    return lane && serves(lane) && !isConstrained(controls.settings, lane) ? lane : undefined;
  }

  /** How far to count a lane: one past what the free seats call for. */
  private room(): number {
    const { settings } = this.context.controls;
    // The thousand seats of an idle async worker would have every pass count that far into every lane.
    const idle = (pool: Pool): boolean => pool.staying(false).every((worker) => worker.jobs.size === 0);
    const seats = this.pools.flatMap((pool) =>
      pool.name === ASYNC && idle(pool) ? [] : seatsOf(pool, settings, true),
    );
    const prefetches = [...settings.queues.keys()].map((queue) => fixedPrefetch(settings, queue) ?? 1);
    return seats.length * Math.max(...prefetches) + 1;
  }

  private async claim(
    sql: Queryable,
    claim: string,
    lanes: readonly Lane[],
    allowance: Allowance,
    pick?: (lane: Lane, count: number) => string[] | undefined,
  ): Promise<Round> {
    const plans = this.pools.map((pool) => ({ pool, ...requestsFor(this.context, pool, lanes, allowance) }));
    this.pools = plans
      .toSorted((a, b) => Math.sign(a.requests.length) - Math.sign(b.requests.length))
      .map((each) => each.pool);
    const requests = plans
      .flatMap((each) => each.requests)
      .map((request) => ({ ...request, ids: pick?.(request, request.count) }));
    const { node, controls } = this.context;
    const jobs =
      requests.length === 0 ? [] : await claimJobs(sql, node.id, claim, requests, controls.environment);
    return { requests, jobs, againInMs: Math.min(...plans.map((each) => each.againInMs)) };
  }

  private async claimUnderLimits(claim: string, lanes: readonly Lane[]): Promise<Round> {
    const { sql, node, controls } = this.context;
    const { settings } = controls;
    try {
      return await transaction(sql, async (tx) => {
        const admitted = await this.admission.admit(tx, settings, lanes, (lane) => this.useFor(lane));
        const round = await this.claim(tx, claim, admitted.lanes, admitted, admitted.pick);
        const rates = admitted.limits.filter(
          (limit) => limit.per !== undefined && round.jobs.some((job) => covers(limit, job)),
        );
        const limited = new Set(
          round.requests.filter((request) => isConstrained(settings, request)).map(laneId),
        );
        for (const job of round.jobs) {
          job.limited = limited.has(laneId(job));
          job.rated = rates.some((limit) => covers(limit, job));
        }
        await openRateUses(tx, node.id, rateUsesOf(claim, rates, round.jobs));
        return { ...round, rates };
      });
    } catch (error) {
      if (errorCode(error) !== LIMITS_BUSY) throw error;
      for (const lane of lanes) if (isConstrained(settings, lane)) this.admission.rest(lane);
      return { requests: [], jobs: [], againInMs: 0 };
    }
  }

  /** The most jobs of a lane that its pool could take, were all its workers started. */
  private useFor(lane: Lane): number {
    const pool = poolOf(this.context, lane);
    if (!pool) return 1;
    const places = pool.settings.workers * pool.settings.jobsPerWorker;
    const busy = pool.staying(false).reduce((sum, worker) => sum + worker.running().length, 0);
    return Math.min(MOST_KEYED_JOBS, Math.max(1, places - busy) * withBatch(this.context, pool, lane).batch);
  }

  /** A claim may commit though its answer is lost. Such jobs are ours in the database, and unknown to the ledger. */
  private async releaseOrphans(): Promise<void> {
    const { sql, node, ledger } = this.context;
    const claimed = await readClaims(sql, node.id);
    for (const job of claimed) if (!ledger.holds(job.id, job.claim)) ledger.release(job);
    await dropUnknownRateUses(sql, node.id, ledger.rates.claims);
    this.sweepAt = monotonic() + ORPHAN_SWEEP_MS;
  }
}

/** Its `wake` is for jobs that have become ready. */
export type Dispatch = RunningChore & Pick<ChoreContext, "claimFirst">;

export function startDispatch(context: NodeContext): Dispatch {
  const dispatcher = new Dispatcher(context);
  const loop = startLoop({
    name: "claim jobs",
    intervalMs: POLL_MS,
    log: context.log,
    pass: () => dispatcher.pass(),
  });
  function retryRestingLanes(): void {
    dispatcher.admission.freed();
    loop.wake();
  }
  context.activity
    .on("workersChanged", loop.wake)
    .on("outcomesStored", (jobs) => jobs.some((job) => job.limited) && retryRestingLanes());
  return {
    stop: loop.stop,
    wake: wakeRepeatedly((detail) => {
      dispatcher.view.outdate(announcedLane(detail));
      loop.wake();
    }),
    claimFirst(lane, claimOne): void {
      dispatcher.first = { lane, claimOne };
      dispatcher.view.outdate();
      // A job with a new concurrency key must not sit out the rest that another key has given their lane.
      retryRestingLanes();
    },
  };
}
