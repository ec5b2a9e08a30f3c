// Writes releases/<version>.json.gz: a pg_dump of a database with every kind of row, and what the API said of it.
// Run it once for each release that adds a migration: npx tsx e2e/upgrade/store-release.ts
import { deepStrictEqual } from "node:assert";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { packageManifest } from "../../db/package-root";
import { createClient } from "../../lib/client/create-client";
import { storeMemoryReport } from "../../lib/features/trends/memory/stored-reports";
import { createApiClient } from "../../lib/test-support/api-client";
import { claimJobs } from "../../lib/test-support/claims";
import { spawnConsole, spawnWorker } from "../../lib/test-support/cli";
import { createTestDatabase } from "../../lib/test-support/database";
import setup from "../../lib/test-support/global-setup";
import { findTool } from "../../lib/test-support/postgres-tools";
import { stopProcesses } from "../../lib/test-support/processes";
import { createProject } from "../../lib/test-support/project";
import { startWebhookReceiver } from "../../lib/test-support/receivers";
import { until } from "../../lib/test-support/until";
import { exercise, EXERCISE_SCHEMA, exerciseConfig, jobIn, tokenOf } from "../support/exercise";
import { countRows, PASSWORD, readReplies, RELEASES, type StoredRelease } from "./stored-release";

const CONFIG = exerciseConfig({
  environment: "stored",
  release: "v2",
  checkIns: [{ name: "backup", expect: { every: "365d" } }],
  retention: "3650d",
  messages: { keep: "3650d" },
  deliveries: {
    webhook: { allowHosts: ["127.0.0.1"], allowEnv: ["UNSET_SECRET"] },
    file: { root: "reports" },
  },
  lease: "3s",
  findings: { interval: "200ms", failureCount: 1, closeAfter: "10m", keep: "3650d" },
  schedules: [{ name: "Rare", cron: "0 0 29 2 *", task: "echo" }],
  queues: { later: {}, limited: { rateLimit: { max: 100, per: "7d" } } },
  alerts: {
    channels: [{ name: "Chat", type: "slack", url: { env: "UNSET_SLACK_URL" } }],
    guards: [{ name: "Guard", kind: "failing-task", subject: "fail", remedy: "pause-task" }],
  },
})
  .replace('"new.id > 0"', '"1 / new.id >= 0"')
  .replace(
    "tasks: [",
    `tasks: [{ name: "late", run() { setTimeout(() => Promise.reject(new Error("Late"))); } },
      { name: "long", run: () => "x".repeat(300_000) },
      { name: "quick", run() {} },
      { name: "people", report: true, run: () => [{ n: 1, to: "one.xlsx" }, { n: 2, to: "" }] },
      { name: "own", report: true, run: ({ n }) => [{ n }] },
      { name: "order", async run(_, { step }) {
        const charge = await step("charge", () => Math.random(), { undo() {} });
        return [charge, await step.receive("paid", { key: "paid", timeout: "3650d" }), await step.receive("early", { key: "early" })];
      } },
      { name: "roll", run: (_, ctx) => ctx.fanOut({ targets: ["a"], stages: ["echo"] }) },`,
  )
  .replace("rules: [", `rules: [{ name: "Roll", table: "public.ticket", on: ["update"], task: "roll" },`);

const teardown = await setup();
const [{ sql, url: databaseUrl, drop }, hooks] = await Promise.all([
  createTestDatabase(),
  startWebhookReceiver(),
]);
const box = createClient({ databaseUrl });
const filled = (table: string) =>
  until(`${table} has a row`, async () => (await countRows(sql))[table] > 0, 60_000);
