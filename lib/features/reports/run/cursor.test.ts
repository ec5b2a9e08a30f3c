import { afterAll, beforeAll, expect, test } from "vitest";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";
import { paramsNamedIn, statementProblem } from "../model/statement";
import { byValue } from "./bind";
import { openRows } from "./cursor";
import { holdTransaction } from "./hold-transaction";

let db: TestDatabase;
beforeAll(async () => {
  db = await createTestDatabase({ empty: true });
  await db.sql.unsafe(`
    create type size as enum ('s', 'm');
    create table item (id bigint, size size, day date, tags text[], n int, open boolean, doc jsonb);
    insert into item values (1, 's', '2027-01-01', '{a,b,c}', 2, true, '{"a":1}'), (2, 'm', '2027-02-01', '{d}', 1, false, '{}')`);
});
afterAll(() => db.drop());

async function open(sql: string, values = {}, timezone = "UTC") {
  const { tx, rollBack } = await holdTransaction(db.sql);
  return openRows(
    { tx, close: rollBack },
    { sql, names: Object.keys(values), bindings: byValue(values) },
    timezone,
  );
}

async function run(...given: Parameters<typeof open>) {
  const rows = [];
  for await (const batch of (await open(...given)).batches) rows.push(...batch);
  return rows;
}

test.each([
  ["select 1::text, :a::int", ["a"]],
  [`select ':a', 'it''s :b', E'\\' :c', "x:d", "q"":e", :f`, ["f"]],
  [`select '\\', :a`, ["a"]],
  ["select $$ :a $$, $x$ $$ :b $x$, a$b$, :c", ["c"]],
  ["select 1 -- :a\n, /* :b /* :c */ :d */ :e", ["e"]],
  ["select t[1:n], t[n:n], t[:2], t[:n], t[f(1):n], t[1 : n], array[:a, :b], array[[:c]]", ["a", "b", "c"]],
  ["select f(a := 1), :größe, :p.start", ["größe", "p"]],
])("the parameters of %s are %j", (sql, names) => {
  expect(paramsNamedIn(sql)).toEqual(names);
});

test.each([
  ["select 1;\n\nselect 2", 3, "second statement"],
  ["select ';' -- ;\n; -- done", undefined],
  ["-- nothing", 1, "no query"],
  ["\nupdate item set n = 1", 2, "this is UPDATE"],
  ["select 1\r\nwhere :regoin = 1", 2, 'Did you mean "region"'],
  ["select '\n', $1", 2, "Give $1 a name"],
])("%j has its fault on line %s", (sql, line, message) => {
  expect(statementProblem(sql, ["region"])).toEqual(
    line && { line, message: expect.stringContaining(message) },
  );
});

const HOSTILE = `'); drop table item; -- $1 :a \\ "{,}`;

test.each([
  ["select :a", { a: HOSTILE }, [HOSTILE]],
  ["select unnest(:a::text[])", { a: [HOSTILE, null, "NULL"] }, [HOSTILE, null, "NULL"]],
  ["select id from item where size = :a and id = :b and open = :c", { a: "m", b: "2", c: "false" }, ["2"]],
  ["select id from item where doc @> :a", { a: { a: 1 } }, ["1"]],
  ["select id from item where :a is null or size = :a", { a: null }, ["1", "2"]],
  ["select id from item where :a is null or size = :a", { a: "s" }, ["1"]],
  ["select id from item where id in (:a)", { a: [2, 3] }, ["2"]],
  ["select id from item where size not in ( :a )", { a: ["m"] }, ["1"]],
  ["select id from item where id in (:a)", { a: [] }, []],
  ["select id from item where id = any(:a)", { a: ["1"] }, ["1"]],
  [
    "select id from item where day <@ :a and day <= :a.end",
    { a: { start: "2026-12-01", end: "2027-01-01" } },
    ["1"],
  ],
  ["select day - :a from item limit :a", { a: 1 }, ["2026-12-31"]],
  ["select concat(:a, :b)", { a: "x", b: null }, ["x"]],
  ["select date_trunc(:a, day)::date from item group by date_trunc(:a, day)", { a: "year" }, ["2027-01-01"]],
  [
    "select tags[:a] || (tags[:n])::text || (tags[:a : :a])::text from item where id = 1",
    { a: 3 },
    ["c{a,b}{c}"],
  ],
  ["select :a", { a: 2n ** 70n }, ["1180591620717411303424"]],
])("%s binds %o", async (sql, values, cells) => {
  expect((await run(sql, values)).flat()).toEqual(cells);
});

test("cells keep their kinds and every digit, and a date starts in the subscription's zone", async () => {
  const sql = `select 9223372036854775807 as id, 12345678901234567890.1230 as id, 0.1::float8 + 0.2 as id_2, '007' as code, true as yes,
    date '2027-03-01' as day, timestamp '2027-03-01 08:30:00.123456' as wall, timestamptz '2027-03-01 00:00:00.000001' as instant,
    timestamptz 'infinity' as never, '{"n": 12345678901234567890}'::json as doc, null::int as none, array[1, 2] as list`;
  const { columns, batches } = await open(sql, {}, "Asia/Kathmandu");
  expect(columns.map(({ name, kind }, at) => [name, kind, batches[0][0][at]])).toEqual([
    ["id", "number", "9223372036854775807"],
    ["id_3", "number", "12345678901234567890.1230"],
    ["id_2", "number", "0.30000000000000004"],
    ["code", "text", "007"],
    ["yes", "boolean", "true"],
    ["day", "date", "2027-03-01"],
    ["wall", "timestamp", "2027-03-01T08:30:00.123456"],
    ["instant", "instant", "2027-02-28T18:15:00.000001Z"],
    ["never", "instant", "infinity"],
    ["doc", "json", '{"n": 12345678901234567890}'],
    ["none", "number", null],
    ["list", "text", "{1,2}"],
  ]);
  expect((await open("select id from item where false")).columns).toEqual([{ name: "id", kind: "number" }]);
});

test("a zone that the server knows only by another name is the same zone", async () => {
  expect(await run("select (timestamptz '2027-03-01 00:00Z')::text", {}, "IST")).toEqual([
    ["2027-03-01 05:30:00+05:30"],
  ]);
  await expect(run("select 1", {}, "Mars/Olympus")).rejects.toThrow(
    "does not know the time zone Mars/Olympus",
  );
});

test("rows are computed as they are read, and the transaction ends with the loop", async () => {
  for (const count of [199, 200, 201, 12_345])
    expect(await run(`select generate_series(1, ${count})`)).toHaveLength(count);
  const endless =
    "with recursive n (i) as (select 1 union all select i + 1 from n) select repeat('x', 10000) from n";
  const sizes = [];
  for await (const batch of (await open(endless)).batches) if (sizes.push(batch.length) === 3) break;
  expect(sizes[2]).toBeLessThan(100);
  await expect(run("select 1 / (3000 - i) from generate_series(1, 5000) i")).rejects.toThrow(
    "division by zero",
  );
  expect(
    await db.sql`select from pg_stat_activity where datname = current_database() and state like 'idle in%'`,
  ).toHaveLength(0);
});

test("a fault's line is the writer's, after parameters and characters of any width", async () => {
  const sql = `select '${"😀".repeat(20)}', :a_long_name,\n:a_long_name,\nnope\nfrom item`;
  await expect(run(sql, { a_long_name: 1 })).rejects.toThrow('line 3: column "nope" does not exist');
});
