// @module-tag slow
// A database whose every default differs from PostgreSQL's own.
import postgres from "postgres";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createClient } from "../../lib/client/create-client";
import { renewWrites, withdrawWrites } from "../../lib/features/sync-rules/withdraw-writes";
import { spawnStart, spawnWorker } from "../../lib/test-support/cli";
import { createTestDatabase } from "../../lib/test-support/database";
import { findJobs } from "../../lib/test-support/jobs";
import { startPgBouncer } from "../../lib/test-support/pgbouncer";
import { createProject } from "../../lib/test-support/project";
import { until } from "../../lib/test-support/until";
import { EXERCISE_SCHEMA } from "../support/exercise";
import { exerciseAt } from "../support/exercise-at";

const ODD = {
  DateStyle: "SQL, DMY",
  IntervalStyle: "sql_standard",
  TimeZone: "Asia/Kolkata",
  extra_float_digits: "-3",
  bytea_output: "escape",
  standard_conforming_strings: "off",
  array_nulls: "off",
  statement_timeout: "11min",
  lock_timeout: "12min",
};

const CONFIG = `import { mkdirSync, rmdirSync } from "node:fs";
const levelOn = async (sql) => (await sql\`select current_setting('transaction_isolation') as level\`)[0].level;
const read = async (sql) => (await sql\`
  select '2030-02-03T04:05:06Z'::timestamptz as at, '03/02/2030'::date as day, interval '1 day 2 hours' as span,
    0.1::float8 + 0.2 as sum, to_json(decode('00ff', 'hex')) as bytes, current_setting('transaction_isolation') as level,
    current_setting('statement_timeout') as timeout, current_setting('TimeZone') as zone\`)[0];
export default {
  pools: { default: { workers: 3 }, foreground: { workers: 3 } },
  queues: { single: { concurrency: 1 } },
  rules: [{ name: "Stamp", table: "public.ticket", on: ["insert"], when: "before", task: "stamp" }],
  tasks: [
    { name: "read", run: async (_, ctx) => [await read(ctx.sql), await ctx.sql.begin(read)] },
    { name: "stamp", async run(_, ctx) {
      await ctx.sql\`select pg_advisory_xact_lock_shared(7)\`;
      return { stamp: await levelOn(ctx.sql) };
    } },
    { name: "alone", queue: "single", retries: 0, async run(_, ctx) { mkdirSync("taken"); await ctx.sleep(5); rmdirSync("taken"); } },
    { name: "noop", run() {} },
    { name: "race", retries: 0, async run(_, ctx) {
      for (let n = 0; n < 20; n++) await ctx.enqueue("noop", { n }, { key: "one", keyMode: "replace", runAt: new Date("2099-01-01") });
    } },
  ],
};`;

async function openOddDatabase(level: string, route: string) {
  const db = await createTestDatabase({ empty: true });
  const settings = { ...ODD, default_transaction_isolation: level };
  await db.sql.unsafe(
    `${EXERCISE_SCHEMA}; create table plain (id int primary key, level text default current_setting('transaction_isolation'))`,
  );
  for (const [name, value] of Object.entries(settings))
    await db.sql.unsafe(`alter database ${new URL(db.url).pathname.slice(1)} set ${name} = '${value}'`);
  const pooler = route === "directly" ? undefined : await startPgBouncer(db.url);
  return { ...db, settings, url: pooler?.url ?? db.url, drop: async () => (await pooler?.stop(), db.drop()) };
}

test.each(["directly", "through PgBouncer"])("every feature works %s", async (route) => {
  const db = await openOddDatabase("serializable", route);
  onTestFinished(db.drop);
  await exerciseAt(db.url, db.sql);
});

