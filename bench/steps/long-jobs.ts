import { setTimeout as sleep } from "node:timers/promises";
import { createEngine, type Engine } from "../../lib/test-support/engine";
import { hasLiveJobs } from "../../lib/test-support/jobs";
import { median, timed } from "../support/measure";
import { printTable, setting, whole } from "../support/report";

const STEPS = setting("STEPS", 10_000);
const RUNS = setting("RUNS", 3);
const CONFIG = `
const names = (count) => Array.from({ length: count }, (_, n) => "step-" + n);
const inTurn = (step) => async ({ count }, ctx) => { for (const name of names(count)) await step(ctx, name); };
const together = (step) => async ({ count }, ctx) => void (await Promise.all(names(count).map((name) => step(ctx, name))));
const plain = (ctx, name) => ctx.step(name, () => ({ name }));
export default { tasks: [
  { name: "plain", run: inTurn(plain) },
  { name: "sql", run: inTurn((ctx, name) => ctx.step.sql(name, async (tx) => (await tx\`select 1 as one\`)[0])) },
  { name: "sleeps", run: inTurn((ctx, name) => ctx.step.sleep(name, 1)) },
  { name: "children-in-turn", run: inTurn((ctx, name) => ctx.step.job(name, "child")) },
  { name: "plain-together", run: together(plain) },
  { name: "children", run: together((ctx, name) => ctx.step.job(name, "child")) },
  { name: "child", run: () => 1 },
] };`;
const CASES = Object.entries({
  plain: "Plain steps, one after another",
  sql: "`step.sql`, one after another",
  sleeps: "Sleeps of 1 ms, one after another",
  "children-in-turn": "Child jobs, one after another",
  "plain-together": "Plain steps, side by side",
  children: "Child jobs, side by side",
}).filter(([task]) => process.env.ONLY?.split(",").includes(task) ?? true);

/** Each of their steps takes milliseconds, so they run a tenth as many. */
const SLOW = ["sleeps", "children-in-turn"];

async function runJob({ box, sql }: Engine, task: string, count: number): Promise<number> {
  const id = await box.enqueue(task, { count });
  const ms = await timed(async () => {
    while (await hasLiveJobs(sql, { id })) await sleep(10);
  });
  const job = await box.getJob(id);
  const stored = await sql`select from signalbox.step where job_id = ${id} and state = 'completed'`;
  if (job?.state !== "completed" || stored.length !== count)
    throw new Error(`A job of ${task} is ${job?.state}, with ${stored.length} of ${count} steps`);
  return ms;
}

/** One job at a time on a warm node, with a tenth of the steps and then with all. */
export async function measureLongJobs(): Promise<void> {
  const engine = await createEngine(CONFIG);
  const rows: string[][] = [];
  try {
    await engine.startNode({ name: "bench" });
    for (const [task, title] of CASES) {
      const steps = SLOW.includes(task) ? Math.ceil(STEPS / 10) : STEPS;
      await runJob(engine, task, Math.ceil(steps / 50));
      const [short, long]: [number[], number[]] = [[], []];
      for (let run = 0; run < RUNS; run++) {
        short.push(await runJob(engine, task, Math.ceil(steps / 10)));
        long.push(await runJob(engine, task, steps));
      }
      rows.push([
        title,
        whole(steps),
        whole(median(short)),
        whole(median(long)),
        (median(long) / median(short)).toFixed(1),
      ]);
    }
  } finally {
    await engine.stop();
  }
  printTable(["One job of", "Steps", "A tenth of them, ms", "All, ms", "Ratio"], rows);
}
