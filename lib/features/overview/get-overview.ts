import type { Queryable } from "../../../db/connection";
import { readCatalogue } from "../../config/catalogue";
import { countJobs, everEnqueued, readBacklog, summarise } from "../../engine/store";
import { cappedAt, type Count } from "../../model/api/common";
import { BUILT_IN_PREFIX } from "../../model/jobs/built-in";
import { loadParts, type Feature } from "../../runtime/feature";
import { COUNT_CAP } from "../../server/status-parts";
import { readBufferLag } from "../events";
import { readNodes } from "../nodes";
import { explainBacklog, getOverrides } from "../queues";
import type { Overview } from "./model";
import { findIdleBacklogs, poolLoads, switchedOffBy } from "./panels";

/** A built-in task's caller has been told, and no one else can repeat it. */
async function countFailedJobs(sql: Queryable): Promise<Count> {
  const count = await countJobs(sql, {
    state: "failed",
    delivery: false,
    rerun: false,
    finishedSince: sql`now() - interval '1 hour'`,
    where: sql`not starts_with(j.task, ${BUILT_IN_PREFIX})`,
    limit: COUNT_CAP + 1,
  });
  return cappedAt(COUNT_CAP, count);
}

export async function getOverview(sql: Queryable, features: readonly Feature[]): Promise<Overview> {
  const [settings, nodes, backlog, failedJobs, hasHadJob] = await Promise.all([
    readCatalogue(sql),
    readNodes(sql),
    readBacklog(sql),
    countFailedJobs(sql),
    everEnqueued(sql),
  ]);
  const [parts, explained, overrides, bufferLag] = await Promise.all([
    Promise.all((await loadParts(features, "overview")).map((read) => read(sql))),
    explainBacklog(sql, backlog, settings),
    getOverrides(sql),
    readBufferLag(sql, settings),
  ]);
  const live = nodes.filter((node) => node.state !== "lost");
  const { waiting, capped, running, meanAgeMs, oldestAgeMs } = summarise(backlog);
  const counts = { failedDeliveries: cappedAt(COUNT_CAP, 0), missedDeliveries: cappedAt(COUNT_CAP, 0) };
  for (const part of parts) Object.assign(counts, part.counts);

  return {
    now: explained.context.now.toISOString(),
    failedJobs,
    ...counts,
    stuckAfterMs: settings.engine.stuckAfter,
    nodes: live.length,
    pools: poolLoads(live),
    everEnqueued: hasHadJob,
    running,
    queueLength: { count: waiting, capped },
    meanAgeMs,
    oldestAgeMs,
    bufferLag,
    idleBacklogs: findIdleBacklogs(explained),
    switchedOff: [
      ...settings.overrides.flatMap((override) => switchedOffBy(override, nodes)),
      ...parts
        .flatMap((part) => part.switchedOff)
        .map((off) => ({ ...off, since: off.since?.toISOString() ?? null })),
    ],
    overrides,
  };
}
