import { rmSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { countJobs, findJobs, removeJobs } from "../../../test-support/jobs";
import { startLocalConsole } from "../../../test-support/local-console";
import { until } from "../../../test-support/until";

// A rule that is stopped and started with its work half done: in nested fan-outs, or on a node that does not answer.

const CONFIG = `
import { existsSync } from "node:fs";
const note = async (n, ctx) => void (await ctx.sql\`insert into done values (\${n})\`);
async function copy(n, ctx) {
  while (!existsSync("open") && !existsSync("open-" + n)) await ctx.sleep(20);
  await note(n, ctx);
}
const upTo = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index + 1);
export default {
  shutdownGrace: 0,
  pools: { default: { workers: 1, burst: 0, jobsPerWorker: 4 }, single: { workers: 1, burst: 0 } },
  queues: { single: { pool: "single", prefetch: 4 } },
  tasks: [
    { name: "copy", queue: "single", run: ({ new: { n } }, ctx) => copy(n, ctx) },
    { name: "fleet", run: ({ new: { n } }, ctx) =>
        ctx.fanOut({ targets: [0, 10], input: n, stages: ["region", "sign-off"], maxParallel: 1 }) },
    { name: "region", run: ({ target, input }, ctx) => ctx.fanOut({ targets: upTo(input, target), stages: ["patch"] }) },
    { name: "sign-off", run: ({ target }, ctx) => note(100 + target, ctx) },
    { name: "site", run: (_, ctx) => ctx.fanOut({ targets: upTo(8), stages: ["patch"], onSettled: "report" }) },
    { name: "report", run: ({ completed }, ctx) => note(200 + completed, ctx) },
    { name: "patch", run: ({ target }, ctx) => copy(target, ctx) },
  ],
  rules: [["copies", "copy"], ["spares", "copy"], ["fleets", "fleet"], ["sites", "site"]]
    .map(([table, task]) => ({ name: table, table, on: ["insert"], task })),
};`;

let engine, local, api, sql, node;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  ({ sql } = engine);
  for (const table of ["copies", "spares", "fleets", "sites", "done"])
    await sql`create table ${sql(table)} (n int)`;
  node = await engine.startNode();
  local = await startLocalConsole(engine.url);
  ({ api } = local);
});
afterEach(async () => {
  process.kill(node.pid, "SIGCONT");
  for (const gate of ["open-1", "open-2"]) rmSync(engine.project.path(gate), { force: true });
  await removeJobs(sql, { state: "finished" });
});
afterAll(async () => {
  await local.stop();
  await engine.stop();
});

const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
const impactIs = (rule, counts) =>
  until(`${rule} has ${JSON.stringify(counts)}`, async () => {
    const impact = await api.get(`/rules/${rule}/impact`);
    expect(impact).toMatchObject(counts);
    return impact;
  });
/** What the handlers have written, once there are that many rows and no job is left. */
async function written(count) {
  engine.project.write({ open: "" });
  await until(`${count} rows are written`, async () => (await sql`select from done`).length >= count);
  await engine.drain();
  return (await sql`delete from done returning n`).map(({ n }) => n).sort((a, b) => a - b);
}
/** Two targets complete, four run, and the rest of `size` wait. */
async function startFanOut(rule, size) {
  engine.project.write({ "open-1": "", "open-2": "" });
  await sql`insert into ${sql(rule)} values (${size})`;
  await until("two targets have completed", async () => (await sql`select from done`).length === 2);
  return impactIs(rule, { running: 4, workItems: size - 6 });
}
/** One runs, three are prefetched and two are ready. */
async function startCopies(rule = "copies") {
  await sql`insert into ${sql(rule)} select generate_series(1, 6)`;
  await engine.statesAre("copy", { running: 1, prefetched: 3, ready: 2 });
  return api.get(`/rules/${rule}/impact`);
}

test.each([
  [{ purge: true, kill: true }, 8],
  [{ purge: true }, 8],
  [{ hold: true, kill: true }, 8],
  [{ hold: true, kill: true }, 6],
])("after %j, a nested fan-out of %i goes on from where it was, at each level", async (options, size) => {
  const { plan } = await startFanOut("fleets", size);
  await api.post("/rules/fleets/deactivate", { ...options, plan });
  // With none left to hold, the kills make the region fail.
  if (size === 6)
    await until("the region has failed", async () => {
      return (await countJobs(sql, { state: "finished", task: "region" })) === 1;
    });
  expect(await api.post("/rules/fleets/activate", { rerun: true })).toMatchObject({ left: 0 });
  expect(await written(2 * size + 2)).toEqual([...range(1, size), ...range(11, 10 + size), 100, 110]);
});

