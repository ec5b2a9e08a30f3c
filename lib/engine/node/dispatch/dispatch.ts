import { errorCode } from "../../../../db/faults";
import { monotonic } from "../../../runtime/clock";
import { startLoop } from "../../../runtime/loop";
import {
  announcedLane,
  laneId,
  limitsOf,
  makePartitions,
  NO_PARTITION,
  type ClaimedJob,
  type LaneName,
  type SeenLane,
} from "../../store";
import type { NodeContext } from "../node-context";
import type { ChoreContext, ClaimOne, RunningChore } from "../node-part";
import type { Pool } from "../workers/pool";
import type { Worker } from "../workers/worker";
import { give } from "./hand-over";
import { isConstrained } from "./lane";
import { poolOf, probeOf, requestsFor, type LaneRequest } from "./lane-requests";
import { LaneView } from "./lane-view";
import { claimLoneJob } from "./lone-job";
import { Lookout } from "./lookout";
import { Round } from "./round";
import { startSweep } from "./sweep";
import { wakeRepeatedly } from "./wake-repeatedly";

const POLL_MS = 1000;
/** A round looks for new jobs after its claim. If the last look is older than this, it looks before too. */
const LOOK_LASTS_MS = 50;
/** With no more lanes than this, each round asks afresh where each one goes. Otherwise only now and then. */
const FEW_LANES = 32;
const REROUTE_MS = 250;
const LARGE_CLAIM = 100;
const CLAIMS_AT_ONCE = 2;

interface FirstClaim {
  lane: LaneName;
  claimOne: ClaimOne;
}

const freeWorkerOf = (pool: Pool | undefined): Worker | undefined =>
  pool?.staying(false).find(({ room }) => room > 0);

/** Fills a node's free workers: shares them among the lanes in view, and claims for all in one statement. */
class Dispatcher {
  readonly lookout: Lookout;
  /** For the start of the next pass. */
  first: FirstClaim | undefined;
  rerouteAt = 0;
  private readonly view: LaneView;
  /** By `laneId`: the places under limits that have been given up since the last pass began. */
  private readonly freed = new Map<string, LaneName & { jobs: number; keys: string[] }>();
  /** Those served longest ago first, so that pools take turns under a limit that they share. */
  private pools: Pool[];
  private readonly underWay = new Set<Promise<void>>();
  /** Of rounds that have failed, for a pass to throw. */
  private readonly faults: unknown[] = [];
  private isFailing = false;

  constructor(
    private readonly context: NodeContext,
    private readonly wake: () => void,
    private readonly sweep: () => void,
  ) {
    const { sql, controls, supervisor } = context;
    this.view = new LaneView({
      settings: () => controls.settings,
      poolFor: (lane) => (controls.allows(lane) ? poolOf(context, lane) : undefined),
    });
    this.lookout = new Lookout(sql, this.view);
    this.pools = supervisor.pools;
  }

  async pass(): Promise<number> {
    const { controls, lease, ledger } = this.context;
    if (controls.runState !== "running" || !lease.held) return POLL_MS / 4;
    try {
      this.throwFault();
      if (this.first) await this.claimFirst(this.first);
      // Claiming more would only lengthen the line of outcomes.
      if (ledger.isBehind) return 5;
      this.updateView();
      return await this.claimForAll();
    } catch (error) {
      if (errorCode(error) === NO_PARTITION) return await makePartitions(this.context.sql).then(() => 0);
      // A claim that has failed may have committed all the same.
      this.sweep();
      this.lookout.isLost = true;
      throw error;
    }
  }

  async finish(): Promise<void> {
    await Promise.all(this.underWay);
  }

  /**
   * When it is idle, a node takes a job on its notification's word, without waiting for a pass. Returns whether it is
   * doing so.
   */
  takeAnnounced(announced: SeenLane): boolean {
    const { controls, lease, ledger } = this.context;
    const isIdle =
      this.underWay.size === 0 && !this.view.hasOpenLanes && !this.lookout.hasNews && !ledger.isBehind;
    const isWell = !this.isFailing && !this.lookout.isLost && lease.held;
    if (!isIdle || !isWell || controls.runState !== "running") return false;
    const lane = this.view.laneOf(announced);
    const worker = isConstrained(lane) ? undefined : freeWorkerOf(lane.pool);
    if (worker)
      void this.follow((claim) => claimLoneJob(this.context, claim, lane, worker), { wakes: false });
    return worker !== undefined;
  }

  /** Returns whether any of them had a place under a limit. */
  stored(jobs: readonly ClaimedJob[]): boolean {
    for (const { queue, task, ratedKey } of jobs.filter((job) => job.limited)) {
      const id = laneId({ queue, task });
      const lane = this.freed.get(id) ?? { queue, task, jobs: 0, keys: [] };
      this.freed.set(id, lane);
      lane.jobs += 1;
      if (ratedKey !== undefined) lane.keys.push(ratedKey);
    }
    return this.freed.size > 0;
  }

