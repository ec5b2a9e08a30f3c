import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { spawnConsole } from "../../../test-support/cli";
import { createEngine } from "../../../test-support/engine";
import { readRuns, RECORDING } from "../../../test-support/handler-records";
import { findJobs } from "../../../test-support/jobs";
import { until } from "../../../test-support/until";
import { requestStack } from "../../store";

const CONFIG = `${RECORDING}
import { writeFileSync } from "node:fs";
export default {
  pools: { default: { workers: 2, burst: 0 } },
  deliveries: { file: { root: "./reports" } },
  tasks: [
    { name: "gate", run: gated(50) },
    { name: "cheap", lightweight: true, run: () => "done" },
    { name: "fan", coordinator: true, run: (options, ctx) => ctx.fanOut(options) },
    { name: "report", run: ({ completed }) => ({ filename: "count.txt", contentType: "text/plain", body: completed + " done" }) },
    { name: "start", run: ({ task, payload }, ctx) => ctx.handOff(task, payload) },
    { name: "remote", run: async (payload, ctx) => (await gated(200)(payload, ctx), payload) },
    { name: "hang", timeout: "1500ms", retries: 0, async run(_, ctx) {
      await ctx.sleep("1h"); // hangs here
    } },
    { name: "poll", retries: 0, run: recorded(({ wait }, ctx) => existsSync("ready-" + ctx.job.id) ? ctx.job.attempt : ctx.snooze(wait)) },
    { name: "approve", backoff: 1, run: recorded(async ({ timeout = "1h", early, failOnce }, ctx) => {
      if (ctx.resumed && failOnce && ctx.job.attempt === 1) throw new Error("once");
      if (ctx.resumed) return ctx.resumed;
      const callback = await ctx.callback();
      writeFileSync("callback-" + ctx.job.id, JSON.stringify(callback));
      if (early) ctx.log(await (await fetch(callback.url, { method: "POST", body: '"early"' })).text());
      return ctx.waitFor(callback, { timeout });
    }) },
    { name: "misuse", async run({ how }, ctx) {
      if (how === "unreturned") return void ctx.snooze("1s");
      if (how === "duration") return ctx.snooze("soon");
      if (how === "foreign") return ctx.waitFor({ token: "x" }, { timeout: "1s" });
      if (how === "timeout") return ctx.waitFor(await ctx.callback());
      return ctx.handOff("remot");
    } },
  ],
};`;

let engine, node, server;
async function start() {
  [server, node] = await Promise.all([
    spawnConsole({ databaseUrl: engine.url }),
    engine.startNode({ name: "one" }),
  ]);
}
let atStart;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  await start();
  atStart = await engine.status("one");
});
afterAll(async () => {
  await server.stop();
  await engine.stop();
});

const callbackOf = (id) => JSON.parse(readFileSync(engine.project.path(`callback-${id}`), "utf8"));
const post = (token, body) => fetch(`${server.url}/api/v1/callbacks/${token}`, { method: "POST", body });
const runsOf = (id) => readRuns(engine.project).filter((run) => run.id === id);

test("the coordinator, lightweight and async pools are there, and cold until used", () => {
  const { pools, workers } = atStart;
  expect(Object.fromEntries(pools.map(({ name, workers: size }) => [name, size]))).toMatchObject({
    coordinator: 2,
    lightweight: 0,
    async: 1,
  });
  expect(workers.filter(({ pool, state }) => pool !== "default" && state !== "cold")).toEqual([]);
});

