// @module-tag slow
import { execFileSync } from "node:child_process";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createClient } from "../../client/create-client";
import { createTestBox } from "../../public-testing/test-box";
import { createApiClient, type ApiClient } from "../../test-support/api-client";
import { claimJobs } from "../../test-support/claims";
import { runCli } from "../../test-support/cli";
import { createTestDatabase } from "../../test-support/database";
import { dump } from "../../test-support/dumps";
import { createEngine } from "../../test-support/engine";
import { countJobs, untilJobs } from "../../test-support/jobs";
import { findTool } from "../../test-support/postgres-tools";
import {
  alerts,
  beats,
  configOf,
  consoleOn,
  envFor,
  file,
  nodeOn,
  physicalCopy,
  production,
  reports,
  restored,
  startProduction,
  stopProduction,
  waiting,
} from "../../test-support/production-copies";
import { createProject } from "../../test-support/project";
import { until } from "../../test-support/until";
import { beat } from "../alerts/sending/heartbeat";
import { claimAlerts } from "../alerts/sending/outbox";
import { readSetup } from "../alerts/stored-settings";

const STAGING = { SIGNALBOX_ENVIRONMENT: "staging" };

beforeAll(startProduction);
afterAll(stopProduction);

const completes = (api: ApiClient, id: string) =>
  until(`job ${id} has completed`, async () => (await api.get(`/jobs/${id}`)).state === "completed");

test("a restored dump takes enqueues and sync writes, says once that it is held, and does nothing else until released", async () => {
  const { url, sql } = await restored();
  const reportsBefore = reports();
  const node = await nodeOn(url, envFor("dump", STAGING));
  await until("the alert", () => alerts("dump").length > 0);
  const { api, url: consoleUrl } = await consoleOn(url, envFor("dump"));
  await node.waitForOutput(/error .* is held\. This database was restored from a dump of "production"/);
  expect((await api.get("/engine")).held).toEqual({ cause: "restored", reason: expect.any(String) });

  const box = createClient({ databaseUrl: url });
  onTestFinished(() => box.close());
  const { id } = await api.post("/jobs", { task: "echo" });
  await sql`insert into note values (1)`;
  expect((await box.write({ table: "public.item", op: "insert", values: { n: 1 } })).record).toEqual({
    n: 1,
  });
  await until(
    "the old incident has closed",
    async () =>
      (await sql`select from signalbox.finding where cause = 'stuck:old' and closed_at is not null`)[0],
  );
  const status = await runCli(["status"], { databaseUrl: url });
  expect(status).toMatchObject({ code: 2, stdout: expect.stringContaining("The engine is held") });
  expect(await api.get("/metrics")).toContain("signalbox_engine_held 1");

  const { items } = await api.get("/jobs?task=echo");
  expect(items.map(({ state, waitingFor }) => [state, waitingFor?.reason])).toEqual(
    Array(4).fill(["ready", "held"]),
  );
  expect(await sql`select from signalbox.delivery`).toHaveLength(0);
  expect([beats("dump"), reports()]).toEqual([0, reportsBefore]);
  expect(alerts("dump")).toMatchObject([
    { type: "engine.held", title: expect.stringMatching(/^\[staging\] .* held/) },
  ]);

  const { token } = await api.post("/tokens", { name: "viewer", role: "viewer" });
  const viewer = createApiClient(consoleUrl, token);
  expect((await viewer.request("POST", "/engine/release")).status).toBe(403);
  expect(await viewer.get("/engine/release")).toMatchObject({
    environment: { before: "production", after: "staging" },
    jobs: { count: 4 },
    subscriptions: { count: 1 },
    droppedAlerts: 1,
    effects: [/is named/, /jobs will start/, /^Subscriptions/, /^Guards/, /^Open findings/].map((sentence) =>
      expect.stringMatching(sentence),
    ),
  });

  // Two operators at once.
  const receipts = await Promise.all([api.post("/engine/release"), api.post("/engine/release")]);
  expect(receipts.map(({ released }) => released).sort()).toEqual([false, true]);
  expect(await api.get("/engine")).toMatchObject({ held: null, environment: "staging" });
  expect((await api.get("/audit?action=engine.release")).items).toMatchObject([
    { before: { environment: "production" }, after: { environment: "staging" }, detail: { jobs: 4 } },
  ]);
  await Promise.all([completes(api, id), completes(api, waiting)]);
  await until("the report and the heartbeat", () => reports() > reportsBefore && beats("dump") > 1);
  await api.post("/alerts/channels/Ops/test");
  expect(
    alerts("dump")
      .map(({ title, environment }) => [title, environment])
      .slice(1),
  ).toEqual([["[staging] Test alert", "staging"]]);

  // A copy of what was released is a copy again.
  const second = await restored(await dump(url));
  const shown = await runCli(["engine", "--json"], { databaseUrl: second.url });
  expect(JSON.parse(shown.stdout).held.reason).toContain('a dump of "staging"');
});

