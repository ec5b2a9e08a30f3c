import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { dropExpiredHistory, readLastCompletions } from "../../engine/store";
import { runCli } from "../../test-support/cli";
import { createEngine } from "../../test-support/engine";
import { findingsApi } from "../../test-support/findings-api";
import { startLocalConsole } from "../../test-support/local-console";
import { until } from "../../test-support/until";
import { readPostMortem } from "../findings/report/read-post-mortem";

const FINDINGS = `findings: { interval: "100ms", closeAfter: "200ms" }`;
const CONFIG = `
import { existsSync } from "node:fs";
import { defineConfig } from "signalbox";
const expect = { every: "1h" };
const mended = (name) => existsSync(new URL(name, import.meta.url));
function load(_payload, ctx) {
  if (!mended(ctx.job.task)) throw new TypeError("no such column");
}
export default defineConfig({
  ${FINDINGS},
  tasks: [
    ...["forgotten", "paused", "busy", "twice", "buried"].map((name) => ({ name, expect, run() {} })),
    { name: "failing", expect, retries: 0, run: load },
    { name: "retrying", expect, backoff: "1h", run: load },
    { name: "slow", expect, run: (_payload, ctx) => ctx.sleep("1h") },
    { name: "snoozing", expect, run: (_payload, ctx) => ctx.snooze("1h") },
    { name: "handing", expect, run: (_payload, ctx) => ctx.handOff("taking") },
    { name: "taking", async run(_payload, ctx) { while (!mended("taking")) await ctx.sleep(20); } },
  ],
  checkIns: ["backup", "vacuum", "export", "weekly"].map((name) => ({ name, expect })),
});`;

async function deployment(config) {
  const engine = await createEngine(config);
  const [node, server] = await Promise.all([engine.startNode(), startLocalConsole(engine.url)]);
  const { api } = server;
  const findings = findingsApi(api);
  return {
    engine,
    node,
    api,
    findings,
    /** As if it had been expected for two days more than it has. */
    age: (name) =>
      engine.sql`update signalbox.expectation set counts_from = counts_from - interval '2 days' where name like ${name}`,
    expectation: async (task) =>
      (await api.get("/tasks")).items.find(({ name }) => name === task).expectation,
    async cure(finding, id) {
      expect(finding.remedies.find(({ type }) => type === "action").id).toBe(id);
      await findings.apply(finding, id);
      return findings.closed(finding);
    },
    /** Waits until a finding that was to open would have. */
    async passes() {
      const turn = async () => Number((await engine.sql`select turn from signalbox.finding_watch`)[0].turn);
      const from = await turn();
      await until("passes have run", async () => (await turn()) > from + 3);
    },
    stop: () => server.stop().then(() => engine.stop()),
  };
}

let shared;
beforeAll(async () => {
  shared = await deployment(CONFIG);
  // Past the allowance for what fell due while nothing watched.
  await shared.passes();
  await skipOutage(shared);
});
afterAll(() => shared.stop());

const skipOutage = ({ engine }) =>
  engine.sql`update signalbox.finding_watch set turn = turn + 1, next_at = now(), state = (state::jsonb || '{"watchedSince": 0}')::json`;

async function overdue(name, summary) {
  await shared.age(name);
  return shared.findings.raised("did-not-run", new RegExp(` ${name} .*${summary.source}`));
}

test("a task that nothing enqueues is named, and running it closes that", async () => {
  expect(await shared.expectation("forgotten")).toMatchObject({
    everyMs: 3_600_000,
    state: "pending",
    lastAt: null,
  });
  expect(await shared.expectation("taking")).toBeNull();
  const finding = await overdue(
    "forgotten",
    /should complete every 1 h, and has not in 2 d\. No job was enqueued/,
  );
  expect(await shared.expectation("forgotten")).toMatchObject({ state: "overdue" });
  await shared.cure(finding, "run-now");
  expect(await shared.expectation("forgotten")).toMatchObject({ state: "met", lastAt: expect.any(String) });
});

/** Applies a remedy from several callers at once, and then once more after its job has completed. */
async function expectOneRun({ engine, api, findings }, finding, task) {
  const tries = await Promise.allSettled([1, 2, 3].map(() => findings.apply(finding, "run-now")));
  expect(tries.flatMap(({ reason }) => reason?.message ?? [])).toEqual(
    Array(2).fill(expect.stringContaining("409")),
  );
  await engine.statesAre(task, {});
  await expect(findings.apply(finding, "run-now")).rejects.toThrow("409");
  expect((await api.get(`/jobs?task=${task}`)).items).toHaveLength(1);
}

