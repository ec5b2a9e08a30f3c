// @module-tag slow
// A database that publishes all its tables, as change data capture and logical replicas ask for.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { connect } from "../../db/connection";
import { migrationScript } from "../../db/migration-plan";
import { migrate } from "../../db/migrator";
import { openLocalDatabase } from "../../lib/local-db/local-database";
import { runCli } from "../../lib/test-support/cli";
import { findJobs } from "../../lib/test-support/jobs";
import { findTool } from "../../lib/test-support/postgres-tools";
import { createProject } from "../../lib/test-support/project";
import { EXERCISE_SCHEMA, exerciseConfig, jobIn } from "../support/exercise";
import { exerciseAt } from "../support/exercise-at";
import { RELEASES } from "../upgrade/stored-release";

const PUBLISH = "create publication p for all tables";
let server, admin;
let count = 0;

beforeAll(async () => {
  const settings = { fsync: "off", wal_level: "logical" };
  server = await openLocalDatabase(createProject().path("cluster"), { settings });
  admin = connect(server.url, { name: "test", max: 1 });
});
afterAll(() => admin.end().then(server.stop));

async function newDatabase() {
  const name = `db${++count}`;
  await admin.unsafe(`create database ${name}`);
  const url = Object.assign(new URL(server.url), { pathname: name }).href;
  const sql = connect(url, { name: "test", max: 2 });
  onTestFinished(() => sql.end({ timeout: 1 }));
  await sql`revoke create on schema public from public`;
  const psql = (input: string) =>
    execFileSync(findTool("psql"), ["-Xq", "-v", "ON_ERROR_STOP=1", "-d", url], { input, stdio: "pipe" });
  return { url, sql, psql };
}

async function withoutIdentity(sql) {
  await sql`
    select signalbox.make_history_partitions('2040-01-01'), signalbox.make_event_partitions('2040-01-01', '2040-01-02')`;
  const rows = await sql`
    select relname from pg_class c
    where relnamespace = 'signalbox'::regnamespace and relkind in ('r', 'p') and relreplident <> 'f'
      and not exists (
        select from pg_index where indrelid = c.oid and indisvalid
          and case relreplident when 'd' then indisprimary when 'i' then indisreplident end)`;
  return rows.map((row) => row.relname);
}

const firstRelease = () => JSON.parse(String(gunzipSync(readFileSync(`${RELEASES}/0.1.0.json.gz`)))).dump;

test.each([
  ["an empty database", "migrate"],
  ["an empty database", "a script"],
  ["one of 0.1.0", "migrate"],
  ["one of 0.1.0", "a script"],
])("in %s that is published, %s gives every table and partition a replica identity", async (from, by) => {
  const { url, sql, psql } = await newDatabase();
  psql(from === "one of 0.1.0" ? firstRelease() : EXERCISE_SCHEMA);
  await sql.unsafe(PUBLISH);
  if (by === "a script") psql(await migrationScript(sql));
  const { code, output } = await runCli(["migrate"], {
    databaseUrl: url,
    project: createProject(exerciseConfig()),
  });
  expect(code, output).toBe(0);
  expect(await withoutIdentity(sql)).toEqual([]);
});

test("every feature works under a publication, and a subscriber follows a rerun's update of history", async () => {
  const [source, copy] = [await newDatabase(), await newDatabase()];
  await source.sql.unsafe(EXERCISE_SCHEMA);
  await migrate(source.sql);
  copy.psql(String(execFileSync(findTool("pg_dump"), ["--schema-only", source.url])));
  await source.sql.unsafe(PUBLISH);
  // Within one server, a subscription cannot make its own slot.
  await source.sql`select pg_create_logical_replication_slot('s', 'pgoutput')`;
  await copy.sql.unsafe(
    `create subscription s connection '${source.url}' publication p with (create_slot = false)`,
  );

  await exerciseAt(source.url, source.sql, async ({ api, box }) => {
    const id = await box.enqueue("echo");
    await jobIn(api, id, "completed");
    await api.post(`/jobs/${id}/rerun`);
    const reruns = (sql) =>
      findJobs(sql, { id }).then((jobs) => jobs.flatMap(({ rerunId }) => rerunId ?? []));
    expect(await reruns(source.sql)).toHaveLength(1);
    await expect.poll(() => reruns(copy.sql), { timeout: 45_000 }).toEqual(await reruns(source.sql));
  });
});
