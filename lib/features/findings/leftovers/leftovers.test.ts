import { afterAll, beforeAll, expect, test } from "vitest";
import { connect } from "../../../../db/connection";
import { stopJobs } from "../../../engine/store/outcome/stop-jobs";
import { createApiClient } from "../../../test-support/api-client";
import { runCli } from "../../../test-support/cli";
import { createEngine } from "../../../test-support/engine";
import { findingsApi } from "../../../test-support/findings-api";
import { addBacklog, removeJobs } from "../../../test-support/jobs";
import { startLocalConsole } from "../../../test-support/local-console";
import { startWebhookReceiver } from "../../../test-support/receivers";
import { until } from "../../../test-support/until";
import { findHarmedJobs } from "../../jobs/leftovers/find-harmed";

const config = (hooks: string): string => `
const mail = (name) => ({ name, retries: 0, async run({ error }, ctx) {
  if (error) throw new Error(error);
  const [{ up }] = await ctx.sql\`select exists (select from up where task = \${name}) as up\`;
  if (!up) throw new Error("The server refused");
} });
export default {
  release: "v7",
  shutdownGrace: 0,
  stuckAfter: "1s",
  findings: { interval: 100, closeAfter: 0, stalledAfter: "1h", starvedAfter: "1h", deliveryWindow: "6s" },
  pools: { default: { workers: 2, burst: 0, jobsPerWorker: 4 } },
  deliveries: { retries: 0, webhook: { allowHosts: ["127.0.0.1"] } },
  alerts: { channels: [
    { name: "Hook", type: "webhook", url: "${hooks}/alerts" }, { name: "Chat", type: "slack", url: "${hooks}/slack" },
  ] },
  tasks: [
    ...["mail", "again", "shared", "host"].map(mail),
    { name: "roll-out", run: (_, ctx) => ctx.fanOut({ targets: [{}, {}, {}, {}, {}, {}], stages: ["host"] }) },
    { name: "hang", run: (_, ctx) => ctx.sleep("1h") },
    { name: "sync", concurrency: 2, run: (_, ctx) => ctx.sleep("1h") },
    { name: "file", concurrency: 2, run: async (_, ctx) => (await ctx.sql\`select from up where task = 'file'\`).length || ctx.sleep("1h") },
    { name: "books", retries: 0, run({ to }) { throw new Error("No account for " + to); } },
    { name: "report", run: () => "text" },
    { name: "leak", retries: 0, run({ url, to }) {
      throw new Error("<b>\`a|b\`</b> [x](y) " + to + " got no answer from " + url + "\\n# Next");
    } },
    { name: "wait", run: (_, ctx) => ctx.sql\`update login set hash = ''\` },
  ],
  rules: [{ name: "Notes", table: "note", on: ["insert"], task: "sync" }, { name: "Memos", table: "memo", on: ["insert"], task: "file" }],
};`;

let engine, local, api, sql, hooks, findings;
beforeAll(async () => {
  hooks = await startWebhookReceiver();
  engine = await createEngine(config(hooks.url));
  ({ sql } = engine);
  await sql`create table up (task text); create table note (n int); create table memo (n int); create table login as select '' as hash`.simple();
  await engine.startNode();
  local = await startLocalConsole(engine.url);
  ({ api } = local);
  findings = findingsApi(api);
});
afterAll(async () => {
  await Promise.all([local.stop(), hooks.stop()]);
  await engine.stop();
});

const read = ({ id }) => api.get(`/findings/${id}`);
const send = ({ id }, remedy, body = {}) => api.request("POST", `/findings/${id}/remedies/${remedy}`, body);
const left = (finding) => expect.poll(async () => (await read(finding)).leftovers?.summary ?? null);
const jobs = async (query) => (await api.get(`/jobs?${query}`)).items;
const count = (query) => expect.poll(async () => (await jobs(query)).length);
const cli = async (...args) =>
  (await runCli(args, { databaseUrl: engine.url, project: engine.project })).stdout;
