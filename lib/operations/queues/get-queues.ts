import type { Queryable } from "../../../db/connection";
import { TASK_STAT_SECONDS } from "../../../db/schema/rollups";
import { readCatalogue } from "../../config/catalogue";
import { divertedTasks } from "../../config/pool-of-task";
import { readBacklog, summarise, type BacklogPart } from "../../jobs/backlog";
import type { QueueView } from "../../model/api/queues";
import { percentile, type Histogram } from "../../model/histogram";
import { readLimits } from "../controls/read-limits";
import { findChange } from "../find-change";
import { estimateDrain } from "./estimate-drain";
import { explainBacklog } from "./explain-backlog";

const LONG_JOB_MS = 30_000;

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

/**
 * Long jobs may see a minute pass with none ending, so their pace comes from their durations in the last hour. Quick
 * jobs that do not end have no pace: they are stalled.
 */
async function readLongJobRates(sql: Queryable, parts: readonly BacklogPart[]): Promise<Map<string, number>> {
  const running = parts.filter((part) => part.state === "running");
  if (running.length === 0) return new Map();
  const rows = await sql<{ queue: string; task: string; meanMs: number }[]>`
    select queue, task, sum(busy_ms) / sum(completed + failed + killed) as "meanMs" from signalbox.task_stat
    where at > now() - interval '1 hour' and queue = any (${running.map((part) => part.queue)}::text[])
    group by queue, task having sum(completed) > 0`;
  const rates = new Map<string, number>();
  for (const { queue, task, count } of running) {
    const meanMs = rows.find((row) => row.queue === queue && row.task === task)?.meanMs ?? 0;
    if (meanMs >= LONG_JOB_MS) rates.set(queue, (rates.get(queue) ?? 0) + (count * 1000) / meanMs);
  }
  return rates;
}

export async function getQueues(sql: Queryable): Promise<QueueView[]> {
  const [settings, backlog, rates, waits] = await Promise.all([
    readCatalogue(sql),
    readBacklog(sql),
    readRates(sql),
    readWaits(sql),
  ]);
  const partsOf = (queue: string): BacklogPart[] => backlog.filter((part) => part.queue === queue);
  const quiet = backlog.filter(({ queue }) => !rates.get(queue) && summarise(partsOf(queue)).waiting > 0);
  const [limits, explained, longJobRates] = await Promise.all([
    readLimits(sql, settings),
    explainBacklog(sql, backlog, settings),
    readLongJobRates(sql, quiet),
  ]);
  const { overrides } = settings;
  const diverted = divertedTasks(settings);

  return [...settings.queues].map(([name, { pool, paused, prefetch }]) => {
    const { waiting: _waiting, ...figures } = summarise(partsOf(name));
    const perSecond = rates.get(name) ?? 0;
    const wait = (fraction: number): number | null => percentile(waits.get(name) ?? {}, fraction);
    const why = explained.of(name);
    const pace = longJobRates.get(name) ?? perSecond;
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
      drainMs: estimateDrain(partsOf(name), why.waitingFor, pace, explained.context),
    };
  });
}
