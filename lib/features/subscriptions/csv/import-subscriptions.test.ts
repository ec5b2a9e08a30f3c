import { parse } from "csv-parse/sync";
import fc from "fast-check";
import iconv from "iconv-lite";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { createTestDatabase } from "../../../test-support/database";
import { exportSubscriptions } from "../api/export-subscriptions";
import { upsertSubscription } from "../saving/save-subscription";
import { guardCell, unguardCell } from "./cell-guard";
import { importSubscriptions } from "./import-subscriptions";

let database, sql;
beforeAll(async () => {
  database = await createTestDatabase();
  sql = database.sql;
});
const clear = () => sql`truncate signalbox.subscription restart identity`;
beforeEach(clear);
afterAll(() => database.drop());

const checkTask = (task) => (task === "report" ? undefined : "no such task");
const load = (file, more) =>
  importSubscriptions(sql, Buffer.from(file), { actor: "test", checkTask, ...more });
const problemsOf = (file) =>
  load(file).then(
    () => expect.unreachable("it was imported"),
    ({ problems }) => problems.map(({ row, column }) => `${row} ${column}`),
  );
const stored = async () => [
  ...(await sql`select name, cron, timezone, task, params, destination, secret, catch_up, skip_overlap, spread_ms,
                       deadline_ms, paused_by from signalbox.subscription order by id`),
];
async function exported() {
  let text = "";
  for await (const page of exportSubscriptions(sql, {})) text += page;
  return text;
}

