import { readFileSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { countJobs, countStates, findJobs } from "../../../test-support/jobs";
import { startTcpProxy } from "../../../test-support/tcp-proxy";
import { until } from "../../../test-support/until";

const TASKS = 300;
const CONFIG = `import { appendFileSync, existsSync } from "node:fs";
export default {
  pools: { default: { workers: 2, burst: 0 } },
  tasks: [
    ...Array.from({ length: ${TASKS} }, (_, n) => ({ name: "task" + n, run: ({ n }) => n })),
    { name: "fragile", retries: 0, run({ n, fate }) {
      appendFileSync("ran", n + "\\n");
      if (fate === "dies") process.kill(process.pid, "SIGKILL");
      while (fate === "spins");
    } },
    { name: "large", run: ({ large }) => (large ? "x".repeat(900_000) : undefined) },
    { name: "nap", run: () => new Promise((resolve) => setTimeout(resolve, 10)) },
  ],
};`;

let engine, box, sql, node;
beforeAll(async () => void ({ box, sql } = engine = await createEngine(CONFIG)));
afterEach(() => node.stop());
afterAll(() => engine.stop());

const enqueue = (count, job) => box.enqueueMany(Array.from({ length: count }, (_, n) => job(n)));

test("a new node takes hundreds of tasks' jobs many lanes to a claim, and each gets its own result", async () => {
  const ids = await enqueue(30 * TASKS, (n) => ({
    task: `task${n % TASKS}`,
    payload: { n },
    queue: "default",
    priority: 0,
  }));
  node = await engine.startNode();
  await engine.drain();
  expect((await findJobs(sql, { id: ids })).map(({ result }) => result)).toEqual(ids.map((_, n) => n));
  const [{ lanes }] =
    await sql`select max(count)::integer as lanes from (select count(*) from signalbox.job_batch group by claimed_at) as claims`;
  expect(lanes).toBeGreaterThan(5);
});

test.each(["dies", "spins"])(
  "a job that %s in the middle of a flood is the one blamed, and no other runs twice",
  async (fate) => {
    node = await engine.startNode();
    engine.project.write({ ran: "" });
    const ids = await enqueue(4000, (n) => ({ task: "fragile", payload: { n, fate: n === 3333 && fate } }));
    if (fate === "spins") {
      await engine.job(ids[3333], "running");
      await engine.kill(ids[3333]);
    }
    await engine.drain();
    const ended = fate === "dies" ? "failed" : "killed";
    expect([(await box.getJob(ids[3333])).state, await countStates(sql, { id: ids })]).toEqual([
      ended,
      { completed: 3999, [ended]: 1 },
    ]);
    expect(readFileSync(engine.project.path("ran"), "utf8").trim().split("\n")).toHaveLength(4000);
  },
);

test("while outcomes cannot be stored, a node takes in only a few megabytes of them", async () => {
  node = await engine.startNode({ name: "full" });
  await enqueue(2000, () => ({ task: "large" }));
  await engine.drain();
  await sql.begin(async (tx) => {
    await tx`lock table signalbox.job_history in share mode`;
    await enqueue(60, () => ({ task: "large", payload: { large: true } }));
    let looks = 0;
    await until(
      "it has stopped taking them",
      async () => (await engine.status("full")).totalJobs > 2002 && ++looks > 10,
    );
    expect((await engine.status("full")).totalJobs).toBeLessThan(2030);
  });
  await engine.drain();
  expect(await countJobs(sql, { task: "large", state: "completed", attempts: 1 })).toBe(2060);
});

test("far from the database, a worker is sent its next jobs before it has finished the last", async () => {
  const proxy = await startTcpProxy(engine.url, 20);
  node = await engine.startNode({ databaseUrl: proxy.url });
  await enqueue(300, () => ({ task: "nap" }));
  await until(
    "the workers hold more than a batch of 25 ms each",
    async () => (await countJobs(sql, { task: "nap", state: "prefetched" })) > 20,
  );
  await engine.drain();
  await node.stop();
  await proxy.close();
});
