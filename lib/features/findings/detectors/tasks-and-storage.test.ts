// @module-tag slow
import { setTimeout as sleep } from "node:timers/promises";
import postgres from "postgres";
import { afterEach, beforeEach, expect, test } from "vitest";
import { readCatalogue } from "../../../config/catalogue";
import { selectJobs } from "../../../engine/store";
import type { NodeProcess } from "../../../test-support/cli";
import { createEngine, type Engine } from "../../../test-support/engine";
import { findingsApi, type FindingsApi } from "../../../test-support/findings-api";
import { hasLiveJobs } from "../../../test-support/jobs";
import { startLocalConsole, type LocalConsole } from "../../../test-support/local-console";
import { until } from "../../../test-support/until";

// Storage is projected over each retention. Short ones keep the empty pages that PostgreSQL adds to a contended table small.
const config = (rules: string, invoice: string): string => `export default {
  shutdownGrace: 0,
  retention: { completed: "4d", failed: "1d", deliveries: "1d", events: "1d" },
  pools: { default: { workers: 2, burst: 0 } },
  findings: { interval: 100, closeAfter: 0, storageLimitMb: 100_000 },
  tasks: [
    { name: "noop", run() {} },
    { name: "flaky", retries: 0, run({ n }) { if (n % 10 === 0) throw new Error("Busy"); } },
    { name: "invoice", retries: 0, run({ n }) {
      ${invoice}
    } },
  ],
  rules: [{ name: "Ratio", table: "public.item", on: ["insert"], condition: "1 / new.n > 0", task: "noop" }, ${rules}],
};`;
const OLD_RULE = `{ name: "Old", table: "public.item", on: ["delete"], task: "noop" }`;
const BUG = `throw new TypeError(n % 5 ? "No customer " + n : "Out of paper");`;

let engine: Engine;
let node: NodeProcess;
let local: LocalConsole;
let findings: FindingsApi;

beforeEach(async () => {
  engine = await createEngine(config(OLD_RULE, ""));
  await engine.sql`create table item (n integer)`;
  node = await engine.startNode();
  local = await startLocalConsole(engine.url);
  findings = findingsApi(local.api);
});

afterEach(async () => {
  await local.stop();
  await engine.stop();
});

/** A threshold that is short enough for a test is also met by any stall of the machine, so each test sets only its own. */
async function setThresholds(changes: object): Promise<void> {
  const { findings: settings } = (await readCatalogue(engine.sql)).engine;
  await engine.set("engine", "engine", "findings", { ...settings, ...changes });
}

async function runMany(task: string, count: number): Promise<void> {
  await engine.box.enqueueMany(Array.from({ length: count }, (_, n) => ({ task, payload: { n } })));
  await engine.drain();
}

test("a deploy that breaks a task is named with the commonest error, and a rule that it dropped is flagged", async () => {
  await runMany("invoice", 30);
  await runMany("flaky", 200);
  await node.stop();
  engine.project.write({ "signalbox.config.ts": config("", BUG) });
  await engine.startNode();
  await runMany("invoice", 10);

  const line = engine.project.lineOf("signalbox.config.ts", "No customer");
  const failing = await findings.raised("failing-task", /10 of its last 10/);
  expect(failing.summary).toMatch(
    new RegExp(
      `mostly with "TypeError: No customer \\d" at .*config.ts:${line}. 10 jobs have failed for good. It began after the deploy`,
    ),
  );
  const old = await findings.raised("rule-broken", /^No live node declares rule Old/);
  expect((await findings.open()).map(({ summary }) => summary).sort()).toEqual([
    expect.stringMatching(/^No live node declares rule Old/),
    expect.stringMatching(/^Task invoice/),
  ]);

  await findings.apply(failing, "pause-task");
  await findings.apply(old, "remove-rule");
  await Promise.all([failing, old].map(findings.closed));
});

test.each([
  ["disabled", "alter table item disable trigger user", /was disabled.*did not fire it/],
  ["dropped with its table", "drop table item; create table item (n integer)", /had gone.*did not fire it/],
])(
  "a rule's trigger that was %s is restored, and its gap reported until dismissed",
  async (_how, statement, summary) => {
    await engine.sql.unsafe(statement);
    const finding = await findings.raised("rule-broken", summary);
    await findings.apply(finding, "repair-rule");
    await findings.closed(finding);
    const fired = async (): Promise<number> => (await local.api.get("/jobs?rule=Ratio")).items.length;
    const before = await fired();
    await engine.sql`insert into item values (1)`;
    expect(await fired()).toBe(before + 1);
  },
);

