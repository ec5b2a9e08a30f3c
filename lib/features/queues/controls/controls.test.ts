import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { ACTOR } from "../../../cli/toolkit/with-database";
import { pageOf } from "../../../model/api/common";
import { runCli } from "../../../test-support/cli";
import { createEngine } from "../../../test-support/engine";
import { RECORDING } from "../../../test-support/handler-records";
import { startLocalConsole } from "../../../test-support/local-console";
import { queueSchema } from "../model/queues";

// The console, the node and each command are separate processes, and share only the database.

const config = (limit) => `${RECORDING}
export default {
  pools: { default: { workers: 1, burst: 0, jobsPerWorker: 10 } },
  queues: { reports: { concurrency: ${limit} }, mail: { rateLimit: { max: 2, per: "1h" } } },
  tasks: [
    { name: "report", queue: "reports", run: gated(50) },
    { name: "export", queue: "reports", run: gated(50) },
    { name: "mail", queue: "mail", run() {} },
    { name: "sync", concurrencyKey: "tenant", concurrency: 1, run: gated(50) },
  ],
};`;

let engine, node, server, api;
beforeAll(async () => {
  engine = await createEngine(config(2));
  [node, server] = await Promise.all([engine.startNode({ name: "one" }), startLocalConsole(engine.url)]);
  api = server.api;
});
afterEach(() => engine.drain());
afterAll(async () => {
  await server.stop();
  await engine.stop();
});

const many = (count, task, payload = {}) => engine.box.enqueueMany(Array(count).fill({ task, payload }));
const named = async (list, name) => (await api.get(list)).items.find((item) => item.name === name);
const becomes = (read, expected) => expect.poll(read, { timeout: 45_000 }).toMatchObject(expected);
const queueBecomes = (name, expected) => becomes(() => named("/queues", name), expected);
const audited = async (count) =>
  (await api.get(`/audit?limit=${count}`)).items
    .map(({ actor, action, target, before, after }) => [
      actor,
      action,
      target,
      ...Object.values(before),
      ...Object.values(after),
    ])
    .reverse();
const cli = (line) => runCli(line.split(" "), { databaseUrl: engine.url });

test("a limit is changed, lifted and reset, and each step is obeyed, listed and audited", async () => {
  await many(6, "report");
  const message = "Queue reports is at its limit: 2 of 2 running";
  const reason = { reason: "queue-limit", count: 4, message, cause: { kind: "queue", name: "reports" } };
  await queueBecomes("reports", { running: 2, concurrencyUsed: 2, idleWorkers: 1, waitingFor: [reason] });
  await becomes(() => api.get("/overview"), {
    idleBacklogs: [{ ...reason, queue: "reports", pool: "default", idleWorkers: 1 }],
  });

  expect(await api.patch("/queues/reports", { concurrency: 3 })).toMatchObject({
    concurrency: 3,
    configuredConcurrency: 2,
    concurrencyChange: { by: "admin" },
  });
  await engine.statesAre("report", { running: 3, ready: 3 });

  await api.patch("/queues/reports", { concurrency: null });
  await engine.statesAre("report", { running: 6 });
  const lifted = {
    kind: "queue",
    name: "reports",
    setting: "concurrency",
    value: null,
    configured: 2,
    by: "admin",
  };
  expect((await api.get("/overrides")).items).toMatchObject([lifted]);
  expect((await api.get("/overview")).overrides).toMatchObject([lifted]);

  expect(await api.patch("/queues/reports", { reset: ["concurrency"] })).toMatchObject({
    concurrency: 2,
    concurrencyChange: null,
    concurrencyUsed: 6,
  });
  expect((await api.get("/overrides")).items).toEqual([]);
  expect(await audited(3)).toEqual([
    ["admin", "queue.set-concurrency", "reports", 2, 3],
    ["admin", "queue.set-concurrency", "reports", 3, null],
    ["admin", "queue.reset-concurrency", "reports", null, 2],
  ]);
});

test("the event settings are among the overrides", async () => {
  await api.patch("/events/settings", { samplingInterval: "500ms" });
  expect((await cli("overrides")).stdout).toMatch(
    /^events +events +samplingInterval +500 ms +250 ms +admin/m,
  );
  await api.patch("/events/settings", { samplingInterval: null });
});

test("a backlog is counted by reason, and has no time to drain while part of it is paused", async () => {
  await api.patch("/engine", { maxRunning: 1 });
  await api.patch("/tasks/export", { paused: true });
  await engine.obeyed(["one"]);
  await Promise.all([many(4, "report"), many(5, "export")]);
  await queueBecomes("reports", {
    drainMs: null,
    waitingFor: [
      { reason: "paused", count: 5, cause: { kind: "task", name: "export" } },
      { reason: "global-limit", count: 3, cause: { kind: "engine" } },
    ],
  });
  expect(await api.get("/engine")).toMatchObject({
    maxRunning: 1,
    configuredMaxRunning: null,
    maxRunningUsed: 1,
  });

  // The config's own value is a reset.
  expect(await api.patch("/engine", { maxRunning: null })).toMatchObject({ maxRunningChange: null });
  await api.patch("/tasks/export", { paused: false });
  await engine.set("pool", "deliveries", "burst", undefined);
});

test("keys at their limit are one reason, and a task's use is that of its busiest key", async () => {
  await Promise.all([many(4, "sync", { tenant: "a" }), many(3, "sync", { tenant: "b" })]);
  await queueBecomes("default", {
    running: 2,
    waitingFor: [
      {
        reason: "key-limit",
        count: 5,
        cause: { kind: "task", name: "sync" },
        message: expect.stringMatching(/^Key a .* The count may include other keys$/),
      },
    ],
  });
  expect(await named("/tasks", "sync")).toMatchObject({ concurrencyKey: "tenant", concurrencyUsed: 1 });
});

