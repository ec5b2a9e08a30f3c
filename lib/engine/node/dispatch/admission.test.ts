import { rmSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { peak, readRuns, RECORDING } from "../../../test-support/handler-records";
import {
  addBacklog,
  countJobs,
  findJobs,
  removeJobs,
  untilJobs,
  untilNoJobIsLive,
} from "../../../test-support/jobs";
import { until } from "../../../test-support/until";
import { selectJobs } from "../../store";

const CONFIG = `${RECORDING}
export default {
  lease: "4s",
  maxRunning: 800,
  pools: { default: { workers: 1, jobsPerWorker: 500, burst: 0 }, serial: { workers: 2 } },
  queues: {
    reports: { concurrency: 160 },
    paced: { rateLimit: { max: 20, per: "300ms" } },
    serial: { pool: "serial" },
  },
  tasks: [
    { name: "report", queue: "reports", run: gated(1000) },
    { name: "step", run: gated(1000) },
    { name: "few", queue: "serial", concurrency: 3, run: gated(20) },
    { name: "paced", queue: "paced", run: recorded((_, ctx) => ctx.sleep(30)) },
    { name: "paced-task", queue: "serial", rateLimit: { max: 20, per: "300ms" }, run: recorded() },
    { name: "hourly", rateLimit: { max: 2, per: "1h" }, run() {} },
    { name: "tenant", concurrency: 2, concurrencyKey: "tenant.id", run: gated(50) },
    { name: "ordered", queue: "serial", concurrency: 1, concurrencyKey: "account", backoff: "100ms",
      run: recorded(({ fails }, ctx) => { if (fails && ctx.job.attempt === 1) throw new Error("again"); }) },
  ],
};`;

let engine, box, sql, nodes;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  ({ box, sql } = engine);
  nodes = await Promise.all(["a", "b", "c"].map((name) => engine.startNode({ name })));
});
afterEach(async () => {
  await engine.drain();
  rmSync(engine.project.path("records"), { force: true });
});
afterAll(() => engine.stop());

const many = (count, task, payload?) => box.enqueueMany(Array(count).fill({ task, payload }));
const runs = () => readRuns(engine.project);
const waitOf = async (id) => (await box.getJob(id)).waitingFor;

test("a task's limit holds across nodes, and follows a live change", async () => {
  const ids = await many(8, "few");
  await engine.statesAre("few", { running: 3, ready: 5 });
  expect(await waitOf(ids[7])).toMatchObject({
    reason: "task-limit",
    message: "Task few is at its limit: 3 of 3 running",
  });
  expect(peak(runs())).toBe(3);
  await engine.kill(ids[0]);
  await engine.statesAre("few", { running: 3, ready: 4 });
  await engine.set("task", "few", "concurrency", 5);
  await engine.statesAre("few", { running: 5, ready: 2 });
  await engine.set("task", "few", "concurrency", null);
  await engine.statesAre("few", { running: 6, ready: 1 });
});

test.each(["paced", "paced-task"])(
  "the rate limit of %s holds over every window, across nodes",
  async (task) => {
    await many(150, task);
    await engine.drain();
    const starts = runs().map((run) => run.from);
    expect(starts).toHaveLength(150);
    expect(Math.min(...starts.slice(20).map((at, index) => at - starts[index]))).toBeGreaterThanOrEqual(300);
  },
);

test("a job held by a rate limit says when the next may start", async () => {
  const ids = await many(3, "hourly");
  await engine.statesAre("hourly", { ready: 1 });
  await until("the reason has the time", async () =>
    /2 of 2 started in 1 h\. The next may start in 59 min/.test((await waitOf(ids[2])).message),
  );
  expect((await waitOf(ids[2])).reason).toBe("rate-limit");
  await box.cancel(ids[2]);
});

test("a key at its limit holds up no other key", async () => {
  const busy = await many(5000, "tenant", { tenant: { id: "a" } });
  await box.enqueueMany(
    [7, "z", undefined].map((id) => ({ task: "tenant", payload: { tenant: { id }, text: "\u0000\ud800" } })),
  );
  await sql`select signalbox.enqueue('tenant', '{"tenant": {"id": "a"}}')`;
  await engine.statesAre("tenant", { running: 5, ready: 4999 });
  expect(await waitOf(busy[2])).toMatchObject({
    reason: "key-limit",
    message: "Key a of task tenant is at its limit: 2 of 2 running",
  });
  await removeJobs(sql, { state: "ready", id: busy.slice(21) });
  await engine.drain();
  expect(peak(runs().filter((run) => run.payload.tenant.id === "a"))).toBe(2);
});

test("a job that was enqueued without its key during a deploy is given it", async () => {
  await addBacklog(sql, 1, { task: "tenant", payload: { tenant: { id: "late" } } });
  await engine.statesAre("tenant", { running: 1 });
  expect(await findJobs(sql, { state: "live" })).toMatchObject([{ concurrencyKey: "late" }]);
});

test("a key with a limit of 1 keeps its order, through retries and against priorities", async () => {
  const payloads = Array.from({ length: 90 }, (_, n) => ({ account: n % 3, n, fails: n % 10 === 4 }));
  await box.enqueueMany(
    payloads.map((payload) => ({ task: "ordered", payload, priority: -(payload.n % 4) })),
  );
  await engine.drain();
  for (const account of [0, 1, 2]) {
    const own = runs().filter((run) => run.payload.account === account);
    const expected = payloads
      .filter((each) => each.account === account)
      .flatMap(({ n, fails }) => (fails ? [n, n] : [n]));
    expect(own.map((run) => run.payload.n)).toEqual(expected);
    expect(peak(own)).toBe(1);
  }
});

test(
  "maxRunning 800 and a queue's 160 are reached and never passed, and a dead node leaks no place",
  { tags: "slow" },
  async () => {
    // One task after the other, since how two share the free places depends on which jobs a busy worker gives back.
    const ids = await many(1000, "report");
    await engine.statesAre("report", { running: 160, ready: 840 });
    await until("those have started", () => peak(runs()) >= 160);
    ids.push(...(await many(1000, "step")));
    await engine.statesAre("step", { running: 640, ready: 360 });
    await until("the handlers have recorded it", () => peak(runs()) >= 800);
    expect(await waitOf(ids[999])).toMatchObject({
      reason: "queue-limit",
      message: "Queue reports is at its limit: 160 of 160 running",
    });
    expect(await waitOf(ids[1999])).toMatchObject({
      reason: "global-limit",
      message: expect.stringContaining("800 of 800"),
    });

    const [fullest] = await sql`
    select node as name from (${selectJobs(sql, { state: "live", claimed: true })}) j group by 1 order by count(*) desc`;
    await nodes.find((node) => node.name === fullest.name).kill();
    await untilNoJobIsLive(sql, { node: fullest.name });
    await untilJobs(sql, 800, { state: "running" });

    await engine.drain();
    expect(peak(runs())).toBe(800);
    expect(peak(runs().filter((run) => run.queue === "reports"))).toBe(160);
    expect(await countJobs(sql, { task: ["report", "step"], state: "completed" })).toBe(2000);
  },
);
