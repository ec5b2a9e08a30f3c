import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { transactionSchema } from "../features/jobs/model/transactions";
import { seriesSchema } from "../features/look-back/model/series";
import { nodeSchema } from "../features/nodes/model/nodes";
import { overviewSchema } from "../features/overview/model";
import { queueSchema } from "../features/queues/model/queues";
import { pageOf } from "../model/api/common";
import { spawnWorker, type NodeProcess } from "../test-support/cli";
import { createTestDatabase, type TestDatabase } from "../test-support/database";
import { startLocalConsole, type LocalConsole } from "../test-support/local-console";
import { createProject } from "../test-support/project";
import { until } from "../test-support/until";

// The console and the node are separate processes, and share only the database.

const NODE = "rack 1/node%";
const nodePath = `/nodes/${encodeURIComponent(NODE)}`;
const project = createProject(`
  export default {
    lease: "4s",
    stuckAfter: "500ms",
    pools: { default: { workers: 2, burst: 0 } },
    queues: { default: { prefetch: "none" } },
    tasks: [
      { name: "echo", run: async (payload) => payload },
      { name: "fail", retries: 0, run() { throw new Error("Bad byte \\0 and \\ud800"); } },
      {
        name: "spin",
        run() {
          for (;;); // spins here
        },
      },
      { name: "fail-silently", retries: 0, run() { throw new TypeError(); } },
      { name: "sleep", run: (_, ctx) => ctx.sleep("1h") },
      { name: "lock", run: async (_, ctx) => void (await ctx.sql\`select pg_advisory_xact_lock(7), pg_sleep(3600)\`) },
    ],
  };`);

let db: TestDatabase;
let node: NodeProcess;
let box: LocalConsole;

beforeAll(async () => {
  db = await createTestDatabase();
  [node, box] = await Promise.all([
    spawnWorker({ databaseUrl: db.url, project, name: NODE }),
    startLocalConsole(db.url),
  ]);
  await inState(await enqueue("echo"), "completed");
  await reading("/queues", ({ items }) => items.some(({ waitP95Ms }) => waitP95Ms !== null));
});
afterAll(async () => {
  await Promise.all([node.stop(), box.stop()]);
  await db.drop();
  project.remove();
});

const enqueue = async (task, fields = {}) => (await box.api.post("/jobs", { task, ...fields })).id;
const reading = (path, accept) =>
  until(`${path} passes ${accept}`, async () => {
    const body = await box.api.get(path);
    return accept(body) && body;
  });
const inState = (id, state) => reading(`/jobs/${id}`, (job) => job.state === state);
const statusOf = async (method, path, body) => (await box.api.request(method, path, body)).status;
const audited = async (query) => (await box.api.get(`/audit?${query}`)).items;

async function bulk(action, filter) {
  const { id } = await box.api.post("/bulk", { target: "jobs", action, filter });
  return reading(`/bulk/${id}`, ({ state }) => state === "done");
}

test("a payload comes back as it was sent", async () => {
  const payload =
    '{"z":"a\\u0000b","10":9007199254740993,"2":1.50,"__proto__":{"admin":true},"half":"\\ud800"}';
  const { id } = await box.api.post("/jobs", `{"task": "echo",\n"payload": ${payload.replace(",", ",\n ")}}`);
  const [{ id: fromSql }] = await db.sql`select signalbox.enqueue('echo', '{"n": 9007199254740993}') as id`;
  const { result } = await inState(id, "completed");
  expect([result.z, Object.keys(result)]).toEqual(["a\0b", expect.arrayContaining(["__proto__"])]);

  const textOf = async (jobId) => {
    const headers = { authorization: `Bearer ${box.token}` };
    return (await fetch(`${box.url}/api/v1/jobs/${jobId}`, { headers })).text();
  };
  expect(await textOf(id)).toContain(`"payload":${payload}`);
  expect(await textOf(fromSql)).toContain('"payload":{"n": 9007199254740993}');
});

test("a batch gives its ids in order, and a key its existing job", async () => {
  const payloads = [null, "text", [1], { n: 1 }];
  const { ids } = await box.api.post("/jobs/batch", {
    jobs: payloads.map((payload) => ({ task: "echo", payload })),
  });
  const jobs = await Promise.all(ids.map((id) => inState(id, "completed")));
  expect(jobs.map((job) => [job.payload, job.result])).toEqual(payloads.map((payload) => [payload, payload]));

  const later = { key: "once", runAt: "2999-01-01T00:00:00Z" };
  const id = await enqueue("echo", later);
  expect(await enqueue("echo", later)).toBe(id);
  expect(await box.api.post(`/jobs/${id}/cancel`)).toEqual({ id, state: "cancelled" });
});

