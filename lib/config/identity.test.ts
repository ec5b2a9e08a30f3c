// @module-tag slow
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { connect, type Sql } from "../../db/connection";
import { CREATE_MIGRATION_TABLE, readMigrations, recordStatement } from "../../db/migrations";
import { migrate } from "../../db/migrator";
import { createTestDatabase } from "../test-support/database";
import { dump, restore } from "../test-support/dumps";
import { startOwnServer, type OwnServer } from "../test-support/own-server";
import { findTool } from "../test-support/postgres-tools";
import { readIdentity } from "./identity";

let original: OwnServer;
let file: string;

beforeAll(async () => {
  original = await startOwnServer();
  await migrate(original.sql);
  file = await dump(original.url);
});
afterAll(() => original.stop());

const isRestored = async ({ sql }: { sql: Sql }) => (await readIdentity(sql)).restored;

async function emptyDatabase() {
  const database = await createTestDatabase({ empty: true });
  onTestFinished(database.drop);
  return database;
}

async function stopLater(starting: Promise<OwnServer>) {
  const server = await starting;
  onTestFinished(server.stop);
  return server;
}

test("a dump is known for one in a new server, whose ids start where the original's did, and in its own", async () => {
  const other = await stopLater(startOwnServer());
  await restore(file, other.url, "--single-transaction");
  expect(await isRestored(other)).toBe(true);

  await original.sql`create database beside`;
  const url = Object.assign(new URL(original.url), { pathname: "/beside" }).href;
  const sql = connect(url, { name: "test", max: 1 });
  onTestFinished(() => sql.end());
  await restore(file, url, "--jobs=2");
  expect(await isRestored({ sql })).toBe(true);
  expect(await isRestored(original)).toBe(false);
});

test("a restore is held from its first table on, and so is one over the database that it came from", async () => {
  const partial = await emptyDatabase();
  await restore(file, partial.url, "--no-owner", "--section=pre-data");
  expect(await isRestored(partial)).toBe(true);

  const database = await createTestDatabase();
  onTestFinished(database.drop);
  const own = await dump(database.url);
  await database.sql`drop schema signalbox cascade`;
  await restore(own, database.url);
  expect(await isRestored(database)).toBe(true);
});

test("a restore of the data alone is held, in a database that was migrated for it", async () => {
  const database = await createTestDatabase();
  onTestFinished(database.drop);
  // It fails on the tables that a migration fills, and goes on with the others.
  spawnSync(findTool("pg_restore"), ["--data-only", `--dbname=${database.url}`, file]);
  expect(await isRestored(database)).toBe(true);
});

test("upkeep that rewrites every table or refreshes every view makes no copy", async () => {
  await original.sql`vacuum (full, freeze)`;
  await original.sql`refresh materialized view signalbox.storage`;
  await original.sql`update signalbox.identity set mark = mark`;
  expect(await isRestored(original)).toBe(false);
});

test("a promoted replica is no copy, nor is the result of pg_upgrade", async () => {
  const replica = await stopLater(original.standby());
  await replica.sql`select pg_promote()`;
  expect(await isRestored(replica)).toBe(false);

  const upgraded = await stopLater(replica.upgrade());
  expect(await readIdentity(upgraded.sql)).toEqual(await readIdentity(original.sql));
  expect(await isRestored(upgraded)).toBe(false);
});

const psql = (url: string, input: string, ...flags: string[]) =>
  execFileSync(findTool("psql"), ["-Xq", "-v", "ON_ERROR_STOP=1", ...flags, "-d", url, "-f-"], { input });
const firstRelease = (): string =>
  JSON.parse(String(gunzipSync(readFileSync("e2e/upgrade/releases/0.1.0.json.gz")))).dump;

/** As 0.1.0 made it, and a node then left it. */
async function installFirstRelease({ url, sql }: { url: string; sql: Sql }) {
  const steps = readMigrations()
    .slice(0, 8)
    .flatMap((migration) => [recordStatement(migration), ...migration.statements]);
  psql(url, ["create schema signalbox", CREATE_MIGRATION_TABLE, ...steps].join("\n;"), "-1");
  await sql`insert into signalbox.catalogue (kind, name, settings, code_version) values ('engine', '', '{}', '')`;
  await sql`insert into signalbox.finding_watch (turn, next_at, state) values (0, now(), '{}')`;
}

async function isHeldOnceMigrated(database: { sql: Sql }) {
  await migrate(database.sql);
  return isRestored(database);
}

test.each(["--jobs=1", "--jobs=4", "--single-transaction"])(
  "a dump of 0.1.0, which has no mark, is known for one after a restore with %s",
  async (flag) => {
    const [source, copy] = [await emptyDatabase(), await emptyDatabase()];
    await installFirstRelease(source);
    await restore(await dump(source.url), copy.url, flag);
    expect(await isHeldOnceMigrated(copy)).toBe(true);
  },
);

test.each([
  ["nothing", true, "select"],
  ["a node", false, "update signalbox.catalogue set settings = settings"],
])("a restored database of 0.1.0 on which %s has run since: held is %s", async (_, held, statement) => {
  const database = await emptyDatabase();
  psql(database.url, firstRelease());
  await database.sql.unsafe(statement);
  expect(await isHeldOnceMigrated(database)).toBe(held);
});

test("an upgrade of 0.1.0 in place is no copy, also straight after upkeep or pg_upgrade", async () => {
  const database = await emptyDatabase();
  await installFirstRelease(database);
  await database.sql`vacuum (full, freeze) signalbox.catalogue, signalbox.finding_watch`;
  for (const table of ["catalogue", "finding_watch"])
    await database.sql.unsafe(`reindex table concurrently signalbox.${table}`);
  expect(await isHeldOnceMigrated(database)).toBe(false);

  const server = await stopLater(startOwnServer());
  await installFirstRelease(server);
  expect(await isHeldOnceMigrated(await stopLater(server.upgrade()))).toBe(false);
});