const alerted = (path, pattern) =>
  until(`${path} has ${pattern}`, () =>
    hooks
      .requests(path)
      .map(({ body }) => String(body))
      .find((body) => pattern.test(body)),
  );
const closingOf = ({ id }) => alerted("/alerts", new RegExp(`finding.closed.*"id":"${id}"`));

async function runMany(task, times, payload = {}) {
  const ids = await engine.box.enqueueMany(Array.from({ length: times }, () => ({ task, payload })));
  for (const id of ids) await engine.job(id);
  return ids;
}

/** Fails jobs until the task's finding opens, and closes that by pausing the task. */
async function failAndPause(task, times) {
  const ids = await runMany(task, times);
  const finding = await findings.raised(
    "failing-task",
    new RegExp(`^Task ${task} .* ${times}\\b.* have failed for good`),
  );
  await findings.apply(finding, "pause-task");
  return { ids, finding: await findings.closed(finding) };
}

test(
  "a task that was paused has its failed and held jobs told of, and each is rerun once",
  { tags: "slow" },
  async () => {
    await engine.run("mail", { error: "No such mailbox" });
    const ids = await runMany("mail", 12);
    const open = await findings.raised("failing-task", /^Task mail .* 13 jobs/);
    expect(open).toMatchObject({ release: "v7", leftovers: null });
    await findings.apply(open, "pause-task");
    const finding = await findings.closed(open);
    const summary =
      "12 jobs of mail are still failed. Task mail is still paused, so the cause may not be mended.";
    expect(finding.leftovers).toMatchObject({ summary, count: 12 });
    expect(finding.remedies.map(({ id }) => id)).toEqual([
      "rerun-leftover-jobs",
      "release-held-jobs",
      "dismiss-leftovers",
    ]);
    expect((await api.get("/findings?leftovers=true")).items[0].id).toBe(finding.id);
    expect(JSON.parse(await closingOf(finding))).toMatchObject({
      text: expect.stringContaining(summary),
      finding: { release: "v7", leftovers: { count: 12 } },
    });
    await alerted("/slack", /12 jobs of mail are still failed.*It opened under release v7/);
    const [status, shown] = await Promise.all([cli("status"), cli("findings", "show", finding.id)]);
    expect(status).toMatch(/^WARNING: .* closed with work left undone/);
    for (const text of [status, shown])
      expect(text).toContain(`findings remedy ${finding.id} rerun-leftover-jobs`);
    expect((await send(finding, "pause-task")).status).toBe(409);

    await api.post(`/jobs/${ids[0]}/rerun`);
    expect((await read(finding)).leftovers.summary).toBe(
      "11 jobs of mail are still failed. Task mail is still paused, and holds 1 job.",
    );
    const { message, plan } = (await send(finding, "rerun-leftover-jobs", { dryRun: true })).body;
    expect(message).toMatch(/^Rerun 11 jobs\. Task mail is still paused, so they wait/);
    const replies = await Promise.all([1, 2].map(() => send(finding, "rerun-leftover-jobs", { plan })));
    expect(replies.map(({ body }) => body.message ?? body.error.message).sort()).toEqual([
      "Began to rerun 11 jobs.",
      expect.stringMatching(/rerun or dismissed already|has closed/),
    ]);
    await left(finding).toBe("Task mail is still paused, and holds 12 jobs.");

    await sql`insert into up values ('mail')`;
    await findings.apply(finding, "release-held-jobs");
    await count("task=mail&state=completed").toBe(12);
    expect(await read(finding)).toMatchObject({ leftovers: null, remedies: [] });
    expect((await send(finding, "rerun-leftover-jobs")).body.error.message).toMatch(
      /Nothing is left.*applied by admin/,
    );
    await until(
      "nothing is kept for it",
      async () =>
        (await sql`select from signalbox.finding where id = ${finding.id} and not unsettled`).length,
    );
    expect((await api.get("/audit?action=bulk.rerun")).items[0].detail.filter).toEqual({
      finding: finding.id,
    });
  },
);

