import { rmSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { stopJobs } from "../../engine/store/outcome/stop-jobs";
import { createEngine } from "../../test-support/engine";
import { peak, readRuns, RECORDING } from "../../test-support/handler-records";
import { findJobs, hasLiveJobs, removeJobs, untilNoJobIsLive } from "../../test-support/jobs";
import { startLocalConsole } from "../../test-support/local-console";
import { until } from "../../test-support/until";
import { expireFanOuts } from "./fan-out-chores";
import { rerunItems } from "./rerun-targets";

const CONFIG = `${RECORDING}
const step = (name) => ({ name, retries: 0, run: recorded(async ({ target, input, previous }) => {
  if (input?.ms) await delay(input.ms);
  if (input?.fail?.[name]?.includes(target) && !existsSync("mended")) throw new Error(name + " refused");
  return [...(previous ?? []), name];
}) });
export default {
  lease: "2s",
  pools: { default: { workers: 2, burst: 0, jobsPerWorker: 25 } },
  tasks: [
    { name: "fan", coordinator: true, run: ({ count, ...options }, ctx) =>
        ctx.fanOut({ targets: Array.from({ length: count }, (_, n) => n), ...options }) },
    { name: "inner", coordinator: true, run: ({ input }, ctx) => ctx.fanOut({ targets: [1, 2, 3], ...input }) },
    { name: "crash", coordinator: true, backoff: 1, run: (_, ctx) => ctx.fanOut({ stages: ["a"], targets: (async function* () {
        for (let n = 0; n < (ctx.job.attempt === 1 ? 10_001 : 3); n++) yield n;
        if (ctx.job.attempt === 1) process.exit(1);
      })() }) },
    { name: "flood", run: (_, ctx) => ctx.fanOut({ stages: ["a", "b"], targets: new Array(500_001).fill(0) }) },
    step("a"), step("b"), step("c"),
    { name: "echo", run: (payload) => payload },
    { name: "flaky", backoff: 1, run({ previous }, ctx) { if (ctx.job.attempt < 3) throw new Error("again"); return previous; } },
    { name: "gate", run: gated(50) },
    { name: "gate-odd", retries: 0, run(payload, ctx) { if (payload.target === 0) return ctx.sleep(600).then(() => { throw new Error("no"); }); return gated(50)(payload, ctx); } },
    { name: "sum-up", async run(payload, ctx) {
        const states = [];
        for await (const { state } of ctx.results(payload.jobId)) states.push(state);
        return { ...payload, read: states.length, firstStates: states.slice(0, 3) };
      } },
  ],
};`;

let engine, api, server;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  [server] = await Promise.all([startLocalConsole(engine.url), engine.startNode({ name: "one" })]);
  api = server.api;
});
afterAll(async () => {
  await server.stop();
  await engine.stop();
});

const results = async (id, options?) => {
  const all = [];
  for await (const result of engine.box.results(id, options)) all.push(result);
  return all;
};
const itemsOf = (id) => findJobs(engine.sql, { state: "finished", parentId: id });
const settled = (id) =>
  until("it has settled", async () => {
    const view = await api.get(`/jobs/${id}/fan-out`);
    return view.state === "settled" && view;
  });
function forgetRuns() {
  rmSync(engine.project.path("records"), { force: true });
}

test(
  "1,000 targets pass 3 stages in order on two nodes, though one is killed half-way",
  { tags: "slow" },
  async () => {
    forgetRuns();
    const doomed = await engine.startNode({ name: "two" });
    const options = { count: 1000, stages: ["a", "b", "c"], input: { ms: 40 }, onSettled: "sum-up" };
    const id = await engine.box.enqueue("fan", options);
    await until("it is half-way, and the second node has a share", async () => {
      const [{ ended }] = await engine.sql`select count(*)::int as ended from signalbox.work_item`;
      return ended >= 1500 && hasLiveJobs(engine.sql, { node: "two" });
    });
    await doomed.kill();

    const counts = { total: 1000, completed: 1000, failed: 0, cancelled: 0 };
    expect(await engine.job(id)).toMatchObject({ state: "completed", result: counts, fannedOut: true });
    expect((await results(id)).map(({ target, result }) => [target, result])).toEqual(
      Array.from({ length: 1000 }, (_, n) => [n, ["a", "b", "c"]]),
    );
    expect(await itemsOf(id)).toHaveLength(3000);
    const orders = Array.from({ length: 1000 }, () => "");
    for (const { task, payload } of readRuns(engine.project)) orders[payload.target as number] += task;
    expect(orders.filter((order) => !/^a+b+c+$/.test(order))).toEqual([]);

    expect(await findJobs(engine.sql, { state: "finished", id })).toHaveLength(1);
    const follow = await engine.job((await settled(id)).followJobId);
    expect(follow.result).toMatchObject({
      jobId: id,
      state: "completed",
      ...counts,
      input: { ms: 40 },
      read: 1000,
    });
    expect(await findJobs(engine.sql, { state: "finished", task: "sum-up" })).toHaveLength(1);
  },
);

