import postgres from "postgres";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createEngine, type Engine } from "../../../test-support/engine";
import { findJobs, untilNoJobIsLive } from "../../../test-support/jobs";

const ODD_SETTINGS = {
  datestyle: "SQL, DMY",
  intervalstyle: "sql_standard",
  extra_float_digits: "-5",
  bytea_output: "escape",
};
const SCHEMA = `
  create type mood as enum ('calm');
  create table seen (id serial, rule text, payload json);
  create table sample (id int primary key, day date, days daterange, span interval, ratio float8, bytes bytea,
                       kind regclass, mood mood);
  create table account (id bigint primary key, email text, "It's odd" text, password_hash text, pin int, trail text);
  create table session (token text primary key, n int, pin int, body text)`;
const CONFIG = `
const select = ["id", "email", "It's odd"];
const rule = (name, table, when, more) => ({ name, table, when, on: ["insert", "update", "delete"], task: "see", ...more });
export default {
  shutdownGrace: 0,
  pools: { default: { workers: 1, burst: 0 } },
  tasks: [
    { name: "see", async run(payload, ctx) {
      await ctx.sql\`insert into public.seen (rule, payload) values (\${ctx.job.rule}, \${JSON.stringify(payload)}::text::json)\`;
    } },
    { name: "unsettle", async run(_, ctx) {
      for (const [name, value] of Object.entries(${JSON.stringify({ ...ODD_SETTINGS, search_path: "" })}))
        await ctx.sql\`select set_config(\${name}, \${value}, true)\`;
    } },
    { name: "mark", run: ({ new: row }) => ({ ...row, trail: Object.keys(row).join() }) },
  ],
  rules: [
    rule("Sample", "sample", "async", { condition: "new.days::text like '[2027-02-03%'" }),
    rule("Sample first", "sample", "before"),
    rule("Unsettle", "sample", "before", { task: "unsettle" }),
    rule("Sample before", "sample", "before"),
    rule("Sample after", "sample", "after"),
    rule("Account", "account", "async", { select, condition: "coalesce(new.pin, old.pin) > 0" }),
    rule("Account before", "account", "before", { select, columns: ["password_hash"] }),
    rule("Mark", "account", "before", { select, task: "mark", on: ["insert"] }),
    rule("Account after", "account", "after", { select }),
    rule("Session", "session", "async", { select: ["n", "body"] }),
  ],
};`;

let engine: Engine;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  await engine.sql.unsafe(SCHEMA);
  const database = new URL(engine.url).pathname.slice(1);
  for (const [name, value] of Object.entries(ODD_SETTINGS))
    await engine.sql.unsafe(`alter database ${database} set ${name} = '${value}'`);
  await engine.startNode();
});
afterAll(() => engine.stop());

/** What the handlers were given since the last call. */
async function seen(): Promise<{ rule: string; new: unknown; old: unknown; byKey?: true }[]> {
  await untilNoJobIsLive(engine.sql);
  expect(await findJobs(engine.sql, { state: ["failed", "killed", "cancelled"] })).toEqual([]);
  const rows = await engine.sql`with gone as (delete from seen returning *) select * from gone order by id`;
  return rows.map(({ rule, payload }) => ({ rule, ...payload }));
}

const SAMPLE = {
  day: "2027-02-03",
  days: "[2027-02-03,2027-02-05)",
  span: "-1 days +02:03:04",
  ratio: 0.1 + 0.2,
  bytes: "\\x00ff41",
  kind: "public.seen",
  mood: "calm",
};

test("a payload does not depend on the writer's settings, which stay as they were", async () => {
  const writer = postgres(engine.url, { max: 1 });
  await writer.unsafe(`set search_path = ''; begin;
    insert into public.sample values (1, '03/02/2027', '[03/02/2027,05/02/2027)', '-1 days +02:03:04',
      0.1::float8 + 0.2, '\\x00ff41', 'public.seen', 'calm')`);
  const [after] = await writer`select day::text from public.sample where id = 1`;
  await writer`commit`;
  await writer.end();
  expect(after).toEqual({ day: "03/02/2027" });
  const jobs = await seen();
  // A rule with a condition has the table's schema on its path.
  expect(jobs.map((job) => job.new)).toEqual([{ id: 1, ...SAMPLE, kind: "seen" }]);
});

test("a sync rule's rows depend neither on the database's settings nor on an earlier rule's", async () => {
  const row = { id: 2, ...SAMPLE };
  const sync = async () =>
    (await seen()).filter(({ rule }) => rule !== "Sample").map((each) => [each.old, each.new]);
  expect((await engine.box.write({ table: "sample", op: "insert", values: row })).record).toEqual(row);
  expect(await sync()).toEqual(Array(3).fill([null, row]));
  await engine.box.write({ table: "sample", op: "update", values: { mood: "calm" }, where: { id: 2 } });
  expect(await sync()).toEqual(Array(3).fill([row, row]));
});

test("`select` limits new and old for every kind of rule, while conditions and the write see the whole row", async () => {
  const row = { id: "9007199254740993", email: "a@example.com", "It's odd": null };
  const [table, where] = ["account", { id: row.id }];
  const { record } = await engine.box.write({
    table,
    op: "insert",
    values: { ...row, password_hash: "x", pin: 1 },
  });
  expect(record).toEqual({ ...row, password_hash: "x", pin: 1, trail: "id,email,It's odd" });
  await engine.sql`alter table account add reset_token text default 'secret'`;
  await engine.box.write({ table, op: "update", values: { password_hash: "y" }, where });
  await engine.box.write({ table, op: "delete", where });

  const all = await seen();
  for (const name of ["Account", "Account before", "Account after"]) {
    expect(all.filter(({ rule }) => rule === name).map((each) => [each.old, each.new])).toEqual([
      [null, row],
      [row, row],
      [row, null],
    ]);
  }
});

test("only the selected columns count towards the limit, and a payload that is cut gains no other", async () => {
  await engine.sql`insert into account (id, pin, password_hash) values (1, 1, repeat('x', 1100000))`;
  await engine.sql`insert into account (id, pin, email) values (2, 1, repeat('x', 1100000))`;
  await engine.sql`insert into session values ('secret', 3, 1234, repeat('x', 1100000))`;
  expect((await seen()).map((each) => [each.new, each.byKey])).toEqual([
    [{ id: "1", email: null, "It's odd": null }, undefined],
    [{ id: "2" }, true],
    [{ n: 3 }, true],
  ]);
});