try {
  await sql.unsafe(EXERCISE_SCHEMA);
  const node = await spawnWorker({ databaseUrl, project: createProject(CONFIG), name: "stored" });
  const server = await spawnConsole({ databaseUrl });
  const { api } = server;
  await api.post("/alerts/channels", { name: "Added", type: "webhook", url: `${hooks.url}/alerts` });
  await exercise({ api, box, sql, hooks });

  const leapDay = { cron: "0 0 29 2 *", task: "echo" };
  await box.subscriptions.upsert({
    ...leapDay,
    name: "Signed",
    destination: { type: "webhook", url: `${hooks.url}/signed`, secret: { env: "UNSET_SECRET" } },
  });
  const filed = await box.subscriptions.upsert({
    ...leapDay,
    name: "Filed",
    destination: { type: "file", path: "leap.json" },
  });
  await api.post(`/subscriptions/${filed}/run-now`);
  const long = await box.subscriptions.upsert({
    ...leapDay,
    name: "Long",
    task: "long",
    destination: { type: "file", path: "long.json" },
  });
  await api.post(`/subscriptions/${long}/run-now`);
  await api.post(`/subscriptions/${filed}/backfill`, {
    from: "2000-01-01T00:00:00Z",
    to: "2001-01-01T00:00:00Z",
  });
  await until(
    "a delivery has expired",
    async () =>
      (await sql`delete from signalbox.delivery where due_at < '2001-01-01' and finished_at is not null`)
        .count > 0,
  );
  await api.post("/calendars", { name: "uk", holidays: ["2027-05-03"] });
  await api.post("/shared-schedules", {
    name: "leap-day",
    cron: leapDay.cron,
    calendar: "uk",
    onHoliday: "before",
  });
  const each = await box.subscriptions.upsert({
    name: "Each",
    schedule: "leap-day",
    task: "own",
    forEach: { task: "people" },
    format: "xlsx",
    endAt: "2999-12-31",
    owner: "owner@example.com",
    destination: { type: "file", path: "{n}.xlsx" },
  });
  await api.post(`/subscriptions/${each}/run-now`);
  await filled("owner_news");
  await box.enqueueMany(
    Array.from({ length: 1200 }, (_, n) => ({ task: "quick", payload: { n }, tags: { n } })),
  );
  await Promise.all(["job_run", "job_words"].map(filled));
  await box.enqueue("late");
  await sql`alter table ticket disable trigger user`;
  await Promise.all(["written_file", "report_piece", "late_fault"].map(filled));
  await until(
    "the trigger is back",
    async () => (await sql`select from signalbox.rule_gap where ended_at is not null`).length > 0,
  );

  await api.post("/users", { name: "operator", role: "operator", password: PASSWORD });
  await api.post("/users", { name: "analyst", role: "analyst", password: PASSWORD });
  await api.post("/subscriptions/hand-over", { to: "analyst", filter: { ids: each } });
  await sql`insert into signalbox.saved_report (name, version) values ('Saved', 1)`;
  await sql`
    insert into signalbox.report_version (report_id, version, name, description, sql, params, saved_by)
    select id, 1, name, '', 'select 1 as one', '[]', 'analyst' from signalbox.saved_report`;
  const { token } = await api.post("/tokens", { name: "script", role: "viewer" });
  const stranger = createApiClient(server.url);
  await stranger.post("/session", { name: "operator", password: PASSWORD });
  await stranger.request("POST", "/session", { name: "nobody", password: "wrong" });
  await box.result(
    await box.enqueue("echo", { text: "\u0000 \ud800 <b>'\"\\", big: 2 ** 53 }, { queue: "limited" }),
  );
  await filled("guard_run");
  await api.post(`/findings/${(await api.get("/findings?kind=failing-task")).items[0].id}/mute`, {
    for: "30d",
  });
  await api.patch("/tasks/fail", { paused: false });
  await sql`insert into ticket (id) values (0)`;
  box.track("", {});
  await box.flush().catch(() => {});
  await Promise.all(["rule_error", "event_drop", "task_rollup", "queue_rollup"].map(filled));

  // Work in every unfinished state, which a later release has to carry on.
  const waiting = await box.enqueue("wait");
  const callback = await tokenOf(api, waiting);
  const inSteps = await box.enqueue("order");
  await jobIn(api, inSteps, "parked");
  await api.patch("/tasks/query", { paused: true });
  await api.patch("/tasks/echo", { paused: true });
  await api.patch("/pools/default", { burst: 4 });
  await until("the node has heard", async () =>
    JSON.stringify(await api.get("/nodes")).includes('"burst":4'),
  );
  const fanned = await box.enqueue("spread", { stage: "echo" });
  await filled("work_item");
  const ready = await box.enqueue("query", { text: "kept" }, { key: "one" });
  const scheduled = await box.enqueue("stamp", {}, { runAt: "2999-01-01T00:00:00Z" });
  await sql`insert into ticket (id) values (2)`;
  await api.post("/rules/Note/deactivate", { purge: true });
  await sql`update ticket set title = 'rolled' where id = 2`;
  await until("it has fanned out", async () => (await api.get("/rules/Roll/impact")).workItems === 1);
  const running = await box.enqueue("lock");
  await jobIn(api, running, "running");
  await node.kill();
  await box.send("early", "kept");
  // Above read committed, a keyed rule's write is left for a node to merge.
  await sql.begin(
    "isolation level repeatable read",
    (tx) =>
      tx`select signalbox.enqueue_keyed_rule_job('Keyed', 'quick', false, 1, '{}', 'noted', 5000, 60000)`,
  );
  await box.enqueueMany(Array(20).fill({ task: "quick" }));
  const [{ id: nodeId }] =
    await sql`update signalbox.node set lease_until = now() + interval '3 s' returning id`;
  await claimJobs(sql, { nodeId, claim: "1" }, [{ task: "quick", count: 20 }]);
  await box.enqueue("query", { text: "kept" }, { key: "one", keyMode: "replace" });
  await api.post("/rules/Roll/deactivate", { purge: true, plan: (await api.get("/rules/Roll/impact")).plan });
  void box.write({ table: "ticket", op: "insert", values: { id: 9 } }).catch(() => {});
  const [item] = (await api.get(`/jobs?parent=${fanned}`)).items;
  await box.cancel(item.id);
  await api.request("GET", `/jobs/${running}/stack`);
  await api.post("/bulk", {
    target: "jobs",
    action: "rerun",
    filter: { task: "query", state: "completed" },
    perSecond: 1,
  });
  await api.post("/events?wait=true", { events: [{ name: "late", data: {} }] });
  await filled("bulk_batch");
  const replies = await readReplies(api);
  await server.kill();
  box.track("staged", {});
  await Promise.all(["event_staging", "sync_write"].map(filled));

  // These take hours or an incident to come about.
  await sql`insert into signalbox.slow_spell (task, since, until) values ('echo', now() - interval '2 hours', now() - interval '1 hour')`;
  await storeMemoryReport(sql, nodeId, { perJob: [["echo", 1024]], growing: [] });
  await sql`insert into signalbox.expired_completion (task, finished_at) values ('gone', '2000-01-01')`;
  await sql`
    insert into signalbox.leftover (target, finding_id, id, at, under_way)
    select 'jobs', f.id, j.id, j.finished_at, false from signalbox.finding f, signalbox.job_history j
    where f.kind = 'failing-task' and j.state = 'failed' limit 1 on conflict do nothing`;
  await sql`insert into signalbox.dismissed_job (id) select max(id) from signalbox.job_history where state = 'failed'`;
  // These need a mail server or a role for saved reports.
  await sql`insert into signalbox.owner_note (owner, content, state) values ('owner@example.com', '{}', 'sent')`;
  await sql`insert into signalbox.report_role values (true, 'reports', null)`;
  await sql`insert into signalbox.test_address values ('analyst', 'analyst@example.com')`;
  await sql`insert into signalbox.report_preview (job_id, request) values (${ready}, '{}')`;

  const rows = await countRows(sql);
  deepStrictEqual(
    Object.keys(rows).filter((table) => rows[table] === 0),
    // Its rows are always rolled back.
    ["write_probe"],
    "tables with no row",
  );
  const dump = execFileSync(findTool("pg_dump"), ["--no-owner", databaseUrl], {
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  const release: StoredRelease = {
    config: CONFIG,
    dump,
    rows,
    replies,
    token,
    callback,
    jobs: { waiting, fanned, ready, scheduled, running, inSteps },
  };
  mkdirSync(RELEASES, { recursive: true });
  writeFileSync(`${RELEASES}/${packageManifest().version}.json.gz`, gzipSync(JSON.stringify(release)), {
    flag: "wx",
  });
} finally {
  await Promise.all([stopProcesses(), box.close(), hooks.stop()]);
  await drop();
  await teardown();
}
