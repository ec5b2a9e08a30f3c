import { rmSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { peak, readRuns, RECORDING } from "../../../test-support/handler-records";
import { addBacklog, countJobs, removeJobs, untilJobs } from "../../../test-support/jobs";
import { until } from "../../../test-support/until";

const CONFIG = `${RECORDING}
export default {
  pools: { default: { workers: 1, jobsPerWorker: 20, burst: 0 }, serial: { workers: 2 } },
  queues: { other: {}, fixed: { pool: "serial", prefetch: 5 } },
  tasks: [
    { name: "plain", run: gated(50) },
    { name: "urgent", priority: -1, run: gated(50) },
    { name: "tenant", concurrency: 2, concurrencyKey: "key", run: gated(50) },
    { name: "ordered", concurrency: 1, concurrencyKey: "key", run: gated(50) },
    { name: "long", queue: "fixed", run: gated(50) },
  ],
};`;

let engine, box, sql;
beforeAll(async () => {
  ({ box, sql } = engine = await createEngine(CONFIG));
  await engine.startNode({ name: "one" });
  await box.enqueue("plain");
  await engine.drain();
  rmSync(engine.project.path("records"));
});
afterEach(async () => {
  await removeJobs(sql, { state: ["ready", "scheduled"] });
  await engine.drain();
  rmSync(engine.project.path("records"), { force: true });
});
afterAll(() => engine.stop());

const runs = () => readRuns(engine.project);
const some = (count, job) => Array.from({ length: count }, (_, n) => job(n));
const running = (task) => countJobs(sql, { task, state: "running" });

/** Adds a job as it is after its node has been lost that often. */
async function addLost(tx, task, payload, losses) {
  const [{ id }] = await tx`select signalbox.enqueue(${task}, ${JSON.stringify(payload)}::text::jsonb) as id`;
  await tx`update signalbox.live_job set losses = ${losses} where id = ${id}`;
  return String(id);
}

test("a key's limit holds across queues, and they share its room", async () => {
  const queueOf = (n) => (n % 2 ? "other" : "default");
  await box.enqueueMany(some(20, (n) => ({ task: "tenant", payload: { key: "a", n }, queue: queueOf(n) })));
  await engine.statesAre("tenant", { running: 2, ready: 18 });
  await engine.drain();
  expect(peak(runs())).toBe(2);
  const first = runs().slice(0, 10);
  expect(new Set(first.map(({ payload }) => queueOf(payload.n))).size).toBe(2);
});

test("urgent jobs with keys get the free places before less urgent ones", async () => {
  await box.enqueueMany([
    ...some(20, (key) => ({ task: "tenant", payload: { key }, priority: -1 })),
    ...some(20, () => ({ task: "plain", priority: 5 })),
  ]);
  await until("the pool is full", async () => (await running(["tenant", "plain"])) === 20);
  expect(await running("tenant")).toBe(20);
});

test("a key's jobs of one priority after another get the free places before a less urgent lane", async () => {
  await box.enqueueMany([
    ...some(20, (key) => ({ task: "tenant", payload: { key }, priority: key })),
    ...some(20, () => ({ task: "plain", priority: 50 })),
  ]);
  await until("the pool is full", async () => (await running(["tenant", "plain"])) === 20);
  expect(await running("tenant")).toBe(20);
});

test("urgent jobs that arrive behind 20,000 others get the free places", async () => {
  await sql.begin(async (tx) => {
    await addBacklog(tx, 20_000, { task: "plain" });
    await tx`select signalbox.enqueue('urgent', '{}') from generate_series(1, 20)`;
  });
  await until("the pool is full", async () => (await running(["urgent", "plain"])) === 20);
  expect(await running("urgent")).toBe(20);
});

test("4,500 keys that wait for retries hold up no less urgent key", async () => {
  await sql`
    insert into signalbox.live_job (task, queue, payload, concurrency_key, state, failures, run_at)
    select 'ordered', 'default', json_build_object('key', 'k' || key), 'k' || key, state, failures, now() + failures * interval '1 h'
    from (values ('scheduled', 1), ('ready', 0)) as job (state, failures), generate_series(1, 4500) as key
    order by failures desc`;
  const id = await box.enqueue("ordered", { key: "free" }, { priority: 1 });
  await until("it has started", () => runs().length > 0);
  expect(runs()).toMatchObject([{ id }]);
});

test("a job that has been lost twice keeps its place in its key's order", async () => {
  await sql.begin((tx) => addLost(tx, "plain", {}, 2));
  await engine.statesAre("plain", { running: 1 });
  const [id, next] = await sql.begin(async (tx) => [
    await addLost(tx, "ordered", { key: "a", n: 1 }, 2),
    await addLost(tx, "ordered", { key: "a", n: 2 }, 0),
  ]);
  await untilJobs(sql, 1, { id, state: "scheduled" });
  expect((await box.getJob(next)).waitingFor).toMatchObject({ reason: "key-limit", cause: { name: id } });
  await engine.drain();
  expect(runs().flatMap(({ payload }) => payload?.n ?? [])).toEqual([1, 2]);
});

test("under a fixed prefetch, a job that has been lost goes to the idle worker", async () => {
  await box.enqueue("long");
  await engine.statesAre("long", { running: 1 });
  const id = await sql.begin((tx) => addLost(tx, "long", {}, 1));
  await until("both have started", () => runs().length === 2);
  expect(runs().map((run) => run.id)).toContain(id);
});
