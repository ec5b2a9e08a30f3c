import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { runCli, spawnWorker } from "../../test-support/cli";
import { createTestDatabase } from "../../test-support/database";
import { countJobs, findJobs, untilJobs, untilNoJobIsLive } from "../../test-support/jobs";
import { startLocalConsole } from "../../test-support/local-console";
import { createProject } from "../../test-support/project";
import { until } from "../../test-support/until";

const RULES = [
  { name: "Touch itself", table: "own", on: ["insert", "update"], task: "touch" },
  { name: "Ping", table: "ping", on: ["insert"], task: "pong" },
  { name: "Pong", table: "pong", on: ["insert"], task: "ping" },
  { name: "Slow / 100%", table: "slow", on: ["insert"], task: "slow" },
  { name: "Batched", table: "batched", on: ["insert"], task: "batched" },
];
const config = (rules) => `export default {
  rules: ${JSON.stringify(rules)},
  pools: { default: { workers: 2, burst: 0 } },
  queues: { batches: { prefetch: 5 } },
  tasks: [
    { name: "touch", run: (row, ctx) => ctx.sql\`update own set n = n + 1\` },
    { name: "ping", run: (row, ctx) => ctx.sql\`insert into ping values (1)\` },
    { name: "pong", run: (row, ctx) => ctx.sql\`insert into pong values (1)\` },
    { name: "slow", run: (row, ctx) => ctx.sleep(row.new.n) },
    { name: "batched", queue: "batches", run: (row, ctx) => ctx.sleep("1h") },
  ],
};`;
const SLOW = `/rules/${encodeURIComponent("Slow / 100%")}`;

let database, sql, databaseUrl, project, node, server, api;
async function deploy() {
  database = await createTestDatabase();
  ({ sql, url: databaseUrl } = database);
  for (const { table } of RULES) await sql`create table ${sql(table)} (n int)`;
  project = createProject(config(RULES));
  [node, server] = await Promise.all([spawnWorker({ databaseUrl, project }), startLocalConsole(databaseUrl)]);
  api = server.api;
}
async function tearDown() {
  await Promise.all([node.kill(), server.stop()]);
  await database.drop();
}
beforeAll(deploy);
afterAll(tearDown);

const drained = () => untilNoJobIsLive(sql);
const running = (count) => untilJobs(sql, count, { state: "running" });

test("a rule whose task updates its own row fires once", async () => {
  await sql`insert into own values (0)`;
  await drained();
  expect(await sql`select n from own`).toEqual([{ n: 1 }]);
  const { items } = await api.get("/jobs?rule=Touch%20itself");
  expect(items).toMatchObject([{ name: "ASYNC: Touch itself", state: "completed" }]);
});

test("two rules that fire each other stop at depth 10, with a failed job that says so", async () => {
  await sql`insert into ping values (1)`;
  await drained();
  const chain = await findJobs(sql, { state: "finished", rule: ["Ping", "Pong"] });
  expect(chain.map((job) => job.state)).toEqual([...Array(10).fill("completed"), "failed"]);
  expect((await api.get(`/jobs/${chain[10].id}`)).error.message).toContain("stops at depth 10");
});

test("holding with a kill stops the running jobs and keeps the rest, and activating runs them", async () => {
  await sql`insert into slow values (3600000), (3600000)`;
  await running(2);
  await sql`insert into slow values (20), (20)`;
  const reply = await api.post(`${SLOW}/deactivate`, { hold: true, kill: true });
  expect(reply).toMatchObject({ state: "held", killed: 2, cancelled: 0, held: 2 });
  await sql`insert into slow values (20)`;
  const { items } = await api.get("/jobs?state=scheduled");
  expect(items.map((job) => job.waitingFor.reason)).toEqual(["paused", "paused", "paused"]);

  expect(await api.post(`${SLOW}/activate`)).toMatchObject({ released: 3, rerun: 0 });
  await drained();
  const { stats } = await until("its figures are in", async () => {
    const rule = await api.get(SLOW);
    return rule.stats.runs === 5 && rule;
  });
  expect(stats.p50Ms).toBeGreaterThan(15);
  expect(stats.p95Ms).toBeGreaterThan(stats.p50Ms);
  expect(stats.perMinute).toBeGreaterThan(0);
  const shares = (await api.get("/rules")).items.map((rule) => rule.stats.workerShare);
  expect(shares.reduce((sum, share) => sum + share)).toBeCloseTo(1);
});

