import type { NodeStatus, WorkerJob, WorkerStatus } from "../../model/nodes/node-status";
import type { NodeState } from "../../model/states";
import { monotonic, type DatabaseClock } from "../../runtime/clock";
import { startLoop, type Loop } from "../../runtime/loop";
import type { ClaimedJob } from "../store";
import { writeStatus } from "./lease/node-row";
import type { NodeContext } from "./node-context";
import type { Place } from "./workers/place";
import { currentRule } from "./workers/rule-runs";
import type { Worker } from "./workers/worker";

const PREFETCHED_SHOWN = 10;
const BUSY_MS = 250;
const IDLE_MS = 700;
const SETTLED_MS = 2000;
// Also when nothing has changed, in case another node took this one for lost meanwhile.
const REWRITE_MS = 5000;

function describe({ id, name, task, rule }: ClaimedJob): Omit<WorkerJob, "startedAt"> {
  return { id, name: name ?? task, task, rule };
}

function workerStatus(place: Place, worker: Worker | undefined, clock: DatabaseClock): WorkerStatus {
  const running = worker?.running() ?? [];
  const [longest] = running;
  const behind = worker?.behind() ?? [];
  return {
    name: place.name,
    pool: place.pool,
    burst: place.burst,
    state: !worker ? "cold" : longest ? "busy" : worker.ready ? "idle" : "starting",
    pid: worker?.pid ?? null,
    memoryBytes: worker?.memory.usage?.rssBytes ?? null,
    cpu: worker?.memory.usage?.cpu ?? null,
    job: longest
      ? {
          ...describe(longest.job),
          rule: currentRule(longest) || longest.job.rule,
          startedAt: clock.iso(longest.startedAt),
        }
      : null,
    running: running.length,
    prefetched: behind.length,
    prefetchedJobs: behind.slice(0, PREFETCHED_SHOWN).map(({ job }) => describe(job)),
    totalJobs: place.totalJobs,
    meanDurationMs: place.meanDurationMs,
    timeline: place.timeline(clock.at()),
  };
}

function snapshot({ clock, controls, ledger, supervisor }: NodeContext): {
  state: NodeState;
  status: NodeStatus;
} {
  const { pools, workers, totalBurstWorkers } = supervisor;
  const drained = controls.runState === "draining" && workers.every((worker) => worker.jobs.size === 0);
  const status: NodeStatus = {
    environment: controls.environment,
    held: controls.hold === "all" || controls.hold === "all-but-foreground" || undefined,
    ...supervisor.io.status(),
    totalJobs: ledger.totalJobs,
    totalBurstWorkers,
    pools: pools.map(({ name, settings: { workers, burst, jobsPerWorker }, startError }) => {
      return { name, workers, burst, jobsPerWorker, startError };
    }),
    workers: pools.flatMap((pool) =>
      pool.places().map((place) => workerStatus(place, pool.workers.get(place), clock)),
    ),
  };
  return { state: drained && ledger.writer.backlog === 0 ? "drained" : controls.runState, status };
}

export function publishStatus(context: NodeContext, current = snapshot(context)): Promise<void> {
  return writeStatus(context.sql, context.node.id, {
    ...current,
    openClaims: context.ledger.claims.openAnd(),
  });
}

/** Keeps the node's row current, for the Workers view. */
export function followStatus(context: NodeContext): Loop {
  let written = "";
  let writtenAt = 0;
  let changedAt = 0;
  async function pass(): Promise<void> {
    for (const pool of context.supervisor.pools) pool.tidy();
    const current = snapshot(context);
    const text = JSON.stringify(current);
    if (text !== written) changedAt = monotonic();
    if (!context.lease.held || (text === written && monotonic() - writtenAt < REWRITE_MS)) return;
    await publishStatus(context, current);
    [written, writtenAt] = [text, monotonic()];
  }
  const loop = startLoop({
    name: "publish the node's status",
    intervalMs: BUSY_MS,
    log: context.log,
    pass: async () => {
      await pass();
      // An idle node has little to say, but for a while after its last change more may follow.
      return monotonic() - changedAt > SETTLED_MS && context.supervisor.idles(loop) ? IDLE_MS : BUSY_MS;
    },
  });
  return loop;
}