test("the time to drain follows a rate limit, however fast the first jobs went", async () => {
  await many(7, "mail");
  await queueBecomes("mail", {
    ready: 5,
    rateLimitUsed: 2,
    waitingFor: [{ reason: "rate-limit", count: 5 }],
  });
  const { drainMs } = pageOf(queueSchema)
    .parse(await api.get("/queues"))
    .items.find(({ name }) => name === "mail");
  expect(drainMs / 3_600_000).toBeCloseTo(3, 1);

  await api.patch("/queues/mail", { rateLimit: { max: 100, per: "1h" } });
  await engine.statesAre("mail", {});
  await api.patch("/queues/mail", { reset: ["rateLimit"] });
});

test.each([
  [
    "/queues/reports",
    { paused: true, concurrency: -1 },
    "concurrency: expected a whole number from 1 to 1000000",
  ],
  ["/queues/reports", { concurrency: 0 }, "from 1 to 1000000"],
  ["/queues/reports", { prefetch: 1e9 }, "from 0 to 10000"],
  ["/tasks/report", { concurrency: 1.5 }, "from 1 to 1000000"],
  ["/tasks/report", { rateLimit: { max: 0.5, per: "1s" } }, "rateLimit.max: expected a whole number from 1"],
  [
    "/tasks/report",
    { rateLimit: { max: 1, per: "99d" } },
    "rateLimit.per: expected a duration from 10 ms to 7 d",
  ],
  [
    "/tasks/report",
    { rateLimit: { max: 1, per: -5 } },
    "rateLimit.per: expected a duration from 10 ms to 7 d",
  ],
  ["/tasks/report", { reset: ["prefetch"] }, "expected one of concurrency, rateLimit"],
  ["/tasks/report", { concurrency: 1, reset: ["concurrency"] }, "cannot be both set and reset"],
  ["/pools/default", { workers: 2, burst: 65 }, "burst: expected a whole number from 0 to 64"],
  ["/engine", { maxRunning: 1e12 }, "maxRunning: expected a whole number from 1 to 1000000"],
])("PATCH %s %j is refused, and nothing is stored", async (path, body, message) => {
  const reply = await api.request("PATCH", path, body);
  expect(reply).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining(message) } },
  });
  expect(await engine.sql`select from signalbox.override`).toHaveLength(0);
});

test("commands pause, explain, reprioritise and hasten, with audit rows", async () => {
  expect((await cli("queues pause reports")).stdout).toBe("Paused queue reports\n");
  await engine.obeyed(["one"]);
  const id = await engine.box.enqueue("report", {}, { runAt: new Date("2100-01-01") });
  expect((await cli(`jobs priority ${id} -5`)).stdout).toBe(`Job ${id} has priority -5\n`);
  await cli(`jobs run-now ${id}`);

  const [queues, jobs, shown, fraction, unknown] = await Promise.all(
    [
      "queues",
      "jobs --waiting",
      `jobs show ${id} --json`,
      "pools resize default 1.5",
      "tasks pause reprot",
    ].map(cli),
  );
  expect(queues.stdout).toMatch(/^reports +1 +1 +paused: Queue reports was paused by cli:.+/m);
  expect(jobs.stdout).toMatch(new RegExp(`^${id} +report +reports +ready +-5 .* paused: Queue reports`, "m"));
  expect(JSON.parse(shown.stdout)).toMatchObject({ id, priority: -5, waitingFor: { reason: "paused" } });
  expect(fraction).toMatchObject({ code: 1, output: expect.stringContaining("from 0 to 256") });
  expect(unknown).toMatchObject({ code: 1, output: expect.stringContaining('The nearest is "report"') });

  await cli("queues resume reports");
  await engine.job(id, "running");
  expect((await audited(4)).map((row) => row.slice(0, 3))).toEqual([
    [ACTOR, "queue.pause", "reports"],
    [ACTOR, "job.set-priority", id],
    [ACTOR, "job.run-now", id],
    [ACTOR, "queue.resume", "reports"],
  ]);
  await engine.set("pool", "deliveries", "burst", undefined);
});

test(
  "changes outlive a restart and a deploy, and a reset goes to the new config's value",
  { tags: "slow" },
  async () => {
    const replies = await Promise.all(
      [
        "queues set reports --concurrency 3 --prefetch none",
        "tasks set export --rate-limit 100/s",
        "pools resize default --burst 1",
        "engine set --max-running 8",
      ].map(cli),
    );
    expect(replies[0].stdout).toBe(
      "queue reports: prefetch is none (was auto)\nqueue reports: concurrency is 3 (was 2)\n",
    );

    await node.stop();
    engine.project.write({ "signalbox.config.ts": config(5) });
    await engine.startNode({ name: "one" });
    await many(7, "report");
    await engine.statesAre("report", { running: 3, ready: 4 });
    expect(JSON.parse((await cli("overrides --json")).stdout).items).toMatchObject([
      { kind: "engine", setting: "maxRunning", value: 8, configured: null, by: ACTOR },
      { kind: "pool", setting: "burst", value: 1, configured: 0 },
      { kind: "queue", setting: "concurrency", value: 3, configured: 5 },
      { kind: "queue", setting: "prefetch", value: "none", configured: "auto" },
      { kind: "task", setting: "rateLimit", value: { max: 100, per: 1000 }, configured: null },
    ]);

    await cli("queues reset reports");
    await engine.statesAre("report", { running: 5, ready: 2 });
  },
);
