import type { Queryable } from "../../../db/connection";
import { TASK_STAT_SECONDS } from "../../../db/schema/rollups";
import { readEntries } from "../../config/catalogue";
import { readOverrides } from "../../config/overrides";
import { settingsOf } from "../../config/settings";
import { readBacklog, summarise } from "../../jobs/backlog";
import type { QueueView } from "../../model/api/queues";
import { percentile, type Histogram } from "../../model/histogram";
import { findChange } from "../find-change";

/** From the first step of the last minute that saw work, so that a queue which has just begun is not understated. */
async function readRates(sql: Queryable): Promise<Map<string, number>> {
  const rows = await sql<{ queue: string; rate: number }[]>`
    select queue, sum(completed + failed + killed) /
      greatest(date_part('epoch', now() - min(at)), ${TASK_STAT_SECONDS / 2}::float8) as rate
    from signalbox.task_stat where at > now() - interval '1 minute' group by queue`;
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
  const [entries, overrides, backlog, rates, waits] = await Promise.all([
    readEntries(sql),
    readOverrides(sql),
    readBacklog(sql),
    readRates(sql),
    readWaits(sql),
  ]);
  const configured = settingsOf(entries, []).queues;

  return [...settingsOf(entries, overrides).queues].map(([name, { pool, paused, prefetch }]) => {
    const { waiting, ...figures } = summarise(backlog.filter((part) => part.queue === name));
    const perSecond = rates.get(name) ?? 0;
    const wait = (fraction: number): number | null => percentile(waits.get(name) ?? {}, fraction);
    const draining = perSecond > 0 && !paused;
    return {
      name,
      pool,
      paused,
      pausedChange: findChange(overrides, { kind: "queue", name, setting: "paused" }),
      prefetch,
      configuredPrefetch: configured.get(name)?.prefetch ?? prefetch,
      prefetchChange: findChange(overrides, { kind: "queue", name, setting: "prefetch" }),
      ...figures,
      waitP50Ms: wait(0.5),
      waitP95Ms: wait(0.95),
      waitP99Ms: wait(0.99),
      perSecond,
      drainMs: waiting && (draining ? Math.round((waiting / perSecond) * 1000) : null),
    };
  });
}
