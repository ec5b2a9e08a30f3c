import { parse } from "csv-parse/sync";
import { readXlsx, writeXlsx } from "hucre/xlsx";
import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { runCli } from "../../../test-support/cli";
import { NEW_YEAR, startReportDesk, type ReportDesk } from "../../../test-support/report-desk";
import { resave } from "../../../test-support/spreadsheets";
import { exportWorkbook } from "./export-subscriptions";
import { importFile } from "./import-file";

let desk: ReportDesk;
beforeAll(async () => {
  desk = await startReportDesk({}, { schedules: [], calendars: [{ name: "uk", holidays: [] }] });
});
const clear = () => desk.engine.sql`delete from signalbox.subscription`;
beforeEach(clear);
afterAll(() => desk.stop());

const cli = (...args) => runCli(["subscriptions", ...args], { databaseUrl: desk.engine.url });
const load = (file, more?) =>
  importFile(desk.engine.sql, Buffer.from(file), { actor: "test", dryRun: false, overwrite: false, ...more });
const exportCsv = () => desk.api.get("/subscriptions/export");
const exportXlsx = async () => Buffer.from(await (await exportWorkbook(desk.engine.sql, {})).arrayBuffer());
const KEPT = ["name", "cron", "timezone", "params", "destination", "spread", "paused"];
const LATER = {
  format: "xlsx",
  skipEmpty: false,
  forEach: { task: "report", params: { region: "EU" } },
  calendar: "uk",
  onHoliday: "before",
  startAt: "2090-01-31T08:30:00.000Z",
  endAt: "2091-01-31T08:30:00.000Z",
  owner: "olga@example.com",
};
const stored = async () =>
  (await desk.api.get("/subscriptions")).items.map((each) =>
    Object.fromEntries([...KEPT, ...Object.keys(LATER), "schedule"].map((key) => [key, each[key]])),
  );

async function subscribeToAll() {
  const email = {
    type: "email",
    to: "ann@example.com",
    subject: "=1+1 _x000D_ Zoë ",
    cc: "bob@example.com, eve@example.com",
    bcc: "ida@example.com",
    replyTo: "desk@example.com",
    body: "Dear {name},\n\n- one\n",
  };
  await desk.subscribe("007", email, { ...LATER, spread: "15m", paused: true });
  await desk.subscribe(
    "1E5",
    { type: "s3", bucket: "reports", path: "{date}/{filename}" },
    {
      cron: "@yearly",
      forEach: { task: "report", sameReport: true },
      params: { id: "0012" },
    },
  );
  return stored();
}

test.each([
  ["CSV", exportCsv],
  ["XLSX", exportXlsx],
])("every key comes back from %s", async (_, exportFile) => {
  const before = await subscribeToAll();
  expect(before[0]).toMatchObject(LATER);
  const file = await exportFile();
  expect(await load(file)).toMatchObject({ unchanged: 2, warnings: [], ignoredColumns: [] });
  await clear();
  expect(await load(file)).toMatchObject({ created: 2 });
  expect(await stored()).toEqual(before);
});

test("a file with the earlier columns leaves the later keys, and empty cells reset them", async () => {
  const before = await subscribeToAll();
  const [{ exportStamp }] = parse(await exportCsv(), { columns: true, bom: true });
  expect(await load(`name,spread,exportStamp\n007,0:20,${exportStamp.slice(0, 81)}`)).toMatchObject({
    changed: 1,
    warnings: [],
  });
  expect((await stored())[0]).toEqual({ ...before[0], spread: 20 * 60_000 });
  await load(`name,${Object.keys(LATER).join()}\n007`);
  expect((await stored())[0]).toMatchObject({
    format: "csv",
    skipEmpty: true,
    forEach: null,
    endAt: null,
    owner: null,
  });
});

test("a secret in the params of forEach is neither exported nor audited, and outlasts an edit", async () => {
  await desk.subscribe("A", undefined, {
    forEach: { task: "report", params: { password: "hunter2", n: 1 } },
  });
  const csv = await exportCsv();
  const result = await load(csv.replace('""n"":1', '""n"":2'));
  const [{ params }] = await desk.engine
    .sql`select (for_each->'params')::text as params from signalbox.subscription`;
  expect(JSON.parse(params)).toEqual({ password: "hunter2", n: 2 });
  expect(JSON.stringify([csv, result, await desk.api.get("/audit")])).not.toContain("hunter2");
});

test("a row that follows a shared schedule needs no cron, and comes back from an export", async () => {
  await desk.api.post("/shared-schedules", {
    name: "Month end",
    cron: "0 8 L * *",
    timezone: "Asia/Tokyo",
    calendar: "uk",
    onHoliday: "before",
  });
  await load("name,cron,timezone,onHoliday,schedule,task,type,to\nA,,,,Month end,report,file,r.csv");
  const before = await stored();
  expect(before).toMatchObject([{ schedule: "Month end", timezone: "Asia/Tokyo", onHoliday: "before" }]);
  const file = await exportXlsx();
  await clear();
  await load(file);
  expect(await stored()).toEqual(before);
});

test("a bad cell of a later column is named", async () => {
  await desk.subscribe("A");
  await expect(load("name,params,forEach\nA,[],report")).rejects.toMatchObject({
    problems: [{ column: "params" }],
  });
  for (const [column, cell] of Object.entries({ format: "pdf", forEach: "nothing", startAt: "01/02/2090" }))
    await expect(load(`name,${column}\nA,${cell}`)).rejects.toMatchObject({ problems: [{ row: 2, column }] });
});

test("the command line exports by the file's name, and imports the sheet that is named", async () => {
  await desk.subscribe("A");
  const path = desk.engine.project.path("all.xlsx");
  await cli("export", path);
  const [{ rows }] = (await readXlsx(readFileSync(path))).sheets;
  const sheets = [
    { name: "Old", rows },
    {
      name: "New",
      rows: [
        ["name", "paused"],
        ["A", true],
      ],
    },
  ];
  writeFileSync(path, await writeXlsx({ sheets }));
  expect((await cli("import", path)).output).toContain(
    '"Old" and "New" could each be meant. Choose one. The option for it is --sheet.',
  );
  expect((await cli("import", path, "--sheet", "New")).stdout).toContain("1 changed");
});

test("a cell too long for Excel fails the export, and is not cut", async () => {
  await desk.subscribe("A", undefined, { params: { text: "x".repeat(40_000) } });
  const { status, body } = await desk.api.request("GET", "/subscriptions/export?format=xlsx");
  expect([status, body.error.message]).toEqual([400, expect.stringContaining('row 1, column "params"')]);
});

test("an export that LibreOffice has saved again changes nothing", { tags: ["slow"] }, async () => {
  await subscribeToAll();
  const file = await resave(await exportXlsx(), "xlsx", "xlsx");
  expect(await load(file)).toMatchObject({ unchanged: 2, warnings: [], sheet: "Subscriptions" });
});

test("what is typed into LibreOffice is read as it was meant", { tags: ["slow"] }, async () => {
  const typed = `name,cron,task,type,to,spread,paused,startAt,endAt\n="Sales "&7,${NEW_YEAR},report,file,r.csv,0:15,TRUE,1/31/2090,2091-01-31 09:00`;
  await load(await resave(typed, "csv", "xlsx"));
  expect(await stored()).toMatchObject([
    {
      name: "Sales 7",
      spread: 15 * 60_000,
      paused: true,
      startAt: "2090-01-31",
      endAt: expect.stringContaining("2091-01-31T09:00"),
    },
  ]);
});
