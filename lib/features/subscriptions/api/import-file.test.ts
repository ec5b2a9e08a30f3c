import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import iconv from "iconv-lite";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import type { ApiReply } from "../../../test-support/api-client";
import { runCli } from "../../../test-support/cli";
import { createTestDatabase } from "../../../test-support/database";
import { NEW_YEAR, startReportDesk, type ReportDesk } from "../../../test-support/report-desk";
import { until } from "../../../test-support/until";
import { importSubscriptions } from "../csv/import-subscriptions";
import type { Subscription } from "../model/subscriptions";

type Row = Record<string, string>;

let desk: ReportDesk;
beforeAll(async () => {
  desk = await startReportDesk({}, { schedules: [] });
});
beforeEach(() => desk.engine.sql`delete from signalbox.subscription`);
afterAll(() => desk.stop());

const mail = (to: string, subject?: string): object => ({ type: "email", to, subject });
const find = async (name: string): Promise<Subscription | undefined> =>
  (await desk.api.get(`/subscriptions?name=${name}`)).items[0];
const change = ({ id }: Subscription, patch: object): Promise<unknown> =>
  desk.api.patch(`/subscriptions/${id}`, patch);
const exported = async (): Promise<Row[]> =>
  parse(await desk.api.get("/subscriptions/export"), { columns: true });
const load = (rows: Row[], query = ""): Promise<ApiReply> =>
  desk.api.request("POST", `/subscriptions/import?${query}`, stringify(rows, { header: true }));
const edit = (rows: Row[], name: string, cells: Row): Row[] =>
  rows.map((row) => (row.name === name ? { ...row, ...cells } : row));
const lastAudit = async (): Promise<Row> =>
  (await desk.api.get("/audit?action=subscription.import")).items[0];

test("a stale export changes only what was edited in it", async () => {
  const a = await desk.subscribe("A", mail("ann@example.com, bob@example.com", "Old"));
  const b = await desk.subscribe("B", mail("ann@example.com"));
  // As a spreadsheet saves them.
  const rows = (await exported()).map((row) => ({ ...row, paused: "FALSE", skipOverlap: "FALSE" }));
  await change(a, { destination: mail("ann@example.com", "Old") });
  await change(b, { paused: true, params: { region: "EU" } });

  const { body } = await load(edit(rows, "A", { subject: "New" }));
  expect(body).toMatchObject({ changed: 1, unchanged: 1, changes: [{ fields: [{ column: "subject" }] }] });
  expect(body.warnings).toMatchObject([
    { name: "A", message: expect.stringMatching(/: to\.$/) },
    { name: "B", message: expect.stringMatching(/: params, paused\.$/) },
  ]);
  expect((await find("A"))?.destination).toEqual(mail("ann@example.com", "New"));
  expect(await find("B")).toMatchObject({ paused: true, params: { region: "EU" } });

  expect((await load(rows, "overwrite=true")).body).toMatchObject({ changed: 2, warnings: [] });
  expect(await find("B")).toMatchObject({ paused: false });
});

test("a stale export that was sorted without its last column undoes nothing", async () => {
  const [a, b] = [await desk.subscribe("A"), await desk.subscribe("B")];
  await desk.subscribe("C");
  await desk.subscribe("D");
  const rows = await exported();
  await change(a, { paused: true });
  await desk.api.delete(`/subscriptions/${b.id}`);

  const sorted = rows
    .toReversed()
    .map((row, index) => ({ ...row, exportStamp: rows[index]?.exportStamp ?? "" }));
  const { body } = await load(edit(sorted, "C", { spread: "1m" }));
  expect(body).toMatchObject({ created: 0, skipped: 1, changes: [{ name: "C" }] });
  expect(await find("A")).toMatchObject({ paused: true });
});

