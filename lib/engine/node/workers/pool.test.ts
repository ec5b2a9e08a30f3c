import { rmSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { findJobs } from "../../../test-support/jobs";
import { descendantsOf, untilGone } from "../../../test-support/processes";
import { until } from "../../../test-support/until";
import { runNow, selectAttempts } from "../../store";

const CONFIG = `
import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
const untilOpen = async () => { while (!existsSync("open")) await delay(20); };
export default {
  setup() { if (existsSync("broken")) throw new Error("no licence key"); },
  shutdownGrace: "1s",
  connections: 2,
  pools: { default: { workers: 3, burst: 2, burstAfter: "200ms" }, shared: { workers: 1, jobsPerWorker: 50 } },
  queues: { shared: { pool: "shared" } },
  tasks: [
    ...["hog", "second-hog", "third-hog"].map((name) => ({ name, retries: 0, run: untilOpen })),
    { name: "herald", retries: 0, run: (_, ctx) => (ctx.log("Started"), untilOpen()) },
    { name: "quick", run: () => process.pid },
    { name: "mixed", run({ spin }) { while (spin && !existsSync("open")); } },
    { name: "connected", run: (_, ctx) => ctx.sql.begin(untilOpen) },
    { name: "crasher", retries: 0, async run() { await delay(300); process.kill(process.pid, "SIGKILL"); } },
  ],
};`;

let engine, box, sql, node;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  ({ box, sql } = engine);
  node = await engine.startNode({ name: "one" });
});
afterEach(() => engine.drain());
afterAll(() => engine.stop());

const many = (count, task, queue?) => box.enqueueMany(Array(count).fill({ task, queue }));
const nodeIs = (state) =>
  until(`the node is ${state}`, async () => (await engine.status("one")).state === state);
const pids = async () => (await engine.status("one")).workers.flatMap((worker) => worker.pid ?? []);

test("as many bad tasks as there are burst workers cannot keep another from starting", async () => {
  const [, , , waiting] = await many(6, "hog");
  await engine.statesAre("hog", { running: 3, ready: 3 });
  await many(3, "second-hog");
  await engine.statesAre("second-hog", { running: 1, ready: 2 });
  expect((await engine.run("quick")).attempts[0].worker).toBe("default-burst-2");
  expect((await box.getJob(waiting)).waitingFor).toMatchObject({
    reason: "pool-full",
    message: "Pool default is full: 3 of 3 workers are busy",
  });
  await engine.statesAre("hog", { running: 3, ready: 3 });
  await until("both are counted", async () => (await engine.status("one")).totalBurstWorkers === 2);
});

test("a full pool keeps a process on standby, which takes the place of a killed worker", async () => {
  const [first] = await many(4, "hog");
  await engine.statesAre("hog", { running: 3, ready: 1 });
  const standby = await until("one process has no place", async () => {
    const placed = await pids();
    const others = descendantsOf(node.pid).filter((pid) => !placed.includes(pid));
    return others.length === 1 && others[0];
  });
  const { worker } = (await engine.job(first, "running")).attempts[0];
  await engine.kill(first);
  await engine.statesAre("hog", { running: 3 });
  await until("it has the place", async () =>
    (await engine.status("one")).workers.some(({ name, pid }) => name === worker && pid === standby),
  );
});

test("quick jobs go in batches, and those behind one that spins are taken back", async () => {
  await many(2000, "mixed");
  await engine.drain();
  const [first] = await box.enqueueMany(
    Array.from({ length: 500 }, (_, n) => ({ task: "mixed", payload: { spin: n === 0 } })),
  );
  await engine.statesAre("mixed", { running: 1 });
  expect(
    await sql`select from signalbox.job_batch where ids[1] = ${first} and cardinality(ids) > 10`,
  ).toHaveLength(1);
  expect(await selectAttempts(sql, { task: "mixed", limit: 1 })).toHaveLength(0);
});

test("one process runs jobsPerWorker jobs, and no more", async () => {
  await many(60, "hog", "shared");
  await engine.statesAre("hog", { running: 50, ready: 10 });
  expect(new Set((await findJobs(sql, { state: "running" })).map(({ backend }) => backend)).size).toBe(1);
});

