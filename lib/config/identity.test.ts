import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { connect, type Sql } from "../../db/connection";
import { migrate } from "../../db/migrator";
import { createTestDatabase } from "../testing/database";
import { dump, restore } from "../testing/dumps";
import { startOwnServer, type OwnServer } from "../testing/own-server";
import { findTool } from "../testing/postgres-tools";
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

test.each([
  ["is held if nothing has run on it since its restore", true, undefined],
  ["is not held if a node has started on it", false, "update signalbox.catalogue set settings = settings"],
])("a database of 0.1.0, which has no mark, %s", async (_name, restored, statement) => {
  const release = JSON.parse(String(gunzipSync(readFileSync("e2e/upgrade/releases/0.1.0.json.gz"))));
  const database = await emptyDatabase();
  execFileSync(findTool("psql"), ["-Xq", "-v", "ON_ERROR_STOP=1", "-d", database.url], {
    input: release.dump,
  });
  if (statement) await database.sql.unsafe(statement);
  await migrate(database.sql);
  expect(await isRestored(database)).toBe(restored);
});