test("an edit of what a colleague has changed is a conflict, unless both made the same", async () => {
  const a = await desk.subscribe("A", mail("ann@example.com, bob@example.com"));
  const b = await desk.subscribe("B", mail("ann@example.com"));
  const rows = await exported();
  await change(a, { destination: mail("ann@example.com"), spread: "1h" });
  await change(b, { destination: { type: "file", path: "b.csv" } });

  const edited = edit(edit(rows, "A", { to: "bob@example.com", spread: "60m" }), "B", { subject: "New" });
  const { status, body } = await load(edited);
  expect(status).toBe(409);
  expect(body.error.problems).toMatchObject([
    { row: 2, column: "to", conflict: true, message: expect.stringContaining('is now "ann@example.com"') },
    { row: 3, column: "type", conflict: true },
  ]);
  expect((await load(edit(rows, "A", { spread: "60m" }))).body).toMatchObject({ unchanged: 2 });
  expect((await load(edit(rows, "A", { exportStamp: "x1" }))).body.error.problems).toMatchObject([
    { column: "exportStamp" },
  ]);
});

test("a subscription that was deleted since the export stays deleted, unless the whole file is being restored", async () => {
  const [a, b] = [await desk.subscribe("A"), await desk.subscribe("B")];
  const rows = await exported();
  await desk.api.delete(`/subscriptions/${b.id}`);
  expect((await load(edit(rows, "A", { spread: "1m" }))).body).toMatchObject({
    created: 0,
    changed: 1,
    skipped: 1,
  });
  expect((await load(edit(rows, "B", { spread: "1m" }))).status).toBe(409);
  expect(await find("B")).toBeUndefined();
  await desk.api.delete(`/subscriptions/${a.id}`);
  expect((await load(rows)).body).toMatchObject({ created: 2, warningCount: 2 });
});

test("another database takes every cell of an export", async () => {
  await desk.subscribe("A", mail("new@example.com"));
  const { sql, drop } = await createTestDatabase();
  const put = (text: string): Promise<unknown> =>
    importSubscriptions(sql, Buffer.from(text), { actor: "test" });
  try {
    await put(`name,cron,task,type,to\nA,${NEW_YEAR},report,email,old@example.com`);
    expect(await put(await desk.api.get("/subscriptions/export"))).toMatchObject({
      changed: 1,
      warnings: [],
    });
  } finally {
    await drop();
  }
});

test("an import is held to its preview, and the audit row says what the receipt does", async () => {
  const [, b] = [await desk.subscribe("A"), await desk.subscribe("B")];
  await desk.subscribe("C");
  const rows = [
    { name: "A", spread: "1m" },
    { name: "B", spread: "0s" },
    { name: "C", spread: "0s" },
  ];
  const seen = (await load(rows, "dryRun=true")).body;
  expect(seen).toMatchObject({ changed: 1 });
  await change(b, { spread: "5m" });
  expect((await load(rows, `plan=${seen.plan}`)).status).toBe(409);
  expect([(await find("A"))?.spread, (await find("B"))?.spread]).toEqual([0, 300_000]);

  const fresh = (await load(rows, "dryRun=true")).body;
  await change(b, { catchUp: "all" });
  expect((await load(rows, `plan=${fresh.plan}`)).body).toEqual(fresh);
  expect(await lastAudit()).toMatchObject({
    detail: { message: "Imported 0 new, 2 changed and 1 unchanged", created: 0, changed: 2, unchanged: 1 },
    after: { "A: spread": "1m", "B: spread": "0s" },
  });
});

test("an unchanged row does not start a subscription that has stopped", async () => {
  await desk.subscribe("A");
  await desk.engine.sql`update signalbox.subscription set problem = 'Stopped', next_due_at = null`;
  expect((await load(await exported())).body).toMatchObject({ unchanged: 1 });
  expect(await find("A")).toMatchObject({ problem: "Stopped" });
});

test("a name that a spreadsheet rewrote is pointed out, and a copy with other params is not", async () => {
  for (const name of ["007", "008", "1-2", "Sales"])
    await desk.subscribe(name, mail("ann@example.com"), { params: { n: name.length } });
  const rows = edit(edit(await exported(), "008", { name: "8" }), "007", { name: "7" }).filter(
    ({ name }) => name !== "1-2",
  );
  const copy = { ...rows.at(-1), name: "Copy", params: '{"n":0}', to: "bob@example.com" };
  const { body } = await load([...rows, copy], "dryRun=true");
  expect(body.created).toBe(3);
  expect(body.warnings).toMatchObject([
    {
      name: "7",
      kind: "duplicate",
      message: expect.stringMatching(/same task, schedule and destination as "007"/),
    },
    { name: "8", kind: "duplicate", message: expect.stringContaining('as "008"') },
  ]);
  const all = await exported();
  const edited = await load(edit(all, "1-2", { name: "02-Jan", to: "cy@example.com" }), "dryRun=true");
  expect(edited.body.warnings).toMatchObject([{ message: expect.stringContaining('exported as "1-2"') }]);
  expect((await load([...all, { ...copy, to: "ann@example.com" }], "dryRun=true")).body.warnings).toEqual([]);
});