test("a condition that throws is reported with its error", async () => {
  await engine.sql`insert into item values (0)`;
  const finding = await findings.raised("rule-broken", /condition of rule Ratio throws.*division by zero/);
  await findings.apply(finding, "deactivate-rule");
  await findings.closed(finding);
  expect((await local.api.get("/rules/Ratio")).state).toBe("held");
});

test("events that an operator's settings hold up are reported, and appear once those are reset", async () => {
  await setThresholds({ laggingAfter: 1000 });
  await local.api.patch("/events/settings", { samplingInterval: "1m", maxFlushInterval: "10m" });
  await local.api.post("/events", { events: [{ name: "late", data: {} }] });
  const finding = await findings.raised("buffer-lag", /because of .*'s change to .*samplingInterval/);
  await findings.apply(finding, "reset-event-settings");
  expect((await findings.closed(finding)).summary).toMatch(/because of .*'s change to/);
  await until("the event appears", async () => (await local.api.get("/events?name=late")).items.length === 1);
});

const limit = (storageLimitMb: number): Promise<void> => setThresholds({ storageLimitMb });

test("storage that is heading past its limit is reported, and old history can be dropped", async () => {
  await runMany("invoice", 40);
  await engine.sql`select signalbox.make_history_partitions(now() - interval '3 days')`;
  await engine.sql`
    insert into signalbox.job_history (id, finished_at, run_at, created_at, priority, attempts, retention, state, task, queue, payload)
    select -n, at, at, at, 0, 1, 'completed', 'completed', 'noop', 'default', to_json(repeat('x', 1500))
    from generate_series(1, 12000) n, (select now() - interval '3 days' as at) day`;
  await limit(15);
  const finding = await findings.raised(
    "storage-growth",
    /over the limit of 15 MiB. The largest part is completed jobs/,
  );
  await findings.apply(finding, "drop-old-history");
  await findings.closed(finding);
  expect(
    await engine.sql`select from (${selectJobs(engine.sql, { state: "finished" })}) j where id < 0`,
  ).toHaveLength(0);
  expect((await local.api.get("/jobs?task=invoice")).items).toHaveLength(40);
});

test("storage names the part that is largest now apart from the one that will be", async () => {
  await engine.sql`
    create table signalbox.ballast as select repeat('x', 1500) from generate_series(1, 4000)`;
  await engine.sql`
    insert into signalbox.job_history (id, finished_at, run_at, created_at, priority, attempts, retention, state, task, queue, payload)
    select -n, now(), now(), now(), 0, 1, 'completed', 'completed', 'noop', 'default', to_json(repeat('x', 1500))
    from generate_series(1, 2000) n`;
  await limit(15);
  const finding = await findings.raised(
    "storage-growth",
    /The largest part is the table ballast, at 6[.\d]* MiB\. It will be completed jobs, at \d\d/,
  );
  await limit(100_000);
  await findings.closed(finding);
});

test("a snapshot held through 100,000 jobs loses none, and the finding names and ends its transaction", async () => {
  await setThresholds({ vacuumBlockedAfter: 1000 });
  const holder = postgres(engine.url, { max: 1, connection: { application_name: "forgotten report" } });
  await holder.unsafe("begin isolation level repeatable read");
  const [{ pid }] = await holder<[{ pid: number }]>`select pg_backend_pid() as pid`;
  const ids: string[] = [];
  for (let batch = 0; batch < 10; batch++)
    ids.push(...(await engine.box.enqueueMany(Array.from({ length: 10_000 }, () => ({ task: "noop" })))));
  await until(
    "all have run",
    async () => {
      await sleep(250);
      return !(await hasLiveJobs(engine.sql));
    },
    150_000,
  );
  const [counts] = await engine.sql`
    select count(*)::int as records, count(distinct id)::int as jobs from (${selectJobs(engine.sql, { state: "finished" })}) j
    where id >= ${ids[0] ?? ""} and state = 'completed'`;
  expect(counts).toEqual({ records: 100_000, jobs: 100_000 });

  const finding = await findings.raised(
    "vacuum-blocked",
    new RegExp(`session ${pid} \\(forgotten report, .*idle in transaction\\).* 100,\\d+ jobs ran`),
  );
  expect(finding.evidence.holder).toMatchObject({ pid, query: expect.stringContaining("pg_backend_pid") });
  await findings.apply(finding, "end-session");
  await findings.closed(finding);
  expect(await engine.sql`select from pg_stat_activity where pid = ${pid}`).toHaveLength(0);
  await holder.end({ timeout: 0 });
}, 200_000);
