import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { runCli } from "../../../test-support/cli";
import { createEngine } from "../../../test-support/engine";
import { peak, readRuns, RECORDING } from "../../../test-support/handler-records";
import { startLocalConsole } from "../../../test-support/local-console";
import { until } from "../../../test-support/until";
import { requestStack } from "../../store";

const CONFIG = `${RECORDING}
import { execSync } from "node:child_process";
const spin = () => { while (!existsSync("open")); };
const waitAtGate = async () => { while (!existsSync("open")) await delay(100); };
export default {
  pools: { default: { workers: 2, burst: 0 }, "io-tasks": { workers: 1 } },
  queues: { fixed: { prefetch: 2 }, three: { concurrency: 3 } },
  tasks: [
    { name: "call", io: true, queue: "fixed", run: waitAtGate },
    { name: "plain", run: waitAtGate },
    { name: "both", io: true, lightweight: true, coordinator: false, run() {} },
    { name: "fan", coordinator: true, run: (options, ctx) => ctx.fanOut(options) },
    { name: "capped", io: true, concurrency: 4, run: gated(50) },
    { name: "queued", io: true, queue: "three", run: gated(50) },
    { name: "keyed", io: true, concurrency: 1, concurrencyKey: "tenant", run: gated(50) },
    { name: "rated", io: true, rateLimit: { max: 5, per: "1h" }, run() {} },
    { name: "query", io: true, retries: 0, run: ({ n }, ctx) => ctx.sql.begin(async (tx) => {
      await tx\`select 1\`;
      return (await ctx.sql\`select \${n}::integer as n\`)[0].n;
    }) },
    { name: "busy", io: true, async run() {
      while (!existsSync("open")) {
        for (const end = Date.now() + 10; Date.now() < end; );
        await new Promise(setImmediate);
      }
    } },
    { name: "sleep", io: true, async run(_, ctx) {
      await ctx.sleep("1h"); // sleeps here
    } },
    { name: "late", io: true, timeout: "500ms", retries: 0, async run(_, { signal }) {
      await delay(3_600_000, undefined, { signal }); // waits here
    } },
    { name: "deaf", io: true, timeout: "200ms", retries: 0, run: async () => void (await delay(3_600_000)) },
    { name: "hasty", io: true, timeout: "1500ms", retries: 0, async run(_, { job }) {
      if (existsSync("ran-" + job.id)) return;
      appendFileSync("ran-" + job.id, "");
      await waitAtGate();
    } },
    { name: "cache", io: true, run({ n }) { globalThis.cache = Array.from({ length: n }, (_, n) => ({ n, name: "row" + n })); } },
    { name: "spin", io: true, retries: 0, run: spin },
    { name: "block", io: true, retries: 0, run: () => void execSync("until [ -e open ]; do sleep 0.1; done") },
    { name: "crash", io: true, retries: 0, run: () => process.exit(1) },
  ],
};`;

let engine, server, node;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  node = await engine.startNode({ name: "one" });
  server = await startLocalConsole(engine.url);
});
afterEach(() => engine.drain());
afterAll(async () => {
  await server.stop();
  await engine.stop();
});

const enqueue = (task, count, payload = (n) => ({ n })) =>
  engine.box.enqueueMany(Array.from({ length: count }, (_, n) => ({ task, payload: payload(n) })));
const taskView = async (name) => (await server.api.get("/tasks")).items.find((task) => task.name === name);
const outcomesOf = async (id) => (await engine.job(id)).attempts.map(({ outcome }) => outcome);
const poolsOf = async (id) =>
  (await engine.job(id)).attempts.map(({ worker }) => worker.replace(/-\d+$/, ""));

async function running(task, count) {
  const ids = await enqueue(task, count);
  await engine.statesAre(task, { running: count });
  return ids;
}

async function liftSuspension(task) {
  await server.api.patch(`/tasks/${task}`, { io: false });
  await engine.obeyed(["one"]);
  await server.api.patch(`/tasks/${task}`, { io: true });
  await engine.obeyed(["one"]);
}

test("300 jobs run at once in one process, whatever the prefetch, and wait out their queue's pause", async () => {
  await engine.set("queue", "fixed", "paused", true);
  await engine.obeyed(["one"]);
  const [first] = await enqueue("call", 300);
  await engine.run("both");
  await engine.statesAre("call", { ready: 300 });
  await engine.set("queue", "fixed", "paused", undefined);
  await engine.statesAre("call", { running: 300 });
  await engine.drain();
  expect(await engine.job(first)).toMatchObject({ queue: "fixed", attempts: [{ worker: "io-tasks-1" }] });
});

