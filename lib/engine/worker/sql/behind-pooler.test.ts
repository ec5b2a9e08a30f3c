// @module-tag slow
import { PGlite } from "@electric-sql/pglite";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createClient } from "../../../client/create-client";
import { servePglite } from "../../../local-db/pglite/serve";
import { isFinished } from "../../../model/states";
import { runCli, spawnWorker } from "../../../test-support/cli";
import { createTestDatabase } from "../../../test-support/database";
import { startPgBouncer } from "../../../test-support/pgbouncer";
import { createProject } from "../../../test-support/project";
import { startWebhookReceiver } from "../../../test-support/receivers";
import { EVERYDAY_USE, SESSION_CONFIG, SESSION_SCHEMA } from "../../../test-support/session-project";
import { until } from "../../../test-support/until";

const SERVERS = {
  async PgBouncer() {
    const db = await createTestDatabase();
    await db.sql.unsafe(SESSION_SCHEMA);
    const bouncer = await startPgBouncer(db.url);
    return { url: bouncer.url, stop: () => bouncer.stop().then(db.drop) };
  },
  async PGlite() {
    const database = await PGlite.create();
    await database.exec(SESSION_SCHEMA);
    const server = await servePglite(database, { port: 0, password: "secret" });
    const url = `postgres://signalbox:secret@127.0.0.1:${server.port}/postgres`;
    await runCli(["migrate"], { databaseUrl: url });
    return { url, stop: () => server.stop().then(() => database.close()) };
  },
};

const CONFIG = SESSION_CONFIG.replace(
  "export default {",
  `$& reports: [{ name: "long", sql: "select repeat('x', 1000) from generate_series(1, 600)" }],
  savedReports: { databaseUrl: { env: "DATABASE_URL" } },
  deliveries: { webhook: { allowHosts: ["127.0.0.1"] }, retries: 0 },`,
);

describe.each(Object.keys(SERVERS))("on %s", (name) => {
  let server, node, box;
  beforeAll(async () => {
    server = await SERVERS[name]();
    node = await spawnWorker({ databaseUrl: server.url, project: createProject(CONFIG) });
    box = createClient({ databaseUrl: server.url });
  }, 120_000);
  afterAll(async () => {
    await Promise.all([node.stop(), box.close()]);
    await server.stop();
  });

  async function run(body) {
    const id = await box.enqueue("run", { body });
    return until("it has ended", async () => {
      const job = await box.getJob(id);
      return isFinished(job.state) && job;
    });
  }

  test.each([
    ["await sql`set search_path = tenant_a`", /session-level SET .*Use SET LOCAL/],
    ["await sql.begin((tx) => tx.unsafe('select 1; set role pg_monitor'))", /SET LOCAL/],
    ["await (await sql.reserve())`select set_config('search_path', 'tenant_a', false)`", /SET LOCAL/],
    ["await sql`select pg_advisory_lock(1)`", /pg_advisory_xact_lock/],
    ["await sql`create temp table scratch ()`", /ON COMMIT DROP/],
    ["await sql`listen news`", /LISTEN/],
  ])("%s is refused, with what to use", async (body, advice) => {
    expect((await run(body)).error).toMatchObject({
      code: "SESSION_STATE",
      message: expect.stringMatching(advice),
    });
  });

  test("SET LOCAL works, and ends with its transaction", async () => {
    const job = await run(`return [
      await sql.begin(async (tx) => (await tx\`set local search_path = tenant_a\`, (await tx\`select current_schema() as name\`)[0].name)),
      (await sql\`select current_schema() as name\`)[0].name]`);
    expect(job.result).toEqual(["tenant_a", "public"]);
  });

  test("a transaction and a batch have the level and the mode that they choose", async () => {
    const job = await run(`
      const show = (on) => on\`select current_setting('transaction_isolation') || ' ' || current_setting('transaction_read_only') as is\`;
      const choose = (on) => on\`set transaction isolation level repeatable read\`;
      return [
        await sql.begin("isolation level serializable read only", show),
        await sql.begin(async (tx) => (await choose(tx), show(tx))),
        ...(await sql.batch([choose(sql), show(sql)])).slice(1),
      ].map(([row]) => row.is)`);
    expect(job.result ?? job.error).toEqual([
      "serializable on",
      "repeatable read off",
      "repeatable read off",
    ]);
  });

  test("the time of a statement is put down to its own text", async () => {
    const shown = await until("it is counted", async () => {
      await run("await sql`select pg_sleep(0.2)`; await sql.begin((tx) => tx`select 1`)");
      const { stdout } = await runCli(["tasks", "show", "run"], { databaseUrl: server.url });
      return stdout.includes("pg_sleep") && stdout;
    });
    expect(shown).not.toContain("pg_is_in_recovery");
  });

  test("Drizzle, savepoints, an enqueue in a transaction, a cursor and COPY work", async () => {
    expect(await run(EVERYDAY_USE)).toMatchObject({ error: null, result: [["kept"], ["kept"], "kept"] });
  });

  test("a listener hears on PGlite, and is refused where it would not", async () => {
    const job = await run(
      "return new Promise((heard, fail) => sql.listen('news', heard).then(() => sql.notify('news', 'hello'), fail))",
    );
    expect(job.result ?? job.error.code).toBe(name === "PGlite" ? "hello" : "SESSION_STATE");
  });

  test("a transaction that a job leaves open is rolled back", async () => {
    await run(
      "const own = await sql.reserve(); await own`begin`; await own`update account set n = 1`; throw 1",
    );
    expect((await run("return (await sql`update account set n = n returning n`)[0].n")).result).toBe(0);
  });

  test("a SQL report of several pieces is delivered", async () => {
    const hooks = await startWebhookReceiver();
    onTestFinished(() => hooks.stop());
    const destination = { type: "webhook", url: `${hooks.url}/long` };
    await box.subscriptions.upsert({ name: "long", cron: "0 0 1 1 *", task: "long", destination });
    await runCli(["subscriptions", "run-now", "long"], { databaseUrl: server.url });
    const { body } = await until("it has come", () => hooks.requests("/long")[0]);
    expect(body.toString()).toBe(`\uFEFFrepeat\r\n${`${"x".repeat(1000)}\r\n`.repeat(600)}`);
  });

  test("saved SQL is refused, with why", async () => {
    const project = createProject({ "report.sql": "select 1" });
    const { output } = await runCli(["reports", "save", "mine", "report.sql"], {
      databaseUrl: server.url,
      project,
    });
    expect(output).toContain(name === "PGlite" ? "is a superuser" : "leads to a pooler");
  });

  test("a sync rule's SET is refused", async () => {
    const values = { title: "await sql`set search_path = tenant_a`" };
    await expect(box.write({ table: "public.ticket", op: "insert", values })).rejects.toThrow(/SET LOCAL/);
  });
});
