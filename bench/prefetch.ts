// Each prefetch against fast, slow and mixed jobs.
import { createEngine, type Engine } from "../lib/test-support/engine";
import { drainRate, median, spread } from "./support/measure";

const RUNS = Number(process.env.RUNS ?? 3);
const PREFETCHES = ["none", 5, 100, "auto"] as const;
const CONFIG = `
const run = ({ ms }, ctx) => (ms ? ctx.sleep(ms) : undefined);
export default { tasks: ["fast", "slow", "mixed"].map((name) => ({ name, run })) };`;

function jobs(
  count: number,
  task: string,
  ms: (n: number) => number = (): number => 0,
): { task: string; payload: object }[] {
  return Array.from({ length: count }, (_, n) => ({ task, payload: { ms: ms(n) } }));
}

// The slow jobs go first, which starts every worker. One mixed job in 200 is slow, at places scattered by a multiplicative hash.
const WORK = {
  slow: jobs(24, "slow", () => 200),
  fast: jobs(10_000, "fast"),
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
        await engine.sql`vacuum analyze signalbox.live_job`;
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

const engine = await createEngine(CONFIG);
const node = await engine.startNode({ name: "bench" });
try {
  await prefetchTable(engine);
} finally {
  await node.kill();
  await engine.stop();
}
