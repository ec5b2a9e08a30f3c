import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { readCatalogue } from "../../../config/catalogue";
import { type NodeProcess } from "../../../test-support/cli";
import { createEngine, type Engine } from "../../../test-support/engine";
import { startLocalConsole, type LocalConsole } from "../../../test-support/local-console";
import { until } from "../../../test-support/until";
import { runningJobs } from "../../queues";
import { semaphoresExhausted } from "../../sync-rules/detectors/semaphores-exhausted";
import type { Pass } from "../detector";
import { findingSchema, type Finding } from "../model/api";
import { readOpenFindings } from "../stored-finding";
import { createPass } from "../watcher/create-pass";

// A node and a console both run the detectors throughout.

const CONFIG = `
import { existsSync } from "node:fs";
const gate = async (ctx, each) => { while (!existsSync("open")) { each?.(); await ctx.sleep(50); } };
export default {
  lease: "5s", stuckAfter: "1s",
  findings: { interval: "150ms", closeAfter: "600ms" },
  pools: { default: { workers: 2, burst: 0 }, foreground: { workers: 1 } },
  queues: { default: { prefetch: "none" }, batched: { prefetch: 5 }, limited: { rateLimit: { max: 1, per: "1h" } } },
  tasks: [
    { name: "quick", run: (_, ctx) => ctx.sleep(5) },
    { name: "rare", queue: "limited", run() {} },
    { name: "sleep", async run(_, ctx) {
      await ctx.sleep("1h"); // the sleep
    } },
    { name: "spin", run() {
      for (;;); // the spin
    } },
    { name: "lock", run: async (_, ctx) => void (await ctx.sql\`update account set n = n + 1\`) },
    { name: "work", run: (_, ctx) => gate(ctx, () => ctx.progress("Working")) },
    { name: "import", queue: "batched", run: (_, ctx) => gate(ctx, () => ctx.progress("Working")) },
  ],
  rules: [
    { name: "Notify owner", table: "incident", on: ["insert"], task: "sleep" },
    { name: "Log visit", table: "visit", on: ["insert"], task: "quick" },
    { name: "Check", table: "ticket", on: ["insert"], when: "after", task: "sleep" },
  ],
};`;

let engine: Engine;
let node: NodeProcess;
let box: LocalConsole;
let lastId = 0;

beforeAll(async () => {
  engine = await createEngine(CONFIG);
  await engine.sql.unsafe(`
    create table incident (id serial primary key); create table ticket (id serial primary key, title text);
    create table visit (id serial primary key); create table account (n int); insert into account values (0)`);
  [node, box] = await Promise.all([engine.startNode({ name: "one" }), startLocalConsole(engine.url)]);
});
afterAll(async () => {
  await box?.stop();
  await engine?.stop();
});
afterEach(async () => {
  await allClose();
  lastId = Number((await history())[0]?.id ?? lastId);
});

const enqueue = (task: string, count = 1) =>
  engine.box.enqueueMany(Array.from({ length: count }, () => ({ task, payload: {} })));
const allClose = () => until("none is open", async () => (await box.api.get("/findings")).items.length === 0);
const apply = ({ id }: Finding, remedy: string, body = {}) =>
  box.api.post(`/findings/${id}/remedies/${remedy}`, body);
const at = (text: string) => `signalbox.config.ts:${engine.project.lineOf("signalbox.config.ts", text)}`;

/** This test's findings, open and closed. */
async function history(): Promise<Finding[]> {
  return (await box.api.get("/findings?state=all")).items.filter(({ id }) => Number(id) > lastId);
}

/** Waits until the one open finding is this. */
function only(kind: string, ...phrases: string[]): Promise<Finding> {
  return until(`${kind} is open`, async () => {
    const { items } = await box.api.get("/findings");
    if (
      items.length === 1 &&
      items[0].kind === kind &&
      phrases.every((text) => items[0].summary.includes(text))
    )
      return findingSchema.parse(items[0]);
    throw new Error(JSON.stringify(items.map((item) => [item.kind, item.summary])));
  });
}

async function passes(count: number): Promise<void> {
  const turn = async () => Number((await engine.sql`select turn from signalbox.finding_watch`)[0]?.turn);
  const from = await turn();
  await until("the detectors have run", async () => (await turn()) >= from + count);
}

