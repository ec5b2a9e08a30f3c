import { execFileSync } from "node:child_process";
import { afterEach, expect, test } from "vitest";
import { createTestDatabase } from "../lib/test-support/database";
import { countJobs } from "../lib/test-support/jobs";
import { startOwnServer } from "../lib/test-support/own-server";
import { findTool } from "../lib/test-support/postgres-tools";
import { until } from "../lib/test-support/until";
import { connect } from "./connection";
import { migrationScript } from "./migration-plan";
import { CREATE_MIGRATION_TABLE, readMigrations, recordStatement } from "./migrations";
import { migrate } from "./migrator";
import { orm } from "./orm";
import { liveJob } from "./schema/jobs";

let database;
afterEach(() => database.drop());

test("a second run applies nothing", async () => {
  database = await createTestDatabase({ empty: true });
  expect(await migrate(database.sql)).toBeGreaterThan(0);
  expect(await migrate(database.sql)).toBe(0);
});

async function setUpFirstRelease(sql) {
  const released = readMigrations().slice(0, 8);
  const setUp = released.flatMap((migration) => [recordStatement(migration), ...migration.statements]);
  for (const statement of ["create schema signalbox", CREATE_MIGRATION_TABLE, ...setUp])
    await sql.unsafe(statement);
}

async function firstRelease() {
  database = await createTestDatabase({ empty: true });
  await setUpFirstRelease(database.sql);
  return { sql: database.sql, later: readMigrations().slice(8) };
}

