import { claimJobs, type ClaimedJob, type LaneClaim } from "../jobs/claim";
import { scanLanes, type Lane } from "../jobs/lanes";
import { monotonic } from "../runtime/clock";
import { startLoop, type Loop } from "../runtime/loop";
import { handOver } from "./hand-over";
import type { NodeContext } from "./node-context";
import { laneId, plan, worstPriority, type Grant, type PlannedLane } from "./plan";
import type { Pool } from "./pool";
import { burst, fixedPrefetch, grow, seatsOf } from "./staffing";
import type { Worker } from "./worker";

const POLL_MS = 1000;
// With this many outcomes unstored, claiming more would only lengthen the line.
const MAX_BACKLOG = 10_000;
// A long count of each lane tells whether to start workers. It costs more, so it is not taken on every pass.
const LONG_COUNT = 1000;
const LONG_COUNT_EVERY_MS = 100;
const ORPHAN_SWEEP_MS = 5000;

interface Order extends LaneClaim {
  grants: Grant<Worker>[];
}

/** Fills a node's free workers: finds the lanes, shares the workers among them, and claims in one statement. */
class Dispatcher {
  private readonly context: NodeContext;
  private claims = 0n;
  private countedAt = -Infinity;
  private sweepAt = monotonic() + ORPHAN_SWEEP_MS;

  constructor(context: NodeContext) {
    this.context = context;
  }

  async pass(): Promise<number> {
    const { sql, controls, lease, ledger, supervisor } = this.context;
    if (monotonic() >= this.sweepAt) await this.releaseOrphans();
    if (controls.runState !== "running" || !lease.held) return POLL_MS / 4;
    if (ledger.writer.backlog > MAX_BACKLOG) return 5;

    const lanes = (await scanLanes(sql, this.countUpTo())).filter((lane) => controls.allows(lane));
    if (controls.runState !== "running" || !lease.held) return 0;
    const plans = supervisor.pools.map((pool) => this.planPool(pool, lanes));
    const orders = plans.flatMap((each) => each.orders);
    if (orders.length === 0) return Math.min(POLL_MS, ...plans.map((each) => each.againInMs));

    const jobs = await this.claim(orders);
    const byLane = new Map(orders.map((order): [string, ClaimedJob[]] => [laneId(order), []]));
    for (const job of jobs) byLane.get(laneId(job))?.push(job);
    await handOver(
      this.context,
      orders.map((order) => ({ grants: order.grants, jobs: byLane.get(laneId(order)) ?? [] })),
    );
    // Nothing, though there were ready jobs: another node has just taken them, or a transaction holds their rows.
    return jobs.length > 0 ? 0 : 20;
  }

  private countUpTo(): number {
    const { supervisor, controls } = this.context;
    const seats = supervisor.pools.flatMap((pool) => seatsOf(pool, controls.settings));
    const prefetches = [...controls.settings.queues.keys()].map(
      (queue) => fixedPrefetch(controls.settings, queue) ?? 1,
    );
    const room = seats.length * Math.max(...prefetches) + 1;
    if (monotonic() - this.countedAt < LONG_COUNT_EVERY_MS) return room;
    this.countedAt = monotonic();
    return Math.max(room, LONG_COUNT);
  }

  private planPool(pool: Pool, all: readonly Lane[]): { orders: Order[]; againInMs: number } {
    const { controls, ledger } = this.context;
    const { settings } = controls;
    const lanes = all
      .filter((lane) => settings.queues.get(lane.queue)?.pool === pool.name)
      .map((lane): PlannedLane => {
        const fixed = pool.settings.jobsPerWorker > 1 ? 1 : fixedPrefetch(settings, lane.queue);
        return { ...lane, batch: fixed ?? ledger.speeds.batchSize(lane.task), fixed: (fixed ?? 1) > 1 };
      });
    // A pool that only a built-in task uses stays cold until it is needed.
    const keepSpare = [...settings.tasks.values()].some(
      (task) => !task.name.startsWith("signalbox.") && settings.queues.get(task.queue)?.pool === pool.name,
    );
    grow(pool, lanes, ledger.speeds, keepSpare);
    if (lanes.length === 0) return { orders: [], againInMs: Infinity };

    const regular = plan(lanes, seatsOf(pool, settings), pool.turns);
    const extra = burst(pool, lanes, regular);
    const orders = lanes.flatMap((lane): Order[] => {
      const grants = [...regular, ...extra.grants].filter((grant) => grant.lane === lane);
      const count = grants.reduce((sum, grant) => sum + grant.count, 0);
      return count > 0 ? [{ ...lane, count, worstPriority: worstPriority(lane, lanes), grants }] : [];
    });
    return { orders, againInMs: extra.againInMs };
  }

  private async claim(orders: readonly Order[]): Promise<ClaimedJob[]> {
    const { sql, node, ledger } = this.context;
    // Unique to this node and this statement.
    const claim = String((BigInt(node.id) << 32n) | BigInt.asUintN(32, ++this.claims));
    try {
      const jobs = await claimJobs(sql, node.id, claim, orders);
      ledger.claimed(jobs);
      return jobs;
    } catch (error) {
      this.sweepAt = 0;
      throw error;
    }
  }

  /** A claim may commit though its answer is lost. Such jobs are ours in the database, and unknown to the ledger. */
  private async releaseOrphans(): Promise<void> {
    const { sql, node, ledger } = this.context;
    const claimed = await sql<{ id: string; claim: string }[]>`
      select id, claim from signalbox.job where node_id = ${node.id}::bigint and state = 'prefetched'`;
    for (const job of claimed) if (!ledger.holds(job.id, job.claim)) ledger.release(job);
    this.sweepAt = monotonic() + ORPHAN_SWEEP_MS;
  }
}

export function startDispatch(context: NodeContext): Loop {
  const dispatcher = new Dispatcher(context);
  return startLoop({
    name: "claim jobs",
    intervalMs: POLL_MS,
    log: context.log,
    pass: () => dispatcher.pass(),
  });
}