test("when one of three items fails, the parent settles once, as failed and with counts", async () => {
  const job = await engine.run("fan", {
    count: 3,
    stages: ["a"],
    input: { fail: { a: [1] } },
    onSettled: "sum-up",
  });
  expect(job).toMatchObject({
    state: "failed",
    result: { total: 3, completed: 2, failed: 1, cancelled: 0 },
    error: { name: "FanOutError", message: "1 of 3 targets failed" },
    attempts: [{ outcome: "continued", worker: expect.stringMatching(/^coordinator-/) }],
  });
  expect(await findJobs(engine.sql, { state: "finished", id: job.id })).toHaveLength(1);
  const view = await settled(job.id);
  expect(view.failures.items).toMatchObject([{ stage: 0, error: "Error: a refused", count: 1 }]);
  expect((await engine.job(view.followJobId)).result.firstStates).toEqual([
    "completed",
    "failed",
    "completed",
  ]);
  expect(await results(job.id, { state: "failed" })).toMatchObject([
    { target: 1, error: "Error: a refused" },
  ]);
});

test("each stage has its own retries, values come back unchanged, and no targets is no wait", async () => {
  const targets = ["a\0b\n", { z: 1, a: ["\ud800"] }, null];
  const job = await engine.run("fan", { targets, stages: ["echo", "flaky"], input: "'\"\\" });
  expect((await results(job.id)).map(({ result }) => result)).toEqual(
    targets.map((target) => ({ target, input: "'\"\\", previous: null })),
  );
  expect((await api.get(`/jobs/${job.id}/targets`)).items.map(({ label }) => label)).toEqual([
    "a\0b\n",
    '{"z":1,"a":["\\ud800"]}',
    "null",
  ]);
  expect((await engine.run("fan", { count: 0, stages: ["a"] })).result).toMatchObject({ total: 0 });
});

test("maxParallel bounds the targets in flight, and none waits for another", async () => {
  forgetRuns();
  const job = await engine.run("fan", { count: 12, stages: ["a", "b"], input: { ms: 30 }, maxParallel: 3 });
  expect(job.state).toBe("completed");
  const runs = readRuns(engine.project);
  const spans = runs
    .filter((run) => run.task === "a")
    .map((run) => ({ ...run, to: runs.findLast((other) => other.payload.target === run.payload.target).to }));
  expect(peak(spans)).toBe(3);
  expect(runs.findIndex((run) => run.task === "b")).toBeLessThan(
    runs.findLastIndex((run) => run.task === "a"),
  );
});

test.each([
  [2, "completed", { completed: 18, failed: 2, cancelled: 0 }],
  ["10%", "completed", { completed: 18, failed: 2, cancelled: 0 }],
  ["5%", "failed", { completed: 4, failed: 2, cancelled: 14 }],
  [0, "failed", { completed: 3, failed: 1, cancelled: 16 }],
])("tolerate %s", async (tolerate, state, result) => {
  const options = { count: 20, stages: ["a"], input: { fail: { a: [3, 5] } }, maxParallel: 1, tolerate };
  expect(await engine.run("fan", options)).toMatchObject({ state, result });
});

test("past the tolerance, a running stage finishes and no further one starts", async () => {
  const id = await engine.box.enqueue("fan", { count: 3, stages: ["gate-odd", "a"], tolerate: 0 });
  await until("it is stopping", async () =>
    (await engine.box.getJob(id)).waitingFor.message.startsWith("Too many"),
  );
  await engine.drain();
  expect((await engine.job(id)).result).toEqual({ total: 3, completed: 0, failed: 1, cancelled: 2 });
  expect((await itemsOf(id)).map(({ state }) => state)).toEqual(["failed", "completed", "completed"]);
});

