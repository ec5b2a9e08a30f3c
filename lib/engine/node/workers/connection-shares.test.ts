import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { findJobs, untilJobs } from "../../../test-support/jobs";
import { stopJobs } from "../../store";
import { ConnectionBudget } from "./connection-budget";

// The workers together would like 4 + 2 x 6 connections.
const CONFIG = `
const run = async (_, ctx) => (await ctx.sql\`select pg_backend_pid() as pid, pg_sleep(0.01)\`)[0].pid;
export default {
  connections: 9,
  pools: { default: { workers: 4, burst: 0 }, "io-tasks": { workers: 2 } },
  tasks: [
    { name: "plain", run },
    { name: "shared", io: true, run },
    { name: "hold", io: true, run: (_, ctx) => ctx.sql.begin(() => ctx.sleep("1h")) },
  ],
};`;

let engine;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  await engine.startNode();
});
afterAll(() => engine.stop());

test("workers that want more than the budget keep their connections from job to job", async () => {
  const jobs = [...Array(300).fill({ task: "plain" }), ...Array(600).fill({ task: "shared" })];
  const ids = await engine.box.enqueueMany(jobs);
  await engine.drain();
  const backends = new Set(await Promise.all(ids.map((id) => engine.box.result(id))));
  expect(backends.size).toBeLessThan(ids.length / 10);
});

test("io jobs that sit in transactions leave a connection to other tasks", async () => {
  await engine.box.enqueueMany(Array(30).fill({ task: "hold" }));
  await engine.statesAre("hold", { running: 30 });
  expect((await engine.run("plain")).state).toBe("completed");
  expect((await engine.run("shared")).state).toBe("completed");
  // All in one request, since the first kill may end a worker and put its other jobs back in their queue.
  const ids = (await findJobs(engine.sql, { task: "hold" })).map(({ id }) => id);
  await stopJobs(engine.sql, ids, "kill", "test");
  await untilJobs(engine.sql, 30, { task: "hold", state: "killed" });
});

test("a worker whose connections are all in transactions gets the next one, though it has the most", () => {
  const budget = new ConnectionBudget(() => 9);
  const [rich, poor] = [5, 4].map((count) => {
    const worker = { place: { burst: false, pool: "io-tasks", jobsPerWorker: 500 }, tell: vi.fn() };
    for (let n = 0; n < count; n++) budget.request(worker);
    return worker;
  });
  for (const worker of [poor, rich]) budget.request(worker);
  for (const worker of [poor, rich]) worker.tell.mockClear();

  budget.hasten(rich);
  expect(poor.tell.mock.calls).toEqual([["trim"]]);
  budget.release(poor);
  expect(rich.tell).toHaveBeenCalledWith("permit");
  expect(poor.tell).not.toHaveBeenCalledWith("permit");
});