test("with the normal pool full, lightweight items wait at pool size 0 and run once it is resized to 2", async () => {
  await engine.box.enqueueMany([{ task: "gate" }, { task: "gate" }]);
  await engine.statesAre("gate", { running: 2 });
  const id = await engine.box.enqueue("fan", { targets: [1, 2, 3, 4], stages: ["cheap"] });
  await engine.statesAre("cheap", { ready: 4 });
  const waitsFor = async () => (await server.api.get("/jobs?task=cheap&state=ready")).items[0].waitingFor;
  await until("the full pool is named", async () =>
    (await waitsFor()).message.startsWith("Pool default is full"),
  );
  const poolOfCheap = async () =>
    (await server.api.get("/tasks")).items.find(({ name }) => name === "cheap").pool;
  expect(await poolOfCheap()).toBe("default");

  await server.api.patch("/pools/lightweight", { workers: 2 });
  expect((await engine.job(id)).state).toBe("completed");
  const items = await findJobs(engine.sql, { state: "finished", parentId: id });
  expect(items.map(({ worker }) => worker.split("-")[0])).toEqual(Array(4).fill("lightweight"));
  expect(await poolOfCheap()).toBe("lightweight");
  const { items: queues } = await server.api.get("/queues");
  expect(queues.find(({ name }) => name === "default").otherPools).toEqual(["coordinator", "lightweight"]);
  await engine.statesAre("gate", { running: 2 });

  await server.api.patch("/pools/lightweight", { workers: null });
  await engine.drain();
  await engine.obeyed(["one"]);
  expect((await engine.run("cheap")).attempts[0].worker).toMatch(/^default-/);
});

test("a job names the pool that it waits for", async () => {
  await engine.set("pool", "coordinator", "workers", 0);
  await engine.obeyed(["one"]);
  const id = await engine.box.enqueue("fan", { targets: [], stages: ["cheap"] });
  expect((await engine.box.getJob(id)).waitingFor).toMatchObject({
    message: "Pool coordinator has no workers",
  });
  await engine.set("pool", "coordinator", "workers", undefined);
  await engine.job(id, "completed");
});

test("one process holds 200 handed-off waits, and leaves the workers free", async () => {
  const payloads = Array.from({ length: 200 }, (_, n) => ({ task: "remote", payload: { n, text: "a\0b" } }));
  const [id] = await engine.box.enqueueMany(payloads.map((payload) => ({ task: "start", payload })));
  await engine.statesAre("remote", { running: 200 });
  await until("the status shows it", async () =>
    (await engine.status("one")).workers.some(({ name, running }) => name === "async-1" && running === 200),
  );
  expect(await engine.box.getJob(id)).toMatchObject({ task: "start", step: "remote", queue: "async" });
  expect((await engine.run("cheap")).state).toBe("completed");

  await engine.drain();
  // History has what was enqueued, so a rerun starts from the beginning.
  expect(await engine.job(id)).toMatchObject({
    task: "start",
    queue: "default",
    payload: payloads[0],
    result: payloads[0].payload,
    attempts: [
      { number: 1, outcome: "continued" },
      { number: 1, outcome: "completed", worker: "async-1" },
    ],
  });
});

test("a handed-off job keeps its timeout, stack and kill", async () => {
  const [late, killed] = await engine.box.enqueueMany(
    ["hang", "remote"].map((task) => ({ task: "start", payload: { task } })),
  );
  const { outcome, stack } = (await engine.job(late)).attempts.at(-1);
  expect(outcome).toBe("timeout");
  expect(stack.source.lines[stack.source.line - stack.source.firstLine]).toContain("hangs here");
  expect((await requestStack(engine.sql, killed)).frames.some((frame) => frame.user)).toBe(true);
  expect(await engine.kill(killed)).toBe("killed");
});

test("replacing a key that has been handed off queues a successor", async () => {
  await engine.set("queue", "async", "paused", true);
  await engine.obeyed(["one"]);
  const enqueue = () => engine.box.enqueue("start", { task: "cheap" }, { key: "k", keyMode: "replace" });
  const first = await enqueue();
  await engine.statesAre("cheap", { ready: 1 });
  expect(await enqueue()).not.toBe(first);
  await engine.set("queue", "async", "paused", undefined);
  await engine.drain();
});