test("a rerun resumes each target where it stopped, once", async () => {
  onTestFinished(() => rmSync(engine.project.path("mended")));
  const input = { fail: { b: [1], c: [2] } };
  const first = await engine.run("fan", {
    count: 5,
    stages: ["a", "b", "c"],
    input,
    maxParallel: 1,
    tolerate: 1,
  });
  expect(first.result).toEqual({ total: 5, completed: 1, failed: 2, cancelled: 2 });
  const failedAgain = await engine.job(
    (await api.post(`/jobs/${first.id}/rerun-failed`, { cancelled: true })).id,
  );
  expect(failedAgain).toMatchObject({ rerunOf: first.id, result: { total: 4, failed: 2, cancelled: 2 } });

  engine.project.write({ mended: "" });
  forgetRuns();
  const rerun = () => api.post(`/jobs/${failedAgain.id}/rerun-failed`);
  const [{ id }, twice] = await Promise.all([rerun(), rerun()]);
  expect(twice.id).toBe(id);
  expect((await engine.job(id)).state).toBe("completed");
  expect(readRuns(engine.project).map(({ task, payload }) => task + payload.target)).toEqual([
    "b1",
    "c1",
    "c2",
  ]);
  expect((await results(id)).map(({ result }) => result.join(""))).toEqual(["abc", "abc"]);
  const refused = await api.request("POST", `/jobs/${id}/rerun-failed`);
  expect([refused.status, refused.body.error.message]).toEqual([409, `Job ${id} has no failed targets.`]);
});

test("rerunning failed items, singly or in bulk, resumes their targets", async () => {
  onTestFinished(() => rmSync(engine.project.path("mended")));
  const first = await engine.run("fan", {
    count: 5,
    stages: ["a", "b"],
    input: { fail: { a: [0, 1, 2, 3] } },
  });
  const failed = (await results(first.id, { state: "failed" })).map(({ jobId }) => jobId);
  engine.project.write({ mended: "" });
  forgetRuns();

  const { id } = await api.post(`/jobs/${failed[0]}/rerun`);
  expect(await engine.job(id)).toMatchObject({ task: "fan", rerunOf: first.id, result: { completed: 1 } });
  expect(await api.post(`/jobs/${failed[0]}/rerun`)).toEqual({ id });
  const bulk = await api.post("/bulk", {
    target: "jobs",
    action: "rerun",
    filter: { ids: failed.slice(0, 3) },
  });
  await until("it is done", async () => (await api.get(`/bulk/${bulk.id}`)).state === "done");
  expect((await api.get(`/jobs/${first.id}/fan-out`)).rerun).toBe(3);
  await api.post(`/jobs/${first.id}/rerun-failed`);

  await engine.drain();
  const runs = readRuns(engine.project).map(({ task, payload }) => task + payload.target);
  expect(runs.sort().join(" ")).toBe("a0 a1 a2 a3 b0 b1 b2 b3");
  expect((await api.get(`/jobs?parent=${first.id}&state=failed&rerun=false`)).items).toEqual([]);
});

test("fan-outs nest, and the stage after an inner one gets its counts", async () => {
  const job = await engine.run("fan", { count: 4, stages: ["inner", "echo"], input: { stages: ["a", "b"] } });
  expect((await results(job.id)).map(({ result }) => result.previous.completed)).toEqual([3, 3, 3, 3]);
});

test.each([
  ["kill", "killed"],
  ["cancel", "cancelled"],
])("a %s of a parent reaches all below it", async (action, state) => {
  const input = { stages: ["gate", "a"], maxParallel: 2 };
  const id = await engine.box.enqueue("fan", {
    count: 3,
    stages: ["inner"],
    input,
    maxParallel: 2,
    onSettled: "echo",
  });
  await engine.statesAre("gate", { running: 4 });
  const { items } = await api.get("/jobs?state=parked");
  expect(items.map(({ waitingFor }) => waitingFor.reason)).toEqual([
    "work-items",
    "work-items",
    "work-items",
  ]);

  expect(await api.post(`/jobs/${id}/${action}`)).toEqual({ id, state, workItems: 4 });
  expect(await settled(id)).toMatchObject({ cancelled: 3, followJobId: null });
  await untilNoJobIsLive(engine.sql);
  for (const inner of await itemsOf(id)) {
    expect((await itemsOf(inner.id)).map((item) => [item.task, item.state])).toEqual([
      ["gate", "killed"],
      ["gate", "killed"],
    ]);
  }
});