test("a rerun that fails again is counted again, and is not in an earlier plan", async () => {
  const { ids, finding } = await failAndPause("again", 6);
  await findings.apply(finding, "release-held-jobs");
  const { plan } = (await send(finding, "dismiss-leftovers", { dryRun: true })).body;
  const rerun = await api.post(`/jobs/${ids[0]}/rerun`);
  await engine.job(rerun.id);
  await left(finding).toBe("6 jobs of again are still failed.");
  expect((await send(finding, "dismiss-leftovers", { plan })).body.message).toBe(
    "Stopped reporting 5 jobs. 1 more came after the preview, and is left alone.",
  );
  await until("the rerun has taken its job's place", async () => {
    const rows = await sql`select id from signalbox.leftover where finding_id = ${finding.id}`;
    return rows.length === 1 && rows[0].id === rerun.id;
  });
  await left(finding).toBe("1 job of again is still failed.");
  await removeJobs(sql, { id: rerun.id });
  expect((await read(finding)).leftovers).toBeNull();
});

test(
  "two findings over the same jobs rerun them once, and neither counts what was dismissed",
  { tags: "slow" },
  async () => {
    const { finding: first } = await failAndPause("shared", 5);
    await findings.apply(first, "dismiss-leftovers");
    await engine.set("task", "shared", "paused", undefined);
    const [{ id }] = await sql`
    insert into signalbox.finding (cause, kind, severity, subject, summary, evidence, remedies, explains, applied, opened_at, seen_at)
    select 'earlier', 'stuck-job', severity, '{"type":"pool","name":"default"}', summary, evidence, remedies, json_build_array(subject), '[]', opened_at, now()
    from signalbox.finding where id = ${first.id} returning id`;
    expect((await findings.closed({ id })).leftovers).toBeNull();

    await runMany("shared", 5);
    const both = await sql`
    insert into signalbox.finding (cause, kind, severity, subject, summary, evidence, remedies, explains, applied, opened_at, seen_at)
    select 'earlier' || n, kind, severity, subject, summary, evidence, remedies, explains, applied, opened_at, now()
    from signalbox.finding, generate_series(1, 2) n where id = ${id} returning id`;
    for (const finding of both) await left(finding).toBe("5 jobs of shared are still failed.");
    await sql`insert into up values ('shared')`;
    const replies = await Promise.all(both.map((finding) => send(finding, "rerun-leftover-jobs")));
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
    await count("task=shared&state=completed").toBe(5);
    for (const finding of both) await left(finding).toBeNull();
  },
);

