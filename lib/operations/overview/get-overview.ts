import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import { readCatalogue } from "../../config/catalogue";
import { readBacklog, summarise } from "../../jobs/backlog";
import type { Count } from "../../model/api/common";
import type { Overview } from "../../model/api/overview";
import { WRITE_TASK } from "../../model/sync";
import { getOverrides } from "../controls/overrides";
import { readBufferLag } from "../events/summary";
import { canRun, readNodes } from "../nodes/read-nodes";
import { explainBacklog } from "../queues/explain-backlog";
import { findFullPools } from "./full-pools";
import { findIdleBacklogs } from "./idle-backlogs";
import { findStuckJobs } from "./stuck-jobs";
import { findSwitchedOff } from "./switched-off";

const COUNT_CAP = 10_000;
const MAX_UNSERVED = 20;

type Failures = Pick<Overview, "now" | "failedJobs" | "failedDeliveries" | "missedDeliveries">;

async function countFailures(sql: Queryable): Promise<Failures> {
  const deliveries = (state: string): postgres.Fragment => sql`
    select count(*)::int from (
      select from signalbox.delivery d
      where state <> 'delivered' and state = ${state} and due_at > now() - interval '7 days'
        and exists (select from signalbox.subscription s where s.id = d.subscription_id)
      limit ${COUNT_CAP + 1}::int) counted`;
  const [row] = await sql<[{ now: Date; jobs: number; failed: number; missed: number }]>`
    select now(), (${deliveries("failed")}) as failed, (${deliveries("missed")}) as missed,
      (select count(*)::int from (
        select from signalbox.job_history
        where retention = 'failed' and state = 'failed' and finished_at > now() - interval '1 hour' and rerun_id is null
          -- A write's caller has been told, and no one else can repeat it.
          and task <> ${WRITE_TASK}
        limit ${COUNT_CAP + 1}::int) counted) as jobs`;
  const capped = (count: number): Count => ({ count: Math.min(count, COUNT_CAP), capped: count > COUNT_CAP });
  return {
    now: row.now.toISOString(),
    failedJobs: capped(row.jobs),
    failedDeliveries: capped(row.failed),
    missedDeliveries: capped(row.missed),
  };
}

export async function getOverview(sql: Queryable): Promise<Overview> {
  const [settings, nodes, backlog, failures] = await Promise.all([
    readCatalogue(sql),
    readNodes(sql),
    readBacklog(sql),
    countFailures(sql),
  ]);
  const stuckAfterMs = settings.engine.stuckAfter;
  const [stuck, switchedOff, explained, overrides, bufferLag] = await Promise.all([
    findStuckJobs(sql, stuckAfterMs, backlog),
    findSwitchedOff(sql, settings.overrides, nodes),
    explainBacklog(sql, backlog, settings),
    getOverrides(sql),
    readBufferLag(sql, settings),
  ]);
  const live = nodes.filter((node) => node.state !== "lost");
  // Counting the places of pools that nothing uses would make a full pool look half idle.
  const workers = live.flatMap(({ status }) => {
    const inUse = new Set(
      status.workers.filter((worker) => worker.state !== "cold").map((worker) => worker.pool),
    );
    return status.workers.filter((worker) => inUse.has(worker.pool));
  });
  const regular = workers.filter((worker) => !worker.burst);
  const { waiting, capped, running, meanAgeMs, oldestAgeMs } = summarise(backlog);

  return {
    ...failures,
    stuckAfterMs,
    nodes: live.length,
    workers: {
      busy: regular.filter((worker) => worker.running > 0).length,
      total: regular.length,
      burst: workers.length - regular.length,
    },
    running,
    queueLength: { count: waiting, capped },
    meanAgeMs,
    oldestAgeMs,
    bufferLag,
    stuck,
    fullPools: findFullPools(live, backlog, settings),
    idleBacklogs: findIdleBacklogs(explained),
    lostNodes: nodes
      .filter((node) => node.state === "lost")
      .map(({ name, host, leaseUntil }) => ({ name, host, since: leaseUntil.toISOString() })),
    startErrors: live.flatMap(({ name: node, status }) =>
      status.pools.flatMap(({ name: pool, startError }) =>
        startError ? { node, pool, message: startError } : [],
      ),
    ),
    unserved: backlog
      .filter((part) => part.state === "ready" && !live.some((node) => canRun(node, part)))
      .sort((a, b) => b.count - a.count)
      .slice(0, MAX_UNSERVED)
      .map(({ task, queue, count, oldestAgeMs: age }) => ({
        task,
        queue,
        waiting: count,
        oldestAgeMs: Math.round(age),
      })),
    switchedOff,
    overrides,
  };
}