test("a recovery runs no guard while held, and keeps its name when released from a developer's machine", async () => {
  const { url, sql } = await restored();
  const { api } = await consoleOn(url, envFor("recovery"));
  await api.patch("/tasks/echo", { paused: true });
  const config = configOf().replace("closeAfter: 0", "closeAfter: 0, stalledAfter: '1s'");
  await until(
    "the original's node has long been a finding",
    async () =>
      (
        await sql`select from signalbox.finding where kind = 'node-lost' and closed_at is null and opened_at < now() - interval '2.5 s'`
      )[0],
  );
  await nodeOn(url, envFor("recovery"), "copy", config);
  await until("a finding", async () => (await api.get("/findings?kind=queue-stalled")).items[0]);

  const laptop = { databaseUrl: url, env: { SIGNALBOX_ENVIRONMENT: "development" } };
  const dry = await runCli(["engine", "release", "--dry-run"], laptop);
  expect(dry.stdout).toContain("1 waiting job will start");
  expect(await sql`select from signalbox.guard_run`).toHaveLength(0);
  expect(alerts("recovery").map(({ type }) => type)).toEqual(["engine.held"]);

  const done = await runCli(["engine", "release"], laptop);
  expect(done).toMatchObject({
    code: 0,
    stdout: 'Released the engine as "production", with 1 waiting job.\n',
  });
  // The pause outlives the release, and is news to this database's channels.
  const stalled = await until("the alert", () =>
    alerts("recovery").find(({ finding }) => finding?.kind === "queue-stalled"),
  );
  expect(stalled).toMatchObject({ type: "finding.opened", text: expect.stringContaining("paused") });
  expect((await runCli(["engine", "release"], { databaseUrl: url })).stdout).toContain("not held");
});

test("a physical copy is held by another name, and its own config is published at the release", async () => {
  const { url, sql } = await physicalCopy();
  const config = configOf("queues: { 'only-staging': {} },");
  const published = async () =>
    (await sql`select from signalbox.catalogue where name = 'only-staging'`).length;
  const migrated = await runCli(["migrate"], {
    databaseUrl: url,
    project: createProject(config),
    env: STAGING,
  });
  expect(migrated.output).toContain("Published nothing");
  const checked = await runCli(["check"], { databaseUrl: url, project: createProject(config), env: STAGING });
  expect(checked.stdout).toMatch(/warning +database .* Nodes will be held/);
  await nodeOn(url, envFor("physical", STAGING), "copy", config);
  const { api } = await consoleOn(url, envFor("physical", STAGING));

  await until("the alert", () => alerts("physical").length > 0);
  expect((await api.get("/engine")).held.reason).toContain(
    '"staging", but the database belongs to "production"',
  );
  await until(
    "the job says why",
    async () => (await api.get(`/jobs/${waiting}`)).waitingFor.reason === "held",
  );
  expect([await published(), beats("physical")]).toEqual([0, 0]);
  expect(alerts("physical").map(({ type }) => type)).toEqual(["engine.held"]);

  // A command that has no name of its own takes the nodes'.
  expect((await runCli(["engine", "release"], { databaseUrl: url })).stdout).toContain('as "staging"');
  await completes(api, waiting);
  expect(await published()).toBe(1);
  expect(alerts("physical").filter(({ type }) => type === "finding.closed")).toEqual([]);
});

