import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createEngine, type Engine } from "../../../test-support/engine";
import { findingsApi, type FindingsApi } from "../../../test-support/findings-api";
import { startLocalConsole, type LocalConsole } from "../../../test-support/local-console";
import { startWebhookReceiver, type WebhookReceiver } from "../../../test-support/receivers";
import { until } from "../../../test-support/until";

const CONFIG = `export default {
  shutdownGrace: 0,
  setup() { if (process.env.SETUP_FAULT) throw new Error(process.env.SETUP_FAULT); },
  findings: { interval: 100, closeAfter: 0, stuckAtLeast: "1s" },
  deliveries: { webhook: { allowHosts: ["127.0.0.1"] } },
  pools: { default: { workers: 3, burst: 0 } },
  tasks: [
    { name: "report", retries: 0, run({ fail }) {
      if (fail === "ledger") throw new Error("The ledger is locked");
      if (fail) throw new Error("No data for " + fail);
      return "fine";
    } },
    { name: "mixed", retries: 0, run({ n }) { throw new Error(["Locked", "Gone", "Full"][n % 3]); } },
    { name: "work", timeout: "1h", run: ({ hang }, ctx) => hang && ctx.sleep("1h") },
    { name: "check", retries: 0, run({ new: { n } }) { if (n > 0) throw new Error(n > 1 ? "Rare" : "Common"); } },
  ],
  rules: [
    { name: "Mostly well", table: "public.item", on: ["insert"], condition: "new.n < 2", task: "check" },
    { name: "Broken", table: "public.item", on: ["insert"], condition: "new.n = 2", task: "check" },
  ],
};`;

let engine: Engine;
let local: LocalConsole;
let hooks: WebhookReceiver;
let otherHooks: WebhookReceiver;
let findings: FindingsApi;

beforeAll(async () => {
  engine = await createEngine(CONFIG);
  await engine.sql`create table item (n integer)`;
  [hooks, otherHooks] = await Promise.all([
    startWebhookReceiver(),
    startWebhookReceiver(),
    engine.startNode(),
  ]);
  local = await startLocalConsole(engine.url);
  findings = findingsApi(local.api);
});

afterAll(async () => {
  await Promise.all([local.stop(), hooks.stop(), otherHooks.stop()]);
  await engine.stop();
});

async function deliver(name: string, url: string, more: object = {}): Promise<void> {
  const input = { name, cron: "0 0 1 1 *", task: "report", destination: { type: "webhook", url }, ...more };
  await local.api.post(`/subscriptions/${(await local.api.post("/subscriptions", input)).id}/run-now`);
}

test("two subscriptions of one task have a finding each, with its own error, line and remedies", async () => {
  await deliver("Books", hooks.url, { params: { fail: "ledger" } });
  await deliver("Sales", hooks.url, { params: { fail: "Sales" } });
  const at = (text: string): string => `config.ts:${engine.project.lineOf("signalbox.config.ts", text)}`;
  const books = await findings.raised(
    "failed-deliveries",
    new RegExp(`^1 delivery of Books .*${at("is locked")}. The ledger is locked.$`),
  );
  const sales = await findings.raised(
    "failed-deliveries",
    new RegExp(`^1 delivery of Sales .*${at("No data")}. No data for Sales.$`),
  );

  await findings.apply(books, "dismiss-deliveries");
  await findings.closed(books);
  const ours = (await findings.open()).filter(({ summary }) => /Books|Sales/.test(summary));
  expect(ours.map(({ id }) => id)).toEqual([sales.id]);
  await findings.apply(sales, "dismiss-deliveries");
  await findings.closed(sales);
});