test("a cancel reaches more waiting items than one statement takes", async () => {
  await engine.set("task", "c", "paused", true);
  onTestFinished(() => engine.set("task", "c", "paused", undefined));
  await engine.obeyed(["one"]);
  const id = await engine.box.enqueue("fan", { count: 5200, stages: ["c"] });
  await engine.statesAre("c", { ready: 5200 });
  const page = await api.get(`/jobs/${id}/targets?from=5197&limit=2`);
  expect(page.items).toMatchObject([{ position: 5197, state: "pending", items: [{ state: "ready" }] }, {}]);
  expect((await api.get(`/jobs/${id}/targets?cursor=${page.nextCursor}`)).items).toMatchObject([
    { label: "5199" },
  ]);

  await stopJobs(engine.sql, [id], "cancel", "test");
  expect(await settled(id)).toMatchObject({ cancelled: 5200 });
  await engine.statesAre("c", {});
  expect(await results(id)).toHaveLength(5200);
});

test("a crash while the targets are stored makes no items, and its remains are removed", async () => {
  const job = await engine.run("crash");
  expect(job.attempts.map(({ outcome }) => outcome)).toEqual(["failed", "continued"]);
  expect(await itemsOf(job.id)).toHaveLength(3);

  const stored = async () =>
    (
      await engine.sql`select from signalbox.fan_out_target t join signalbox.fan_out f on f.id = t.fan_out_id where job_id = ${job.id}`
    ).length;
  const expire = async () => {
    while (await expireFanOuts(engine.sql, { completed: 0, failed: 0, deliveries: 0 }));
  };
  await expire();
  expect(await stored()).toBe(3);
  await removeJobs(engine.sql, { state: "finished", id: job.id });
  await expire();
  expect(await stored()).toBe(0);
  expect(await engine.sql`select from signalbox.fan_out where job_id = ${job.id}`).toHaveLength(0);
});

async function outlive(job) {
  await removeJobs(engine.sql, { state: "finished", id: job.id });
  while (await expireFanOuts(engine.sql, { completed: 0, failed: 0, deliveries: 0 }));
}

test("results outlast their parent while onSettled has yet to read them", async () => {
  await engine.set("task", "sum-up", "paused", true);
  await engine.obeyed(["one"]);
  const job = await engine.run("fan", { count: 3, stages: ["a"], onSettled: "sum-up" });
  const [follow] = await findJobs(engine.sql, { state: "live", task: "sum-up" });
  await outlive(job);
  await engine.set("task", "sum-up", "paused", undefined);
  expect((await engine.job(follow.id)).state).toBe("completed");
});

test("a failed item that has outlasted its parent still goes on through the later stages", async () => {
  const job = await engine.run("fan", {
    count: 2,
    stages: ["a", "b"],
    tolerate: 1,
    input: { fail: { a: [1] } },
  });
  const [item] = await findJobs(engine.sql, { state: "failed", parentId: job.id });
  await outlive(job);
  engine.project.write({ mended: "" });
  onTestFinished(() => rmSync(engine.project.path("mended")));
  const { id } = (await rerunItems(engine.sql, [item.id])).get(item.id);
  expect((await engine.job(id)).result).toMatchObject({ total: 1, completed: 1 });
  expect(await results(id)).toMatchObject([{ target: 1, result: ["a", "b"] }]);
});

test.each([
  [{ count: 1, stages: ["a", "gatte"] }, 'stages[1]: no task is named "gatte". Did you mean "gate"?'],
  [{ count: 1, stages: [] }, "stages: cannot be empty"],
  [{ targets: "abc", stages: ["a"] }, "targets: expected an array"],
  [{ count: 1, stages: ["a"], tolerate: "150%" }, "tolerate: expected a whole number"],
  [{ count: 1, stages: ["a"], maxParalel: 2 }, 'Did you mean "maxParallel"?'],
  [undefined, "past the limit of 1,000,000 work items"],
])("a bad request fails at once: %j", async (payload, message) => {
  const job = await engine.run(payload ? "fan" : "flood", payload);
  expect(job).toMatchObject({ state: "failed", fannedOut: false, attempts: [{}] });
  expect(job.error.message).toContain(message);
});
