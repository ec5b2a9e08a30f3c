import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import { readCatalogue } from "../../config/catalogue";
import { readBacklog, summarise } from "../../engine/store";
import type { Count } from "../../model/api/common";
import { WRITE_TASK } from "../../model/sync";
import { readBufferLag } from "../events";
import { readNodes } from "../nodes";
import { explainBacklog, getOverrides } from "../queues";
import { findIdleBacklogs } from "./idle-backlogs";
import type { Overview } from "./model";
import { poolLoads } from "./pool-loads";
import { findSwitchedOff } from "./switched-off";

const COUNT_CAP = 10_000;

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
  const [switchedOff, explained, overrides, bufferLag] = await Promise.all([
    findSwitchedOff(sql, settings.overrides, nodes),
    explainBacklog(sql, backlog, settings),
    getOverrides(sql),
    readBufferLag(sql, settings),
  ]);
  const live = nodes.filter((node) => node.state !== "lost");
  const { waiting, capped, running, meanAgeMs, oldestAgeMs } = summarise(backlog);

  return {
    ...failures,
    stuckAfterMs,
    nodes: live.length,
    pools: poolLoads(live),
    running,
    queueLength: { count: waiting, capped },
    meanAgeMs,
    oldestAgeMs,
    bufferLag,
    idleBacklogs: findIdleBacklogs(explained),
    switchedOff,
    overrides,
  };
}
