import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createWatchedDatabase } from "./test-support/watched-database";

let database, sql;
beforeAll(async () => {
  database = await createWatchedDatabase();
  ({ sql } = database);
});
afterAll(() => database.drop());

describe("a payload", () => {
  test("has int8 and numeric as strings, under arrays and domains and in columns added later", async () => {
    const rule = await database.watch(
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
    const rule = await database.watch("create table grown (id int)", { table: "grown" });
    await sql.begin("isolation level repeatable read", async (tx) => {
      await tx`select`;
      await database.pool`alter table grown add later text`;
      await tx`insert into grown values (1, 'a')`;
    });
    await sql`insert into grown values (2, 'b')`;
    expect((await rule.payloads())[1].new).toEqual({ id: 2, later: "b" });
  });

  test("holds the key alone when the row is too large or too deep", async () => {
    const rule = await database.watch("create table large (id bigint primary key, n int, doc json)", {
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
    const rule = await database.watch("create table keyless (n int, body text)", { table: "keyless" });
    await sql`insert into keyless values (7, repeat('x', 1100000))`;
    expect(await rule.payloads()).toEqual([
      { table: "public.keyless", op: "insert", new: { n: 7 }, old: null, byKey: true },
    ]);
  });
});
