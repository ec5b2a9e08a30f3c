// Each prefetch against fast, slow and mixed jobs, and the drain rate beside a million held jobs.
import { createEngine, type Engine } from "../lib/testing/engine";
import { drainRate, median, repeat, spread } from "./support/measure";

const RUNS = Number(process.env.RUNS ?? 3);
const HELD = 1_000_000;
const PREFETCHES = ["none", 5, 100, "auto"] as const;
const CONFIG = `
const run = ({ ms }, ctx) => (ms ? ctx.sleep(ms) : undefined);
export default {
  queues: { held: {} },
  tasks: [
    ...["fast", "slow", "mixed"].map((name) => ({ name, run })),
    { name: "held", queue: "held", run },
    { name: "held-by-key", queue: "held", concurrency: 1, concurrencyKey: "tenant", run },
  ],
};`;

function jobs(
  count: number,
  task: string,
  ms: (n: number) => number = (): number => 0,
): { task: string; payload: object }[] {
  return Array.from({ length: count }, (_, n) => ({ task, payload: { ms: ms(n) } }));
}

// The slow jobs go first, which starts every worker. One mixed job in 200 is slow, at places scattered by a multiplicative hash.
const WORK = {
  slow: jobs(48, "slow", () => 200),
  fast: jobs(20_000, "fast"),
  mixed: jobs(10_000, "mixed", (n) => ((Math.imul(n + 1, 2654435761) >>> 8) % 200 === 0 ? 200 : 0)),
};

async function prefetchTable(engine: Engine): Promise<void> {
  const table: Record<string, Record<string, string>> = {};
  for (const [kind, work] of Object.entries(WORK)) {
    await drainRate(engine, "bench", work);
    const rates = PREFETCHES.map((): number[] => []);
    for (let run = 0; run < RUNS; run++) {
      for (const [index, prefetch] of PREFETCHES.entries()) {
        await engine.set("queue", "default", "prefetch", prefetch);
        await engine.sql`vacuum analyze signalbox.job`;
        rates[index]?.push(await drainRate(engine, "bench", work));
      }
    }
    const medians = rates.map(median);
    table[`${kind}, jobs a second`] = {
      ...Object.fromEntries(
        PREFETCHES.map((prefetch, index) => [`prefetch ${prefetch}`, spread(rates[index] ?? [])]),
      ),
      "auto / best fixed": ((medians.at(-1) ?? 0) / Math.max(...medians.slice(0, -1))).toFixed(2),
    };
  }
  console.table(table);
}

async function besideHeldJobs(engine: Engine): Promise<void> {
  const { sql } = engine;
  const work = jobs(50_000, "fast");
  const rates = (): Promise<number[]> =>
    repeat(RUNS, async () => {
      await sql`vacuum analyze signalbox.job`;
      return drainRate(engine, "bench", work);
    });
  async function hold(task: string): Promise<void> {
    await sql`
      insert into signalbox.job (task, queue, state, payload, concurrency_key)
      select ${task}, 'held', 'ready', '{"ms": 3600000, "tenant": "a"}', ${task === "held" ? "" : "a"}
      from generate_series(1, ${HELD}::integer)`;
    await sql`checkpoint`;
  }

  const results: Record<string, number[]> = { nothing: await rates() };
  await engine.set("queue", "held", "paused", true);
  await engine.obeyed(["bench"]);
  await hold("held");
  results["a pause"] = await rates();
  await engine.set("queue", "held", "concurrency", 1);
  await engine.set("queue", "held", "paused", undefined);
  results["a queue's limit"] = await rates();
  await sql`delete from signalbox.job`;
  await engine.set("queue", "held", "concurrency", undefined);
  await hold("held-by-key");
  results["a key's limit"] = await rates();

  const alone = median(results.nothing ?? []);
  const rows = Object.entries(results).map(([what, each]) => [
    `A million held by ${what}`.replace("A million held by nothing", "None held"),
    { "jobs a second": spread(each), ratio: (median(each) / alone).toFixed(2) },
  ]);
  console.table(Object.fromEntries(rows));
}

const engine = await createEngine(CONFIG);
const node = await engine.startNode({ name: "bench" });
try {
  await prefetchTable(engine);
  await besideHeldJobs(engine);
} finally {
  await node.kill();
  await engine.stop();
}
