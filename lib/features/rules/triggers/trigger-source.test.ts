import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connect } from "../../../../db/connection";
import { ruleTag } from "../../../engine/store/claim/backends";
import { createTestDatabase } from "../../../test-support/database";
import { ruleSchema } from "../model/config";
import { installRules } from "./install-rules";

let database, sql;
const role = `writer_${randomBytes(4).toString("hex")}`;

beforeAll(async () => {
  database = await createTestDatabase();
  // One connection, so that a session's cached plans meet each change of a table.
  sql = connect(database.url, { name: "writer", max: 1 });
  await sql.unsafe(`create role ${role}`);
});
afterAll(async () => {
  await sql.unsafe(`drop owned by ${role} cascade; drop role ${role}`);
  await sql.end();
  await database.drop();
});

async function watch(ddl, rule) {
  await sql.unsafe(ddl);
  const definition = ruleSchema.parse({
    name: rule.table,
    on: ["insert", "update", "delete"],
    task: "t",
    ...rule,
  });
  await installRules(database.sql, [definition]);
  const jobs = () => sql`select * from signalbox.job where rule = ${definition.name} order by id`;
  return {
    jobs,
    payloads: async () => (await jobs()).map((job) => job.payload),
    errors: () => sql`select * from signalbox.rule_error where rule = ${definition.name}`,
  };
}

test("each write enqueues a named job on its task's queue, and a rolled-back one nothing", async () => {
  await sql`insert into signalbox.catalogue values ('task', 'mail', '{"queue":"mail","priority":-3}', 'v1')`;
  const rule = await watch("create table plain (id int, title text)", {
    name: "Tell",
    table: "plain",
    task: "mail",
  });
  await sql.unsafe("begin; insert into plain values (9, 'gone'); rollback");
  await sql.unsafe("insert into plain values (1, 'a'); update plain set title = 'b'; delete from plain");

  expect(await rule.payloads()).toEqual([
    { table: "public.plain", op: "insert", new: { id: 1, title: "a" }, old: null },
    { table: "public.plain", op: "update", new: { id: 1, title: "b" }, old: { id: 1, title: "a" } },
    { table: "public.plain", op: "delete", new: null, old: { id: 1, title: "b" } },
  ]);
  expect((await rule.jobs())[0]).toMatchObject({
    name: "ASYNC: Tell",
    state: "ready",
    queue: "mail",
    priority: -3,
    depth: 1,
  });
});

test("a failed enqueue fails the write", async () => {
  await watch("create table strict (id int)", { table: "strict", condition: "new.id > 0" });
  await sql`alter table signalbox.job add constraint refuse check (rule <> 'strict')`;
  await expect(sql`insert into strict values (1)`).rejects.toThrow("refuse");
  await sql`alter table signalbox.job drop constraint refuse`;
});

test("odd names of rules, tables and columns stay names", async () => {
  const name = `It's "$$" $body$ \\ %s $1`;
  const rule = await watch(
    `create schema "My $$ Shop";
     create table "My $$ Shop"."Order ""Lines"" 'x'" ("Qty $$ %I" bigint, r int, s int, "new" text, found text)`,
    {
      name,
      table: `"My $$ Shop"."Order ""Lines"" 'x'"`,
      columns: ["Qty $$ %I"],
      condition: `new."new" <> $$it's$$ -- a comment`,
    },
  );
  const insert = `insert into "My $$ Shop"."Order ""Lines"" 'x'" values (5, 1, 2, 'n', 'f')`;
  await sql.unsafe(insert);
  await sql.unsafe(`alter table "My $$ Shop"."Order ""Lines"" 'x'" add "p" int; ${insert}`);

  const row = { "Qty $$ %I": "5", r: 1, s: 2, new: "n", found: "f" };
  expect((await rule.jobs()).map((job) => [job.name, job.payload.new])).toEqual([
    [`ASYNC: ${name}`, row],
    [`ASYNC: ${name}`, { ...row, p: null }],
  ]);
});

