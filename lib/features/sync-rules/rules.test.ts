import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { createEngine } from "../../test-support/engine";
import { findJobs, removeJobs } from "../../test-support/jobs";
import { until } from "../../test-support/until";
import { activateRule } from "../rules/actions/activate-rule";
import { switchRuleOff } from "../rules/actions/deactivate-rule";
import { readRuleProblems } from "../rules/rule-problems";
import { installRules } from "../rules/triggers/install-rules";

const SCHEMA = `
  create domain slug as text not null check (value ~ '^[a-z]+$');
  create table ticket (
    id bigserial primary key, title text not null, priority integer not null default 3 check (priority > 0),
    trail text not null default '', price numeric, extra json, tags text[], bytes bytea, due timestamptz,
    number text generated always as ('T' || id::text) stored);
  create table note (text text not null);
  create table plain (id integer primary key, name text);
  create schema shop;
  create function shop.is_large(n integer) returns boolean language sql as 'select 100 / n < 10';
  create table shop."Order Lines" ("the ""qty""; --" integer, slug slug, "__proto__" text)`;

const CONFIG = `
const mark = (letter) => ({ new: row }) => ({ trail: row.trail + letter });
const rule = (name, when, on, task, more) => ({ name, table: "ticket", when, on, task, ...more });
const titled = (title) => ({ condition: "new.title = '" + title + "'" });
export default {
  tasks: [
    { name: "a", run: mark("a") },
    { name: "b", run: (payload) => ({ ...payload.new, ...mark("b")(payload) }) },
    { name: "u", run: mark("u") },
    { name: "p", run: mark("p") },
    { name: "async", run() {} },
    { name: "record", run: (payload, ctx) =>
        ctx.sql\`insert into note values (\${JSON.stringify({ payload, actor: ctx.actor, rule: ctx.job.rule })})\` },
    { name: "child", async run({ new: row }, ctx) {
        await ctx.sql\`insert into ticket (title) values ('child')\`;
        await ctx.sql\`update ticket set trail = trail || '+' where id = \${row.id}\`;
    } },
    { name: "refuse", async run(_, ctx) {
        await ctx.sql\`insert into note values ('refused')\`;
        await ctx.enqueue("async");
        throw new Error("Tickets need an owner");
    } },
    { name: "misuse", timeout: "500ms", async run({ new: { extra } }, ctx) {
        if (extra === "hang") await ctx.sleep("1000s");
        if (extra === "snooze") return ctx.snooze("1s");
        if (extra === "commit") await ctx.sql.unsafe("rollback");
        if (extra === "fetch") throw Object.assign(new Error("the rota is down"), { code: "ECONNREFUSED" });
        return extra === "commit" ? undefined : extra;
    } },
    { name: "slug", run: () => ({ slug: "large" }) },
  ],
  rules: [
    rule("Record", "after", ["insert", "update", "delete"], "record", { condition: "coalesce(new.title, old.title) like 'seen%'" }),
    rule("A", "before", ["insert"], "a"),
    rule("B", "before", ["insert"], "b", { condition: "new.trail = 'a' and new.priority = 3 and tg_op = 'INSERT'" }),
    rule("U", "before", ["update"], "u", { condition: "new.priority < old.priority" }),
    rule("P", "before", ["update"], "p", { columns: ["price", "extra"] }),
    rule("Child", "after", ["insert"], "child", titled("parent")),
    rule("Refuse", "after", ["insert"], "refuse", titled("refused")),
    rule("Keep", "before", ["delete"], "refuse", { condition: "old.title = 'kept'" }),
    rule("Misuse", "before", ["insert"], "misuse", titled("misuse")),
    rule("Async", "async", ["insert"], "async"),
    { name: "Slug", table: 'shop."Order Lines"', when: "before", on: ["insert", "update"], task: "slug",
      condition: 'is_large(new."the ""qty""; --")' },
  ],
};`;

let engine, box, sql;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  ({ box, sql } = engine);
  await sql.unsafe(SCHEMA);
  await engine.startNode({ name: "one" });
});
beforeEach(async () => {
  await engine.drain();
  await sql`truncate ticket, note restart identity`;
  await removeJobs(sql);
});
afterAll(() => engine.stop());

const insert = async (values, more?) =>
  (await box.write({ table: "ticket", op: "insert", values, ...more })).record;
const update = async (where, values) =>
  (await box.write({ table: "ticket", op: "update", values, where })).record;
const titles = async () => (await sql`select title from ticket order by id`).map((row) => row.title);
const asyncJobs = () => findJobs(sql, { task: "async" });

test("before rules run in order, and each sees the defaults and the changes of the last", async () => {
  const { record, id } = await box.write({ table: "public.ticket", op: "insert", values: { title: "x" } });
  expect(record).toMatchObject({ id: "1", number: "T1", title: "x", priority: 3, trail: "ab" });
  expect(await insert({ title: "x", priority: 1 })).toMatchObject({ id: "2", trail: "a" });
  expect(await engine.job(id)).toMatchObject({
    name: "SYNC: insert public.ticket",
    state: "completed",
    result: { record },
    attempts: [{ worker: expect.stringMatching(/^foreground-/) }],
  });
});

test("an update fires a rule by its condition, or by a change of its columns", async () => {
  const { id } = await insert({ title: "x", price: "1.50" });
  expect((await update({ id }, { priority: 4, price: "1.50" })).trail).toBe("ab");
  expect((await update({ id }, { priority: 1 })).trail).toBe("abu");
  expect((await update({ id, extra: null }, { extra: { a: 1 } })).trail).toBe("abup");
});