test("the limits of its task, its keys and its queue hold", async () => {
  await Promise.all([enqueue("capped", 20), enqueue("queued", 20)]);
  await enqueue("keyed", 20, (n) => ({ tenant: n % 5 }));
  const expected = { capped: 4, queued: 3, keyed: 5 };
  for (const [task, most] of Object.entries(expected))
    await engine.statesAre(task, { running: most, ready: 20 - most });
  await engine.drain();
  for (const [task, most] of Object.entries(expected))
    expect(peak(readRuns(engine.project).filter((run) => run.task === task))).toBe(most);

  await enqueue("rated", 20);
  await engine.statesAre("rated", { ready: 15 });
  await engine.set("task", "rated", "rateLimit", null);
});

test("maxRunning holds, and the most urgent job gets the room", async () => {
  await engine.set("engine", "engine", "maxRunning", 2);
  await engine.obeyed(["one"]);
  const ids = await engine.box.enqueueMany([5, 5, 5, -1, -1].map((priority) => ({ task: "call", priority })));
  await engine.statesAre("call", { running: 2, ready: 3 });
  for (const id of ids.slice(3)) await engine.job(id, "running");
  await engine.set("engine", "engine", "maxRunning", undefined);
});

test("io comes before another flag, holds for work items, and lapses while its pool has no workers", async () => {
  const { id } = await engine.run("fan", { targets: [1, 2], stages: ["both"] });
  const { items } = await server.api.get(`/jobs?parent=${id}&state=completed`);
  expect(await Promise.all(items.map((item) => poolsOf(item.id)))).toEqual([["io-tasks"], ["io-tasks"]]);

  await engine.set("pool", "io-tasks", "workers", 0);
  await engine.obeyed(["one"]);
  expect(await poolsOf((await engine.run("both")).id)).toEqual(["default"]);
  expect((await taskView("both")).pool).toBe("default");
  await engine.set("pool", "io-tasks", "workers", undefined);
  await engine.obeyed(["one"]);
});

test("an operator switches it on halfway through a backlog, and off again", async () => {
  const ids = await enqueue("plain", 50);
  await engine.statesAre("plain", { running: 2, ready: 48 });
  expect((await engine.box.getJob(ids[49])).waitingFor.cause).toEqual({ kind: "pool", name: "default" });

  expect(await server.api.patch("/tasks/plain", { io: true, expected: { io: false } })).toMatchObject({
    io: true,
    configuredIo: false,
    pool: "io-tasks",
  });
  await engine.statesAre("plain", { running: 50 });
  await engine.drain();
  expect([await poolsOf(ids[0]), await poolsOf(ids[49])]).toEqual([["default"], ["io-tasks"]]);
  expect((await server.api.get("/overrides")).items).toContainEqual(
    expect.objectContaining({ name: "plain", setting: "io", value: true, configured: false }),
  );
  expect((await server.api.get("/audit?action=task.set-io")).items[0]).toMatchObject({
    target: "plain",
    before: { io: false },
    after: { io: true },
  });
  await expect(server.api.patch("/tasks/plain", { io: "yes" })).rejects.toThrow("expected true or false");

  const { stdout } = await runCli(["tasks", "set", "plain", "--io", "false"], { databaseUrl: engine.url });
  expect(stdout).toContain("io is false (was true)");
  expect(await taskView("plain")).toMatchObject({ io: false, ioChange: null, pool: "default" });
  await engine.obeyed(["one"]);
});

test("a switch outlasts a restart, and waiting jobs name the pool that they wait for", async () => {
  await server.api.patch("/tasks/plain", { io: true });
  await node.stop();
  node = await engine.startNode({ name: "one" });
  const [last] = (await enqueue("plain", 1100)).slice(-1);
  await until("it waits for a full pool", async () =>
    (await engine.box.getJob(last)).waitingFor?.message.startsWith("Pool io-tasks is full"),
  );
  await engine.drain();
  await server.api.patch("/tasks/plain", { reset: ["io"] });
  await engine.obeyed(["one"]);
});

test("hundreds of jobs share the connections, even if each queries beside its transaction", async () => {
  const ids = await enqueue("query", 200);
  await engine.drain();
  expect((await engine.job(ids[199])).result).toBe(199);
  expect((await server.api.get("/jobs?task=query&state=failed")).items).toEqual([]);
});