test("the first release's database is migrated while its jobs keep finishing", async () => {
  const { sql, later } = await firstRelease();
  // As a node may, it holds the job table while it waits for history.
  let busy = true;
  const finishing = (async () => {
    while (busy)
      await sql
        .begin((tx) => [tx`select from signalbox.job for update`, tx`select from signalbox.job_history`])
        .catch((error) => expect(error.message).toMatch(/Upgrade this application's signalbox package/));
  })();
  const applied = await Promise.all([migrate(sql), migrate(sql)]).finally(() => (busy = false));
  await finishing;
  expect(applied[0] + applied[1]).toBe(later.length);
});

test("no enqueue fails or is lost during an upgrade, with or without keys", async () => {
  const { sql } = await firstRelease();
  const writers = connect(database.url, { name: "test", max: 4 });
  let [busy, count] = [true, 0];
  const enqueuing = ["{}", '{"key": "KEY"}', '{"key": "KEY", "keyMode": "replace"}'].map(async (options) => {
    while (busy) {
      await writers`select signalbox.enqueue('t', '{}', ${options.replace("KEY", String(++count))}::text::jsonb)`;
      await writers`select signalbox.add_jobs(${JSON.stringify([
        { task: "t", key: `${++count}` },
        { task: "t", key: `${++count}` },
      ])}::text, ${"{}\f{}"}::text)`;
    }
  });
  await Promise.all([migrate(sql).finally(() => (busy = false)), ...enqueuing]).finally(() => writers.end());
  expect(await countJobs(sql, { state: "ready" })).toBe(count);
});

test("an upgrade lets the first release's nodes store their last outcomes, then tells its clients to upgrade", async () => {
  const { sql } = await firstRelease();
  await sql`
    insert into signalbox.node (name, host, pid, version, code_version, state, lease_until, declares, status)
    values ('old', 'h', 1, '0.1.0', '', 'stopping', now() + '1 h', '{}', '{}')`;
  const said = [];
  const migrating = migrate(sql, (news) => said.push(news));
  await expect
    .poll(() => said.at(-1), { timeout: 45_000 })
    .toMatch(/nodes to finish their jobs and stop: old$/);
  expect(await sql`select from signalbox.migration where stops_older`).toHaveLength(1);
  await sql`select signalbox.destination_key(1), (select count(*) from signalbox.job)`;
  await sql`delete from signalbox.node`;
  await migrating;

  await expect(sql`select state from signalbox.job where id = 1`).rejects.toThrow(
    /Upgrade this application's/,
  );
  await expect(sql`select signalbox.request_write('t', 'insert', null, '{}', 'c', null, 1)`).rejects.toThrow(
    /Upgrade/,
  );
});

test("an upgrade ends an autovacuum that is in its way", { tags: ["slow"] }, async ({ onTestFinished }) => {
  const { sql, stop } = await startOwnServer();
  onTestFinished(stop);
  database = { drop() {} };
  await setUpFirstRelease(sql);
  await sql`alter table signalbox.task_rollup set (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1)`;
  await sql`
    insert into signalbox.task_rollup (seconds, at, queue, task, rule, completed, failed, killed, busy_ms, wait_ms, held_ms, durations, waits)
    select 60, now(), 'q', n, '', 1, 0, 0, 1, 1, 1, '{}', '{}' from generate_series(1, 30000) n`;
  await sql`alter system set autovacuum_naptime = 1`;
  await sql`select pg_reload_conf()`;
  await until(
    "it is vacuumed",
    async () =>
      (await sql`select from pg_stat_activity where query ~ '^autovacuum: .*task_rollup'`).length > 0,
  );
  expect(await migrate(sql)).toBe(readMigrations().length - 8);
});

test("an upgrade that is cut off while it builds an index goes on from there", async () => {
  const { sql } = await firstRelease();
  const doomed = connect(database.url, { name: "doomed", max: 1 });
  await sql.begin("isolation level repeatable read", async (tx) => {
    await tx`select`;
    const cutOff = expect(migrate(doomed)).rejects.toThrow();
    const building = sql`from pg_stat_progress_create_index where datname = current_database() and phase = 'waiting for old snapshots'`;
    await expect
      .poll(() => sql`select pg_terminate_backend(pid) ${building}`, { timeout: 45_000 })
      .toHaveLength(1);
    await cutOff;
  });
  await doomed.end();
  const invalid = () => sql`select from pg_index where not indisvalid`;
  expect(await invalid()).toHaveLength(1);
  await migrate(sql);
  expect([await invalid(), await sql`select from signalbox.migration`].map(({ length }) => length)).toEqual([
    0,
    readMigrations().length,
  ]);
});

test("the script of an upgrade builds its indexes outside its transactions", async () => {
  const { sql } = await firstRelease();
  execFileSync(findTool("psql"), ["-Xq", "-v", "ON_ERROR_STOP=1", database.url], {
    input: await migrationScript(sql),
    stdio: "pipe",
  });
  expect(await migrate(sql)).toBe(0);
});

test("Drizzle stores and reads JSON, ids and times unchanged", async () => {
  database = await createTestDatabase();
  const runAt = new Date("2030-01-31T08:30:00.123Z");
  for (const payload of [{ z: 1, a: "\u0000\ud800" }, '{"looks":"like JSON"}', [1, 2], false]) {
    const [row] = await orm(database.sql)
      .insert(liveJob)
      .values({ state: "ready", task: "t", queue: "q", payload, runAt })
      .returning();
    expect(JSON.stringify(row.payload)).toBe(JSON.stringify(payload));
    expect(row).toMatchObject({ id: expect.stringMatching(/^\d+$/), runAt, held: false });
  }
});

test("a database that cannot hold all text is refused", async () => {
  database = await createTestDatabase({ empty: true });
  const url = new URL(database.url);
  const name = `${url.pathname.slice(1)}_latin1`;
  await database.sql.unsafe(`create database ${name} encoding 'LATIN1' locale 'C' template template0`);
  const latin1 = connect(new URL(name, url).href, { name: "test", max: 1 });
  await expect(migrate(latin1)).rejects.toThrow(/encoding is LATIN1/);
  await latin1.end();
  await database.sql.unsafe(`drop database ${name} with (force)`);
});
