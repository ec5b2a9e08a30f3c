import { readFileSync } from "node:fs";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";

// The manual's own statements, on the columns that they read of each library's tables.
const manual = readFileSync(new URL("../../../../docs/moving.md", import.meta.url), "utf8");
const [fromPgBoss, fromGraphile] = [...manual.matchAll(/```sql\n(.*?)```/gs)].map((match) => match[1]);

let db: TestDatabase;
beforeAll(async () => void (db = await createTestDatabase()));
afterAll(() => db.drop());
beforeEach(async () => {
  await db.sql`delete from signalbox.live_job`;
  await enqueue("new", "taken");
});

const enqueue = (name, key) =>
  db.sql`select signalbox.enqueue('greet', to_jsonb(${name}::text), jsonb_build_object('key', ${key}::text))`;
const jobs = async () =>
  (await db.sql`select payload, key, priority from signalbox.live_job order by id`).map((job) =>
    Object.values(job),
  );

test("jobs from pg-boss keep their singletonKey, and none is lost to a shared one", async () => {
  await db.sql`
    create schema pgboss;
    create table pgboss.job (name text default 'greet', data jsonb, singleton_key text, state text default 'created',
      priority int default 3, start_after timestamptz default clock_timestamp() + interval '1 day',
      created_on timestamptz default clock_timestamp());
    insert into pgboss.job (data, singleton_key) values ('"a"', 'k'), ('"b"', 'k'), ('"c"', null), ('"d"', 'taken')`.simple();
  await db.sql.unsafe(fromPgBoss);
  await enqueue("duplicate", "k");
  expect(await jobs()).toEqual([
    ["new", "taken", 0],
    ["a", "k", -3],
    ["b", null, -3],
    ["c", null, -3],
    ["d", null, -3],
  ]);
});

test("jobs from graphile-worker keep their jobKey, and a newer job with that key stands", async () => {
  await db.sql`
    create schema graphile_worker;
    create table graphile_worker._private_tasks as select 1 as id, 'greet' as identifier;
    create table graphile_worker._private_jobs (id serial, task_id int default 1, payload json, key text,
      run_at timestamptz default now() + interval '1 day', priority smallint default 3, locked_at timestamptz,
      attempts smallint default 0, max_attempts smallint default 25);
    insert into graphile_worker._private_jobs (payload, key) values ('"a"', 'k'), ('"b"', null), ('"old"', 'taken')`.simple();
  await db.sql.unsafe(fromGraphile);
  await enqueue("duplicate", "k");
  expect(await jobs()).toEqual([
    ["new", "taken", 0],
    ["a", "k", 3],
    ["b", null, 3],
  ]);
});