test("a first name holds nothing, and a stray process holds itself alone and cannot take the database over", async () => {
  const engine = await createEngine(
    "export default { tasks: [{ name: 'echo', run: () => process.env.WHO }] };",
  );
  onTestFinished(() => engine.stop());
  const unnamed = await engine.startNode({ name: "old", env: { WHO: "ours" } });
  await engine.startNode({ name: "new", env: { WHO: "ours", SIGNALBOX_ENVIRONMENT: "production" } });
  const stray = await engine.startNode({ name: "stray", env: { WHO: "stray", ...STAGING } });
  const { api } = await consoleOn(engine.url, {});
  await stray.waitForOutput(/is held/);

  const ids = await engine.box.enqueueMany(Array(50).fill({ task: "echo" }));
  expect(new Set(await Promise.all(ids.map((id) => engine.box.result(id))))).toEqual(new Set(["ours"]));
  expect(unnamed.output()).not.toContain("held");
  expect(await api.get("/engine")).toMatchObject({ held: null, environment: "production" });
  expect((await api.get("/nodes")).items.filter(({ held }) => held)).toMatchObject([
    { name: "stray", environment: "staging" },
  ]);

  expect((await runCli(["nodes"], { databaseUrl: engine.url })).stdout).toMatch(/^stray +held /m);
  expect(await api.request("POST", "/nodes/stray/resume")).toMatchObject({
    status: 409,
    body: { error: { message: expect.stringMatching(/stray is held.*signalbox engine release/) } },
  });
  await api.post("/nodes/stray/pause");
  const resumed = await runCli(["nodes", "resume", "stray"], { databaseUrl: engine.url });
  expect(resumed.stdout).toContain("It is held.");
  expect((await api.get("/audit?action=node.resume")).items).toMatchObject([
    { before: { state: "paused" }, after: { state: "held" } },
  ]);

  const refused = await runCli(["engine", "release"], { databaseUrl: engine.url, env: STAGING });
  expect(refused).toMatchObject({
    code: 1,
    output: expect.stringContaining("are working on this database: new."),
  });
  const bad = await runCli(["status"], {
    databaseUrl: engine.url,
    env: { SIGNALBOX_ENVIRONMENT: "x".repeat(999) },
  });
  expect(bad).toMatchObject({ code: 1, output: expect.stringMatching(/^error: SIGNALBOX_ENVIRONMENT/) });
});

test.each([
  ["a dump", restored, null],
  ["a physical copy", physicalCopy, "staging"],
])(
  "%s gives no job, alert or heartbeat to a process that has yet to learn of the hold",
  async (_, copy, environment) => {
    const { sql } = await copy();
    const [{ id }] =
      await sql`update signalbox.node set lease_until = now() + interval '1 hour' returning id`;
    const lane = { queue: "default", task: "echo", count: 1, worstPriority: 0 };
    const sending = { settings: await readSetup(sql), env: envFor("unaware"), environment };
    async function take() {
      const before = beats("unaware");
      await beat(sql, sending);
      const jobs = await claimJobs(sql, { nodeId: id, claim: "1", environment: environment ?? undefined }, [
        lane,
      ]);
      return [
        jobs.length,
        (await claimAlerts(sql, ["Ops"], environment, null)).length,
        beats("unaware") - before,
      ];
    }
    await sql`update signalbox.alert_settings set heartbeat_at = null`;
    expect(await take()).toEqual([0, 0, 0]);
    await sql`update signalbox.identity set mark = signalbox.storage_mark(), environment = 'staging'`;
    expect(await take()).toEqual([1, 1, 1]);
  },
);

test("a node that runs on while a dump replaces its database is held, and works again after the release", async () => {
  const { url, sql, drop } = await createTestDatabase();
  onTestFinished(drop);
  await sql`create table item (n integer primary key); create table note (n integer)`.simple();
  const node = await nodeOn(url, envFor("replaced", STAGING));
  const script = execFileSync(findTool("pg_restore"), ["--file=-", file]);
  const input = `drop table item, note; drop schema signalbox cascade; ${script}`;
  // The drop may lose a deadlock with the node.
  await until("the restore", () =>
    execFileSync(findTool("psql"), ["-Xq1", "-v", "ON_ERROR_STOP=1", "-d", url, "-f-"], {
      input,
      stdio: "pipe",
    }),
  );
  await node.waitForOutput(/is held/);
  await until("the alert", () => alerts("replaced").some(({ type }) => type === "engine.held"));
  expect(await countJobs(sql, { id: waiting, state: "ready" })).toBe(1);
  expect(alerts("replaced").map(({ type }) => type)).not.toContain("finding.closed");

  await runCli(["engine", "release"], { databaseUrl: url });
  await untilJobs(sql, 1, { id: waiting, state: "completed" });
});

test("a test box refuses a held database, where a drain would wait for ever", async () => {
  const opening = createTestBox({
    databaseUrl: (await restored()).url,
    config: production.project.configPath,
  });
  await expect(opening).rejects.toThrow(/restored from a dump.*signalbox engine release/);
});
