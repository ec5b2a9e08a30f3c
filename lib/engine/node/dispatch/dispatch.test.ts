import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { monotonic } from "../../../runtime/clock";
import { createEngine } from "../../../test-support/engine";
import { readRuns, RECORDING, runningAtStartOf } from "../../../test-support/handler-records";
import { countJobs, findJobs } from "../../../test-support/jobs";
import { descendantsOf } from "../../../test-support/processes";
import { until } from "../../../test-support/until";
import { stopJobs } from "../../store/outcome/stop-jobs";

const CONFIG = `${RECORDING}
export default {
  lease: "3s",
  pools: { default: { workers: 2, burst: 0 }, shared: { workers: 1, jobsPerWorker: 3 } },
  queues: { shared: { pool: "shared" } },
  tasks: [
    { name: "plain", retries: 9, run: gated(15) },
    { name: "keyed", retries: 9, concurrencyKey: "key", run: gated(15) },
  ],
};`;

// Each limit, with whether two runs fall under the same one.
const LIMITS = [
  { key: ["engine", "engine", "maxRunning"], shares: () => true },
  {
    key: ["queue", "default", "concurrency"],
    shares: (a, b) => a.queue === "default" && b.queue === "default",
  },
  { key: ["queue", "shared", "concurrency"], shares: (a, b) => a.queue === "shared" && b.queue === "shared" },
  { key: ["task", "plain", "concurrency"], shares: (a, b) => a.task === "plain" && b.task === "plain" },
  {
    key: ["task", "keyed", "concurrency"],
    shares: (a, b) => a.task === "keyed" && b.task === "keyed" && a.payload.key === b.payload.key,
  },
];

const job = fc.record({
  task: fc.constantFrom("plain", "keyed"),
  queue: fc.constantFrom("default", "shared"),
  priority: fc.integer({ min: 0, max: 1 }),
  payload: fc.record({ key: fc.constantFrom("a", "b", "c") }),
});
const step = fc.oneof(
  { weight: 5, arbitrary: fc.record({ enqueue: fc.array(job, { minLength: 1, maxLength: 5 }) }) },
  { weight: 6, arbitrary: fc.record({ finish: fc.nat() }) },
  {
    weight: 5,
    arbitrary: fc.record({
      limit: fc.nat(LIMITS.length - 1),
      max: fc.option(fc.integer({ min: 1, max: 5 })),
    }),
  },
  { weight: 2, arbitrary: fc.record({ kill: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ crashWorker: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ crashNode: fc.nat(1) }) },
);

let engine;
afterAll(() => engine.stop());

test(
  "under random enqueues, limit changes, kills and crashes, limits hold and work is neither lost, doubled nor left",
  { tags: "slow" },
  async () => {
    engine = await createEngine(CONFIG);
    const { sql, box, project } = engine;
    const nodes = await Promise.all(["n0", "n1"].map((name) => engine.startNode({ name })));
    const statuses = () => Promise.all(nodes.map((node) => engine.status(node.name)));
    const enqueuedAt = new Map();
    // A value may be in force from when it is set until every node is seen to obey the next.
    const spans = LIMITS.map(() => [{ max: Infinity, from: 0, to: Infinity }]);
    let marks = 0;

    async function nobodyIdlesBesideWork() {
      const waiting = await findJobs(sql, { state: "ready" });
      for (const { id, queue } of waiting) {
        if ((await box.getJob(id)).waitingFor?.reason !== "pool-full") continue;
        const count = await countJobs(sql, { queue, state: "running" });
        if (count < (queue === "shared" ? 6 : 4))
          throw new Error(`Job ${id} waits with ${count} running in ${queue}`);
      }
      return true;
    }

    const steps = fc.sample(step, { seed: Number(process.env.SIGNALBOX_TEST_SEED ?? 4), numRuns: 50 });
    for (const each of steps) {
      const running = await findJobs(sql, { state: "running" });
      const chosen = running[(each.finish ?? each.kill ?? 0) % running.length]?.id;
      if (each.enqueue) {
        const at = monotonic();
        for (const id of await box.enqueueMany(each.enqueue)) enqueuedAt.set(id, at);
      } else if ("limit" in each) {
        const before = spans[each.limit].at(-1);
        spans[each.limit].push({ max: each.max ?? Infinity, from: monotonic(), to: Infinity });
        await engine.set(...LIMITS[each.limit].key, each.max);
        await engine.obeyed(nodes.map((node) => node.name));
        before.to = monotonic();
      } else if ("crashNode" in each) {
        await nodes[each.crashNode].kill();
        nodes[each.crashNode] = await engine.startNode({ name: `n${nodes.length + marks++}` });
      } else if ("crashWorker" in each) {
        const busy = (await statuses())
          .flatMap((status) => status.workers)
          .filter((worker) => running.some(({ id }) => id === worker.job?.id));
        const pid = busy[each.crashWorker % busy.length]?.pid;
        if (nodes.some((node) => descendantsOf(node.pid).includes(pid))) process.kill(pid, "SIGKILL");
      } else if (chosen && "kill" in each) await stopJobs(sql, [chosen], "kill", "test");
      else if (chosen) project.write({ [`open-${chosen}`]: "" });
      await until("no worker idles beside a job that has no reason to wait", nobodyIdlesBesideWork);
    }
    await engine.drain();

    const finished = await findJobs(sql, { state: "finished" });
    expect(finished.map((row) => row.id)).toEqual([...enqueuedAt.keys()]);
    expect(finished.filter((row) => row.state !== "completed" && row.state !== "killed")).toEqual([]);
    const runs = readRuns(project);
    expect(new Set(runs.map((run) => run.id)).size).toBe(enqueuedAt.size);
    let atALimit = 0;
    for (const run of runs) {
      expect(
        runningAtStartOf(
          run,
          runs.filter((other) => other.id === run.id),
        ),
      ).toBe(1);
      for (const [index, { key, shares }] of LIMITS.entries()) {
        // It was claimed some time between its enqueue, or its last run, and this start.
        const since =
          runs.findLast((other) => other.id === run.id && other.from < run.from)?.to ??
          enqueuedAt.get(run.id);
        const max = Math.max(
          ...spans[index].filter((span) => span.from <= run.from && span.to >= since).map((span) => span.max),
        );
        const count = runningAtStartOf(
          run,
          runs.filter((other) => shares(run, other)),
        );
        expect(count, `${key.join(" ")} when job ${run.id} started`).toBeLessThanOrEqual(max);
        atALimit += Number(count === max);
      }
    }
    expect(atALimit).toBeGreaterThan(0);
  },
);