test("a writer with no rights on our schema fires the rule, also through a partition that it adds", async () => {
  const rule = await watch(
    `create schema owned authorization ${role};
     create table owned.parted (id bigint) partition by range (id);
     alter table owned.parted owner to ${role}`,
    { table: "owned.parted", condition: "new.id > 0" },
  );
  await sql.unsafe(`begin; set local role ${role};
    create table owned.low partition of owned.parted for values from (0) to (10);
    insert into owned.parted values (1); insert into owned.low values (2); commit`);

  expect((await rule.payloads()).map((payload) => [payload.table, payload.new.id])).toEqual([
    ["owned.parted", "1"],
    ["owned.parted", "2"],
  ]);
});

describe("a payload", () => {
  test("has int8 and numeric as strings, under arrays and domains and in columns added later", async () => {
    const rule = await watch(
      `create domain cents as numeric(30, 2); create domain price as cents; create domain ids as bigint[];
       create table exact (id bigint, amount numeric, many bigint[], price price, prices price[], ids ids,
                           small int, ratio float8, doc json)`,
      { table: "exact" },
    );
    await sql.unsafe(`insert into exact values
      (9007199254740993, 0.10, '{{1,null}}', 1.5, '{2}', '{3}', 4, 0.5, '{"z":"\\u0000","a":1}')`);
    await sql.unsafe("alter table exact add later bigint default 9007199254740995; delete from exact");

    const row = {
      id: "9007199254740993",
      amount: "0.10",
      many: [["1", null]],
      price: "1.50",
      prices: ["2.00"],
      ids: ["3"],
      small: 4,
      ratio: 0.5,
      doc: { z: "\0", a: 1 },
    };
    const [inserted, deleted] = await rule.payloads();
    expect(inserted.new).toEqual(row);
    expect(deleted.old).toEqual({ ...row, later: "9007199254740995" });
  });

  test("has a column that was added during an earlier transaction with an old snapshot", async () => {
    const rule = await watch("create table grown (id int)", { table: "grown" });
    await sql.begin("isolation level repeatable read", async (tx) => {
      await tx`select`;
      await database.sql`alter table grown add later text`;
      await tx`insert into grown values (1, 'a')`;
    });
    await sql`insert into grown values (2, 'b')`;
    expect((await rule.payloads())[1].new).toEqual({ id: 2, later: "b" });
  });

  test("holds the key alone when the row is too large or too deep", async () => {
    const rule = await watch("create table large (id bigint primary key, n int, doc json)", {
      table: "large",
    });
    const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
    const docs = [
      `"${"x".repeat(1_100_000)}"`,
      nested(63),
      nested(62),
      JSON.stringify(`\\"${"[".repeat(99)}`),
    ];
    for (const [id, doc] of docs.entries())
      await sql`insert into large values (${id}, 0, ${doc}::text::json)`;
    await sql`update large set n = 1 where id = 0`;

    const payloads = await rule.payloads();
    expect(payloads.map((payload) => payload.byKey)).toEqual([true, true, undefined, undefined, true]);
    expect(payloads[4]).toEqual({
      table: "public.large",
      op: "update",
      new: { id: "0" },
      old: { id: "0" },
      byKey: true,
    });
  });

  test("holds the columns of fixed size when a large row has no key", async () => {
    const rule = await watch("create table keyless (n int, body text)", { table: "keyless" });
    await sql`insert into keyless values (7, repeat('x', 1100000))`;
    expect(await rule.payloads()).toEqual([
      { table: "public.keyless", op: "insert", new: { n: 7 }, old: null, byKey: true },
    ]);
  });
});