/** Keeps findings as they are, as for the seconds that one takes to close. */
async function stopPasses({ engine }) {
  const nextIn = (wait) =>
    engine.sql`update signalbox.finding_watch set turn = turn + 1, next_at = now() + ${wait}::text::interval`;
  await nextIn("1 hour");
  return () => nextIn("0");
}

test("a run is started once, however many ask, and the export dates the trouble at the deadline", async () => {
  const finding = await overdue("twice", /No job was enqueued/);
  const due = finding.evidence.facts.find(({ label }) => label === "Due").value;
  const report = await readPostMortem(shared.engine.sql, [], finding.id);
  expect(report).toMatchObject({ beganAt: due, beganKnown: true });
  onTestFinished(await stopPasses(shared));
  await expectOneRun(shared, finding, "twice");
});

test("a completion behind many cancelled jobs is found a part at a time, with no false alarm", async () => {
  const { sql } = shared.engine;
  await sql`select signalbox.make_history_partitions(now() - interval '1 minute')`;
  await sql`
    insert into signalbox.job_history (id, finished_at, run_at, created_at, priority, attempts, retention, state, task, queue, payload)
    select 9000000 + n, now() - n * interval '1 millisecond', now(), now(), 0, 0, 'completed',
      case n when 22000 then 'completed' else 'cancelled' end, 'buried', 'default', '{}'
    from generate_series(1, 22000) n`;
  const read = await readLastCompletions(sql, [{ task: "buried", after: null }]);
  expect(read.get("buried")).toEqual({ at: null, unreadBefore: expect.any(String) });
  await shared.age("buried");
  await until("it is found", async () => (await shared.expectation("buried")).state === "met");
  expect(await sql`select from signalbox.finding where cause = 'did-not-run:task:buried'`).toHaveLength(0);

  await sql`delete from signalbox.job_history where id = 9022000`;
  await sql`update signalbox.expectation set met_at = null where name = 'buried'`;
  await shared.cure(await shared.findings.raised("did-not-run", /buried .* was cancelled/), "rerun-job");
});

test("a job that waits gives its true reason", async () => {
  await shared.engine.set("task", "paused", "paused", true);
  await overdue("paused", /No job was enqueued\. Task paused is paused/);
  const id = await shared.engine.box.enqueue("paused");
  const waits = new RegExp(`Job ${id} is waiting\\. Task paused was paused by test`);
  await shared.cure(await shared.findings.raised("did-not-run", waits), "resume");
});

test.each([
  ["failing", /Its last job, \d+, failed/, "rerun-job"],
  ["retrying", /has failed 1 time.* Retry 1 is due/, "run-now"],
])("a task that is %s gives its error and line", async (task, summary, remedy) => {
  const { box, project } = shared.engine;
  await box.enqueue(task);
  const finding = await overdue(task, summary);
  const line = project.lineOf("signalbox.config.ts", "no such column");
  expect(finding.summary).toMatch(new RegExp(`with "TypeError: no such column" at .*config.ts:${line}\\.`));
  expect(finding.evidence.code.frame.line).toBe(line);
  project.write({ [task]: "" });
  expect((await shared.cure(finding, remedy)).summary).toContain("no such column");
});

test("a job that runs or snoozes has not completed, and its run can be skipped", async () => {
  for (const [task, summary] of [
    ["slow", /is still running/],
    ["snoozing", /is waiting\. .*nooz/],
  ]) {
    const id = await shared.engine.box.enqueue(task);
    const finding = await overdue(task, summary);
    await shared.findings.apply(finding, "skip-run");
    await shared.findings.closed(finding);
    expect(await shared.expectation(task)).toMatchObject({ state: "pending", lastAt: null });
    if (task === "slow") await shared.engine.kill(id);
  }
  expect((await shared.api.get("/audit?action=expectation.skip")).items).toContainEqual(
    expect.objectContaining({ target: "slow" }),
  );
});

test("a job that is handed off completes with its last step", async () => {
  await shared.engine.box.enqueue("handing");
  const finding = await overdue("handing", /is still running/);
  shared.engine.project.write({ taking: "" });
  await shared.findings.closed(finding);
});

