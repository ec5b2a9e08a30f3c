// The drain rate of one queue beside a million jobs that a pause or a limit holds in another.
import { createEngine, type Engine } from "../lib/test-support/engine";
import { addBacklog, removeJobs } from "../lib/test-support/jobs";
import { drainRate, median, repeat, spread } from "./support/measure";

const RUNS = Number(process.env.RUNS ?? 3);
const HELD = 1_000_000;
const CONFIG = `
const run = ({ ms }, ctx) => (ms ? ctx.sleep(ms) : undefined);
export default {
  tasks: [
    { name: "fast", run },
    { name: "held", queue: "held", run },
    { name: "held-by-key", queue: "held", concurrency: 1, concurrencyKey: "tenant", run },
  ],
};`;

async function besideHeldJobs(engine: Engine): Promise<void> {
  const { sql } = engine;
  const work = Array.from({ length: 50_000 }, () => ({ task: "fast" }));
  const rates = (): Promise<number[]> =>
    repeat(RUNS, async () => {
      await sql`vacuum analyze signalbox.live_job`;
      return drainRate(engine, "bench", work);
    });
  async function hold(task: string): Promise<void> {
    await addBacklog(sql, HELD, {
      task,
      queue: "held",
      payload: { ms: 3_600_000, tenant: "a" },
      concurrencyKey: task === "held" ? "" : "a",
    });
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
  await removeJobs(sql, { state: "live" });
  await engine.set("queue", "held", "concurrency", undefined);
  await hold("held-by-key");
  results["a key's limit"] = await rates();

  const alone = median(results.nothing ?? []);
  const rows = Object.entries(results).map(([what, each]) => [
    what === "nothing" ? "None held" : `A million held by ${what}`,
    { "jobs a second": spread(each), ratio: (median(each) / alone).toFixed(2) },
  ]);
  console.table(Object.fromEntries(rows));
}

const engine = await createEngine(CONFIG);
const node = await engine.startNode({ name: "bench" });
try {
  await besideHeldJobs(engine);
} finally {
  await node.kill();
  await engine.stop();
}
