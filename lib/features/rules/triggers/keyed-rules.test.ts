import { afterAll, beforeAll, expect, test } from "vitest";
import { enqueueJobs, mergeKeyedWrites, readJobs } from "../../../engine/store";
import { ruleSchema } from "../model/config";
import { readRuleProblems } from "../rule-problems";
import { createWatchedDatabase } from "./test-support/watched-database";

let database, sql, pool;
beforeAll(async () => {
  database = await createWatchedDatabase();
  ({ sql, pool } = database);
});
afterAll(() => database.drop());

const debounce = { wait: "1h" };
const watch = (table, rule = {}) =>
  database.watch(`create table ${table} (id int primary key, doc int, n int default 0)`, {
    table,
    task: table,
    key: "new.doc",
    debounce,
    ...rule,
  });
const jobsOf = async (task) =>
  (await readJobs(sql, { state: "live", task, order: "id" }, ["key", "state", "payload"])).map(
    ({ key, state, payload }) => [key, state, payload.new?.n ?? payload.op],
  );

test("writes with one key share a job, which has the newest, and a delete can join them", async () => {
  await watch("page", { key: "coalesce(new.id, old.id)" });
  await sql`insert into page (id) values (1), (2)`;
  await sql.unsafe("update page set n = 1; update page set n = 2");
  await sql`delete from page where id = 2`;
  await sql.unsafe("begin; savepoint s; update page set n = 9; rollback to s; update page set n = 3; commit");
  await sql.unsafe("begin; update page set n = 8; rollback");
  expect(await jobsOf("page")).toEqual([
    ["1", "scheduled", 3],
    ["2", "scheduled", "delete"],
  ]);
});

test("a key with no debounce replaces a waiting job, for a writer with no rights on our schema", async () => {
  await watch("eager", { debounce: undefined });
  await sql.unsafe(`begin; set local role pg_write_all_data; insert into eager values (1, 7, 1), (2, 7, 2);
    set local role pg_monitor; commit`);
  expect(await jobsOf("eager")).toEqual([["7", "ready", 2]]);
});

test("a write whose key is null, or fails, gets a job of its own, and a long key is shortened", async () => {
  await watch("odd", { key: "repeat('x', 600 / new.doc)" });
  await sql`insert into odd values (1, null, 1), (2, null, 2), (3, 0, 3), (4, 1, 4), (5, 1, 5)`;
  expect(await jobsOf("odd")).toEqual([
    ...[1, 2, 3].map((n) => [null, "scheduled", n]),
    [expect.stringMatching(/^x{160}\w{32}$/), "scheduled", 5],
  ]);
  expect((await readRuleProblems(sql, ["odd"])).get("odd")).toContainEqual(
    expect.objectContaining({ kind: "key-failing", message: expect.stringContaining("division by zero") }),
  );
});

test("a key goes on working when its column changes type", async () => {
  await watch("retyped");
  await sql.unsafe("insert into retyped values (1, 7, 1)");
  await sql.unsafe("alter table retyped alter doc type text");
  await sql.unsafe("update retyped set n = 2");
  expect(await jobsOf("retyped")).toEqual([["7", "scheduled", 2]]);
});

test("a held rule's job takes the newest write and stays held", async () => {
  const rule = await watch("paused", { debounce: undefined });
  await sql`insert into paused values (1, 1, 1)`;
  await sql`update signalbox.rule set state = 'held' where name = 'paused'`;
  await sql`update paused set n = 2`;
  expect(await rule.jobs()).toMatchObject([{ held: true, state: "scheduled", payload: { new: { n: 2 } } }]);
});

test("writers that meet the same keys in opposite orders neither wait nor fail", async () => {
  await watch("crossed");
  const [a, b] = [await pool.reserve(), await pool.reserve()];
  await Promise.all([a`begin`, b`begin`]);
  await a`insert into crossed values (1, 1, 1)`;
  await b`insert into crossed values (2, 2, 2)`;
  await a`insert into crossed values (3, 2, 3)`;
  await b`insert into crossed values (4, 1, 4)`;
  await Promise.all([a`commit`, b`commit`]);
  for (const each of [a, b]) each.release();
  await mergeKeyedWrites(pool);
  expect((await jobsOf("crossed")).map(([key]) => key)).toEqual(["1", "2"]);
});

test("a write that cannot have its key commits, holds up no other, and never replaces a newer one", async () => {
  await watch("taken");
  await pool.begin(async (tx) => {
    await enqueueJobs(tx, [{ task: "taken", key: "1", debounce }]);
    await sql`insert into taken values (1, 1, 1), (2, 2, 2)`;
    await mergeKeyedWrites(pool);
    expect(await jobsOf("taken")).toEqual([["2", "scheduled", 2]]);
  });
  await sql`update taken set n = 5 where id = 1`;
  await mergeKeyedWrites(pool);
  expect(await jobsOf("taken")).toEqual([
    ["1", "scheduled", 5],
    ["2", "scheduled", 2],
  ]);
  expect(await sql`show lock_timeout`).toEqual(await pool`show lock_timeout`);
});

test("a serializable writer does not fail on a job that has changed since it began", async () => {
  await watch("strict");
  await sql.unsafe("begin isolation level serializable; select 1");
  await pool`insert into strict values (1, 1, 1)`;
  await sql.unsafe("insert into strict select n, n - 1, n from generate_series(2, 101) n; commit");
  await mergeKeyedWrites(pool);
  const jobs = await jobsOf("strict");
  expect([jobs.length, jobs[0]]).toEqual([100, ["1", "scheduled", 2]]);
});

test("a statement writes a key's job once, however many of its rows have that key", async () => {
  await watch("bulk");
  await sql`insert into bulk select n, n % 2, n from generate_series(1, 2000) n`;
  const updates = await sql.begin(async (tx) => {
    const count = () =>
      tx`select pg_stat_get_xact_tuples_updated('signalbox.live_job'::regclass)::int as updates`;
    const [{ updates: before }] = await count();
    await tx`update bulk set n = -n`;
    await tx`set constraints all immediate`;
    return (await count())[0].updates - before;
  });
  expect(updates).toBe(2);
});

test.each([
  ["new.nope", /Rule "\w+" cannot be installed. key: column new.nope does not exist/],
  ["doc", /key: .*Write new.column or old.column/],
  ["count(*)", /key: aggregate functions are not allowed/],
  ["new.id +", /key: syntax error/],
])("the key %s is refused", async (key, message) => {
  const ddl = "create table if not exists bad (id int, doc int)";
  await expect(database.watch(ddl, { table: "bad", key })).rejects.toThrow(message);
});

test("a debounce needs a key, and a key an async rule", () => {
  const rule = { name: "r", table: "t", on: ["insert"], task: "t" };
  expect(() => ruleSchema.parse({ ...rule, debounce })).toThrow("needs a key");
  expect(() => ruleSchema.parse({ ...rule, key: "new.id", when: "before" })).toThrow("async rules only");
});