test("a waiting job can be reprioritised and run now, and then fits neither", async () => {
  const id = await enqueue("echo", { runAt: "2999-01-01T00:00:00Z" });
  expect([await statusOf("POST", `/jobs/${id}/kill`), await statusOf("POST", `/jobs/${id}/rerun`)]).toEqual([
    409, 409,
  ]);
  await box.api.patch(`/jobs/${id}`, { priority: -5 });
  await box.api.post(`/jobs/${id}/run-now`);
  expect(await inState(id, "completed")).toMatchObject({ priority: -5 });

  for (const action of ["run-now", "cancel", "kill"])
    expect(await statusOf("POST", `/jobs/${id}/${action}`)).toBe(409);
  const actions = (await audited(`target=${id}`)).map((entry) => entry.action);
  expect(actions).toEqual(["job.run-now", "job.set-priority", "job.enqueue"]);
});

test("the console takes the stack of a spinning job, and kills it", async () => {
  const id = await enqueue("spin");
  await inState(id, "running");
  const frame = { file: "signalbox.config.ts", line: project.lineOf("signalbox.config.ts", "spins here") };
  expect((await box.api.get(`/jobs/${id}/stack`)).frames[0]).toMatchObject(frame);
  expect(await statusOf("POST", `/jobs/${id}/cancel`)).toBe(409);

  await box.api.post(`/jobs/${id}/kill`);
  expect(await inState(id, "killed")).toMatchObject({
    stopBy: "admin",
    attempts: [{ node: NODE, outcome: "killed" }],
  });
  expect(await statusOf("GET", `/jobs/${id}/stack`)).toBe(409);
  expect(await audited("action=job.kill")).toMatchObject([
    { target: id, actor: "admin", detail: { name: "spin" } },
  ]);
});

test("a failure is found by its error, and a double click reruns it once", async () => {
  const id = await enqueue("fail");
  await inState(id, "failed");
  const group = (await box.api.get("/jobs/failures")).items.find(({ task }) => task === "fail");
  expect(group).toMatchObject({ task: "fail", count: 1, open: 1, lastJobId: id });
  for (const query of [{ q: "bad BYTE" }, { error: group.message }]) {
    expect((await box.api.get(`/jobs?${new URLSearchParams(query)}`)).items).toMatchObject([{ id }]);
  }

  await box.api.patch("/tasks/fail", { paused: true });
  await reading("/tasks", ({ items }) => items.find((task) => task.name === "fail").paused);
  await box.api.post(`${nodePath}/pause`);
  await reading("/nodes", ({ items }) => items[0].state === "paused");
  const [first, second] = await Promise.all([1, 2].map(() => box.api.post(`/jobs/${id}/rerun`)));
  expect(second).toEqual(first);
  expect(await audited("action=job.rerun")).toHaveLength(1);

  await box.api.post(`${nodePath}/resume`);
  await box.api.patch("/tasks/fail", { paused: false });
  expect(await inState(first.id, "failed")).toMatchObject({ rerunOf: id });
});

test("an error with no message is grouped by its name", async () => {
  const id = await enqueue("fail-silently");
  await inState(id, "failed");
  expect((await box.api.get("/jobs/failures?task=fail-silently")).items).toMatchObject([
    { message: "TypeError" },
  ]);
  expect((await box.api.get("/jobs?error=TypeError")).items).toMatchObject([{ id }]);
});

test("transactions show their SQL, and the job that blocks it", async () => {
  const holder = await enqueue("lock");
  await reading("/transactions", ({ items }) => items[0]?.sql?.waitEvent === "Timeout: PgSleep");
  const waiter = await enqueue("lock");
  const page = await reading("/transactions", ({ items }) => items[1]?.sql?.blockedBy.length);
  expect(pageOf(transactionSchema).parse(page).items).toMatchObject([
    {
      id: holder,
      node: NODE,
      sql: { query: expect.stringContaining("pg_advisory_xact_lock"), blockedBy: [] },
    },
    { id: waiter, sql: { waitEvent: "Lock: advisory", blockedBy: [{ jobId: holder }] } },
  ]);
  const { nextCursor } = await box.api.get("/transactions?limit=1");
  expect((await box.api.get(`/transactions?cursor=${nextCursor}`)).items).toMatchObject([{ id: waiter }]);

  expect(await bulk("kill", { state: "running", node: NODE })).toMatchObject({ total: 2, done: 2 });
  await Promise.all([inState(holder, "killed"), inState(waiter, "killed")]);
});