  private updateView(): void {
    const { view } = this;
    if (view.size <= FEW_LANES || monotonic() >= this.rerouteAt) {
      view.reroute();
      this.rerouteAt = monotonic() + REROUTE_MS;
    }
    for (const lane of this.freed.values()) view.freed(lane, lane.jobs, lane.keys);
    this.freed.clear();
    this.lookout.scanNowAndThen(this.wake);
  }

  private async claimForAll(): Promise<number> {
    const { context, view, lookout } = this;
    const looksFirst =
      lookout.isLost || monotonic() - lookout.lookedAt > LOOK_LASTS_MS + context.supervisor.roundTrip.leadMs;
    if (looksFirst) await lookout.look();
    if (context.controls.runState !== "running" || !context.lease.held) return 0;

    const allowance = view.admission.allowance();
    const plans = this.pools.map((pool) => ({
      pool,
      ...requestsFor(context, pool, view.front(pool), allowance),
    }));
    const isServed = ({ requests }: (typeof plans)[number]): number =>
      Number(requests.some(({ count }) => count > 0));
    this.pools = plans.toSorted((a, b) => isServed(a) - isServed(b)).map(({ pool }) => pool);
    const probes = view.dueProbes();
    const requests = [...plans.flatMap((each) => each.requests), ...probes.lanes.map(probeOf)];
    if (requests.length > 0) await this.send(requests);
    else if (lookout.hasNews) await lookout.look();
    else {
      return Math.min(POLL_MS, probes.nextAt - monotonic(), ...plans.map((each) => each.againInMs));
    }
    return 0;
  }

  /** A large claim is left under way while the next is planned, so that the database does not wait for the node. */
  private async send(requests: readonly LaneRequest[]): Promise<void> {
    const isLarge = requests.reduce((sum, { count }) => sum + count, 0) >= LARGE_CLAIM;
    const done = this.follow(
      (claim) => new Round(this.context, claim, requests).run(this.view, this.lookout),
      { wakes: true },
    );
    if (this.underWay.size >= CLAIMS_AT_ONCE) await Promise.race(this.underWay);
    else if (!isLarge || this.isFailing) await done;
    this.throwFault();
    this.isFailing = false;
  }

  /** Keeps account of a claim until it has ended. A fault is left for the next pass to throw. */
  private follow(take: (claim: string) => Promise<void>, { wakes }: { wakes: boolean }): Promise<void> {
    const done = this.context.ledger.claims
      .make(take)
      .catch((error: unknown) => void this.faults.push(error))
      .finally(() => {
        this.underWay.delete(done);
        if (wakes || this.faults.length > 0) this.wake();
      });
    this.underWay.add(done);
    return done;
  }

  private throwFault(): void {
    this.isFailing ||= this.faults.length > 0;
    if (this.faults.length > 0) throw this.faults.splice(0)[0];
  }

  private async claimFirst({ lane, claimOne }: FirstClaim): Promise<void> {
    const { controls, ledger } = this.context;
    this.first = undefined;
    if (!controls.allows(lane) || limitsOf(controls.settings, lane).length > 0) return;
    const worker = freeWorkerOf(poolOf(this.context, lane));
    if (!worker) return;
    await ledger.claims.make(async (claim) => {
      const job = await claimOne(claim);
      if (!job) return;
      ledger.claimed([job]);
      give(this.context, worker, [job]);
    });
  }
}

/** Its `wake` is for jobs that have become ready. */
export type Dispatch = RunningChore & Pick<ChoreContext, "claimFirst">;

export function startDispatch(context: NodeContext): Dispatch {
  const loop = startLoop({
    name: "claim jobs",
    intervalMs: POLL_MS,
    log: context.log,
    pass: () => dispatcher.pass(),
  });
  const sweep = startSweep(context);
  const dispatcher: Dispatcher = new Dispatcher(context, loop.wake, sweep.wake);
  function look(): void {
    dispatcher.lookout.hasNews = true;
    loop.wake();
  }
  context.activity
    .on("workersChanged", loop.wake)
    .on("jobsReady", look)
    .on("settingsChanged", () => (dispatcher.rerouteAt = 0))
    .on("outcomesStored", (jobs) => dispatcher.stored(jobs) && loop.wake());
  return {
    stop: () => Promise.all([loop.stop(), sweep.stop()]).then(() => dispatcher.finish()),
    wake: wakeRepeatedly((detail) => {
      const announced = announcedLane(detail);
      // The repeats of the wake look for any other jobs.
      if (!announced || !dispatcher.takeAnnounced(announced)) look();
    }),
    claimFirst(lane, claimOne): void {
      dispatcher.first = { lane, claimOne };
      look();
    },
  };
}