test("a snooze spends no attempt", async () => {
  const id = await engine.box.enqueue("poll", { wait: 20 });
  await until("it has run three times", () => runsOf(id).length >= 3);
  engine.project.write({ [`ready-${id}`]: "" });
  expect(await engine.job(id)).toMatchObject({ state: "completed", result: 1 });
});

test("a callback resumes its job once, and a snooze goes on, after every process has been restarted", async () => {
  const id = await engine.box.enqueue("approve");
  const snoozer = await engine.box.enqueue("poll", { wait: "1h" });
  expect((await engine.job(id, "parked")).waitingFor.reason).toBe("callback");
  expect((await engine.job(snoozer, "scheduled")).waitingFor.message).toContain("snoozed");
  const { token, url } = callbackOf(id);
  expect(url).toBe(`${server.url}/api/v1/callbacks/${token}`);
  expect(Buffer.from(token, "base64url")).toHaveLength(32);
  await Promise.all([node.kill(), server.kill()]);
  await start();

  expect((await post(token, "{not json")).status).toBe(400);
  expect((await post(token, JSON.stringify("x".repeat(2 ** 20)))).status).toBe(413);
  expect((await post(`${token}x`, "1")).status).toBe(404);
  const replies = await Promise.all([1, 2, 3, 4].map(() => post(token, '{\n"ok": "a\\u0000b"}')));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409]);
  expect((await engine.job(id)).result).toEqual({ data: { ok: "a\0b" } });
  expect(runsOf(id)).toHaveLength(2);
  expect(await engine.sql`select from signalbox.audit a where strpos(a::text, ${token}) > 0`).toHaveLength(0);

  engine.project.write({ [`ready-${snoozer}`]: "" });
  await server.api.post(`/jobs/${snoozer}/run-now`);
  await engine.job(snoozer, "completed");
});

test("a callback that comes before the job has parked is kept, also for a retry", async () => {
  const job = await engine.run("approve", { early: true, failOnce: true });
  expect(job.result).toEqual({ data: "early" });
  expect(JSON.parse(job.attempts[0].logs[0].message)).toEqual({ jobId: job.id, resumed: false });
});

test("a callback that never comes ends in the timeout, and a parked job can be killed", async () => {
  const [late, killed] = await engine.box.enqueueMany(
    [200, "1h"].map((timeout) => ({ task: "approve", payload: { timeout } })),
  );
  expect((await engine.job(late)).result).toEqual({ timedOut: true });
  await engine.job(killed, "parked");
  expect(await engine.kill(killed)).toBe("killed");
  for (const id of [late, killed])
    expect([404, 409]).toContain((await post(callbackOf(id).token, "1")).status);
});

test("a subscription's task may fan out, and onSettled returns its report", async () => {
  const { id } = await server.api.post("/subscriptions", {
    name: "Count",
    cron: "0 0 1 1 *",
    timezone: "UTC",
    task: "fan",
    params: { targets: [1, 2], stages: ["cheap"], onSettled: "report" },
    destination: { type: "file", path: "count.txt" },
  });
  await server.api.post(`/subscriptions/${id}/run-now`);
  await until(
    "it is delivered",
    async () => (await server.api.get("/deliveries")).items[0].state === "delivered",
  );
  expect(readFileSync(engine.project.path("reports/count.txt"), "utf8")).toBe("2 done");
});

test.each([
  ["unreturned", 'write "return ctx.snooze(…)"'],
  ["duration", "ctx.snooze: expected a duration"],
  ["foreign", "was not made by this job"],
  ["timeout", "ctx.waitFor: timeout: expected a duration"],
  ["task", 'Did you mean "remote"?'],
])("a misuse fails at once: %s", async (how, message) => {
  const job = await engine.run("misuse", { how });
  expect(job).toMatchObject({ state: "failed", attempts: [{}] });
  expect(job.error.message).toContain(message);
});
