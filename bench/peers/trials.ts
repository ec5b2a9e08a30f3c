// One run of one contender, for each kind of row.
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Sql } from "../../db/connection";
import { monotonic } from "../../lib/runtime/clock";
import { countOf, type Contender, type Producer, type Running, type Work } from "./contender";
import { meterCost, type Cost } from "./cost";
import type { Database } from "./databases";
import { readSeen, type Seen } from "./handlers";

export interface Trial {
  /** By the heading of their column. */
  figures: Record<string, number>;
  jobs: number;
  cost: Cost;
  /** It was stopped before it had drained the backlog. */
  cutShort?: boolean;
}

export const RATE = "Jobs a second";
const POLL_MS = 20;
// A peer on its defaults would take minutes, or days, over a backlog.
const DEFAULTS_MS = Number(process.env.DEFAULTS_MS ?? 2000);
const LONGEST_MS = 300_000;
const WARM_UP = 200;

/** Checks, once the consumers have stopped, that each of the jobs that `use` counts as done has run once. */
async function withConsumers<T extends { jobs: number }>(
  contender: Contender,
  url: string,
  work: Work,
  use: (consumers: Running) => Promise<T>,
): Promise<T & { seen: Seen }> {
  const records = mkdtempSync(join(process.env.SIGNALBOX_TEST_TMP ?? tmpdir(), "records-"));
  const consumers = await contender.consumers(url, work, records);
  const result = await use(consumers).finally(() => consumers.stop());
  return { ...result, seen: readSeen(records, result.jobs) };
}

/** When the look began that found every outcome stored, or else when time ran out. */
async function drainedAt(contender: Contender, sql: Sql, deadline: number): Promise<number> {
  for (;;) {
    const now = monotonic();
    if (now >= deadline || !(await contender.unfinished(sql))) return now;
    await sleep(POLL_MS);
  }
}

export function drain(
  contender: Contender,
  { url, sql }: Database,
  work: Work,
  total: number,
): Promise<Trial> {
  return withConsumers(contender, url, work, async (consumers) => {
    const readCost = await meterCost(sql, consumers.pids);
    const bounded = contender.kind === "defaults";
    const from = monotonic();
    await consumers.go();
    const to = await drainedAt(contender, sql, from + (bounded ? DEFAULTS_MS : LONGEST_MS));
    const [cost, jobs] = await Promise.all([readCost(), contender.done(sql, total)]);
    if (jobs !== total && !bounded) throw new Error(`${contender.name} completed ${jobs} of ${total} jobs`);
    return { figures: { [RATE]: (jobs / (to - from)) * 1000 }, jobs, cost, cutShort: jobs < total };
  });
}

/** Jobs come one at a time, at uneven gaps of 10 ms on average, to consumers that have nothing else to do. */
export async function idleStart(
  contender: Contender,
  { url, sql }: Database,
  work: Work,
  count: number,
): Promise<Trial> {
  const producer = await contender.producer(url, 1);
  // pg-boss on its defaults takes a job every 2 s, so only a lone one finds it idle.
  const [warmUp, timed] = contender.name === "pg-boss, defaults" ? [0, 1] : [WARM_UP, count];
  const { seen, ...trial } = await withConsumers(contender, url, work, async (consumers) => {
    await consumers.go();
    await sleep(200);
    const readCost = await meterCost(sql, consumers.pids);
    for (let n = 0; n < warmUp + timed; n++) {
      await producer.add({ task: "task0", payload: { n, sentAt: monotonic() } });
      await sleep(n < warmUp - 1 ? 2 : 5 + ((n * 7) % 11));
    }
    await drainedAt(contender, sql, monotonic() + LONGEST_MS);
    return { jobs: warmUp + timed, cost: await readCost() };
  }).finally(() => producer.close());
  const delays = seen.delaysMs.filter((_, at) => (seen.numbers[at] ?? 0) >= warmUp).sort((a, b) => a - b);
  const percentile = (share: number): number => delays[Math.ceil(delays.length * share) - 1] ?? NaN;
  return { ...trial, figures: { "p50, ms": percentile(0.5), "p99, ms": percentile(0.99) } };
}

/** `callers` each make one call after another, of `batch` jobs. A tenth as many again go first, untimed. */
export async function enqueue(
  contender: Contender,
  { url, sql }: Database,
  { total, batch, callers }: { total: number; batch: number; callers: number },
): Promise<Trial> {
  let added = 0;
  async function addUpTo(producer: Producer, limit: number): Promise<void> {
    const next = (): { task: string; payload: { n: number } } => ({ task: "task0", payload: { n: added++ } });
    const call = (): Promise<unknown> =>
      batch === 1 ? producer.add(next()) : producer.addMany(Array.from({ length: batch }, next));
    await Promise.all(
      Array.from({ length: callers }, async () => {
        while (added < limit) await call();
      }),
    );
  }
  const onlookers = await contender.onlookers?.(url);
  const producer = await contender.producer(url, callers);
  try {
    await addUpTo(producer, total / 10);
    const [warmUp, readCost] = [added, await meterCost(sql, [])];
    const from = monotonic();
    await addUpTo(producer, warmUp + total);
    const [ms, cost, jobs] = [monotonic() - from, await readCost(), added - warmUp];
    const stored = await countOf(sql, contender.table);
    if (stored !== added) throw new Error(`${contender.name} stored ${stored} of ${added} jobs`);
    return { figures: { [RATE]: (jobs / ms) * 1000 }, jobs, cost };
  } finally {
    await Promise.all([producer.close(), onlookers?.stop()]);
  }
}
