// @module-tag slow
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import postgres from "postgres";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { connect, type Sql } from "../../../../db/connection";
import { migrate } from "../../../../db/migrator";
import { createClient } from "../../../client/create-client";
import { openLocalDatabase, type LocalDatabase } from "../../../local-db/local-database";
import { runCli, spawnWorker, type NodeProcess } from "../../../test-support/cli";
import { createTestRole } from "../../../test-support/database";
import { findingsApi } from "../../../test-support/findings-api";
import { countJobs, findJobs } from "../../../test-support/jobs";
import { startLocalConsole } from "../../../test-support/local-console";
import { createProject } from "../../../test-support/project";
import { until } from "../../../test-support/until";
import { ruleSchema } from "../model/config";
import { installRules } from "./install-rules";

// Logical replication and two-phase commit each need a setting of the server, so this file has its own.

const RULE = { name: "Watch", table: "item", on: ["insert", "update", "delete"], task: "t" };
const CONFIG = `export default {
  shutdownGrace: 0, findings: { interval: 100, closeAfter: 0 }, pools: { default: { workers: 1, burst: 0 } },
  tasks: [{ name: "t", run() {} }], rules: [${JSON.stringify(RULE)}] }`;

interface Database {
  url: string;
  sql: Sql;
}

let server: LocalDatabase;
let admin: Sql;
const pools: Sql[] = [];
beforeAll(async () => {
  const folder = join(mkdtempSync(join(process.env.SIGNALBOX_TEST_TMP!, "writers-")), "database");
  const settings = {
    fsync: "off",
    wal_level: "logical",
    max_prepared_transactions: 5,
    wal_retrieve_retry_interval: 100,
    max_logical_replication_workers: 7,
  };
  server = await openLocalDatabase(folder, { settings });
  admin = connect(server.url, { name: "test-admin", max: 1 });
});
afterAll(async () => {
  await Promise.all([admin, ...pools].map((sql) => sql.end({ timeout: 1 })));
  await server.stop();
});

async function createDatabase(name: string): Promise<Database> {
  await admin`create database ${admin(name)}`;
  const url = Object.assign(new URL(server.url), { pathname: `/${name}` }).href;
  const sql = connect(url, { name: "test", max: 2 });
  pools.push(sql);
  await sql`create table item (id int primary key, title text)`;
  return { url, sql };
}

async function subscribe(to: Database, from: Database, name: string, what = "table item"): Promise<void> {
  await from.sql.unsafe(`create publication ${name} for ${what}`);
  // Within one server, a subscription that made its own slot would wait for itself.
  await from.sql`select pg_create_logical_replication_slot(${name}, 'pgoutput')`;
  await to.sql.unsafe(
    `create subscription ${name} connection '${from.url}' publication ${name} with (create_slot = false)`,
  );
}

async function startNode(databaseUrl: string): Promise<NodeProcess> {
  const node = await spawnWorker({ databaseUrl, project: createProject(CONFIG) });
  onTestFinished(async () => void (await node.stop()));
  return node;
}

async function completed({ sql }: Database, count: number): Promise<string[]> {
  const jobs = await until(`${count} jobs have run`, async () => {
    const rows = await findJobs(sql, { state: "completed" });
    return rows.length >= count && rows;
  });
  return jobs.map(({ payload }) => `${payload.op} ${(payload.new ?? payload.old)?.title}`);
}

const arrived = ({ sql }: Database, id: number) =>
  until(`row ${id} has arrived`, async () => (await sql`select from item where id = ${id}`).length);