test("a long change shows where it differs, and shows no secret there or in the audit log", async () => {
  const [padding, password] = ["x".repeat(300), `${"p".repeat(60)}hunter2`];
  const url = `https://example.com/${padding}/token1`;
  await desk.subscribe("A", { type: "webhook", url }, { params: { padding, password, n: 1 } });
  const params = JSON.stringify({ padding, password: "[redacted]", n: 2 });
  const { body } = await load([{ name: "A", params, to: url.replace("token1", "token2") }]);
  expect(body.changes[0].fields).toMatchObject([
    { from: expect.stringMatching(/^….*"n":1}$/), to: expect.stringMatching(/^….*"n":2}$/) },
    { from: expect.stringMatching(/^…x+\/token1$/), to: expect.stringMatching(/^…x+\/token2$/) },
  ]);
  expect(JSON.stringify(body)).not.toContain("hunter2");
  expect(JSON.stringify(await lastAudit())).not.toMatch(/hunter2|token\d/);
  const hidden = await load([{ name: "A", params: params.replace("[redacted]", "other") }]);
  expect(hidden.body).toMatchObject({ changed: 1, changes: [{ fields: [{ column: "params" }] }] });
});

test("params that fail the task's schema are refused", async () => {
  const { sql } = desk.engine;
  const payloadSchema = { type: "object", properties: { region: { type: "string" } }, required: ["region"] };
  await sql`
    insert into signalbox.catalogue (kind, name, settings, code_version)
    select kind, 'strict', settings || ${JSON.stringify({ name: "strict", payloadSchema })}::text::jsonb, code_version
    from signalbox.catalogue where kind = 'task' and name = 'report'`;
  const row = { name: "A", cron: NEW_YEAR, task: "strict", type: "file", to: "a" };
  const { problems } = (await load([{ ...row, params: '{"region":5}' }])).body.error;
  expect(problems).toMatchObject([{ row: 2, column: "params", message: expect.stringContaining("region") }]);
  expect((await load([row])).status).toBe(400);
  expect((await load([{ ...row, params: '{"region":"EU"}' }])).body).toMatchObject({ created: 1 });
});

test("recipients as Outlook writes them, or one to a line, all get the mail", async () => {
  const to = "Doe, Jo <jo@example.com>; Roe, Al <al@example.com>\r\ncy@example.com";
  await load([{ name: "A", cron: NEW_YEAR, task: "report", type: "email", to }]);
  const subscription = await until("it is stored", () => find("A"));
  expect(await desk.run(subscription)).toMatchObject({
    state: "delivered",
    accepted: ["jo@example.com", "al@example.com", "cy@example.com"],
  });
  const saved = edit(await exported(), "A", { to: to.replace("\r", "") });
  expect((await load(saved)).body).toMatchObject({ unchanged: 1 });
});

test("the command takes an encoding and a plan", async () => {
  const { url: databaseUrl, project } = desk.engine;
  const file = join(dirname(project.configPath), "in.csv");
  writeFileSync(
    file,
    iconv.encode(`name,cron,task,type,to\nОтчёт,${NEW_YEAR},report,file,a`, "windows-1251"),
  );
  const cli = (...args: string[]): ReturnType<typeof runCli> =>
    runCli(["subscriptions", "import", file, ...args], { databaseUrl, project });
  expect(await cli()).toMatchObject({
    code: 1,
    output: expect.stringMatching(/Line 2 is not UTF-8.*--encoding/),
  });
  const [, plan = ""] = /--plan (\S+)/.exec((await cli("--encoding", "cp1251", "--dry-run")).stdout) ?? [];
  expect((await cli("--encoding", "cp1252", "--plan", plan)).output).toContain("nothing was done");
  expect((await cli("--encoding", "cp1251", "--plan", plan)).stdout).toContain("Imported 1 new");
  expect(await find("Отчёт")).toBeDefined();
});
