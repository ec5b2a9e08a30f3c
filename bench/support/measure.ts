import { setTimeout as sleep } from "node:timers/promises";
import { hasJobs, selectJobs } from "../../lib/engine/store";
import { LIMITS } from "../../lib/model/limits";
import type { Engine } from "../../lib/test-support/engine";

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}

/** "median (least to most)" */
export function spread(values: readonly number[]): string {
  const show = (value: number): string => Math.round(value).toLocaleString("en");
  return `${show(median(values))} (${show(Math.min(...values))} to ${show(Math.max(...values))})`;
}

export async function repeat(times: number, measure: () => Promise<number>): Promise<number[]> {
  const values: number[] = [];
  for (let run = 0; run < times; run++) values.push(await measure());
  return values;
}

/**
 * Jobs a second, from the resuming of a paused queue that holds them all until the last outcome is stored.
 * Throws unless each completed, once.
 */
export async function drainRate(
  engine: Engine,
  node: string,
  jobs: { task: string; payload?: unknown }[],
): Promise<number> {
  const { sql, box } = engine;
  await engine.set("queue", "default", "paused", true);
  await engine.obeyed([node]);
  const ids: string[] = [];
  for (let from = 0; from < jobs.length; from += LIMITS.batchJobs) {
    ids.push(...(await box.enqueueMany(jobs.slice(from, from + LIMITS.batchJobs))));
  }
  const these = sql`id between ${ids[0] ?? 0}::bigint and ${ids.at(-1) ?? 0}::bigint`;

  const ms = await timed(async () => {
    await engine.set("queue", "default", "paused", undefined);
    while (await hasJobs(sql, { state: "live", where: these, order: "id desc" })) await sleep(10);
  });
  const [{ count }] = await sql<[{ count: number }]>`
    select count(*)::integer from (${selectJobs(sql, { state: "completed", where: these })}) j where attempts = 1`;
  if (count !== jobs.length)
    throw new Error(`${count} of ${jobs.length} jobs completed at their first attempt`);
  return (jobs.length / ms) * 1000;
}
