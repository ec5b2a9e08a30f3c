import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { publishCatalogue } from "../../config/catalogue";
import { listJobs } from "../../features/jobs/list-jobs";
import { jobListQuerySchema } from "../../features/jobs/model/jobs";
import { configData, parseConfig } from "../../features/parse-config";
import { searchParam } from "../../model/api/common";
import { createTestDatabase, type TestDatabase } from "../../test-support/database";
import { listAudit } from "../audit/list-audit";
import { auditQuerySchema } from "../audit/model";
import { searchCondition } from "./search-condition";

let db: TestDatabase;
beforeAll(async () => {
  db = await createTestDatabase();
  await publishCatalogue(db.sql, configData(parseConfig({ redact: ["straße"] })), "1");
});
afterAll(() => db.drop());

async function finds(q: string, data: string): Promise<boolean> {
  const { sql } = db;
  const condition = searchCondition(sql, searchParam.parse(q), { open: [sql`'name'`], data: sql`data` });
  const [{ found }] = await sql`select ${condition} as found from (select ${data}::text as data) row`;
  return found;
}

const r = String.raw;
/** As Python writes JSON. */
const ascii = (json) =>
  json.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

test.each([
  ["Zürich", ascii('"Zürich"')],
  ["ZÜRICH", ascii('"zürich"')],
  ["zürich", ascii('"ZÜRICH"').replace("dc", "DC")],
  ["Zürich", JSON.stringify(ascii('{"city":"Zürich"}'))],
  ["Zürich", '"Zürich"'.normalize("NFD")],
  [ascii("Zürich"), '"Zürich"'],
  [ascii("Zürich"), ascii('"Zürich"')],
  ["москва 😀", ascii('"Москва 😀"')],
  ["a/b", r`"a\/b"`],
  ["R&D", '"R\\u0026D"'],
  ["<b>+44", r`"\u003cb\u003E\u002B44"`],
  ["ord-77123", r`"\u004fRD\u002d7\u00371\u00323"`],
  ["B", r`"\u0042"`],
  ["Doe, Jo", r`"Doe\u002c\u0020Jo"`],
  ['"at": "10:30, 7]",', r`{"at":"10\u003a30\u002c \u0037\u005d","n":1}`],
  ["ORD-77123 ", '{"order":"ORD-77123"}'],
  ["\u200B\tORD-77123\u00A0\n", '{"order":"ORD-77123"}'],
  ['"order": "ORD-77123",', '{"order":"ORD-77123","n":1}'],
  ['"order":"ORD-77123"', '{"order": "ORD-77123"}'],
  ['"total": 12.5,   "n": 3 }', '{"total": 12.50, "n": 3.00}'],
  ["1,     2", "[1,2]"],
  [r`say \"hi\"\nthere`, r`"say \"hi\"\nthere"`],
  ['say "hi" there', r`"say \"hi\"\nthere"`],
  [r`C:\new`, r`"C:\\new"`],
  ['{"a":"cut sho…', '{"a":"cut short"}'],
  ['"token": "[redacted]",   "n": 1', '{"token":{"a":"s3cret"},"n":1}'],
  ["(a|b)* $1 ^.+?", '"(a|b)* $1 ^.+?"'],
])("%j finds %s", async (q, data) => {
  expect(await finds(q, data)).toBe(true);
});

test.each([
  ["Zurich", ascii('"Zürich"')],
  ["a.c", '"abc"'],
  ["10:30", '"10: 30"'],
  ["New York", '"NewYork"'],
  ['"n": 12,', '{"n":120,"m":1}'],
  ['"note": "[redacted]"', '{"note":"seen"}'],
  ["s3cret", '{"token":"s3cret"}'],
  ["geheimnüs", ascii('{"password":"geheimnüs"}')],
  ["s3cret", r`{"token":"\u00733cret"}`],
  ["s3cret", r`{"t\u006fken":"s3cret"}`],
  ['"token": "s', '{"token":"s3cret"}'],
  ['"otp": 7', '{"otp": 77}'],
  ["Hauptweg", ascii('{"Straße":"Hauptweg"}')],
  ['"token": "[redacted]"cret', '{"token":"s3cret"}'],
])("%j does not find %s", async (q, data) => {
  expect(await finds(q, data)).toBe(false);
});

test("any lines of a payload's view find it, however it was written", async () => {
  const text = fc.string({ unit: fc.constantFrom(...'aZ9 üЖ😀"\\/\n\t\0<&,:{]…\u00A0\u2028'), maxLength: 6 });
  const scalar = fc.oneof(text, fc.integer(), fc.constant(null), fc.constant(1.5));
  // The value of a key that is spelt with escaped ASCII counts as a secret.
  const key = text.map((name) => `_${name.replaceAll("<", "")}`);
  const value = fc.dictionary(key, fc.oneof(scalar, fc.array(scalar, { maxLength: 2 })), { maxKeys: 3 });
  const writer = fc.constantFrom(
    (data) => JSON.stringify(data),
    (data) => ascii(JSON.stringify(data, null, "\t")),
    (data) => JSON.stringify(data).replaceAll("/", "\\/").replaceAll("<", "\\u003C"),
  );
  for (const [data, write, from] of fc.sample(fc.tuple(value, writer, fc.nat(3)), {
    seed: 3,
    numRuns: 120,
  })) {
    const lines = JSON.stringify(data, null, 2).split("\n");
    const copied = lines.slice(from % lines.length, from + 5).join(" ");
    expect(await finds(copied, write(data)), `${copied} in ${write(data)}`).toBe(true);
  }
});

test("the longest searches are taken", async () => {
  for (const q of ["ü".repeat(500), "й ".repeat(250), "[1,".repeat(166), "\\n".repeat(250)])
    expect(await finds(q, ascii(JSON.stringify(q)))).toBe(true);
});

test("jobs and the audit log are searched so, and white space alone is no blank filter", async () => {
  const data = ascii('{"city":"Zürich","order":"ORD-77123"}');
  await db.sql`insert into signalbox.live_job (task, queue, state, payload) values ('a', 'default', 'ready', ${data}::text::json)`;
  await db.sql`insert into signalbox.audit (actor, action, detail) values ('admin', 'a.b', ${data}::text::json)`;
  for (const q of ["Zürich", "ORD-77123 ", '"city": "Zürich",']) {
    expect((await listJobs(db.sql, jobListQuerySchema.parse({ q }))).items).toHaveLength(1);
    expect((await listAudit(db.sql, auditQuerySchema.parse({ q }))).items).toHaveLength(1);
  }
  expect((await listJobs(db.sql, jobListQuerySchema.parse({ q: " " }))).items).toEqual([]);
});
