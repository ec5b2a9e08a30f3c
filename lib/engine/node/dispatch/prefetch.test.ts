import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { readRuns, RECORDING } from "../../../test-support/handler-records";
import { addBacklog, removeJobs } from "../../../test-support/jobs";
import { until } from "../../../test-support/until";
import { selectJobs } from "../../store";

const CONFIG = `${RECORDING}
const slow = gated(100);
let atOnce = 0;
async function counted(payload, ctx) {
  const beside = atOnce++;
  await (payload.quick ? ctx.sleep(1) : slow(payload, ctx));
  atOnce--;
  return beside;
}
export default {
  pools: { default: { workers: 10 }, single: { workers: 1 }, shared: { workers: 1, jobsPerWorker: 20, burst: 0 } },
  queues: { a: { pool: "single" }, b: { pool: "single" }, batched: { pool: "single", prefetch: 5 }, io: { pool: "shared" } },
  tasks: [
    { name: "message", run: (payload, ctx) => (payload.quick ? undefined : slow(payload, ctx)) },
    ...["x", "y", "z"].map((name) => ({ name, run: gated(5) })),
    { name: "call", queue: "io", run: counted },
    { name: "tenanted", queue: "a", concurrencyKey: "tenant", run: recorded((_, ctx) => ctx.sleep(110)) },
  ],
};`;

let engine, box;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  box = engine.box;
  await engine.startNode({ name: "one" });
});
afterEach(() => engine.drain());
afterAll(() => engine.stop());

const many = (count, job) => box.enqueueMany(Array(count).fill(job));
const twelve = () => many(12, { task: "message" });
const orderOf = (ids) => readRuns(engine.project).filter((run) => ids.includes(run.id));
async function set(...change) {
  await engine.set(...change);
  await engine.obeyed(["one"]);
}

test("prefetch 5 strands 9 of 12 beside idle workers, and none frees them", async () => {
  await set("queue", "default", "prefetch", 5);
  const ids = await twelve();
  await engine.statesAre("message", { running: 3, prefetched: 9 });
  await until("the status has them behind their workers", async () => {
    const { workers } = await engine.status("one");
    return (
      workers
        .filter((worker) => worker.job)
        .map((worker) => worker.prefetched)
        .sort()
        .join() === "1,4,4"
    );
  });
  expect((await box.getJob(ids[1])).waitingFor).toMatchObject({
    reason: "prefetched",
    message: expect.stringContaining(`behind job ${ids[0]}`),
  });

  await box.cancel(ids[1]);
  expect(await box.getJob(ids[1])).toMatchObject({ state: "cancelled", attempts: [] });
  await box.enqueue("message");
  await engine.statesAre("message", { running: 3, prefetched: 9 });

  await set("queue", "default", "prefetch", "none");
  await engine.statesAre("message", { running: 10, ready: 2 });
  await set("queue", "default", "prefetch", undefined);
});

test(
  "auto runs 10 of 12, also after 10,000 quick runs, and a second node takes the other 2",
  { tags: "slow" },
  async () => {
    await twelve();
    await engine.statesAre("message", { running: 10, ready: 2 });
    await engine.drain();

    await many(10_000, { task: "message", payload: { quick: true } });
    await engine.drain();
    await twelve();
    await engine.statesAre("message", { running: 10, ready: 2 });

    const second = await engine.startNode({ name: "two" });
    await engine.statesAre("message", { running: 12 });
    await engine.drain();
    await second.stop();
  },
);

test("shrinking a pool interrupts no job", async () => {
  const ids = await many(4, { task: "message" });
  await engine.statesAre("message", { running: 4 });
  await set("pool", "default", "workers", 1);
  onTestFinished(() => set("pool", "default", "workers", undefined));
  await engine.drain();
  for (const id of ids) expect((await box.getJob(id)).attempts).toMatchObject([{ outcome: "completed" }]);
  await many(3, { task: "message" });
  await engine.statesAre("message", { running: 1, ready: 2 });
});

test.each(["x", "y"])("an urgent job of %s does not wait behind a prefetched batch of x", async (task) => {
  const batch = await many(5, { task: "x", queue: "batched" });
  await engine.statesAre("x", { running: 1, prefetched: 4 });
  const urgent = await box.enqueue(task, {}, { queue: "batched", priority: -1 });
  await engine.job(batch[4], "ready");
  await engine.drain();
  expect(orderOf([...batch, urgent]).map((run) => run.id)).toEqual([batch[0], urgent, ...batch.slice(1)]);
});

test("queues that share a pool take turns, and so do the tasks of a queue", async () => {
  await set("queue", "a", "prefetch", "none");
  await set("queue", "b", "prefetch", "none");
  const lanes = [
    ["x", "a"],
    ["y", "a"],
    ["z", "b"],
  ];
  const ids = await box.enqueueMany(lanes.flatMap(([task, queue]) => Array(20).fill({ task, queue })));
  await engine.drain();
  const firstEight = orderOf(ids)
    .slice(0, 8)
    .map((run) => run.task);
  expect(firstEight.sort().join("")).toBe("xxyyzzzz");
});

test("a shared worker that is sent jobs ahead runs no more at once, and gives them back behind slow ones", async () => {
  const calls = (count, quick) => Array(count).fill({ task: "call", payload: { quick } });
  await box.enqueueMany([...calls(600, true), ...calls(60, false)]);
  await engine.statesAre("call", { running: 20, ready: 40 });
  await engine.drain();
  const [stored] = await engine.sql`
    select count(*)::integer as jobs, max(attempts) as attempts, max(result::text::integer) + 1 as "atOnce"
    from (${selectJobs(engine.sql, { task: "call", state: "completed" })}) j`;
  expect(stored).toEqual({ jobs: 660, attempts: 1, atOnce: 20 });
});

test("one tenant's 100,000 jobs do not delay another's one", async () => {
  await addBacklog(engine.sql, 100_000, {
    task: "tenanted",
    queue: "a",
    payload: { tenant: "big" },
    concurrencyKey: "big",
  });
  const ran = () => readRuns(engine.project).filter((run) => run.task === "tenanted");
  await until("the backlog is running", () => ran().length > 0);
  const id = await box.enqueue("tenanted", { tenant: "small" });
  const before = ran().length;
  await engine.job(id);
  expect(ran().findIndex((run) => run.id === id)).toBeLessThanOrEqual(before + 2);
  await removeJobs(engine.sql, { state: "live" });
});