test("what a remedy killed is left over, and what an operator cancelled is not", async () => {
  const unwanted = await engine.box.enqueue("hang", {}, { runAt: new Date(Date.now() + 3_600_000) });
  await engine.box.enqueue("hang", {});
  const finding = await findings.raised("stuck-job", /^Task hang/);
  await api.post(`/jobs/${unwanted}/cancel`);
  await findings.apply(finding, "kill-jobs");
  expect((await findings.closed(finding)).leftovers.summary).toBe(
    "1 job of hang was killed, and has not been rerun.",
  );
  const report = await api.get(`/findings/${finding.id}/report`);
  expect(report).toMatch(/## Stack\n\nJob \d+ was awaiting at .*> +\d+ \| .*ctx\.sleep/s);
  expect(report).toContain("| Task hang | Killed | 1 |");
});

test("a rule's discarded triggers are left over with its killed jobs", async () => {
  await sql`insert into note select generate_series(1, 5)`;
  const finding = await findings.raised("stuck-job", /^Rule Notes has had 2 jobs/);
  await findings.apply(finding, "discard-rule");
  const { leftovers } = await findings.closed(finding);
  expect(leftovers.groups).toMatchObject([
    { state: "cancelled", count: 3 },
    { state: "killed", count: 2 },
  ]);
});

test("a rule that was put on hold is released with its jobs", async () => {
  await sql`insert into memo select generate_series(1, 3)`;
  const open = await findings.raised("stuck-job", /^Rule Memos has had 2 jobs/);
  await findings.apply(open, "deactivate-rule");
  const finding = await findings.closed(open);
  const killed = "2 jobs of file were killed, and have not been rerun.";
  expect(finding.leftovers.summary).toBe(`${killed} Rule Memos is still on hold, and holds 1 job.`);
  await sql`insert into up values ('file')`;
  expect((await findings.apply(finding, "release-held-jobs")).message).toMatch(/Released 1 held trigger/);
  expect((await read(finding)).leftovers.summary).toBe(killed);
});

test("a delivery's finding quotes its task's error without the params", async () => {
  const destination = { type: "webhook", url: `${hooks.url}/unused` };
  const params = { to: "swordfish@example.com" };
  const { id } = await api.post("/subscriptions", {
    name: "Books",
    cron: "0 0 1 1 *",
    task: "books",
    params,
    destination,
  });
  await api.post(`/subscriptions/${id}/run-now`);
  expect((await findings.raised("failed-deliveries", /Books/)).summary).toContain("No account for ….");
});

test("failed work items are rerun as targets, also when that fails again", async () => {
  await engine.run("roll-out", {});
  const open = await findings.raised("failing-task", /^Task host .* 6 jobs/);
  await findings.apply(open, "pause-task");
  const finding = await findings.closed(open);
  await findings.apply(finding, "release-held-jobs");
  await findings.apply(finding, "rerun-leftover-jobs");
  await count("task=roll-out&state=failed").toBe(2);
  await left(finding).toBe("6 jobs of host are still failed.");
  await sql`insert into up values ('host')`;
  await findings.apply(finding, "rerun-leftover-jobs");
  await count("task=host&state=completed").toBe(6);
  await left(finding).toBeNull();
});

test("deliveries that outlast their finding are left over", { tags: "slow" }, async () => {
  hooks.answers.set("/feed", 403);
  const destination = { type: "webhook", url: `${hooks.url}/feed` };
  const { id } = await api.post("/subscriptions", {
    name: "Feed",
    cron: "0 0 1 1 *",
    task: "report",
    destination,
  });
  await api.post(`/subscriptions/${id}/run-now`);
  const finding = await findings.closed(await findings.raised("failed-deliveries", /Feed/));
  expect(finding.leftovers.summary).toBe("1 delivery of Feed is still failed.");
  hooks.answers.delete("/feed");
  await findings.apply(finding, "rerun-leftover-deliveries");
  await until("it arrives", () => hooks.accepted("/feed").length === 1);
  await left(finding).toBeNull();
  expect(await api.get(`/findings/${finding.id}/report`)).toContain("| Subscription Feed | Failed | 1 |");
});

test(
  "a report tells the whole incident as text, and no payload, path or literal is stored or told",
  { tags: "slow" },
  async () => {
    const holder = connect(engine.url, { name: "holder", max: 1 });
    const session = await holder.reserve();
    await session.unsafe("begin; update login set hash = 'swordfish'");
    await engine.box.enqueue("wait", {});
    await runMany("leak", 5, {
      url: "https://crm.example.com/swordfish?key=swordfish",
      to: "swordfish@example.com",
    });
    const [locked, leak] = await Promise.all([
      findings.raised("stuck-job", /lock held by/),
      findings.raised("failing-task", /^Task leak .* 5 jobs/),
    ]);
    const viewer = createApiClient(
      local.url,
      (await api.post("/tokens", { name: "eyes", role: "viewer" })).token,
    );
    const ofOpen = await viewer.request("GET", `/findings/${locked.id}/report`);
    await holder.end({ timeout: 0 });
    expect(ofOpen.headers.get("content-type")).toBe("text/markdown; charset=utf-8");
    expect(ofOpen.body).toMatch(/It is still open.*update login set hash = \?/s);

    await findings.apply(leak, "pause-task");
    await findings.closed(leak);
    await closingOf(leak);
    await findings.apply(leak, "dismiss-leftovers");
    const report = await cli("findings", "export", leak.id);
    expect(report).toContain(
      "&lt;b&gt;\\`a\\|b\\`&lt;/b&gt; \\[x\\](y) … got no answer from `https://crm.example.com/…`",
    );
    expect(report).toMatch(
      /began.*finding opened.*opening alert to Hook.*admin applied the remedy pause-task.*finding closed/s,
    );
    for (const line of [
      "Release v7 was deployed",
      "| Task leak | Failed | 5 |",
      "| admin | finding.dismiss |",
      "Nothing that it harmed",
    ])
      expect(report).toContain(line);
    const stored = await sql`select * from signalbox.finding`;
    expect(JSON.stringify([stored, report, ofOpen.body, await api.get("/metrics")])).not.toContain(
      "swordfish",
    );
  },
);

test("more than one batch is gathered, counted to a cap, and dismissed whole", { tags: "slow" }, async () => {
  await addBacklog(sql, 12_000, { task: "gone" });
  const open = await findings.raised("no-node", /gone/);
  await findings.apply(open, "cancel-jobs");
  const finding = await findings.closed(open);
  expect(finding.leftovers).toMatchObject({ count: 10_000, capped: true });
  const preview = async () => (await send(finding, "rerun-leftover-jobs", { dryRun: true })).body.message;
  await expect.poll(preview).toMatch(/^Rerun 12,000 jobs/);
  expect((await findings.apply(finding, "dismiss-leftovers")).message).toBe("Stopped reporting 12,000 jobs.");
  expect((await read(finding)).leftovers).toBeNull();
});

test("jobs that were being retried are found page by page, each once, also if they end meanwhile", async () => {
  const since = new Date();
  const later = { runAt: new Date(Date.now() + 3_600_000) };
  const ids = [];
  for (const task of ["report", "report", "report", "report", "report", "books"])
    ids.push(await engine.box.enqueue(task, {}, later));
  await sql`
    insert into signalbox.attempt (job_id, number, task, outcome, node, started_at, finished_at)
    select id, number, 'report', 'failed', 'gone', now(), now()
    from unnest(${ids}::int8[]) id, generate_series(1, 2) number order by id, number`;
  const incident = {
    reach: { since: +since, subjects: [] },
    tasks: ["report"],
    rules: [],
    since,
    until: new Date(Date.now() + 60_000),
    killed: [],
    byRemedy: () => sql`false`,
  };
  let { found, cursor } = await findHarmedJobs(sql, incident, 3);
  expect(found).toHaveLength(1);
  await stopJobs(sql, [ids[0]], "cancel", "test");
  await sql`update signalbox.job_history set state = 'failed', retention = 'failed' where id = ${ids[0]}`;
  while (cursor) {
    const page = await findHarmedJobs(sql, incident, 3, JSON.parse(JSON.stringify(cursor)));
    [found, cursor] = [[...found, ...page.found], page.cursor];
  }
  expect(found.map(({ id }) => id).sort()).toEqual(ids.slice(0, 5).sort());
  await removeJobs(sql, { id: ids });
});

test("a finding that an earlier release closed is read and exported, without what that had stored of a URL", async () => {
  const [old] = await sql`
    insert into signalbox.finding (cause, kind, severity, subject, summary, evidence, remedies, explains, applied, opened_at, seen_at, closed_at)
    values ('old', 'failing-task', 'critical', '{"type":"task","name":"old"}', 'No answer from https://a.example/x9', '{"facts":[],"links":[]}',
      '[]', '[]', '[]', now() - interval '2 days', now() - interval '1 day', now() - interval '1 day') returning id`;
  const summary = "No answer from https://a.example/…";
  expect(await read(old)).toMatchObject({ summary, release: null, leftovers: null, remedies: [] });
  const report = await api.get(`/findings/${old.id}/report`);
  expect(report).toContain("> No answer from `https://a.example/…`");
  expect(report).toContain("## What is left\n\nIts leftovers were not tracked");
  expect((await send(old, "pause-task")).status).toBe(409);
});