async function withoutStalls(work: () => Promise<void>): Promise<void> {
  const { findings } = (await readCatalogue(engine.sql)).engine;
  await engine.set("engine", "engine", "findings", { ...findings, stalledAfter: 3_600_000 });
  await work().finally(() => engine.set("engine", "engine", "findings", undefined));
}

/** A pass that has read the running jobs, and whose detectors have yet to run. */
async function beginPass(): Promise<Pass> {
  const { sql } = engine;
  const [[{ now }], settings, open] = await Promise.all([
    sql`select now()`,
    readCatalogue(sql),
    readOpenFindings(sql),
  ]);
  const pass = createPass({
    sql,
    now: now.getTime(),
    settings,
    open,
    watchedMs: 60_000,
    explained: [],
    memory: {},
    preview: true,
  });
  await pass.once(runningJobs);
  return pass;
}

test("a stuck rule is one finding, which names the line and keeps its id as it starves the pool", async () => {
  await engine.sql`truncate signalbox.audit, signalbox.stack_request`;
  await engine.sql`insert into incident select from generate_series(1, 5)`;
  const held = "Rule Notify owner has held 2 of 2 workers";
  const stuck = await only("stuck-job", held, `all awaiting at ${at("the sleep")}.`, "3 jobs wait");
  expect(stuck).toMatchObject({ severity: "critical", subject: { type: "rule", name: "Notify owner" } });
  expect(stuck.evidence.code?.source?.lines.join("\n")).toContain("the sleep");

  const [victim] = await enqueue("quick");
  expect((await only("starved-pool", held, "It holds up quick.", "4 jobs wait")).id).toBe(stuck.id);
  expect(await engine.sql`select from signalbox.stack_request`).toHaveLength(2);

  const preview = await apply(stuck, "deactivate-rule", { dryRun: true });
  expect(preview.message).toContain("Kill 2 running jobs and hold 3 triggers. No write is missed");
  await engine.statesAre("sleep", { running: 2, ready: 3 });
  // A hold is a stall, and the time between two requests may pass for one.
  await withoutStalls(async () => {
    expect((await apply(stuck, "deactivate-rule")).message).toContain("Killed 2 jobs and held 3 triggers");
    await box.api.post("/rules/Notify%20owner/deactivate", { purge: true });
  });
  await engine.job(victim, "completed");
  await allClose();
  expect(await history()).toMatchObject([
    { state: "closed", applied: [{ remedy: "deactivate-rule", by: "admin" }] },
  ]);
  const actions =
    await engine.sql`select action from signalbox.audit where action ~ '^(rule|finding)' order by id`;
  expect(actions.map(({ action }) => action)).toEqual([
    "rule.deactivate",
    "finding.remedy",
    "rule.deactivate",
  ]);
  expect((await box.api.request("POST", `/findings/${stuck.id}/remedies/deactivate-rule`)).status).toBe(409);
});

test("a spinning job is told apart, and can be acknowledged, muted and killed", async () => {
  const [id] = await enqueue("spin");
  const finding = await only("stuck-job", `spinning at ${at("the spin")}`);
  const path = `/findings/${finding.id}`;
  expect(finding.severity).toBe("warning");
  expect((await box.api.post(`${path}/acknowledge`)).acknowledged.by).toBe("admin");
  expect((await box.api.post(`${path}/mute`, { for: "1h" })).mutedUntil).toEqual(expect.any(String));
  expect((await box.api.post(`${path}/unmute`)).mutedUntil).toBeNull();
  const wrong = await box.api.request("POST", `${path}/remedies/reboot`);
  expect(wrong.body.error.message).toContain("It offers: kill-jobs, pause-task");
  await apply(finding, "kill-jobs");
  await engine.job(id, "killed");
});

test("jobs that wait for a lock name its holder, whose session the remedy ends", async () => {
  const holder = await engine.sql.reserve();
  await holder`begin`;
  const [{ pid }] = await holder`update account set n = 1 returning pg_backend_pid() as pid`;
  const ids = await enqueue("lock", 2);
  const finding = await only("stuck-job", "2 of 2 workers", `for a lock held by session ${pid}`);
  expect(finding.evidence.holder).toMatchObject({ pid, state: "idle in transaction" });
  await apply(finding, "end-session");
  for (const id of ids) await engine.job(id, "completed");
});

