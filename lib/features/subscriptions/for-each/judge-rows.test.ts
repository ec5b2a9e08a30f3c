import { expect, test } from "vitest";
import * as z from "zod";
import { toPayloadSchema } from "../../../model/config/payload-schema";
import { asRows, rowsOf } from "../../../model/rows";
import { forEachFault } from "./check-settings";
import { judgeRows } from "./judge-rows";
import { matchRows } from "./match-rows";
import { readList } from "./read-list";

const MAIL = { type: "email", to: "analyst@example.com" };

async function judge(rows, schema?, more = {}) {
  const settings = {
    task: "report",
    params: "{}",
    forEach: { task: "list" },
    destination: MAIL,
    signed: false,
  };
  return judgeRows(await readList(rows), { ...settings, schema: toPayloadSchema(schema), ...more });
}
const first = async (...given) => (await judge(...given)).rows[0];

test.each([
  ["number", "9007199254740993", undefined, "9007199254740993"],
  ["number", "0.12345678901234567890", undefined, "0.12345678901234567890"],
  ["number", "12.50", undefined, 12.5],
  ["number", "1000", undefined, 1000],
  ["number", "0.00", undefined, 0],
  ["number", "NaN", undefined, "NaN"],
  ["text", "007", undefined, "007"],
  ["json", '{"id":9007199254740993}', undefined, '{"id":9007199254740993}'],
  ["json", "[1,2]", z.array(z.number()), [1, 2]],
  ["boolean", "false", z.boolean(), false],
  ["number", "42", z.string(), "42"],
  ["number", "42", z.enum(["42", "43"]), "42"],
  ["text", "42", z.int().nullable(), 42],
  ["text", "false", z.boolean(), false],
  ["number", "9007199254740993", z.union([z.number(), z.string()]), "9007199254740993"],
  ["number", "9007199254740993", z.coerce.bigint(), "9007199254740993"],
])("the %s cell %s keeps its value in the type that its param takes", async (kind, cell, type, value) => {
  const row = await first(rowsOf([{ name: "id", kind }], [[[cell]]]), type && z.object({ id: type }));
  expect([row.params, row.fault]).toEqual([{ id: value }, undefined]);
});

test("a long id is not rounded to its neighbour's", async () => {
  const row = await first([{ id: 9007199254740993n }], z.object({ id: z.number() }));
  expect(row.fault).toContain("more digits than a number can hold");
});

test("a column fills the param that it is spelt like, and to leaves the end of a period alone", async () => {
  const schema = z.strictObject({ customerId: z.number(), to: z.string() });
  const params = '{"customerId":1,"to":"2030-01-31"}';
  const row = await first([{ customerid: 2, " To": ["a@example.com", "b@example.com"] }], schema, { params });
  expect(row).toMatchObject({ to: "a@example.com, b@example.com", fault: undefined });
  expect(row.params).toEqual({ customerId: 2 });
  expect((await first([{ customer_id: 2 }], undefined, { params })).params).toEqual({ customerId: 2 });
  expect((await first([{ to: "a@example.com" }], z.object({ to: z.string() }))).params).toEqual({
    to: "a@example.com",
  });
});

test("the params of every branch of a union are known", async () => {
  const schema = z.union([z.strictObject({ a: z.string() }), z.strictObject({ b: z.string() })]);
  expect(await first([{ b: 1, name: "Bo" }], schema)).toMatchObject({ params: { b: "1" }, fault: undefined });
});

test("rows whose placeholders give one path are all bad", async () => {
  const rows = asRows([
    { id: 1, name: "A/B" },
    { id: 2, name: "a:b" },
    { id: 3, name: "C" },
  ]);
  const judged = await judge(rows, undefined, {
    destination: { type: "s3", bucket: "b", path: "{name}/{date}.csv" },
  });
  expect(judged.rows.map(({ fault }) => fault?.slice(0, 5))).toEqual(["row 2", "row 1", undefined]);
});

test("a list past the limit in bytes is refused", async () => {
  await expect(readList(Array(33).fill({ id: "x".repeat(2 ** 20) }))).rejects.toThrow("32 MiB");
});

test("forEach is not added while someone stays in copy", () => {
  const plain = { params: "{}", forEach: null, destination: { ...MAIL, cc: "{manager}, one@example.com" } };
  const listed = { ...plain, forEach: { task: "list" } };
  expect(forEachFault(listed, plain)).toContain("one@example.com, in cc or bcc");
  expect([forEachFault(listed), forEachFault(listed, listed)]).toEqual([undefined, undefined]);
});

test("a record is matched only where it is plain which row is its own", async () => {
  async function matched(before, now) {
    const toRows = (pairs) => pairs.map(([id, to]) => ({ id, to: to.replace("!", "@example.com") }));
    const records = (await judge(toRows(before))).rows.map(({ values, fault }, at) => ({
      id: String(at),
      values,
      delivered: !fault,
      sound: !fault,
    }));
    const matches = matchRows(records, await judge(toRows(now)));
    return records.map(({ id }) => matches.get(id)?.number);
  }
  // One customer with two contacts.
  expect(
    await matched(
      [
        [1, "a!"],
        [1, "bad"],
      ],
      [
        [1, "b!"],
        [1, "a!"],
      ],
    ),
  ).toEqual([2, 1]);
  expect(
    await matched(
      [
        [1, "bad"],
        [1, "worse"],
      ],
      [
        [1, "a!"],
        [1, "b!"],
      ],
    ),
  ).toEqual([1, 2]);
  expect(
    await matched(
      [
        [1, "a!"],
        [1, "bad"],
      ],
      [
        [1, "b!"],
        [1, "c!"],
      ],
    ),
  ).toEqual([undefined, undefined]);
  // The place in the list says nothing, and a row that has been delivered is not another's to take.
  expect(await matched([[1, "bad"]], [[2, "b!"]])).toEqual([undefined]);
  expect(
    await matched(
      [
        [1, "a!"],
        [null, "a!"],
      ],
      [[1, "a!"]],
    ),
  ).toEqual([1, undefined]);
});