describe("a condition", () => {
  test("reads old as null on insert, and new as null on delete", async () => {
    const rule = await watch("create table moved (priority int)", {
      table: "moved",
      condition: "new.priority is distinct from old.priority and (tg_op <> 'DELETE' or old.priority = 2)",
    });
    await sql.unsafe(`insert into moved values (1); update moved set priority = 1; update moved set priority = 2;
      insert into moved values (null); delete from moved`);
    expect((await rule.payloads()).map(({ op }) => op)).toEqual(["insert", "update", "delete"]);
    expect(await rule.errors()).toHaveLength(0);
  });

  test("names the user's functions and tables, whatever the writer's search_path holds", async () => {
    const rule = await watch(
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
    const rule = await watch("create table ratio (n int)", { table: "ratio", condition: "10 / new.n > 0" });
    await sql`insert into ratio select 0 from generate_series(1, 500) union all select 1`;
    await sql`insert into ratio values (0)`;

    expect(await sql`select from ratio`).toHaveLength(502);
    expect(await rule.jobs()).toHaveLength(1);
    expect(await rule.errors()).toMatchObject([{ code: "22012", message: "division by zero" }]);
  });

  test("that fails makes no writer wait for another", async () => {
    await watch("create table crowd (n int)", { table: "crowd", condition: "10 / new.n > 0" });
    await database.sql.begin(async (tx) => {
      await tx`insert into crowd values (0)`;
      await sql.unsafe("begin; set local lock_timeout = 100; insert into crowd values (0); commit");
    });
    expect(await sql`select from crowd`).toHaveLength(2);
  });

  test("uses no transaction id of its own", async () => {
    await watch("create table bulk (n int)", { table: "bulk", condition: "new.n > 0", columns: ["n"] });
    await sql`insert into bulk select generate_series(1, 200)`;
    const ids = await sql`
      select xmin::text from signalbox.job where rule = 'bulk' union select xmin::text from bulk`;
    expect(ids).toHaveLength(1);
  });
});

test("`columns` limits updates to real changes there, also in a type with no equality", async () => {
  const rule = await watch("create table narrow (id int, state text, doc json)", {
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
  const rule = await watch("create table shifting (n int, other int); insert into shifting values (0, 0)", {
    table: "shifting",
    columns: ["n"],
    condition: "new.n > 0",
  });
  await sql`update shifting set n = 1`;
  await sql.unsafe(
    "alter table shifting alter other type text, alter n type smallint; update shifting set n = 2",
  );
  await sql.unsafe("alter table shifting alter n type bigint; update shifting set n = 3");
  await sql.unsafe("alter table shifting drop n; update shifting set other = 'x'");

  expect((await rule.payloads()).map((payload) => payload.new.n)).toEqual([1, 2, "3"]);
  expect((await rule.errors())[0].message).toContain('"n"');
});

test("the switch is read at each write", async () => {
  const rule = await watch("create table switched (n int)", { table: "switched" });
  for (const [n, state] of ["inactive", "held", "active"].entries()) {
    await sql`update signalbox.rule set state = ${state} where name = 'switched'`;
    await sql`insert into switched values (${n})`;
  }
  expect((await rule.jobs()).map((job) => [job.payload.new.n, job.state, job.held])).toEqual([
    [1, "scheduled", true],
    [2, "ready", false],
  ]);
});

test("a bulk update reads as many blocks for each row at ten times the size", async () => {
  await watch("create table wide (id bigint, n int); insert into wide select generate_series(1, 5000), 0", {
    table: "wide",
    condition: "new.n > old.n",
  });
  // Triggers run after the plan that EXPLAIN measures, so the update goes inside a function.
  await sql.unsafe(`create function bump(int) returns void language plpgsql
    as 'begin update wide set n = n + 1 where id <= $1; end'`);
  const blocksPerRow = async (rows) => {
    const [[[{ Plan }]]] = await sql
      .unsafe(`explain (analyze, buffers, format json) select bump(${rows})`)
      .values();
    return (Plan["Shared Hit Blocks"] + Plan["Shared Read Blocks"]) / rows;
  };
  const small = await blocksPerRow(500);
  expect(await blocksPerRow(5000)).toBeLessThan(small * 1.5);
  expect(await sql`select from signalbox.job where rule = 'wide'`).toHaveLength(5500);
});

test("another rule's job passes its depth on, and the rule's own job fires nothing", async () => {
  const rule = await watch("create table chained (n int)", { table: "chained" });
  for (const writer of [`${ruleTag("chained")}:1`, `${ruleTag("other")}:4`]) {
    await sql.unsafe(`begin; set local application_name = 'signalbox:1:2:${writer}';
      insert into chained values (1); commit`);
  }
  expect((await rule.jobs()).map((job) => job.depth)).toEqual([5]);
});
