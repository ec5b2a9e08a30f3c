import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ruleTag } from "../../../engine/store";
import { countJobs } from "../../../test-support/jobs";
import { createWatchedDatabase } from "./test-support/watched-database";

let database, sql;
const role = `writer_${randomBytes(4).toString("hex")}`;

beforeAll(async () => {
  database = await createWatchedDatabase();
  ({ sql } = database);
  await sql.unsafe(`create role ${role}`);
});
afterAll(async () => {
  await sql.unsafe(`drop owned by ${role} cascade; drop role ${role}`);
  await database.drop();
});

test("each write enqueues a named job on its task's queue, and a rolled-back one nothing", async () => {
  await sql`insert into signalbox.catalogue values ('task', 'mail', '{"queue":"mail","priority":-3}', 'v1')`;
  const rule = await database.watch("create table plain (id int, title text)", {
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
  await database.watch("create table strict (id int)", { table: "strict", condition: "new.id > 0" });
  await sql`alter table signalbox.live_job add constraint refuse check (rule <> 'strict')`;
  await expect(sql`insert into strict values (1)`).rejects.toThrow("refuse");
  await sql`alter table signalbox.live_job drop constraint refuse`;
});

test("odd names of rules, tables and columns stay names", async () => {
  const name = `It's "$$" $body$ \\ %s $1`;
  const rule = await database.watch(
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
  const rule = await database.watch(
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

test("the switch is read at each write", async () => {
  const rule = await database.watch("create table switched (n int)", { table: "switched" });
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
  await database.watch(
    "create table wide (id bigint, n int); insert into wide select generate_series(1, 5000), 0",
    {
      table: "wide",
      condition: "new.n > old.n",
    },
  );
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
  expect(await countJobs(sql, { rule: "wide" })).toBe(5500);
});

test("another rule's job passes its depth on, and the rule's own job fires nothing", async () => {
  const rule = await database.watch("create table chained (n int)", { table: "chained" });
  for (const writer of [`${ruleTag("chained")}:1`, `${ruleTag("other")}:4`]) {
    await sql.unsafe(`begin; set local application_name = 'signalbox:1:2:${writer}';
      insert into chained values (1); commit`);
  }
  expect((await rule.jobs()).map((job) => job.depth)).toEqual([5]);
});
