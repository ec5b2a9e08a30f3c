import { rmSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { findingsApi } from "../../../test-support/findings-api";
import { countJobs, findJobs, removeJobs } from "../../../test-support/jobs";
import { startLocalConsole } from "../../../test-support/local-console";
import { until } from "../../../test-support/until";
import { advanceFanOut } from "../../fan-out/advance-fan-out";

// A rule's actions, held to their previews while the rule goes on firing.

const CONFIG = `
import { existsSync } from "node:fs";
async function copy(n, ctx) {
  while (!existsSync("open") && !existsSync("open-" + n)) await ctx.sleep(20);
  await ctx.sql\`insert into done values (\${n})\`;
}
export default {
  shutdownGrace: 0, stuckAfter: "1s", findings: { interval: 100, closeAfter: 0 },
  pools: { default: { workers: 1, burst: 0, jobsPerWorker: 4 }, single: { workers: 1, burst: 0 } },
  queues: { single: { pool: "single", prefetch: 4 } },
  tasks: [
    { name: "copy", run: ({ new: { n } }, ctx) => copy(n, ctx) },
    { name: "copy-singly", queue: "single", run: ({ new: { n } }, ctx) => copy(n, ctx) },
    { name: "roll-out", run: ({ new: { n } }, ctx) =>
        ctx.fanOut({ targets: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], stages: ["patch", "verify"], tolerate: n ?? undefined }) },
    { name: "patch", run: ({ target }, ctx) => copy(target, ctx) },
    { name: "verify", queue: "single", run: async ({ target }, ctx) => void (await ctx.sql\`insert into done values (\${-target})\`) },
  ],
  rules: [["copies", "copy"], ["singles", "copy-singly"], ["releases", "roll-out"]]
    .map(([table, task]) => ({ name: table, table, on: ["insert"], task })),
};`;

let engine, local, api, sql;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  ({ sql } = engine);
  for (const table of ["copies", "singles", "releases", "done"])
    await sql`create table ${sql(table)} (n int)`;
  await engine.startNode();
  local = await startLocalConsole(engine.url);
  ({ api } = local);
});
afterEach(() => ["open-1", "open-2"].forEach((gate) => rmSync(engine.project.path(gate), { force: true })));
afterAll(async () => {
  await local.stop();
  await engine.stop();
});

const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
const write = (table, from, to) =>
  sql`insert into ${sql(table)} select generate_series(${from}::int, ${to}::int)`;
const impactIs = (rule, counts) =>
  until(`${rule} has ${JSON.stringify(counts)}`, async () => {
    const impact = await api.get(`/rules/${rule}/impact`);
    expect(impact).toMatchObject(counts);
    return impact;
  });
const audited = async (action) => (await api.get(`/audit?action=${action}`)).items[0].detail;
async function drained() {
  await engine.drain();
  return (await sql`delete from done returning n`).map(({ n }) => n).sort((a, b) => a - b);
}

test("a discard cancels the one trigger that its preview showed, and holds the 200 that came later", async () => {
  const findings = findingsApi(api);
  await write("copies", 1, 5);
  await impactIs("copies", { running: 4, waiting: 1 });
  const { id } = await findings.raised("stuck-job", /copies/);
  const path = `/findings/${id}/remedies/discard-rule`;
  const preview = await api.post(path, { dryRun: true });
  expect(preview.message).toMatch(/^Kill 4 running jobs and cancel 1 trigger\. Writes made while/);

  await write("copies", 6, 205);
  const other = await api.request("POST", `/findings/${id}/remedies/deactivate-rule`, { plan: preview.plan });
  expect(other.status).toBe(409);
  const { message } = await api.post(path, { plan: preview.plan });
  expect(message).toBe(
    "Rule copies is deactivated. Killed 4 jobs, cancelled 1 trigger and held 200 triggers. Of those held, 200 came after the preview.",
  );
  expect(await audited("rule.deactivate")).toMatchObject({ message, waiting: 1, cancelled: 1, held: 200 });
  expect(await audited("finding.remedy")).toMatchObject({ message });

  await write("copies", 300, 301);
  await api.post("/rules/copies/activate", {});
  expect(await drained()).toEqual(range(6, 205));
});

test.each([{ hold: true }, { purge: true }])(
  "with %j, jobs that started after the preview are interrupted and held, and only the confirmed one is killed",
  async (options) => {
    await write("copies", 1, 1);
    const { plan } = await impactIs("copies", { running: 1, waiting: 0 });
    await write("copies", 2, 6);
    await impactIs("copies", { running: 4 });
    const done = await api.post("/rules/copies/deactivate", { ...options, kill: true, plan });
    expect(done).toMatchObject({ killed: 1, cancelled: 0, held: 5, later: 5, running: 0, stopping: 0 });
    expect(await findJobs(sql, { state: "live" })).toMatchObject(Array(5).fill({ failures: 0, stop: null }));

    const stopped = await impactIs("copies", { killed: 1, cancelled: 0, held: 5 });
    const { message } = await api.post("/rules/copies/activate", { rerun: true, plan: stopped.plan });
    expect(message).toBe("Rule copies is active. Released 5 held triggers and reran 1 job.");
    expect(await drained()).toEqual(range(1, 6));
  },
);