test("jobs that are prefetched behind the killed ones are cancelled, and never start", async () => {
  await sql`insert into batched select generate_series(1, 20)`;
  await running(2);
  expect((await api.get("/rules/Batched")).stats).toMatchObject({
    runs: 0,
    p50Ms: null,
    perMinute: expect.toSatisfy((rate) => rate > 0),
  });
  expect(await api.get("/rules/Batched/impact")).toMatchObject({ running: 2, waiting: 18 });
  const reply = await api.post("/rules/Batched/deactivate", { kill: true, purge: true });
  expect(reply).toMatchObject({ killed: 2, cancelled: 18, stopping: 0 });
  expect(
    (await findJobs(sql, { state: "finished", rule: "Batched" })).filter((job) => job.startedAt),
  ).toHaveLength(2);
});

test.each([
  ["POST", "/rules/Pimg/deactivate", {}, 404, 'Did you mean "Ping"?'],
  ["POST", "/rules/Ping/deactivate", { kill: "yes" }, 400, "kill: expected true or false"],
  ["POST", "/rules/Ping/activate", { rerrun: true }, 400, 'Did you mean "rerun"?'],
  ["DELETE", "/rules/Ping", undefined, 409, "A live node declares"],
])("%s %s with %j is refused", async (method, path, body, status, message) => {
  const reply = await api.request(method, path, body);
  expect(reply.status).toBe(status);
  expect(reply.body.error.message).toContain(message);
  expect(await api.get("/rules/Ping")).toMatchObject({ state: "active" });
});

test("a node whose rule cannot be installed says why and exits", async () => {
  const broken = createProject(config([{ ...RULES[0], name: "Typo", condition: "new.m = 1" }]));
  const { code, output } = await runCli(["worker"], { databaseUrl, project: broken });
  expect(code).toBe(1);
  expect(output).toContain('Rule "Typo" cannot be installed. condition: column new.m does not exist');
  expect((await api.get("/nodes")).items).toHaveLength(1);
});

test("a restart with an older config removes no rule and moves no switch; an operator or --prune removes it", async () => {
  onTestFinished(() => tearDown().then(deploy));
  for (const rule of ["Touch%20itself", "Batched"]) await api.post(`/rules/${rule}/deactivate`);
  const older = createProject(config(RULES.slice(0, 3)));
  await runCli(["migrate", "--prune"], { databaseUrl, project: older });
  await node.stop();
  node = await spawnWorker({ databaseUrl, project: older });

  const { items } = await api.get("/rules");
  expect(items.map((rule) => [rule.name, rule.state, rule.problems.map(({ kind }) => kind)])).toEqual([
    ["Batched", "inactive", ["undeclared"]],
    ["Ping", "active", []],
    ["Pong", "active", []],
    ["Slow / 100%", "active", ["undeclared"]],
    ["Touch itself", "inactive", []],
  ]);
  const before = await countJobs(sql, { task: "slow" });
  await sql`insert into slow values (1)`;
  await drained();
  expect(await countJobs(sql, { state: "finished", task: "slow" })).toBe(before + 1);

  await api.delete(SLOW);
  expect((await api.get("/audit?action=rule.remove")).items).toMatchObject([{ target: "Slow / 100%" }]);
  expect((await runCli(["migrate", "--prune"], { databaseUrl, project: older })).output).toContain("Batched");
  expect(await sql`select from pg_trigger where tgname like 'signalbox_rule%'`).toHaveLength(3);
});