const TABLE = [
  ["name", "cron", "timezone", "task", "params", "type", "to"],
  [
    "Café “Nord” – €",
    "30 8 * * 1,4",
    "Europe/Paris",
    "report",
    '{"a":1,"b":"x;y"}',
    "email",
    "a@example.com; b@example.com",
  ],
  ["Plain", "0 9 * * *", "UTC", "report", "", "file", "plain.csv"],
];
const quote = (cell) => (/[",;]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
const csv = (table, separator = ",", end = "\n") =>
  table.map((cells) => cells.map(quote).join(separator) + end).join("");
const CLEAN = csv(TABLE);

test.each([
  ["nothing unusual", CLEAN],
  ["semicolons and CRLF", csv(TABLE, ";", "\r\n")],
  ["tabs and CR", csv(TABLE, "\t", "\r")],
  ["Excel's separator line", `sep=;\n${csv(TABLE, ";")}`],
  ["a byte order mark", `\ufeff${CLEAN}`],
  ["UTF-16 with its mark", iconv.encode(csv(TABLE, "\t"), "utf-16le", { addBOM: true })],
  ["big-endian UTF-16 with its mark", iconv.encode(CLEAN, "utf-16be", { addBOM: true })],
  [
    "headers in any case",
    csv([["Name", "CRON", "Time Zone", "Task", "Params", "TYPE", "To"], ...TABLE.slice(1)]),
  ],
  ["columns in any order", csv(TABLE.map((cells) => cells.toReversed()))],
  ["a title above the header", `Reports, by name; "spring\n,,,\n${CLEAN}`],
  ["blank rows", csv(TABLE, ",", "\n\n,,,,,,\n  \n")],
  ["stray spaces around cells", csv(TABLE, " , ", " \n")],
  ["stray spaces inside quotes", csv(TABLE.map((cells) => cells.map((cell) => ` ${cell}\u00a0`)))],
  ["empty and unknown columns", csv(TABLE.map((cells, index) => ["", ...cells, index ? "x" : "Team", ""]))],
])("a file with %s gives the same subscriptions", async (_, file) => {
  expect(await load(file)).toMatchObject({ created: 2, updated: 0 });
  expect(await stored()).toMatchObject([
    {
      name: "Café “Nord” – €",
      cron: "30 8 * * 1,4",
      timezone: "Europe/Paris",
      params: { a: 1, b: "x;y" },
      destination: { type: "email", to: "a@example.com; b@example.com" },
    },
    {
      name: "Plain",
      cron: "0 9 * * *",
      timezone: "UTC",
      params: {},
      destination: { type: "file", path: "plain.csv" },
    },
  ]);
});

test("a bad file stores nothing, and lists each bad row and column as a spreadsheet numbers them", async () => {
  const rows = [
    "",
    ",61 * * * *,Mars/Base,other,{oops,pigeon,x",
    "Plain,0 9 * * *,UTC,report,,email,nobody",
    "Up,0 0 31 2 *,UTC,report,,file,../up",
    "Wide,0 9 * * 1,2,UTC,report,,file,x",
    'Open,"0 9 * * *,UTC',
  ];
  expect((await problemsOf(`Title\n${CLEAN}${rows.join("\n")}`)).sort()).toEqual(
    [
      "6 name",
      "6 cron",
      "6 timezone",
      "6 task",
      "6 params",
      "6 type",
      "7 name",
      "7 to",
      "8 cron",
      "8 to",
      "9 null",
      "10 null",
    ].sort(),
  );
  expect(await stored()).toEqual([]);
});

test("a misspelt or doubled column is refused, and so is what is no CSV", async () => {
  expect(await problemsOf("name,timzone,cron,Cron\n")).toEqual(["1 timzone", "1 Cron"]);
  expect(await problemsOf("name,cron,task,type\nx,* * * * *,report,file")).toEqual(["2 to"]);
  await expect(load("")).rejects.toThrow("is empty");
  await expect(load("a,b\n1,2")).rejects.toThrow("no header row");
  await expect(load("PK\x03\x04")).rejects.toThrow("workbook");
  await expect(
    load(Buffer.concat([Buffer.from(CLEAN), iconv.encode("Café", "windows-1252")])),
  ).rejects.toThrow("Line 4 is not UTF-8");
});

test.each([
  ["windows-1251", "Отчёт"],
  ["windows-1250", "Łódź"],
  ["windows-1252", "“Café” – €"],
  ["shift_jis", "報告"],
  ["utf-16be", "Plain"],
])("a file in %s is refused until its encoding is given", async (encoding, name) => {
  const file = iconv.encode(`name,cron,task,type,to\n${name},@daily,report,file,a`, encoding);
  await expect(load(file)).rejects.toThrow(/(Line 2 is not UTF-8|UTF-16).*Give the file's encoding/);
  expect(await stored()).toEqual([]);
  await load(file, { encoding });
  expect(await stored()).toMatchObject([{ name }]);
});

test("a byte order mark overrules the encoding, and an unknown one is refused", async () => {
  await expect(load(CLEAN, { encoding: "ansi" })).rejects.toThrow('"ansi" is not a known encoding');
  await load(`\ufeff${CLEAN}`, { encoding: "cp1251" });
  expect((await stored())[0].name).toBe("Café “Nord” – €");
});

test("a duration needs its unit", async () => {
  const file = (spread) => `name;cron;task;type;to;spread\nA;@daily;report;file;a;${spread}`;
  await expect(load(file("15"))).rejects.toThrow('row 2, column spread: "15" needs a unit');
  expect(await problemsOf(file("1,5h"))).toEqual(["2 spread"]);
  await load(file("15 min"));
  expect(await stored()).toMatchObject([{ spread_ms: 900_000 }]);
});

test("a stored schedule that would now be refused imports again, but no new row may have it", async () => {
  await load(CLEAN);
  await sql`update signalbox.subscription set cron = '0 12 * * ? *', timezone = 'AST' where name = 'Plain'`;
  const row = (name) => `name,cron,timezone,task,type,to\n${name},0 12 * * ? *,AST,report,file,other.csv`;
  expect(await load(await exported(), { overwrite: true })).toMatchObject({ unchanged: 2 });
  expect(await load(row("Plain"))).toMatchObject({ changed: 1 });
  expect(await problemsOf(row("New"))).toEqual(["2 cron", "2 timezone"]);
});

test("an absent column keeps the stored value, an empty cell takes the default, and a preview stores nothing", async () => {
  const destination = {
    type: "webhook",
    url: "https://example.com/a",
    secret: `whsec_${"c2VjcmV0".repeat(4)}`,
  };
  await upsertSubscription(sql, {
    name: "Hook",
    cron: "0 9 * * *",
    task: "report",
    params: { n: 1 },
    catchUp: "all",
    spread: "5m",
    destination,
  });
  const [before] = await stored();
  const file = "name,to,spread,secret\nHook,https://example.com/b,,";
  expect((await load(file, { dryRun: true })).changes[0].fields).toEqual([
    { column: "to", from: "https://example.com/a", to: "https://example.com/b" },
    { column: "spread", from: "5m", to: "0s" },
  ]);
  expect(await stored()).toEqual([before]);
  expect(await load(file)).toMatchObject({ created: 0, updated: 1, unchanged: 0 });
  expect(await stored()).toEqual([
    { ...before, spread_ms: 0, destination: { type: "webhook", url: "https://example.com/b" } },
  ]);
  expect(await exported()).not.toContain("c2VjcmV0");
});

test("a name that differs only in its kind of spaces updates the subscription that exists", async () => {
  await load(CLEAN);
  expect(await load(CLEAN.replace("Café ", "Café\u00a0 "))).toMatchObject({ created: 0, unchanged: 2 });
  expect(await load(CLEAN.normalize("NFD"))).toMatchObject({ created: 0, unchanged: 2 });
});

test("an export imports again unchanged, and no cell of it is a formula", async () => {
  const names = [
    "=1+1",
    "+x",
    "-x",
    "@x",
    "\t=x",
    "'=x",
    "'x'",
    " padded ",
    'a "b", c;=d',
    "two\r\nlines",
    "name",
    "007",
    "報告",
  ];
  for (const name of names) {
    await upsertSubscription(
      sql,
      {
        name,
        cron: "@daily",
        task: "report",
        params: name === "007" ? -1.5 : { name, nul: "\0" },
        skipOverlap: true,
        spread: 1500,
        deadline: "90m",
        paused: name === "+x",
        destination: { type: "email", to: ["+a@example.com", "b@example.com"], subject: "=SUM(A1)" },
      },
      "test",
    );
  }
  const [file, before] = [await exported(), await stored()];
  expect(
    parse(file, { bom: true })
      .flat()
      .filter((cell) => /^\s*[=+\-@]|^[\t\r]/.test(cell)),
  ).toEqual([]);
  expect(await load(file)).toMatchObject({ created: 0, updated: names.length, unchanged: names.length });
  expect(await load(file, { overwrite: true })).toMatchObject({ created: 0, unchanged: names.length });
  expect(await stored()).toEqual(before);
  await clear();
  await load(file);
  expect(await exported()).toBe(file);
});

test("any text comes back from its guard", () => {
  const text = fc.string({ unit: fc.constantFrom("'", "=", "-", " ", "\t", "a"), maxLength: 6 });
  fc.assert(
    fc.property(text, (cell) => unguardCell(` ${guardCell(cell)} `) === cell),
    { seed: 830, numRuns: 5000 },
  );
});

test("20,000 rows of 10 columns are all stored, or with one bad row none", { tags: "slow" }, async () => {
  const rows = Array.from(
    { length: 20_000 },
    (_, n) =>
      `Report ${n},${n % 60} ${n % 24} * * ${n % 7},UTC,report,{},email,u${n}@example.com,Subject,all,1h`,
  );
  const file = ["name,cron,timezone,task,params,type,to,subject,catchUp,deadline", ...rows].join("\n");
  expect(await problemsOf(`${file}!`)).toEqual(["20001 deadline"]);
  expect(await load(file)).toMatchObject({ created: 20_000 });
  expect(await sql`select count(next_due_at)::integer from signalbox.subscription`).toMatchObject([
    { count: 20_000 },
  ]);
  expect(parse(await exported(), { bom: true })).toHaveLength(20_001);
});

test("a number that would be rounded is refused, and stray spaces within a cron are dropped", async () => {
  const file = (params) => `name;cron;task;type;to;params\nA;30  8\u00a0* * 1;report;file;a;${params}`;
  expect(await problemsOf(file('{"id":9007199254740993}'))).toEqual(["2 params"]);
  const params = { id: '\\"9007199254740993', most: 2 ** 53, ratio: 1 / 3, huge: 1e20 };
  await load(file(JSON.stringify(params)));
  expect(await stored()).toMatchObject([{ cron: "30 8 * * 1", params }]);
});