test("the overview shows a full pool, and resizing the pool lets the rest run", async () => {
  await box.api.post("/jobs/batch", { jobs: Array(3).fill({ task: "sleep" }) });
  const overview = await reading(
    "/overview",
    ({ pools, meanAgeMs }) => pools.some(({ busy }) => busy === 2) && meanAgeMs >= 2000,
  );
  expect(overviewSchema.parse(overview)).toMatchObject({
    nodes: 1,
    pools: expect.arrayContaining([{ name: "default", busy: 2, total: 2, burst: 0 }]),
    queueLength: { count: 1, capped: false },
  });
  const [view] = pageOf(nodeSchema).parse(await box.api.get("/nodes")).items;
  expect(view).toMatchObject({ name: NODE, state: "running", queueLength: 1 });
  expect(view.meanAgeMs).toBeGreaterThanOrEqual(2000);
  expect(view.workers.filter((worker) => worker.job?.task === "sleep")).toHaveLength(2);

  const series = await reading("/series?range=5m&queue=default", ({ points }) =>
    points.some((p) => p.oldestAgeMs > 0),
  );
  expect(seriesSchema.parse(series).points.reduce((sum, point) => sum + point.completed, 0)).toBeGreaterThan(
    0,
  );

  expect(await box.api.patch("/pools/default", { workers: 3 })).toMatchObject({
    workers: 3,
    configuredWorkers: 2,
  });
  await reading("/overview", ({ running }) => running === 3);
  expect(await box.api.patch("/pools/default", { workers: null })).toMatchObject({
    workers: 2,
    workersChange: null,
  });
  await bulk("kill", { task: "sleep" });
  await reading("/overview", ({ running }) => running === 0);
});

test("a paused queue says who paused it, and has no time to drain", async () => {
  expect(await box.api.patch("/queues/default", { paused: true, prefetch: 5 })).toMatchObject({
    paused: true,
    pausedChange: { by: "admin" },
    prefetch: 5,
    configuredPrefetch: "none",
  });
  // A node that has obeyed a later order has seen the pause too.
  await box.api.post(`${nodePath}/drain`);
  await reading("/nodes", ({ items }) => items[0].state === "drained");
  expect((await box.api.get("/overview")).switchedOff).toMatchObject([
    { kind: "node", name: NODE, state: "drained", by: "admin" },
    { kind: "queue", name: "default", state: "paused", by: "admin" },
  ]);
  await box.api.post(`${nodePath}/resume`);

  const id = await enqueue("echo");
  const queue = pageOf(queueSchema)
    .parse(await box.api.get("/queues"))
    .items.find(({ name }) => name === "default");
  expect(queue).toMatchObject({ name: "default", ready: 1, drainMs: null, waitP95Ms: expect.any(Number) });
  expect((await box.api.get(`/jobs/${id}`)).waitingFor.reason).toBe("paused");

  await box.api.patch("/queues/default", { paused: false, prefetch: null });
  await inState(id, "completed");
  expect((await box.api.get("/overview")).switchedOff).toEqual([]);
});

test("a restart replaces the node's workers", async () => {
  const pids = ({ items }) => items[0].workers.flatMap((worker) => worker.pid ?? []);
  const before = pids(await reading("/nodes", (page) => pids(page).length));
  await box.api.post(`${nodePath}/restart`);
  await reading("/nodes", (page) => pids(page).every((pid) => !before.includes(pid)));
  await inState(await enqueue("echo"), "completed");
});

test("a console alone sees that the last node is lost, and that nothing can run", async () => {
  await node.kill();
  const id = await enqueue("echo");
  onTestFinished(async () => {
    node = await spawnWorker({ databaseUrl: db.url, project, name: NODE });
    await inState(id, "completed");
  });
  await reading("/overview", ({ nodes, queueLength }) => nodes === 0 && queueLength.count === 1);
  expect((await box.api.get("/nodes")).items).toMatchObject([{ state: "lost", workers: [] }]);
  expect(await statusOf("POST", `${nodePath}/restart`)).toBe(409);
});
