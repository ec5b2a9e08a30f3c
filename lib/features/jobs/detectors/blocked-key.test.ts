import { afterAll, beforeAll, expect, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { findingsApi } from "../../../test-support/findings-api";
import { startLocalConsole } from "../../../test-support/local-console";
import { until } from "../../../test-support/until";

const CONFIG = `
import { existsSync } from "node:fs";
const exists = (name) => existsSync(new URL(name, import.meta.url));
async function run({ bad, once, slow, note }, ctx) {
  if (slow) await ctx.sleep(ctx.job.attempt > 3 ? "1h" : 0);
  while (ctx.job.task === "unique" && !exists("open")) await ctx.sleep(20);
  if (bad || (once && ctx.job.attempt === 1)) throw new RangeError("cannot read " + note);
}
const task = (name, more) => ({
  name, queue: name, concurrency: 1, concurrencyKey: "tenant", retries: 1000, backoff: { base: "50ms", factor: 1 }, run, ...more,
});
export default {
  stuckAfter: "1h",
  findings: {
    interval: "100ms", closeAfter: "200ms", blockedAfter: "500ms", stalledAfter: "500ms", stuckAtLeast: "1h", slowerAtLeast: "1h",
  },
  tasks: [
    ...["sync", "several", "broken", "slow"].map((name) => task(name)),
    task("passing", { backoff: "1500ms" }),
    task("patient", { backoff: "1h" }),
    task("secret", { backoff: "1h", concurrencyKey: "auth.apiKey" }),
    task("unique", { backoff: "1h", concurrency: null, concurrencyKey: undefined }),
  ],
};`;

let engine, server, api, findings;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  [, server] = await Promise.all([engine.startNode(), startLocalConsole(engine.url)]);
  ({ api } = server);
  findings = findingsApi(api);
  await engine.run("sync");
});
afterAll(() => server.stop().then(() => engine.stop()));

const enqueue = (task, payloads) => engine.box.enqueueMany(payloads.map((payload) => ({ task, payload })));
/** A job that always fails, and those that wait for it. */
const poisoned = (key, behind = 1) => [
  { ...key, bad: true, note: "the private note" },
  ...Array(behind).fill(key),
];
const tenants = (count, from = 0) => Array.from({ length: count }, (_, n) => ({ tenant: from + n }));
const queue = async (name) => (await api.get("/queues")).items.find((each) => each.name === name);

/** The kinds of all findings about a task so far, once any that was to open would have. */
async function kindsOf(task) {
  const turn = async () => Number((await engine.sql`select turn from signalbox.finding_watch`)[0].turn);
  const from = await turn();
  await until("passes have run", async () => (await turn()) > from + 6);
  const { items } = await api.get("/findings?state=all");
  return items.flatMap(({ kind, subject }) => (subject.name === task ? kind : []));
}

async function setAside(finding, task) {
  expect(finding.remedies[0].id).toBe("set-aside");
  await findings.apply(finding, "set-aside");
  await findings.closed(finding);
  await engine.statesAre(task, {});
}

test("a job that holds up its key is named among a thousand keys, and setting it aside loses nothing", async () => {
  const [id] = await enqueue("sync", [...poisoned({ tenant: 7 }, 20), ...tenants(1000, 100)]);
  const finding = await findings.raised("blocked-key", /task sync/);
  const line = engine.project.lineOf("signalbox.config.ts", "throw new RangeError");
  expect(finding.summary).toMatch(
    new RegExp(
      `^Job ${id} of task sync has failed \\d+ times with "RangeError: cannot read …" at .*:${line}, and holds up 20 jobs of tenant 7\\.`,
    ),
  );
  expect(finding.evidence.code.frame.line).toBe(line);
  expect(JSON.stringify(finding)).not.toContain("private");
  expect(await queue("sync")).toMatchObject({ blockedKeys: 1, drainMs: null });
  await until("the other keys have drained", async () => (await queue("sync")).ready <= 21);
  expect(await kindsOf("sync")).toEqual(["blocked-key"]);

  await setAside(finding, "sync");
  expect(await kindsOf("sync")).toEqual(["blocked-key"]);
  expect((await findings.closed(finding)).leftovers.summary).toContain("1 job of sync was cancelled");
  const rerun = await api.post(`/jobs/${id}/rerun`, { payload: { tenant: 7 } });
  expect((await engine.job(rerun.id)).state).toBe("completed");
});

test("one passing retry is no incident, and nor is a failing job that nothing waits for", async () => {
  const [alone] = await enqueue("patient", poisoned({ tenant: "alone" }, 0));
  await enqueue("passing", [{ tenant: 1, once: true }, { tenant: 1 }]);
  await engine.statesAre("passing", {});
  expect(await kindsOf("passing")).toEqual([]);
  expect((await findings.open()).filter(({ summary }) => summary.includes(`Job ${alone} `))).toEqual([]);
  await api.post(`/jobs/${alone}/cancel`);
});

test.each([
  ["patient", { tenant: "ann@example.com" }],
  ["secret", { auth: { apiKey: "ann7" } }],
])("a long wait for a retry blocks a key of %s, which is not shown", async (task, key) => {
  await enqueue(task, poisoned(key));
  const finding = await findings.raised(
    "blocked-key",
    new RegExp(`task ${task} has failed 1 time.* 1 job of its key`),
  );
  expect(JSON.stringify(finding)).not.toMatch(/ann[7@]/);
  await findings.apply(finding, "retry-job");
  await setAside(await findings.raised("blocked-key", new RegExp(`task ${task} has failed 2 times`)), task);
});

test("a job that is being tried again is killed", async () => {
  const [id] = await enqueue("slow", [{ tenant: 1, bad: true, slow: true }, { tenant: 1 }]);
  await engine.job(id, "running");
  await setAside(await findings.raised("blocked-key", /task slow/), "slow");
  expect((await engine.job(id)).state).toBe("killed");
});

test("a job that waits behind another with its key is held up too", async () => {
  const options = { key: "doc-5", keyMode: "replace" };
  await engine.job(await engine.box.enqueue("unique", { bad: true }, options), "running");
  await engine.box.enqueue("unique", {}, options);
  engine.project.write({ open: "" });
  await setAside(
    await findings.raised("blocked-key", /task unique .* holds up 1 job of key doc-5/),
    "unique",
  );
});

test("many blocked keys of a task that works for others share a finding", async () => {
  // Keys take turns in the order of their text. With one job each, all the good ones could end before most bad ones began.
  const good = tenants(20, 900).flatMap((key) => Array(15).fill(key));
  await enqueue("several", [...tenants(12).flatMap((key) => poisoned(key, 2)), ...good]);
  await setAside(
    await findings.raised("blocked-key", /^12 keys of task several .* hold up 24 jobs/),
    "several",
  );
  expect(await kindsOf("several")).toEqual(["blocked-key"]);
});

test("a task that fails for every key is one failing task", async () => {
  await enqueue(
    "broken",
    tenants(50).flatMap((key) => poisoned(key)),
  );
  await findings.raised("failing-task", /Task broken/);
  await until("all are past the threshold", async () => (await queue("broken")).blockedKeys === 50);
  expect(await kindsOf("broken")).toEqual(["failing-task"]);
  await api.post("/bulk", { target: "jobs", action: "cancel", filter: { task: "broken" } });
  await engine.set("task", "broken", "paused", true);
});