test("a completion counts after its history has gone, in a batch too", async () => {
  const { sql, box } = shared.engine;
  await box.enqueueMany(Array(500).fill({ task: "busy" }));
  await shared.engine.statesAre("busy", {});
  const { lastAt } = await shared.expectation("busy");
  expect(lastAt).toBe((await shared.api.get("/jobs?task=busy&order=finished&limit=1")).items[0].finishedAt);

  const gone = -86_400_000;
  await dropExpiredHistory(sql, { completed: gone, failed: 86_400_000, deliveries: 86_400_000 });
  onTestFinished(() => sql`select signalbox.make_history_partitions(now())`);
  expect((await shared.api.get("/jobs?task=busy")).items).toEqual([]);
  await shared.age("busy");
  const kept = await shared.expectation("busy");
  expect(kept.state).toBe("met");
  expect(Math.abs(Date.parse(kept.lastAt) - Date.parse(lastAt))).toBeLessThanOrEqual(100);
});

test("a check-in that is late closes with the next, which leaves no audit row", async () => {
  const finding = await overdue("backup", /should arrive every 1 h.*Nothing has ever reported/);
  expect(await shared.api.post("/check-ins/backup")).toMatchObject({ name: "backup", status: "ok" });
  await shared.findings.closed(finding);
  expect((await shared.api.get("/check-ins")).items[0]).toMatchObject({
    name: "backup",
    state: "met",
    report: { by: "admin" },
  });
  expect((await shared.api.get("/audit?action=check-in")).items).toEqual([]);
});

test("a check-in that fails is named at once, with its message but no secret", async () => {
  const message =
    '<b>No room</b> at postgres://app:hunter2@db/app, https://hooks.example/T0/hunter2 {"token": "x7x7"}\nmore';
  await shared.api.post("/check-ins/export", { status: "failed", message });
  const finding = await shared.findings.raised(
    "did-not-run",
    /Check-in export reported a failure .*"<b>No room<\/b> at/,
  );
  expect(JSON.stringify(finding)).not.toMatch(/hunter2|x7x7/);
  const listed = (await shared.api.get("/check-ins")).items.find(({ name }) => name === "export");
  expect(listed).toMatchObject({ state: "failed", lastAt: null });
  expect(listed.report.message).not.toMatch(/app:hunter2|x7x7/);
  await shared.cure(finding, "skip-run");
});

test("SQL can check in, and what is wrong is refused either way", async () => {
  const { sql } = shared.engine;
  await sql`select signalbox.check_in('vacuum', 'failed', 'lock timeout')`;
  const finding = await shared.findings.raised("did-not-run", /vacuum .*"lock timeout"/);
  await sql`select signalbox.check_in('vacuum')`;
  await shared.findings.closed(finding);

  await expect(sql`select signalbox.check_in('vacum')`).rejects.toThrow('there is no check-in "vacum"');
  await expect(sql`select signalbox.check_in('vacuum', 'done')`).rejects.toThrow('expected "ok" or "failed"');
  await expect(shared.api.post("/check-ins/vacum", {})).rejects.toThrow(
    /404.*no check-in .*vacum.*Did you mean .*vacuum/,
  );
  await expect(shared.api.post("/check-ins/busy", {})).rejects.toThrow("Declare it under checkIns");
  await expect(shared.api.post("/check-ins/vacuum", { status: "done" })).rejects.toThrow("status: expected");
  await expect(shared.api.post("/check-ins/vacuum", { message: "\0" })).rejects.toThrow(
    "message: cannot hold",
  );
});

test("the command line reports and lists check-ins", async () => {
  const cli = (...args) => runCli(["check-ins", ...args], { databaseUrl: shared.engine.url });
  expect((await cli("report", "weekly", "--message", "12 GB")).stdout).toContain("Checked in weekly as ok");
  expect((await cli()).stdout).toMatch(/weekly +met +every 1 h .* 12 GB/);
});

const configOf = (rest) => `export default { ${FINDINGS}, ${rest} };`;