test("an after rule gets the stored rows and the actor", async () => {
  const first = await insert({ title: "seen" }, { actor: "desk" });
  const second = await update({ id: first.id }, { title: "seen again" });
  const deleted = await box.write({ table: "ticket", op: "delete", where: { title: "seen again" } });
  expect(deleted.record).toEqual(second);
  const table = "public.ticket";
  expect((await sql`select text from note`).map((note) => JSON.parse(note.text))).toEqual([
    { rule: "Record", actor: "desk", payload: { table, op: "insert", new: first, old: null } },
    { rule: "Record", payload: { table, op: "update", new: second, old: first } },
    { rule: "Record", payload: { table, op: "delete", new: null, old: second } },
  ]);
  expect(await titles()).toEqual([]);
});

test("ctx.sql is the write's transaction, and its writes, like plain SQL, fire only async rules", async () => {
  expect((await insert({ title: "parent" })).trail).toBe("ab+");
  await sql`insert into ticket (title) values ('refused')`;
  const rows = await sql`select title, trail, xmin::text from ticket order by id`;
  expect(rows.map((row) => [row.title, row.trail])).toEqual([
    ["parent", "ab+"],
    ["child", ""],
    ["refused", ""],
  ]);
  expect(rows[0].xmin).toBe(rows[1].xmin);
  expect(await asyncJobs()).toHaveLength(3);
});

test("a rule that throws rolls back the write and its async jobs, and the caller gets its message", async () => {
  const error = await insert({ title: "refused" }).catch((thrown) => thrown);
  expect(error).toMatchObject({
    name: "WriteError",
    code: "rejected",
    rule: "Refuse",
    message: "Tickets need an owner",
  });
  expect([await titles(), await asyncJobs(), [...(await sql`select from note`)]]).toEqual([[], [], []]);
  const job = await engine.job(error.id);
  expect(job).toMatchObject({ state: "failed", rule: "Refuse", attempts: [{ outcome: "failed" }] });
  expect(job.error.stack).toContain("signalbox.config.ts");

  await insert({ title: "kept" });
  await expect(box.write({ table: "ticket", op: "delete", where: { title: "kept" } })).rejects.toThrow(
    "need an owner",
  );
  expect(await titles()).toEqual(["kept"]);
});

test.each([
  ["hang", "timeout", 'rolled back in rule "Misuse": Timed out after 500 ms'],
  ["snooze", "rejected", "cannot use ctx.snooze"],
  ["fetch", "rejected", "the rota is down"],
  [false, "rejected", "expected an object of changed values"],
  [
    { titel: "x" },
    "rejected",
    'What rule "Misuse" returned: public.ticket has no column "titel". Did you mean',
  ],
])("a rule that does %j fails its write", async (extra, code, message) => {
  const failure = { code, rule: "Misuse", message: expect.stringContaining(message) };
  await expect(insert({ title: "misuse", extra })).rejects.toMatchObject(failure);
  expect(await titles()).toEqual([]);
});

test("a rule that ends the transaction itself does not let the write go on outside it", async () => {
  await expect(insert({ title: "misuse", extra: "commit" })).rejects.toThrow("ended its transaction");
  expect(await titles()).toEqual([]);
});

test("odd names, a table with no key, and a condition in another schema", async () => {
  const [table, qty] = ['shop."Order Lines"', 'the "qty"; --'];
  const values = { [qty]: 50, ["__proto__"]: "kept" };
  const { record } = await box.write({ table, op: "insert", values });
  expect(Object.entries(record)).toEqual([
    [qty, 50],
    ["slug", "large"],
    ["__proto__", "kept"],
  ]);
  const changed = await box.write({
    table,
    op: "update",
    where: { [qty]: 50 },
    values: { [qty]: 1, slug: "small" },
  });
  expect(changed.record.slug).toBe("small");
  await expect(box.write({ table, op: "insert", values: { [qty]: 0 } })).rejects.toMatchObject({
    code: "rejected",
    rule: "Slug",
    message: 'The condition of rule "Slug" failed: division by zero',
  });
});

test("the switch turns a sync rule off and on, and cannot hold it", async () => {
  await switchRuleOff(sql, "A", { kill: false, purge: false, hold: false }, "test");
  expect((await insert({ title: "x" })).trail).toBe("");
  await activateRule(sql, "A", { rerun: false }, "test");
  expect((await insert({ title: "x" })).trail).toBe("ab");
  await expect(switchRuleOff(sql, "A", { kill: false, purge: false, hold: true }, "test")).rejects.toThrow(
    "sync rule",
  );
  expect((await readRuleProblems(sql, ["A"])).get("A")).toEqual([]);
});

test("enqueueing the write task by name writes nothing", async () => {
  const job = await engine.run("signalbox.write", {
    table: "ticket",
    op: "insert",
    values: { title: "forged" },
  });
  expect(job.error.message).toContain("runs only for box.write");
  expect(await titles()).toEqual([]);
});

test("a rule that turns sync loses its trigger, and a node that lacks it refuses the write", async () => {
  const rule = { name: "Later", table: "plain", on: ["insert"], task: "async" };
  await installRules(sql, [{ ...rule, when: "async" }]);
  await installRules(sql, [{ ...rule, when: "after" }]);
  await sql`insert into plain values (2)`;
  expect(await asyncJobs()).toHaveLength(0);
  await expect(box.write({ table: "plain", op: "insert", values: { id: 3 } })).rejects.toThrow(
    "A deploy is under way",
  );
  await until("no request is left", async () => (await sql`select from signalbox.sync_write`).length === 0);
});
