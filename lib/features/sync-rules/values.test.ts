import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { createEngine } from "../../test-support/engine";

const SCHEMA = `
  create table ticket (
    id bigserial primary key, title text not null, priority integer not null default 3 check (priority > 0),
    trail text not null default '', price numeric, extra json, tags text[], bytes bytea, due timestamptz,
    number text generated always as ('T' || id::text) stored);
  create table note (text text not null);
  create table plain (id integer primary key, name text)`;

// Values pass through a rule that returns one column, one that returns the whole row, and the conditions of others.
const CONFIG = `
const rule = (name, when, on, task, condition) => ({ name, table: "ticket", when, on, task, condition });
export default {
  tasks: [
    { name: "a", run: ({ new: row }) => ({ trail: row.trail + "a" }) },
    { name: "b", run: ({ new: row }) => ({ ...row, trail: row.trail + "b" }) },
  ],
  rules: [
    rule("A", "before", ["insert"], "a"),
    rule("B", "before", ["insert"], "b", "new.trail = 'a' and new.priority = 3"),
    rule("Raised", "before", ["update"], "a", "new.priority < old.priority"),
    rule("Seen", "after", ["insert", "update"], "a", "new.title = 'seen'"),
  ],
};`;

let engine, box, sql;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  ({ box, sql } = engine);
  await sql.unsafe(SCHEMA);
  await engine.startNode();
});
beforeEach(async () => {
  await engine.drain();
  await sql`truncate ticket`;
});
afterAll(() => engine.stop());

const insert = async (values) => (await box.write({ table: "ticket", op: "insert", values })).record;
const titles = async () => (await sql`select title from ticket order by id`).map((row) => row.title);

test("values come back unchanged", async () => {
  const values = {
    title: "'); drop table ticket; -- \\u0000 😀",
    price: "12345678901234567890.123456789",
    extra: { list: [1, "two", null] },
    tags: ["a,b", '"', null],
  };
  const record = await insert({
    ...values,
    id: 2n ** 62n,
    bytes: Buffer.from([0, 255]),
    due: new Date(1e12),
  });
  expect(record).toMatchObject({ ...values, id: "4611686018427387904", bytes: "\\x00ff" });
  expect(Date.parse(record.due)).toBe(1e12);
});

test("a record past the limit of a result still comes back, and its job is completed", async () => {
  await sql`insert into ticket (title, trail) values ('large', repeat('x', 2000000))`;
  const { record, id } = await box.write({
    table: "ticket",
    op: "update",
    where: { title: "large" },
    values: { priority: 5 },
  });
  expect(record.trail).toHaveLength(2_000_000);
  expect((await engine.job(id)).result.record.priority).toBe(5);
});

test.each([
  [{ table: "tiket" }, "not_found", 'no table tiket to write to. Did you mean "public.ticket"'],
  // Before version 16 PostgreSQL refuses the name, and from then on it finds no such table.
  [
    { table: "ticket; drop table note" },
    expect.stringMatching(/invalid|not_found/),
    "ticket; drop table note",
  ],
  [{ table: "signalbox.live_job" }, "not_found", "no table signalbox.live_job"],
  [
    { values: { titel: "x" } },
    "invalid",
    'values: public.ticket has no column "titel". Did you mean "title"',
  ],
  [{ values: { title: "x", number: "T" } }, "invalid", '"number" is generated'],
  [{ values: { title: "x", priority: "high" } }, "invalid", 'invalid input syntax for type integer: "high"'],
  [{ values: { title: "x", priority: 0 } }, "invalid", "ticket_priority_check"],
  [{ values: { title: "x", id: 2 ** 60 } }, "invalid", "Send a string"],
  [{ values: { title: "x", id: 900 } }, "conflict", "duplicate key"],
  [{ values: { title: "\0" } }, "invalid", "NUL"],
  [{ values: { title: "x".repeat(2 ** 20) } }, "too_large", "1 MiB"],
  [{ values: {} }, "invalid", 'null value in column "title"'],
  [{ op: "upsert" }, "invalid", "op: expected"],
  [{ op: "update" }, "invalid", "where: name at least one column"],
  [{ op: "update", where: { id: undefined } }, "invalid", "where.id: is undefined"],
  [{ op: "update", where: { ib: 1 } }, "invalid", 'where: public.ticket has no column "ib"'],
  [{ op: "update", where: { id: 7 } }, "not_found", "no row"],
  [{ op: "update", where: { title: "twin" } }, "conflict", "more than one row"],
])("bad input %# is refused, and nothing is written", async (write, code, message) => {
  await sql`insert into ticket (id, title) values (900, 'twin'), (901, 'twin')`;
  const written = box.write({ table: "ticket", op: "insert", values: { title: "x" }, ...write });
  await expect(written).rejects.toMatchObject({ code, message: expect.stringContaining(message) });
  expect(await titles()).toEqual(["twin", "twin"]);
});

test("a new column can be written at once", async () => {
  await insert({ title: "x" });
  await sql`alter table ticket add column added bigint default 7`;
  expect(await insert({ title: "x" })).toMatchObject({ added: "7", trail: "ab" });
  await sql`alter table ticket alter column added type text`;
  expect(await insert({ title: "x", added: "seven" })).toMatchObject({ added: "seven" });
});

test("the client itself writes a table that has no sync rule", async () => {
  const written = await box.write({ table: "plain", op: "insert", values: { id: 1 } });
  expect(written).toEqual({ record: { id: 1, name: null }, id: null });
});