describe("logical replication", () => {
  test("fires a rule, for the first copy too, and after the table's triggers have been enabled by hand", async () => {
    const [source, copy] = [await createDatabase("source"), await createDatabase("copy")];
    await source.sql`insert into item values (1, 'copied')`;
    await startNode(copy.url);
    await subscribe(copy, source, "owned");
    await arrived(copy, 1);
    await source.sql.unsafe(
      "insert into item values (2, 'a'); update item set title = 'b' where id = 2; delete from item where id = 2",
    );
    expect(await completed(copy, 4)).toEqual(["insert copied", "insert a", "update b", "delete b"]);

    await copy.sql`alter table item enable trigger user`;
    await until(
      "the gap has ended",
      async () => (await copy.sql`select from signalbox.rule_gap where ended_at is not null`).length,
    );
    await source.sql`insert into item values (3, 'later')`;
    expect((await completed(copy, 5)).at(-1)).toBe("insert later");
  });

  test("cannot fire the rule of a role that does not own the table, which check, Rules and a finding say", async () => {
    const [source, copy] = [await createDatabase("source_2"), await createDatabase("copy_2")];
    const role = await createTestRole(copy);
    await copy.sql.unsafe(
      `grant create on database copy_2 to ${role.name}; grant trigger on item to ${role.name}`,
    );
    await startNode(role.url);
    const local = await startLocalConsole(role.url);
    onTestFinished(local.stop);
    const check = async () =>
      (await runCli(["check"], { databaseUrl: role.url, project: createProject(CONFIG) })).stdout;
    expect(await local.api.get("/rules/Watch")).toMatchObject({ firesOnReplicated: false, problems: [] });
    expect(await check()).toMatch(
      /^ok +rules +Rows that reach public.item by logical replication cannot fire/m,
    );

    await subscribe(copy, source, "granted");
    const findings = findingsApi(local.api);
    const finding = await findings.raised("rule-broken", /by logical replication cannot fire it/);
    expect((await local.api.get("/rules/Watch")).problems).toMatchObject([{ kind: "replication-skipped" }]);
    expect(await check()).toMatch(
      /^warning +rules +Rows that reach public.item by logical replication cannot fire/m,
    );

    await until("the gap is open", async () => (await copy.sql`select from signalbox.rule_gap`).length);
    await copy.sql.unsafe(finding.remedies[0]!.preview.replace(/^.*run: /, ""));
    await source.sql`insert into item values (1, 'a')`;
    expect(await completed(copy, 1)).toEqual(["insert a"]);
    await findings.raised("rule-broken", /Rows that were replicated to public.item .* did not fire it/);
    expect(await check()).not.toContain("logical replication");
  });

  test("of the jobs as well makes no second job", async () => {
    const [source, copy] = [await createDatabase("source_3"), await createDatabase("copy_3")];
    for (const { sql } of [source, copy]) {
      await migrate(sql);
      await installRules(sql, [ruleSchema.parse(RULE)]);
    }
    await subscribe(copy, source, "whole", "table item, signalbox.live_job");
    await source.sql`insert into item values (1, 'a')`;
    await arrived(copy, 1);
    await until(
      "the copy is done",
      async () =>
        !(await copy.sql`select from pg_subscription_rel where srsubstate not in ('r', 's')`).length,
    );
    const jobs = ({ sql }: Database) => findJobs(sql, { state: "live" });
    await expect.poll(() => jobs(copy)).toEqual(await jobs(source));
  });
});

test("a transaction can be prepared after a watched write and after any enqueue, and its jobs run once it commits", async () => {
  const database = await createDatabase("two_phase");
  await startNode(database.url);
  const box = createClient({ databaseUrl: database.url });
  const app = postgres(database.url, { max: 1 });
  onTestFinished(async () => void (await Promise.all([box.close(), app.end()])));
  const ways = [
    () => app`insert into item values (1, 'a')`,
    () => app`select signalbox.enqueue('t')`,
    () => app`select signalbox.enqueue('t', '{}', '{"runAt": "2100-01-01T00:00:00Z", "key": "k"}')`,
    () => box.enqueue("t", {}, { tx: app }),
    () =>
      box.enqueueMany(
        [
          { task: "t", payload: {} },
          { task: "t", payload: {} },
        ],
        { tx: app },
      ),
  ];
  for (const [index, write] of ways.entries()) {
    await app`begin`;
    await write();
    await app.unsafe(`prepare transaction 'way ${index}'`);
  }
  expect(await countJobs(app)).toBe(0);
  for (const index of ways.keys()) await app.unsafe(`commit prepared 'way ${index}'`);
  expect(await completed(database, 5)).toHaveLength(5);

  const notifies = async (sql: Sql) => (await sql`select signalbox.may_notify('test') as may`)[0]?.may;
  expect([await notifies(app), await notifies(database.sql)]).toEqual([false, true]);
  await app`set signalbox.notify = on`;
  expect(await notifies(app)).toBe(true);
});
