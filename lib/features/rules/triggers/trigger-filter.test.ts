import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createWatchedDatabase } from "./test-support/watched-database";

let database, sql;
beforeAll(async () => {
  database = await createWatchedDatabase();
  ({ sql } = database);
});
afterAll(() => database.drop());

describe("a condition", () => {
  test("reads old as null on insert, and new as null on delete", async () => {
    const rule = await database.watch("create table moved (priority int)", {
      table: "moved",
      condition: "new.priority is distinct from old.priority and (tg_op <> 'DELETE' or old.priority = 2)",
    });
    await sql.unsafe(`insert into moved values (1); update moved set priority = 1; update moved set priority = 2;
      insert into moved values (null); delete from moved`);
    expect((await rule.payloads()).map(({ op }) => op)).toEqual(["insert", "update", "delete"]);
    expect(await rule.errors()).toHaveLength(0);
  });

  test("names the user's functions and tables, whatever the writer's search_path holds", async () => {
    const rule = await database.watch(
      `create table vip (id int); insert into vip values (1); create table call (caller int);
       create function is_vip(int) returns boolean language plpgsql
         as 'begin return exists (select from vip where id = $1); end'`,
      { table: "call", condition: "is_vip(new.caller) and new.caller in (select id from vip)" },
    );
    await sql.unsafe(`begin; create temp table vip on commit drop as select 2 as id; set local search_path = '';
      insert into public.call values (1), (2); commit`);
    expect((await rule.payloads()).map((payload) => payload.new.caller)).toEqual([1]);
  });

  test("that fails lets the write through, and is reported once for many rows", async () => {
    const rule = await database.watch("create table ratio (n int)", {
      table: "ratio",
      condition: "10 / new.n > 0",
    });
    await sql`insert into ratio select 0 from generate_series(1, 500) union all select 1`;
    await sql`insert into ratio values (0)`;

    expect(await sql`select from ratio`).toHaveLength(502);
    expect(await rule.jobs()).toHaveLength(1);
    expect(await rule.errors()).toMatchObject([{ code: "22012", message: "division by zero" }]);
  });

  test("that fails makes no writer wait for another", async () => {
    await database.watch("create table crowd (n int)", { table: "crowd", condition: "10 / new.n > 0" });
    await database.pool.begin(async (tx) => {
      await tx`insert into crowd values (0)`;
      await sql.unsafe("begin; set local lock_timeout = 100; insert into crowd values (0); commit");
    });
    expect(await sql`select from crowd`).toHaveLength(2);
  });

  test("uses no transaction id of its own", async () => {
    await database.watch("create table bulk (n int)", {
      table: "bulk",
      condition: "new.n > 0",
      columns: ["n"],
    });
    await sql`insert into bulk select generate_series(1, 200)`;
    const ids = await sql`
      select xmin::text from signalbox.live_job where rule = 'bulk' union select xmin::text from bulk`;
    expect(ids).toHaveLength(1);
  });
});

test("`columns` limits updates to real changes there, also in a type with no equality", async () => {
  const rule = await database.watch("create table narrow (id int, state text, doc json)", {
    table: "narrow",
    on: ["update"],
    columns: ["state", "doc"],
  });
  await sql.unsafe(`insert into narrow values (1, null, '{}');
    update narrow set id = 2, state = state; update narrow set state = 'open'; update narrow set doc = '[]'`);
  expect((await rule.payloads()).map((payload) => payload.new)).toEqual([
    { id: 2, state: "open", doc: {} },
    { id: 2, state: "open", doc: [] },
  ]);
});

test("a watched column may change its type or go, and writes carry on", async () => {
  const rule = await database.watch(
    "create table shifting (n int, other int); insert into shifting values (0, 0)",
    {
      table: "shifting",
      columns: ["n"],
      condition: "new.n > 0",
    },
  );
  await sql`update shifting set n = 1`;
  await sql.unsafe(
    "alter table shifting alter other type text, alter n type smallint; update shifting set n = 2",
  );
  await sql.unsafe("alter table shifting alter n type bigint; update shifting set n = 3");
  await sql.unsafe("alter table shifting drop n; update shifting set other = 'x'");

  expect((await rule.payloads()).map((payload) => payload.new.n)).toEqual([1, 2, "3"]);
  expect((await rule.errors())[0].message).toContain('"n"');
});
