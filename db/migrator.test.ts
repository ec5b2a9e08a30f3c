import { afterEach, expect, test } from "vitest";
import { createTestDatabase } from "../lib/test-support/database";
import { connect } from "./connection";
import { CREATE_MIGRATION_TABLE, readMigrations, recordStatement } from "./migrations";
import { migrate } from "./migrator";
import { orm } from "./orm";
import { job } from "./schema/jobs";

let database;
afterEach(() => database.drop());

test("a second run applies nothing", async () => {
  database = await createTestDatabase({ empty: true });
  expect(await migrate(database.sql)).toBeGreaterThan(0);
  expect(await migrate(database.sql)).toBe(0);
});

test("the first release's database is migrated while its jobs keep finishing", async () => {
  database = await createTestDatabase({ empty: true });
  const { sql } = database;
  const [released, later] = [readMigrations().slice(0, 8), readMigrations().slice(8)];
  const setUp = released.flatMap((migration) => [recordStatement(migration), ...migration.statements]);
  for (const statement of ["create schema signalbox", CREATE_MIGRATION_TABLE, ...setUp])
    await sql.unsafe(statement);

  // As a node may, it holds the job table while it waits for history.
  let busy = true;
  const finishing = (async () => {
    while (busy)
      await sql.begin((tx) => [
        tx`select from signalbox.job for update`,
        tx`select from signalbox.job_history`,
      ]);
  })();
  const applied = await Promise.all([migrate(sql), migrate(sql)]).finally(() => (busy = false));
  await finishing;
  expect(applied[0] + applied[1]).toBe(later.length);
});

test("a node of the first release keeps each function that it needs to store its last outcomes", async () => {
  database = await createTestDatabase();
  const [row] = await database.sql`
    select signalbox.make_history_partitions(now()), signalbox.destination_key(1::bigint) as destination,
      signalbox.concurrency_key('{"concurrencyKey": "host"}'::jsonb, '{"host": "a"}'::json) as key`;
  expect(row).toMatchObject({ destination: "(none)", key: "a" });
});

test("Drizzle stores and reads JSON, ids and times unchanged", async () => {
  database = await createTestDatabase();
  const runAt = new Date("2030-01-31T08:30:00.123Z");
  for (const payload of [{ z: 1, a: "\u0000\ud800" }, '{"looks":"like JSON"}', [1, 2], false]) {
    const [row] = await orm(database.sql)
      .insert(job)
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
