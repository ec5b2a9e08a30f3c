import type { Queryable } from "../../../db/connection";
import { TASK_STAT_SECONDS } from "../../../db/schema/rollups";
import { readCatalogue } from "../../config/catalogue";
import { findChange } from "../../config/overrides";
import { divertedTasks } from "../../config/pool-of-task";
import { readBacklog, readLongestKeys, readUsage, summarise, type BacklogPart } from "../../engine/store";
import { percentile, type Histogram } from "../../model/histogram";
import { blocksKey, readFailingHeads } from "../jobs";
import { readLimits } from "./controls/read-limits";
import { estimateDrain } from "./estimate-drain";
import { explainBacklog } from "./explain-backlog";
import type { QueueView } from "./model/queues";
import { drainRate, readPaces } from "./read-paces";

/** From the first step of the last minute that saw work, so that a queue which has just begun is not understated. */
async function readRates(sql: Queryable): Promise<Map<string, number>> {
  const rows = await sql<{ queue: string; rate: number }[]>`
    select queue, sum(completed + failed + killed) /
      greatest(date_part('epoch', now() - min(at)), ${TASK_STAT_SECONDS / 2}::float8) as rate
    from signalbox.task_stat where at > now() - interval '1 minute' and completed + failed + killed > 0 group by queue`;
  return new Map(rows.map(({ queue, rate }) => [queue, rate]));
}

async function readWaits(sql: Queryable): Promise<Map<string, Histogram>> {
  const rows = await sql<{ queue: string; waits: Histogram }[]>`
    select queue, json_object_agg(key, count) as waits
    from (select queue, key, sum(value::int8) as count from signalbox.task_stat, jsonb_each_text(waits)
          where at > now() - interval '5 minutes' group by queue, key) buckets
    group by queue`;
  return new Map(rows.map(({ queue, waits }) => [queue, waits]));
}

export async function getQueues(sql: Queryable): Promise<QueueView[]> {
  const [settings, backlog, rates, waits] = await Promise.all([
    readCatalogue(sql),
    readBacklog(sql),
    readRates(sql),
    readWaits(sql),
  ]);
  const partsOf = (queue: string): BacklogPart[] => backlog.filter((part) => part.queue === queue);
  const [limits, explained, paces, heads, longestKeys] = await Promise.all([
    readLimits(sql, settings),
    explainBacklog(sql, backlog, settings),
    readPaces(sql, backlog),
    backlog.some(({ state }) => state === "ready") ? readFailingHeads(sql, settings) : [],
    readLongestKeys(
      sql,
      settings,
      backlog.filter(({ state }) => state === "ready"),
    ),
  ]);
  const keyUsage = await readUsage(
    sql,
    longestKeys.map(({ limit }) => limit),
  );
  const usage = new Map([...explained.context.usage, ...keyUsage]);
  const { overrides } = settings;
  const diverted = divertedTasks(settings, explained.context.nodes);

  return [...settings.queues].map(([name, { pool, paused, prefetch }]) => {
    const { waiting: _waiting, ...figures } = summarise(partsOf(name));
    const perSecond = rates.get(name) ?? 0;
    const wait = (fraction: number): number | null => percentile(waits.get(name) ?? {}, fraction);
    const why = explained.of(name);
    const pace = drainRate(partsOf(name), paces, perSecond);
    // A job that waits behind another with its `key` is not ready, and so is no part of the backlog.
    const held = heads.filter((head) => head.queue === name && head.holds && head.orderedBy !== null);
    const blockedKeys = held.filter((head) => blocksKey(head, settings)).length;
    const retryMs = Math.max(
      0,
      ...held.map(({ runAt }) => runAt.getTime() - explained.context.now.getTime()),
    );
    return {
      name,
      pool,
      otherPools: [...new Set(diverted.flatMap((task) => (task.queue === name ? task.pool : [])))].sort(),
      paused,
      pausedChange: findChange(overrides, { kind: "queue", name, setting: "paused" }),
      prefetch,
      configuredPrefetch: limits.configured.queues.get(name)?.prefetch ?? prefetch,
      prefetchChange: findChange(overrides, { kind: "queue", name, setting: "prefetch" }),
      ...limits.of("queue", name),
      ...figures,
      ...why,
      waitP50Ms: wait(0.5),
      waitP95Ms: wait(0.95),
      waitP99Ms: wait(0.99),
      perSecond,
      blockedKeys,
      drainMs: estimateDrain(
        partsOf(name),
        why.waitingFor,
        pace,
        {
          settings: explained.context.settings,
          usage,
          longestKeys: longestKeys.filter(({ queue }) => queue === name),
        },
        blockedKeys > 0 ? Infinity : retryMs,
      ),
    };
  });
}