test("jobs that report progress are not stuck, but may starve a pool", async () => {
  // Well above the time that progress takes to be stored, on a crowded host too.
  const stuckAfter = 4000;
  await engine.set("engine", "engine", "stuckAfter", stuckAfter);
  const restore = () => engine.set("engine", "engine", "stuckAfter", undefined);
  onTestFinished(restore);
  await enqueue("work", 2);
  await engine.statesAre("work", { running: 2 });
  await until("both have run for longer than stuckAfter", async () => {
    const { items } = await box.api.get("/jobs?task=work&state=running");
    return items.filter(({ startedAt }) => Date.now() - Date.parse(startedAt) > stuckAfter).length === 2;
  });
  await passes(5);
  expect(await history()).toEqual([]);
  await restore();
  const [victim] = await enqueue("quick");
  await apply(await only("starved-pool", "Task work has held 2 of 2 workers"), "add-workers");
  await engine.job(victim, "completed");
  await engine.drain();
  await engine.set("pool", "default", "workers", undefined);
  await engine.obeyed(["one"]);
});

test("a task that starves a pool is switched to io, and its backlog starts", async () => {
  await enqueue("work", 6);
  await engine.statesAre("work", { running: 2, ready: 4 });
  await enqueue("quick");
  await apply(await only("starved-pool", "Task work has held 2 of 2 workers"), "switch-to-io");
  await engine.statesAre("work", { running: 6 });
  await engine.drain();
  await engine.set("task", "work", "io", undefined);
  await engine.obeyed(["one"]);
});

test("a fixed prefetch strands jobs", async () => {
  await enqueue("import", 3);
  const finding = await only("stranded-prefetch", "2 jobs behind 1 busy worker", "1 worker is idle");
  await apply(finding, "set-prefetch");
  await engine.statesAre("import", { running: 2, ready: 1 });
  await engine.drain();
});

test("a slow sync rule exhausts the semaphores", async () => {
  const write = (actor: string) =>
    engine.box.write({ table: "ticket", op: "insert", values: { title: actor }, actor });
  const writes = Promise.allSettled([write("a"), write("b")]);
  const finding = await only(
    "semaphores-exhausted",
    "Rule Check has held 1 of 1",
    at("the sleep"),
    "1 caller is queued",
  );
  const overtaken = await beginPass();
  await apply(finding, "deactivate-rule");
  expect((await writes).map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  await allClose();
  // Its silence would leave the killed job to `stuck-job`, whose moment would be the last and so the worst.
  expect(await semaphoresExhausted.detect(overtaken)).toMatchObject({
    cause: finding.cause,
    summary: expect.stringContaining("Rule Check has held 1 of 1 semaphore"),
  });
  expect((await history()).map(({ summary }) => summary)).toEqual([expect.stringContaining("semaphore")]);
});

test("a forgotten pause is a stall, but not an old backlog that drains, nor one under a rate limit", async () => {
  await engine.set("queue", "default", "paused", true);
  await engine.obeyed(["one"]);
  await enqueue("quick", 400);
  const [, limited] = await enqueue("rare", 2);
  await apply(await only("queue-stalled", "was paused by test", "400 jobs wait"), "resume");
  await engine.statesAre("quick", {});
  expect((await history()).map(({ summary }) => summary)).toEqual([expect.stringContaining("paused")]);
  await engine.box.cancel(limited);
});

test("a rule left on hold is a stall, and activating it releases its jobs", async () => {
  await box.api.post("/rules/Log%20visit/deactivate", { hold: true });
  await engine.sql`insert into visit select from generate_series(1, 3)`;
  await apply(
    await only("queue-stalled", "Rule Log visit was put on hold by admin", "holds 3 jobs"),
    "resume",
  );
  await engine.statesAre("quick", {});
});

test("jobs of a task that no node has", async () => {
  const [id] = await enqueue("quik");
  await apply(await only("no-node", "No running node has task quik", '"quick"'), "cancel-jobs");
  await engine.job(id, "cancelled");
});

test("a console alone notices the last node's death, and a graceful stop is no loss", async () => {
  onTestFinished(async () => void (node = await engine.startNode({ name: "one" })));
  process.kill(node.pid, "SIGKILL");
  const [id] = await enqueue("quick");
  const lost = await only("node-lost", "No other node is running", "1 job has waited");
  expect(lost.severity).toBe("critical");
  await apply(lost, "dismiss-node");
  await only("no-node", "No node is running");
  const next = await engine.startNode({ name: "two" });
  await engine.job(id, "completed");
  await allClose();
  await next.stop();
  await passes(4);
  expect((await history()).map(({ kind }) => kind)).toEqual(["no-node", "node-lost"]);
});