test(
  "a deploy that drops a schedule gives one finding, and counts anew only what it changes",
  { tags: "slow" },
  async () => {
    const task = (name, every) =>
      `{ name: "${name}", run() {}, ${every ? `expect: { every: "${every}" }` : ""} }`;
    const same = [task("nightly", "1h"), task("same", "1h")];
    const own = await deployment(
      configOf(`release: "a1", tasks: [${[...same, task("changed", "1h"), task("relieved", "1h"), task("gone", "1h")]}],
      schedules: [{ name: "Nightly", cron: "0 0 1 1 *", task: "nightly", payload: { full: true } }],
      checkIns: [{ name: "old", expect: { every: "1h" } }]`),
    );
    onTestFinished(own.stop);
    await own.node.stop();
    for (const name of ["same", "changed", "relieved", "gone", "old"]) await own.age(name);
    const next = configOf(`release: "4f2a", tasks: [${[...same, task("changed", "2h"), task("relieved")]}]`);
    own.engine.project.write({ "signalbox.config.ts": next });
    await own.engine.startNode();
    await skipOutage(own);

    const early = await own.findings.raised(
      "did-not-run",
      /schedule Nightly left the config with release 4f2a/,
    );
    await own.age("nightly");
    const late = await own.findings.raised(
      "did-not-run",
      /nightly should complete .* left the config with release 4f2a/,
    );
    expect([early.severity, late.severity, late.id]).toEqual(["warning", "critical", early.id]);
    await own.passes();
    expect((await own.findings.open()).map(({ subject }) => subject.name).sort()).toEqual([
      "nightly",
      "same",
    ]);
    await expect(own.api.post("/check-ins/old")).rejects.toThrow("There is no check-in");

    const goOn = await stopPasses(own);
    await expectOneRun(own, late, "nightly");
    await goOn();
    await own.findings.closed(late);
    const [job] = (await own.api.get("/jobs?task=nightly")).items;
    expect((await own.engine.job(job.id)).payload).toEqual({ full: true });
  },
);

test(
  "an application whose nodes are down keeps its expectations, and its schedule is left to catch up",
  { tags: "slow" },
  async () => {
    const own = await deployment(
      configOf(`release: "a1", tasks: [{ name: "load", expect: { every: "1h" }, run() {} }],
      schedules: [{ name: "Load", cron: "0 0 1 1 *", task: "load" }],
      checkIns: [{ name: "backup", expect: { every: "1h" } }]`),
    );
    onTestFinished(own.stop);
    const { sql, project } = own.engine;
    await own.node.stop();
    await sql`update signalbox.subscription set next_due_at = now() - interval '1 day'`;
    await own.age("load");
    await own.passes();
    await skipOutage(own);
    const finding = await own.findings.raised("did-not-run", /load .*No node is running/);
    expect(finding.remedies.map(({ id }) => id)).toEqual(["catch-up", "skip-run"]);
    await sql`update signalbox.subscription set catch_up = 'none'`;
    const preview = await own.api.post(`/findings/${finding.id}/remedies/run-now`, { dryRun: true });
    expect(preview.remedy.type).toBe("action");

    project.write({ "signalbox.config.ts": configOf(`release: "b1", tasks: [{ name: "other", run() {} }]`) });
    await own.engine.startNode();
    await own.findings.raised("did-not-run", /load should complete .* Load is in no live node's config/);
    expect(await own.api.post("/check-ins/backup")).toMatchObject({ status: "ok" });
    await sql`select signalbox.check_in('backup')`;
  },
);

test(
  "many at once share a finding, which waits out an outage, and a held copy has none",
  { tags: "slow" },
  async () => {
    const own = await deployment(
      configOf(
        `tasks: Array.from({ length: 30 }, (_, n) => ({ name: "t" + n, expect: { by: "0 6 * * *" }, run() {} }))`,
      ),
    );
    onTestFinished(own.stop);
    await own.age("t%");
    await own.passes();
    expect(await own.findings.open()).toEqual([]);

    await skipOutage(own);
    const rest = await own.findings.raised("did-not-run", /^10 more tasks/);
    await own.findings.raised("did-not-run", /^Task t0 should have completed by 06:00 on [\d-]+ \(UTC\)/);
    expect(await own.findings.open()).toHaveLength(21);
    await own.cure(rest, "skip-run");

    await own.engine.sql`update signalbox.identity set mark = gen_random_uuid()`;
    await until("all have closed", async () => (await own.findings.open()).length === 0);
    await own.api.post("/engine/release", {});
    expect(await own.expectation("t0")).toMatchObject({ state: "pending" });
  },
);

test("a run closes the finding of a task that is due again before closeAfter", { tags: "slow" }, async () => {
  const own = await deployment(`export default {
    findings: { interval: "200ms", closeAfter: "1s" },
    tasks: [{ name: "often", expect: { every: "300ms", grace: 0 }, run() {} }],
  };`);
  onTestFinished(own.stop);
  await own.cure(await own.findings.raised("did-not-run", /should complete every 300 ms/), "run-now");
});