test("a write that was open during a planned purge is held, not cancelled", async () => {
  const { plan } = await impactIs("copies", { running: 0, waiting: 0 });
  await sql.begin(async (writer) => {
    await writer`insert into copies values (7)`;
    await api.post("/rules/copies/deactivate", { kill: true, purge: true, plan });
  });
  await impactIs("copies", { held: 1, killed: 0, cancelled: 0 });
  await api.post("/rules/copies/activate", {});
  expect(await drained()).toEqual([7]);
});

test("a hold without a kill also holds the prefetched jobs, and leaves the running one to finish", async () => {
  await write("singles", 1, 6);
  await engine.statesAre("copy-singly", { running: 1, prefetched: 3, ready: 2 });
  const { plan } = await impactIs("singles", { running: 1, waiting: 5 });
  expect((await api.post("/rules/singles/deactivate", { hold: true, plan })).message).toBe(
    "Rule singles is held. Held 5 triggers. Left 1 running job to finish.",
  );
  engine.project.write({ "open-1": "" });
  await engine.statesAre("copy-singly", { scheduled: 5 });
  await api.post("/rules/singles/activate", {});
  expect(await drained()).toEqual(range(1, 6));
});

/** Two targets complete, four run and four wait. */
async function rollOut(tolerate = null) {
  await removeJobs(sql, { state: "finished" });
  engine.project.write({ "open-1": "", "open-2": "" });
  await sql`insert into releases values (${tolerate})`;
  await until("two targets have completed", async () => (await sql`select from done`).length === 4);
  return impactIs("releases", { running: 4, waiting: 5, parked: 1, workItems: 4 });
}
const EACH_STAGE_ONCE = [...range(-10, -1), ...range(1, 10)];

test.each([true, false])(
  "a purge with no kill spares running work items, and the rerun resumes (activated while they run: %s)",
  async (early) => {
    const { plan } = await rollOut();
    const { message } = await api.post("/rules/releases/deactivate", { purge: true, plan });
    expect(message).toBe(
      "Rule releases is deactivated. Cancelled 1 trigger and 4 work items. Left 4 running jobs to finish.",
    );
    expect(await audited("rule.deactivate")).toMatchObject({ message, killed: 0 });
    const swept = async () => (await sql`select swept_at from signalbox.fan_out where state = 'stopping'`)[0];
    const first = await until("the fan-out is stopping", swept);
    await until("it has been swept again", async () => (await swept()).swept_at > first.swept_at);
    if (!early) await engine.drain();

    expect(await api.post("/rules/releases/activate", { rerun: true })).toMatchObject({
      rerun: 1,
      resumed: 1,
    });
    engine.project.write({ open: "" });
    await until("all have passed", async () => (await sql`select from done`).length >= 20);
    expect(await drained()).toEqual(EACH_STAGE_ONCE);
    expect(await countJobs(sql, { state: "killed" })).toBe(0);
    expect(await sql`select from signalbox.fan_out_spared`).toHaveLength(0);
  },
);

test.each([
  [{ purge: true }, null, "Killed 4 jobs, cancelled 1 trigger and 4 work items."],
  [{ hold: true }, null, "Killed 4 jobs and held 4 work items."],
  [{ hold: true }, 0, "Killed 4 jobs"],
])(
  "after a kill with %j, tolerating %s, the rerun takes every target through each stage once",
  async (options, tolerate, receipt) => {
    const { plan } = await rollOut(tolerate);
    expect(
      (await api.post("/rules/releases/deactivate", { ...options, kill: true, plan })).message,
    ).toContain(receipt);
    await api.post("/rules/releases/activate", { rerun: true });
    engine.project.write({ open: "" });
    await until("all have passed", async () => (await sql`select from done`).length >= 20);
    expect(await drained()).toEqual(EACH_STAGE_ONCE);
  },
);

test("no target is lost if the kills take a fan-out past its tolerance while the rule is being activated", async () => {
  const { plan } = await rollOut(0);
  let activation;
  await sql.begin(async (node) => {
    const [fan] = await node`select id from signalbox.fan_out where state = 'running' for update`;
    await api.post("/rules/releases/deactivate", { hold: true, kill: true, plan });
    activation = api.post("/rules/releases/activate", { rerun: true });
    const [{ pid }] = await node`select pg_backend_pid() as pid`;
    await until(
      "the activation waits for the fan-out",
      async () =>
        (await sql`select from pg_stat_activity where ${pid}::int = any (pg_blocking_pids(pid))`).length > 0,
    );
    await advanceFanOut(node, fan.id);
  });
  await activation;
  expect(await drained()).toEqual(EACH_STAGE_ONCE);
});

test("cancelling a parent in bulk says that it kills its running items, before and after", async () => {
  await rollOut();
  const request = { target: "jobs", action: "cancel", filter: { task: "roll-out", state: "parked" } };
  const preview = await api.post("/bulk", { ...request, dryRun: true });
  expect(preview).toMatchObject({ fitting: 1, workItems: 4 });
  await api.post("/bulk", { ...request, plan: preview.plan });
  await expect
    .poll(async () => (await audited("bulk.cancel")).message, { timeout: 30_000 })
    .toBe("Cancelled 1 trigger and killed 4 running child jobs.");
  await drained();
});
