import { rmSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { pruneRateUses } from "../../../engine/store";
import { engineKeys } from "../../../model/config/keys";
import { validate } from "../../../model/validate";
import { runCli } from "../../../test-support/cli";
import { createEngine } from "../../../test-support/engine";
import { peak, readRuns, RECORDING } from "../../../test-support/handler-records";
import { removeJobs } from "../../../test-support/jobs";
import { startLocalConsole } from "../../../test-support/local-console";
import { until } from "../../../test-support/until";

const CONFIG = `${RECORDING}
const keyed = (max, per) => ({ concurrencyKey: "tenant", rateLimit: { max, per, perKey: true } });
export default {
  pools: { default: { workers: 1, jobsPerWorker: 50, burst: 0 } },
  queues: { other: {} },
  tasks: [
    { name: "partner", io: true, ...keyed(2, "300ms"), run: recorded() },
    { name: "ordered", concurrency: 1, ...keyed(3, "300ms"), run: recorded((_, ctx) => ctx.sleep(10)) },
    { name: "hourly", ...keyed(2, "1h"), run() {} },
    { name: "tuned", ...keyed(1, "1h"), run() {} },
    { name: "unkeyed", run() {} },
  ],
};`;

let engine, box, server, api;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  ({ box } = engine);
  [server] = await Promise.all([
    startLocalConsole(engine.url),
    ...["a", "b"].map((name) => engine.startNode({ name })),
  ]);
  ({ api } = server);
});
afterEach(async () => {
  await removeJobs(engine.sql, { state: "ready" });
  await engine.drain();
  rmSync(engine.project.path("records"), { force: true });
});
afterAll(async () => {
  await server.stop();
  await engine.stop();
});

const jobsOf = (task, tenant, count) =>
  Array.from({ length: count }, (_, n) => ({ task, payload: { tenant, n } }));
const runsOf = (tenant) => readRuns(engine.project).filter((run) => run.payload.tenant === tenant);
const shortestSpan = (runs, max) => Math.min(...runs.slice(max).map((run, at) => run.from - runs[at].from));
const named = async (list, name) => (await api.get(list)).items.find((item) => item.name === name);
const becomes = (read, expected) => expect.poll(read, { timeout: 45_000 }).toMatchObject(expected);

test("five tenants each get their own starts, across nodes and queues", async () => {
  const tenants = [1, 2, 3, 4, 5];
  const jobs = tenants.flatMap((tenant) => jobsOf("partner", tenant, 10));
  await box.enqueueMany(jobs.map((job, at) => ({ ...job, queue: at % 2 ? "other" : "default" })));
  await engine.drain();
  for (const tenant of tenants) {
    expect(runsOf(tenant)).toHaveLength(10);
    expect(shortestSpan(runsOf(tenant), 2)).toBeGreaterThanOrEqual(300);
  }
});

test("beside a concurrency of 1, each key keeps its order", async () => {
  await box.enqueueMany(["a", "b"].flatMap((tenant) => jobsOf("ordered", tenant, 8)));
  await engine.drain();
  for (const runs of ["a", "b"].map(runsOf)) {
    expect(runs.map((run) => run.payload.n)).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
    expect(peak(runs)).toBe(1);
    expect(shortestSpan(runs, 3)).toBeGreaterThanOrEqual(300);
  }
});

test("a key at its limit holds up no other, says why, and sets the time to drain", async () => {
  const ids = await box.enqueueMany([...jobsOf("hourly", "a", 2502), ...jobsOf("hourly", "b", 3002)]);
  await engine.statesAre("hourly", { ready: 5500 });
  expect((await engine.job(await box.enqueue("hourly", { tenant: "c" }, { priority: 5 }))).state).toBe(
    "completed",
  );
  await becomes(async () => (await box.getJob(ids[2])).waitingFor, {
    reason: "rate-limit",
    message: expect.stringMatching(
      /^Key a of task hourly is at its rate limit: 2 of 2 started in 1 h. The next may/,
    ),
  });
  const queue = await named("/queues", "default");
  expect(queue.waitingFor).toMatchObject([{ reason: "rate-limit", count: 5500 }]);
  expect(queue.waitingFor[0].message).toMatch(/^Key . .* The count may include other keys$/);
  expect(queue.drainMs / 3_600_000).toBeCloseTo(1500, 0);
  expect(await named("/tasks", "hourly")).toMatchObject({
    rateLimit: { max: 2, perKey: true },
    rateLimitUsed: 2,
  });

  await engine.sql`update signalbox.rate_use set started_by = started_by - interval '10 min'`;
  await pruneRateUses(engine.sql);
  expect(await engine.sql`select distinct kind from signalbox.rate_use`).toContainEqual({
    kind: "key of hourly",
  });
});

test("a live change keeps perKey unless it says otherwise, and is obeyed", async () => {
  await box.enqueueMany(["a", "b"].flatMap((tenant) => jobsOf("tuned", tenant, 10)));
  await engine.statesAre("tuned", { ready: 18 });
  const raised = { max: 3, per: 3_600_000, perKey: true };
  expect((await api.patch("/tasks/tuned", { rateLimit: { max: 3, per: "1h" } })).rateLimit).toEqual(raised);
  await engine.statesAre("tuned", { ready: 14 });
  expect((await named("/overrides", "tuned")).value).toEqual(raised);

  const cli = (line) => runCli(line.split(" "), { databaseUrl: engine.url });
  expect((await cli("tasks set tuned --rate-limit 3/1h --per-key false")).stdout).toContain(
    "rateLimit is 3 per 1 h (was 3 per 1 h for each key)",
  );
  await engine.statesAre("tuned", { ready: 11 });
  await api.patch("/tasks/tuned", { rateLimit: { max: 1, per: "1h", perKey: true } });
  await until("the config's value is no override", async () => !(await named("/overrides", "tuned")));
});

test("perKey is refused without a concurrencyKey, and on a queue", async () => {
  const rateLimit = { max: 1, per: "1s", perKey: true };
  const [noKey, onQueue] = [/perKey: needs the task to have a concurrencyKey/, /perKey: a queue has no keys/];
  await expect(api.patch("/tasks/unkeyed", { rateLimit })).rejects.toThrow(noKey);
  await expect(api.patch("/queues/other", { rateLimit })).rejects.toThrow(onQueue);
  expect(() => validate(engineKeys.tasks, [{ name: "t", rateLimit, run() {} }])).toThrow(noKey);
  expect(() => validate(engineKeys.queues, { q: { rateLimit } })).toThrow(onQueue);
});