describe.each([
  ["repeatable read", "directly"],
  ["serializable", "through PgBouncer"],
])("three nodes at %s, %s", (level, route) => {
  let db, app, nodes, box;
  const all = (task: string, length: number) =>
    Promise.all(Array.from({ length }, async () => box.result(await box.enqueue(task), { timeout: "45s" })));

  beforeAll(async () => {
    db = await openOddDatabase(level, route);
    const options = { databaseUrl: db.url, project: createProject(CONFIG) };
    [app, ...nodes] = await Promise.all([spawnStart(options), spawnWorker(options), spawnWorker(options)]);
    box = createClient({ databaseUrl: db.url });
  });
  afterAll(() => Promise.all([box.close(), ...[app, ...nodes].map((each) => each.stop())]).then(db.drop));

  test("keep a limit exactly, and write jobs at read committed only", async () => {
    await db.sql.unsafe(`
      create table seen (level text);
      create function see() returns trigger language plpgsql as
        $$ begin insert into public.seen values (current_setting('transaction_isolation')); return null; end $$;
      create trigger see after insert or update or delete on signalbox.live_job execute function see()`);
    await all("alone", 40);
    await db.sql`drop trigger see on signalbox.live_job`;
    expect(await db.sql`select distinct level from seen`).toEqual([{ level: "read committed" }]);
  });

  test("give ctx.sql right values, and the database's level, zone, timeout and order of day and month", async () => {
    const values = {
      at: "2030-02-03T04:05:06.000Z",
      day: "2030-02-03T00:00:00.000Z",
      span: "1 day 02:00:00",
    };
    const row = {
      ...values,
      sum: 0.1 + 0.2,
      bytes: "\\x00ff",
      level,
      timeout: "11min",
      zone: "Asia/Kolkata",
    };
    expect(await all("read", 1)).toEqual([[row, row]]);
  });

  test("read 3 February as that", async () => {
    const runAt = "2030-02-03T04:05:06.789Z";
    const id = await box.enqueue("noop", {}, { runAt: new Date(runAt) });
    expect([(await box.getJob(id)).runAt, (await app.api.get(`/jobs/${id}`)).runAt]).toEqual([runAt, runAt]);
  });

  test("let handlers enqueue under one key at once", async () => {
    await all("race", 6);
    expect(await findJobs(db.sql, { state: "live", key: "one" })).toHaveLength(1);
  });

  test("run writes side by side at the database's level", async () => {
    const write = async (table, id) => (await box.write({ table, op: "insert", values: { id } })).record;
    // So that the planner would sooner read all of it than its index.
    await db.sql`analyze signalbox.sync_write`;
    const { writes } = await db.sql.begin(async (tx) => {
      await tx`select pg_advisory_xact_lock(7)`;
      const writes = Promise.all([1, 2, 3].map((id) => write("ticket", id)));
      const waiting = () => db.sql`
        select from pg_stat_activity where datname = current_database() and wait_event = 'advisory'`;
      await until("all are in their rule", async () => (await waiting()).length === 3);
      // As their caller does while it waits, and when it gives up.
      const ids = (await db.sql`select job_id from signalbox.sync_write`).map((row) => row.job_id);
      await renewWrites(
        db.sql,
        ids.map((id) => ({ id, forMs: 5000 })),
      );
      await withdrawWrites(db.sql, ids, "test");
      return { writes };
    });
    expect((await writes).map((record) => record.stamp)).toEqual(Array(3).fill(level));
    expect(await write("plain", 1)).toEqual({ id: 1, level });
  });

  test("leave the application's sessions as the database has them", async () => {
    await all("read", 8);
    const own = postgres(db.url, { max: 1, prepare: false, fetch_types: false });
    onTestFinished(() => own.end());
    const columns = [...Object.keys(db.settings), "transaction_isolation"].map(
      (name) => `current_setting('${name}') as "${name}"`,
    );
    // Once round the pooler's connections.
    for (let turn = 0; turn < 16; turn++)
      expect(await own.unsafe(`select ${columns}`)).toEqual([
        { ...db.settings, transaction_isolation: level },
      ]);
  });
});
