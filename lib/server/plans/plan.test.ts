import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createTestDatabase } from "../../test-support/database";
import { confirmedIn, readIdSet, sizeOf } from "./id-set";
import { confirmedRows, writePlan } from "./plan";

let database, sql;
beforeAll(async () => {
  database = await createTestDatabase({ empty: true });
  sql = database.sql;
});
afterAll(() => database.drop());

const rowsOf = (ids) => sql`select unnest(${ids.map(String)}::int8[]) as id`;
const throughPlan = (rows) => confirmedRows(writePlan(["it", { rows }]), "it", ["rows"]).rows;

test("a plan gives back exactly the ids that were counted", async () => {
  const id = fc.oneof(fc.bigInt(1n, 40n), fc.bigInt(2n ** 62n, 2n ** 62n + 10n));
  await fc.assert(
    fc.asyncProperty(
      fc.array(id, { maxLength: 40 }),
      fc.array(id, { maxLength: 40 }),
      async (counted, others) => {
        const set = throughPlan(await readIdSet(sql, rowsOf(counted)));
        const found = await sql`
        select distinct id from (${rowsOf([...counted, ...others])}) ids where ${confirmedIn(sql, set)}`;
        expect(new Set(found.map((row) => row.id))).toEqual(new Set(counted.map(String)));
        expect(sizeOf(set)).toBe(new Set(counted).size);
      },
    ),
    { seed: 15, numRuns: 60 },
  );
});

test("a backlog's plan is a few bytes, and scattered ids take about one each", async () => {
  const backlog = sql`select generate_series(9000000::int8, 9099999) as id`;
  const lengthOf = async (rows) => writePlan(["it", { rows: await readIdSet(sql, rows) }]).length;
  expect(await lengthOf(backlog)).toBeLessThan(100);
  expect(await lengthOf(sql`select id from (${backlog}) ids where hashint8(id) % 10 = 0`)).toBeLessThan(
    20_000,
  );
});

test("a plan is good for its own action only, whatever the order of its keys", () => {
  const plan = writePlan([{ do: "cancel", task: "a" }, { rows: "1,2" }]);
  expect(confirmedRows(plan, { task: "a", do: "cancel" }, ["rows", "more"])).toEqual({
    rows: "1,2",
    more: "",
  });
  expect(() => confirmedRows(plan, { do: "kill", task: "a" }, ["rows"])).toThrow(/nothing was done/);
});

test.each([
  "",
  "plan",
  writePlan(["it", { rows: "1;2" }]),
  writePlan(["it", { rows: "9223372036854775807,5" }]),
])("%j is refused as a plan", (plan) =>
  expect(() => confirmedRows(plan, "it", ["rows"])).toThrow(/^plan: expected/),
);
