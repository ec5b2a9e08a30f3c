// What it costs to measure where time and memory go. Two warm nodes, one with the measuring taken out, take turns at the
// same work. NODES pairs of them each do ROUNDS rounds.
import { join } from "node:path";
import { packageRoot } from "../db/package-root";
import { createEngine, type Engine } from "../lib/test-support/engine";
import { startHost } from "../lib/test-support/steady-load";
import { drainRate, median } from "./support/measure";
import { printTable, setting, whole } from "./support/report";

const host = await startHost(0);
const CONFIG = `export default { tasks: [
  { name: "noop", run() {} },
  { name: "call", async run(_, ctx) { await ctx.sql\`select 1\`; await (await fetch("${host.url}")).text(); } },
  { name: "paced", concurrency: 1, async run(_, ctx) {
    const from = performance.now();
    await ctx.sql\`select 1\`;
    await (await fetch("${host.url}")).text();
    const ms = performance.now() - from;
    await new Promise((done) => setTimeout(done, 40));
    return ms;
  } },
] };`;

const drain =
  (task: string, length: number) =>
  (engine: Engine): Promise<number> =>
    drainRate(
      engine,
      "bench",
      Array.from({ length }, () => ({ task })),
    ).then((rate) => 1e6 / rate);

/** So far apart that every one is sampled. It is the handler's own time that counts. */
async function paced({ box, job }: Engine): Promise<number> {
  const ids = await box.enqueueMany(Array.from({ length: 25 }, () => ({ task: "paced" })));
  await job(ids.at(-1) ?? "");
  return 1000 * median(await Promise.all(ids.map(async (id) => Number((await job(id)).result))));
}

const CASES = [
  { name: "A drain of no-op jobs", run: drain("noop", 40_000) },
  { name: "A drain of jobs with one query and one request", run: drain("call", 1500) },
  { name: "Such jobs one at a time, each of them sampled", run: paced },
].map((each) => ({ ...each, pairs: [] as [on: number, off: number][] }));

async function start(measuring: "on" | "off"): Promise<Engine> {
  const engine = await createEngine(CONFIG);
  const hook = join(packageRoot(), "bench", "support", "without-measuring.ts");
  await engine.startNode({ name: "bench", env: { MEASURING: measuring, NODE_OPTIONS: `--import ${hook}` } });
  return engine;
}

async function isMeasured({ sql }: Engine): Promise<boolean> {
  return (await sql`select from signalbox.task_stat where spent <> '{}' limit 1`).length > 0;
}

try {
  for (let nodes = 0; nodes < setting("NODES", 4); nodes++) {
    const [on, off] = await Promise.all([start("on"), start("off")]);
    try {
      for (const { run, pairs } of CASES)
        for (let round = -1; round < setting("ROUNDS", 8); round++) {
          const times = new Map<Engine, number>();
          for (const engine of round % 2 ? [on, off] : [off, on]) times.set(engine, await run(engine));
          if (round >= 0) pairs.push([times.get(on) ?? NaN, times.get(off) ?? NaN]);
        }
      if (!(await isMeasured(on)) || (await isMeasured(off)))
        throw new Error("The measuring was not taken out of one node");
    } finally {
      await Promise.all([on.stop(), off.stop()]);
    }
  }
} finally {
  await host.stop();
}

printTable(
  ["Work", "µs a job, measured", "Not measured", "Cost", "Its 95% interval"],
  CASES.map(({ name, pairs }) => {
    const costs = pairs.map(([on, off]) => 100 * (on / off - 1)).sort((a, b) => a - b);
    // Of a median, by the ranks that a sign test gives.
    const rank = Math.max(0, Math.floor(costs.length / 2 - Math.sqrt(costs.length)));
    const percent = (cost = NaN): string => `${cost.toFixed(1)}%`;
    const micros = [0, 1].map((arm) => median(pairs.map((pair) => pair[arm] ?? NaN)));
    return [
      name,
      ...micros.map((each) => (each < 100 ? each.toFixed(1) : whole(each))),
      percent(median(costs)),
      `${percent(costs[rank])} to ${percent(costs.at(-1 - rank))}`,
    ];
  }),
);