test("a job that crashes a shared worker fails alone", async () => {
  const neighbours = await many(2, "hog", "shared");
  const [crasher] = await many(1, "crasher", "shared");
  await until("it has crashed", async () =>
    (await box.getJob(crasher)).attempts.some((each) => each.outcome === "lost"),
  );
  engine.project.write({ open: "" });
  expect((await engine.job(crasher)).state).toBe("failed");
  for (const id of neighbours) expect((await engine.job(id)).state).toBe("completed");
});

test("ctx.sql stays within the node's budget of connections", async () => {
  await many(3, "connected");
  await engine.statesAre("connected", { running: 3 });
  const open = () =>
    sql`select from pg_stat_activity where datname = current_database() and application_name like 'signalbox:%'`;
  await until("two are open", async () => (await open()).length >= 2);
  await engine.run("quick");
  expect(await open()).toHaveLength(2);
});

test("a pause outlives a restart of the node, and running jobs go on under it", async () => {
  const [running] = await many(1, "hog");
  await engine.job(running, "running");
  await engine.set("node", "one", "runState", "paused");
  await nodeIs("paused");
  const id = await box.enqueue("quick");
  engine.project.write({ open: "" });
  expect((await engine.job(running)).state).toBe("completed");

  await node.stop();
  node = await engine.startNode({ name: "one" });
  await nodeIs("paused");
  expect(await box.getJob(id)).toMatchObject({ state: "ready", waitingFor: { reason: "paused" } });
  await engine.set("node", "one", "runState", undefined);
  expect((await engine.job(id)).state).toBe("completed");
});

test("a drain finishes what runs, takes no more, and ends the workers", async () => {
  await many(4, "hog");
  await engine.statesAre("hog", { running: 3, ready: 1 });
  await engine.set("node", "one", "runState", "draining");
  await nodeIs("draining");
  engine.project.write({ open: "" });
  await nodeIs("drained");
  await engine.statesAre("hog", { ready: 1 });
  await until("it has no workers", async () => (await pids()).length === 0);
  await engine.set("node", "one", "runState", undefined);
});

test("a node that is drained and resumed beside stuck jobs still has its burst workers", async () => {
  await many(3, "hog");
  await engine.statesAre("hog", { running: 3 });
  await engine.set("node", "one", "runState", "draining");
  await nodeIs("draining");
  await engine.set("node", "one", "runState", undefined);
  expect((await engine.run("quick")).attempts[0].worker).toMatch(/burst/);
});

test("urgent jobs that a transaction has locked keep no worker from other jobs", async () => {
  const urgent = Array.from({ length: 60 }, () => ({
    task: "hog",
    queue: "shared",
    priority: -1,
    runAt: "2099-01-01T00:00:00Z",
  }));
  const ids = await box.enqueueMany(urgent);
  await engine.set("queue", "shared", "paused", true);
  await engine.obeyed(["one"]);
  await runNow(sql, ids);
  await sql.begin(async (tx) => {
    await tx`select from signalbox.live_job for update`;
    await engine.set("queue", "shared", "paused", undefined);
    expect((await engine.job(await box.enqueue("quick", {}, { queue: "shared" }))).state).toBe("completed");
  });
});

test("a restart replaces every worker, and spends no retry", async () => {
  const [id] = await many(1, "herald");
  // A job shows once it is handed over. Until its handler starts, a restart takes it back with no attempt.
  await until("it has started", async () => (await box.getJob(id)).attempts[0]?.logs.length);
  await until("it shows", async () =>
    (await engine.status("one")).workers.some((worker) => worker.job?.id === id),
  );
  const before = await pids();
  await engine.set("node", "one", "restartAt", new Date().toISOString());
  await untilGone(before);
  engine.project.write({ open: "" });
  expect((await engine.job(id)).attempts.map((each) => each.outcome)).toEqual(["interrupted", "completed"]);
});

test("workers that fail to start say why, and jobs wait unspent", async () => {
  engine.project.write({ broken: "" });
  const before = await pids();
  await engine.set("node", "one", "restartAt", new Date().toISOString());
  await untilGone(before);
  const id = await box.enqueue("quick");
  await until("the cause shows", async () =>
    /fail to start: no licence key/.test((await box.getJob(id)).waitingFor.message),
  );
  rmSync(engine.project.path("broken"));
  expect((await engine.job(id)).attempts).toHaveLength(1);
});
