import { parse } from "csv-parse/sync";
import { readXlsx } from "hucre/xlsx";
import { randomBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { FORMATS, rowsOf } from "../../../model/rows";
import { readSheet } from "../../../test-support/spreadsheets";
import { reportOf } from "./report-of";

const SETTINGS = { name: "Sales", timezone: "Europe/Paris", skipEmpty: true, isReport: true };
const make = (result, format, more = {}) => reportOf(result, { ...SETTINGS, format, ...more });
const bytesOf = async ({ body }) => (Buffer.isBuffer(body) ? body : buffer(body));
const write = async (result, format, more?) => bytesOf(await make(result, format, more));

const TEXT = true;
/** A cell, then what CSV holds, what JSON holds, and what a spreadsheet shows. Null is the cell as it is. */
const CASES = [
  ["text", "Zoë 東京 😀", null, '"Zoë 東京 😀"', null, TEXT],
  ["text", "00123", null, '"00123"', null, TEXT],
  ["text", "=1+1", "'=1+1", '"=1+1"', null, TEXT],
  ["text", " @SUM(A1)", "' @SUM(A1)", '" @SUM(A1)"', null, TEXT],
  ["text", "-12.5", null, '"-12.5"', null, TEXT],
  ["text", '<b>a & "b"</b>;c', null, '"<b>a & \\"b\\"</b>;c"', null, TEXT],
  ["text", "one\ntwo", null, '"one\\ntwo"', null, TEXT],
  ["text", "a\x01b\uffff", null, '"a\\u0001b\uffff"', null, TEXT],
  ["text", "_x000D_ _x005F_", null, '"_x000D_ _x005F_"', null, TEXT],
  ["number", "-12.50", null, null, null],
  ["number", "123456789012345", null, null, null],
  ["number", "9007199254740991", null, null, null, TEXT],
  ["number", "9007199254740993", null, '"9007199254740993"', null, TEXT],
  ["number", "1234567890123456.78", null, '"1234567890123456.78"', null, TEXT],
  ["number", "2.5000000000000000", null, null, "2.5"],
  ["number", "0.30000000000000004", null, null, "0.3"],
  ["number", "1e+21", null, null, "1E+021"],
  ["number", "NaN", null, '"NaN"', null, TEXT],
  ["number", "-Infinity", null, '"-Infinity"', null, TEXT],
  ["boolean", "true", null, null, "TRUE"],
  ["date", "2030-01-31", null, '"2030-01-31"', null],
  ["date", "1900-03-01", null, '"1900-03-01"', null],
  ["date", "1899-12-31", null, '"1899-12-31"', null, TEXT],
  ["date", "infinity", null, '"infinity"', null, TEXT],
  ["timestamp", "2030-01-31T08:30:00", "2030-01-31 08:30:00", '"2030-01-31T08:30:00"', "2030-01-31 08:30:00"],
  ["instant", "2030-03-31T00:59:59Z", "2030-03-31 01:59:59", '"2030-03-31T00:59:59Z"', "2030-03-31 01:59:59"],
  [
    "instant",
    "2030-03-31T01:00:00.250Z",
    "2030-03-31 03:00:00.25",
    '"2030-03-31T01:00:00.250Z"',
    "2030-03-31 03:00:00",
  ],
  [
    "instant",
    "2030-12-31T23:00:00.000Z",
    "2031-01-01 00:00:00",
    '"2030-12-31T23:00:00.000Z"',
    "2031-01-01 00:00:00",
  ],
  ["json", '{"id":9007199254740993}', null, null, null, TEXT],
];
const NAMES = CASES.map((_, at) => `c${at}`);
const awkward = () =>
  rowsOf(
    CASES.map(([kind], at) => ({ name: NAMES[at], kind })),
    [[CASES.map(([, cell]) => cell)]],
  );

test("CSV has a byte order mark, every digit, local times and no formula", async () => {
  const csv = (await write(awkward(), "csv")).toString();
  expect(csv[0]).toBe("\ufeff");
  expect(parse(csv, { bom: true })).toEqual([NAMES, CASES.map(([, cell, inCsv]) => inCsv ?? cell)]);
  expect(String(await write([{ "=a": null }, { "=a": "x" }], "csv"))).toBe(`\ufeff'=a\r\n""\r\nx\r\n`);
});

test("JSON has every digit, and each column of one name", async () => {
  const members = CASES.map(([, cell, , inJson], at) => `"c${at}":${inJson ?? cell}`);
  expect(String(await write(awkward(), "json"))).toBe(`[{${members.join()}}]`);
  const columns = ["id", "id", "id_2", "id"].map((name) => ({ name, kind: "number" }));
  const json = await write(rowsOf(columns, [[["1", "2", "3", null]], [], [["5", "6", "7", "8"]]]), "json");
  expect(JSON.parse(json)).toEqual([
    { id: 1, id_3: 2, id_2: 3, id_4: null },
    { id: 5, id_3: 6, id_2: 7, id_4: 8 },
  ]);
});

test("as JSON, a task's array keeps its shape", async () => {
  const json = await write([{ a: 1, b: { c: 2n ** 63n } }, { a: "x", n: NaN }, 3], "json");
  expect(String(json)).toBe('[{"a":1,"b":{"c":"9223372036854775808"}},{"a":"x","n":"NaN"},3]');
});

test("LibreOffice reads numbers and dates from XLSX, and text as it was", { tags: ["slow"] }, async () => {
  const [header, row] = await readSheet(await write(awkward(), "xlsx"));
  expect(header.map(({ text }) => text)).toEqual(NAMES);
  expect(row).toEqual(CASES.map(([, cell, , , shown, isText = false]) => ({ text: shown ?? cell, isText })));
});

test("a sheet has a bold and frozen header, columns that fit, and a name that Excel takes", async () => {
  const rows = [{ n: 1.5, at: new Date(0), note: "x".repeat(30), long: "x".repeat(32_767) }];
  const file = await write(rows, "xlsx", { name: `'Sales: EU/[${"x".repeat(40)}]` });
  const [sheet] = (await readXlsx(file, { readStyles: true })).sheets;
  expect(sheet).toMatchObject({ name: `Sales  EU  ${"x".repeat(19)}`, freezePane: { rows: 1 } });
  expect(["0,0", "1,0"].map((at) => sheet.cells.get(at).style.font?.bold)).toEqual([true, undefined]);
  expect(sheet.rows[1].slice(0, 2)).toEqual([1.5, new Date("1970-01-01T01:00:00Z")]);
  const [n, at, note, long] = sheet.columns.map(({ width }) => width);
  expect([n < 12, at > 19, note > 30, long]).toEqual([true, true, true, 60]);
});

test("a table shows markup and control characters as text", async () => {
  const html = String(
    await write([{ "<a>": '<img src="x">&amp;\x1b\r\nb', n: 1 }], "html", { name: "</title>" }),
  );
  expect(html).toContain("<title>&lt;/title&gt;</title>");
  expect(html).toContain('<th align="left">&lt;a&gt;</th>');
  expect(html).toContain(
    '<tr><td>&lt;img src=&quot;x&quot;&gt;&amp;amp;␛<br>b</td><td align="right">1</td></tr>',
  );
});

test("no rows and no report are skipped, unless skipEmpty is false", async () => {
  const none = () => rowsOf([{ name: "id", kind: "number" }], [[]]);
  for (const format of FORMATS)
    for (const result of [none(), []]) expect(await make(result, format)).toEqual({ skipped: "no-rows" });
  expect(await make(null, "csv")).toEqual({ skipped: "nothing-returned" });
  expect(String(await write([], "csv", { isReport: false }))).toBe("[]");

  const anyway = (result, format) => write(result, format, { skipEmpty: false });
  expect(String(await anyway(none(), "csv"))).toBe("\ufeffid\r\n");
  expect(String(await anyway([], "json"))).toBe("[]");
  expect(String(await anyway(none(), "html"))).toContain("<p>No rows.</p>");
  expect((await readXlsx(await anyway(none(), "xlsx"))).sheets[0].rows).toEqual([["id"]]);
  expect((await readXlsx(await anyway([], "xlsx"))).sheets[0].rows).toEqual([]);
  expect(String(await anyway(undefined, "xlsx"))).toBe("There is nothing to report.\n");
});

/** Rows without end, as from a cursor. */
function endless(batch, width = 1) {
  const cursor = { batches: 0, closed: false };
  async function* batches() {
    try {
      for (; ; cursor.batches++) yield await setImmediate(batch(cursor.batches));
    } finally {
      cursor.closed = true;
    }
  }
  const columns = Array.from({ length: width }, () => ({ name: "note", kind: "text" }));
  return { cursor, rows: rowsOf(columns, batches()) };
}
const noise = () => Array.from({ length: 4 }, () => [randomBytes(24_000).toString("base64")]);
const tooLarge = (words) => ({ code: "report-too-large", message: expect.stringContaining(words) });

describe.each(FORMATS)("%s", (format) => {
  test("takes rows only as its bytes are taken, and closes the cursor when it is left", async () => {
    const { cursor, rows } = endless(noise);
    const { body } = await make(rows, format);
    for await (const _ of body) {
      // Another report of 4 MB is the time in which this one could run ahead.
      await write(
        Array.from({ length: 32 }, noise)
          .flat()
          .map(([note]) => ({ note })),
        format,
      );
      break;
    }
    expect(cursor.closed).toBe(true);
    expect(cursor.batches).toBeLessThan(16);
  });

  test("fails at the size limit", async () => {
    const { cursor, rows } = endless(noise);
    await expect(write(rows, format)).rejects.toMatchObject(tooLarge("limit of 25 MiB"));
    expect(cursor.closed).toBe(true);
  });

  test("fails with its cursor's own error", async () => {
    const fault = new Error("division by zero");
    const { rows } = endless((count) => {
      if (count === 5) throw fault;
      return noise();
    });
    await expect(write(rows, format)).rejects.toBe(fault);
  });
});

test.each([
  ["more than 1,048,575 rows", () => endless((count) => Array(count ? 1_048_575 : 1).fill([null]))],
  ["16,385 columns", () => endless(() => [[]], 16_385)],
  ['32,768 characters in row 2, column "note"', () => endless((count) => [["x".repeat(32_767 + count)]])],
])("XLSX is refused for %s", async (words, start) => {
  const { cursor, rows } = start();
  await expect(write(rows, "xlsx")).rejects.toMatchObject(tooLarge(words));
  expect(cursor.closed).toBe(true);
});

test("a list of other things than rows is refused, with no retry", async () => {
  await expect(make([{ a: 1 }, 2], "csv")).rejects.toMatchObject({
    code: "bad-report",
    message: expect.stringContaining("Row 2"),
  });
});