test("a job's stack is its own, and its kill spares the neighbours, even beside one that is often computing", async () => {
  const [[neighbour], [id]] = await Promise.all([running("busy", 1), running("sleep", 1)]);
  expect(await requestStack(engine.sql, id)).toMatchObject({
    mode: "awaiting",
    source: { line: engine.project.lineOf("signalbox.config.ts", "sleeps here") },
  });
  await engine.kill(id);
  await engine.drain();
  expect([await outcomesOf(id), await outcomesOf(neighbour)]).toEqual([["killed"], ["completed"]]);
});

test("jobs that time out together each keep their stack, and spare the neighbours", async () => {
  const [neighbour] = await running("call", 1);
  const jobs = await Promise.all((await enqueue("late", 100)).map((id) => engine.job(id)));
  const line = engine.project.lineOf("signalbox.config.ts", "waits here");
  for (const { attempts } of jobs)
    expect(attempts).toMatchObject([{ outcome: "timeout", stack: { source: { line } } }]);
  await engine.drain();
  expect(await outcomesOf(neighbour)).toEqual(["completed"]);
});

test("timeouts spare the neighbours in a worker with a large heap too", async () => {
  await engine.run("cache", { n: 2_200_000 });
  const [neighbour] = await running("call", 1);
  const jobs = await Promise.all((await enqueue("late", 3)).map((id) => engine.job(id)));
  for (const { attempts } of jobs)
    expect(attempts).toMatchObject([
      { outcome: "timeout", stack: { note: expect.stringContaining("large heap") } },
    ]);
  await engine.drain();
  expect(await outcomesOf(neighbour)).toEqual(["completed"]);
  // The worker goes, and its heap with it.
  await engine.kill((await running("call", 1))[0]);
});

test("a task that fills the pool holds up no other", async () => {
  await running("call", 500);
  const [id] = await enqueue("cache", 1);
  expect(await outcomesOf(id)).toEqual(["completed"]);
});

test("a handler that ignores its timeout is ended once its neighbours have finished", async () => {
  const [neighbour] = await running("call", 1);
  const [id] = await enqueue("deaf", 1);
  await until("its worker is on the way out", () => node.output().includes(`job ${id} has timed out`));
  await engine.drain();
  expect([await outcomesOf(id), await outcomesOf(neighbour)]).toEqual([["timeout"], ["completed"]]);
});

test.each(["spin", "block"])("a neighbour does not answer for a timeout that a %s caused", async (task) => {
  const [neighbour] = await running("hasty", 1);
  const [id] = await enqueue(task, 1);
  expect(await outcomesOf(neighbour)).toEqual(["interrupted", "completed"]);
  await until("the views know", async () => (await taskView(task)).pool === "default");
  expect(await taskView(task)).toMatchObject({ io: true, ioSuspensions: [{ node: "one" }] });
  await engine.drain();
  expect(await poolsOf(id)).toEqual(["io-tasks", "default"]);
  for (const name of [task, "hasty"]) await liftSuspension(name);
});

test(
  "a job that spins is moved to a process of its own, long before any timeout",
  { tags: "slow" },
  async () => {
    const [neighbour] = await running("call", 1);
    const [id] = await enqueue("spin", 1);
    await until("it is suspended", async () => (await taskView("spin")).ioSuspensions.length > 0, 30_000);
    expect((await taskView("call")).pool).toBe("io-tasks");
    await engine.drain();
    expect(await poolsOf(id)).toEqual(["io-tasks", "default"]);
    expect(await outcomesOf(neighbour)).toEqual(["interrupted", "completed"]);
    await liftSuspension("spin");
  },
);

test("a task whose crashes have twice interrupted another's jobs crashes alone from then on", async () => {
  const [neighbour] = await running("call", 1);
  const pools = [];
  for (let crash = 0; crash < 3; crash++) {
    await until("the neighbour runs", async () => {
      const { state, attempts } = await engine.box.getJob(neighbour);
      return (
        state === "running" && attempts.filter(({ outcome }) => outcome === "interrupted").length === crash
      );
    });
    pools.push(...(await poolsOf((await engine.run("crash")).id)));
  }
  await engine.drain();
  expect(pools).toEqual(["io-tasks", "io-tasks", "default"]);
  expect(await outcomesOf(neighbour)).toEqual(["interrupted", "interrupted", "completed"]);
  await liftSuspension("crash");
});