test("work items that a hold killed are rerun in their own fan-out, which completes and reports once", async () => {
  const { plan } = await startFanOut("sites", 8);
  await api.post("/rules/sites/deactivate", { hold: true, kill: true, plan });
  expect(await api.post("/rules/sites/activate", { rerun: true })).toMatchObject({ released: 2, rerun: 4 });
  expect(await written(9)).toEqual([...range(1, 8), 208]);
  const parents = await findJobs(sql, { state: "finished", task: "site" });
  expect(parents).toMatchObject([{ state: "completed" }]);
  expect(JSON.stringify(await api.get(`/jobs/${parents[0].id}/fan-out`))).not.toMatch(/"failed":\[?-?[1-9]/);
});

test("rerunning a parent and its work items in bulk runs each target once", async () => {
  const { plan } = await startFanOut("sites", 8);
  await api.post("/rules/sites/deactivate", { purge: true, kill: true, plan });
  await api.post("/rules/sites/activate", {});
  await sql`truncate done`;
  const filter = { rule: "sites", state: ["killed", "cancelled"] };
  const request = { target: "jobs", action: "rerun", filter };
  expect(await api.post("/bulk", { ...request, dryRun: true })).toMatchObject({
    fitting: 1,
    skips: [{ reason: "Child jobs whose parent is rerun too", count: 6 }],
  });
  await api.post("/bulk", request);
  expect(await written(9)).toEqual([...range(1, 8), 208]);
  expect(await api.post("/bulk", { ...request, dryRun: true })).toMatchObject({ fitting: 0 });
});

test("activating does not offer to rerun held jobs that an operator cancelled", async () => {
  await api.post("/rules/copies/deactivate", { hold: true, plan: (await startCopies()).plan });
  await api.post("/bulk", { target: "jobs", action: "cancel", filter: { state: "scheduled" } });
  expect(await impactIs("copies", { held: 0 })).toMatchObject({ cancelled: 0 });
  await api.post("/rules/copies/activate", { rerun: true });
  expect(await written(1)).toEqual([1]);
});

test("activating before a node has answered loses no write, and the deactivation still reports what it did", async () => {
  const { plan } = await startCopies();
  process.kill(node.pid, "SIGSTOP");
  const deactivating = api.post("/rules/copies/deactivate", { kill: true, purge: true, plan });
  const stopped = await impactIs("copies", { killed: 1, cancelled: 5 });
  const activated = await api.post("/rules/copies/activate", { rerun: true, plan: stopped.plan });
  expect(activated).toMatchObject({ rerun: 6, left: 0 });

  const { message } = await deactivating;
  expect(message).toMatch(
    /^Rule copies was deactivated, but .+ has activated it since\. Cancelled 2 triggers\./,
  );
  const [{ detail }] = (await api.get("/audit?action=rule.deactivate")).items;
  expect(detail).toMatchObject({ message, cancelled: 2 });

  process.kill(node.pid, "SIGCONT");
  await until("the node has answered", async () => {
    return (await findJobs(sql, { state: "live" })).every(({ stop }) => stop === null);
  });
  expect(await written(6)).toEqual(range(1, 6));
});

test("jobs that a node gives back after their rule has been removed are not held for ever", async () => {
  const { plan } = await startCopies("spares");
  process.kill(node.pid, "SIGSTOP");
  const deactivating = api.request("POST", "/rules/spares/deactivate", { hold: true, plan });
  await impactIs("spares", { held: 2 });
  // A rule can be removed once the leases of the nodes that declare it have run out.
  await sql`update signalbox.node set lease_until = now() - interval '1 hour'`;
  expect(await api.post("/rules/spares/remove", {})).toMatchObject({ removed: true, cancelled: 2 });
  await deactivating;
  process.kill(node.pid, "SIGCONT");
  expect(await written(4)).toEqual(range(1, 4));
});