test("two hosts that give one status have a finding each, and a rerun sends to one of them", async () => {
  for (const receiver of [hooks, otherHooks]) receiver.answers.set("/in", 403);
  await deliver("North", `${hooks.url}/in`);
  await deliver("South", `${otherHooks.url}/in`);
  const north = await findings.raised(
    "failed-deliveries",
    new RegExp(`^1 .* North .* at ${new URL(hooks.url).host}`),
  );
  await findings.raised("failed-deliveries", new RegExp(`^1 .* South .* at ${new URL(otherHooks.url).host}`));
  hooks.answers.clear();
  await findings.apply(north, "rerun-deliveries");
  await until("it arrives", () => hooks.accepted("/in").length === 1);
  expect(await engine.sql`select name from signalbox.delivery where reruns > 0`).toEqual([{ name: "North" }]);
});

test("late deliveries to one host are each given with their own error", async () => {
  hooks.answers.set("/east", 500).set("/west", 503);
  for (const name of ["East", "West"])
    await deliver(name, `${hooks.url}/${name.toLowerCase()}`, { deadline: "1s" });
  const late = await findings.raised("missed-deliveries", /East: .* 500.* West: .* 503/);
  await findings.apply(late, "give-up-deliveries");
  await findings.closed(late);
});

test("a failing rule is blamed on its own error, and not on that of a rule which shares its task", async () => {
  await engine.sql`insert into item select (n % 5 = 0)::int from generate_series(1, 100) n`;
  await engine.drain();
  await engine.sql`insert into item select 2 from generate_series(1, 6)`;
  await findings.raised(
    "failing-task",
    /^Rule Broken has failed 6 of its last 6 attempts, with "Error: Rare"/,
  );
});

test("a task with no prevailing error is not said to fail mostly with one", async () => {
  await engine.box.enqueueMany(Array.from({ length: 9 }, (_, n) => ({ task: "mixed", payload: { n } })));
  await findings.raised(
    "failing-task",
    /^Task mixed has failed 9 of its last 9 attempts, with several errors, such as "Error: /,
  );
});

test("a quick task that hangs usually takes more than no time, and its pool has one size after a shrink", async () => {
  const { api } = local;
  onTestFinished(async () => {
    await api.patch("/pools/default", { workers: null });
    await api.post("/bulk", { target: "jobs", action: "kill", filter: { task: "work" } });
    await engine.drain();
  });
  await engine.sql`
    insert into signalbox.task_rollup (at, seconds, queue, task, rule, completed, failed, killed, busy_ms, wait_ms, held_ms, durations, waits)
    values (date_trunc('day', now() - interval '3 days', 'UTC'), 86400, 'default', 'work', '', 50, 0, 0, 5, 0, 5, '{"0": 50}', '{"0": 50}')`;
  await engine.box.enqueueMany([1, 2, 3].map(() => ({ task: "work", payload: { hang: true } })));
  const stuck = await findings.raised("stuck-job", /held 3 of 3 workers.* It usually takes under 1 ms\./);
  expect(stuck.evidence.facts).toContainEqual({ label: "Usual duration", value: "under 1 ms" });

  await api.patch("/pools/default", { workers: 2 });
  await findings.raised("stuck-job", /held 2 of 2 workers \(\+1 leaving\)/);
  expect((await api.get("/overview")).pools).toContainEqual({
    name: "default",
    busy: 2,
    total: 2,
    burst: 0,
  });
  const { id } = await api.post("/jobs", { task: "work", payload: {} });
  expect((await api.get(`/jobs/${id}`)).waitingFor.message).toBe(
    "Pool default is full: 2 of 2 workers are busy",
  );
});

test("nodes whose workers fail to start are each given with their own error", async () => {
  const faults = { east: "No licence key", west: "No route to the vault" };
  const nodes = await Promise.all(
    Object.entries(faults).map(([name, SETUP_FAULT]) => engine.startNode({ name, env: { SETUP_FAULT } })),
  );
  onTestFinished(async () => void (await Promise.all(nodes.map((node) => node.stop()))));
  const { evidence } = await findings.raised(
    "no-node",
    /(?=.*on east: No licence key\.)(?=.*on west: No route to the vault\.)/,
  );
  expect(evidence.facts).toContainEqual({
    label: "Error on west",
    value: expect.stringContaining(faults.west),
    format: "code",
  });
});
