import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { takeLock } from "../../../db/locks";
import { addAnalystToken } from "../../test-support/analysts";
import { runCli } from "../../test-support/cli";
import { sqlConfig, startSqlDesk, type SqlDesk } from "../../test-support/sql-desk";
import { until } from "../../test-support/until";
import { parseConfig } from "../parse-config";
import { importFile } from "../subscriptions/api/import-file";
import { deleteReport } from "./saved/edit-saved";
import { makeWayForTasks } from "./saved/make-way";

const CONFIG = sqlConfig(
  {},
  `reports: [{ name: "sales", params: z.object({ region: z.string(), from: z.iso.date().optional() }),
     sql: "select day, total from sale where region = :region and (:from is null or day >= :from) order by day" },
   { name: "many", sql: "select i, repeat('x', 100) as filler from generate_series(1, 20000) i" }],
   tasks: [{ name: "charge", run() {} }, { name: "days", report: true, run: (params) => [params] }]`,
);

let desk: SqlDesk;
beforeAll(async () => void (desk = await startSqlDesk(CONFIG)));
afterAll(() => desk.stop());

const BY_REGION = {
  sql: "select total from sale where region = :region order by 1",
  params: [{ name: "region" }],
};
const save = (name: string, more = {}) => desk.api.post("/reports", { name, ...BY_REGION, ...more });
const deliver = async (subscription) => desk.ended(await desk.start(subscription));
const refusal = async (method: string, path: string, body?: object, api = desk.api) => {
  const reply = await api.request(method, path, body);
  return `${reply.status} ${reply.body.error?.message}`;
};

test("a report of the config is a subscription's task, and streams a large result", async () => {
  const north = await desk.subscribe("config", "sales", { params: { region: "north" } });
  expect(await deliver(north)).toMatchObject({ state: "delivered" });
  expect(desk.sent("config")).toEqual(["day,total\r\n2026-01-31,10.50\r\n2026-02-01,20\r\n"]);
  await expect(desk.subscribe("unfit", "sales")).rejects.toThrow("region: is missing");
  await deliver(await desk.subscribe("many", "many"));
  expect(desk.sent("many")[0].split("\n")).toHaveLength(20_002);
  expect((await desk.engine.run("sales", { region: "south" })).result).toEqual([
    { day: "2026-02-02", total: "30" },
  ]);
});

test("a report of the config refuses a param that it lacks, which would filter nothing", async () => {
  const params = { region: "north", form: "2026-02-01" };
  await expect(desk.subscribe("misspelt", "sales", { params })).rejects.toThrow("form");
  await expect(desk.subscribe("stray", "many", { params })).rejects.toThrow("region");
  expect((await desk.engine.run("sales", params)).error?.message).toContain(
    "form: the report has no such parameter",
  );
});

test("an import that waits for a report's deletion is refused", async () => {
  await save("doomed", { sql: "select 1", params: [] });
  const { sql } = desk.engine;
  const file = Buffer.from(`name,cron,task,type,to\nlate,0 0 1 1 *,doomed,webhook,${desk.hooks.url}`);
  const { importing } = await sql.begin(async (tx) => {
    await takeLock(tx, "subscriptions");
    const started = importFile(sql, file, { actor: "test" }).catch((error) => error.problems);
    const waiting = () => sql`
      select from pg_locks where relation = 'signalbox.lock_subscriptions'::regclass and not granted
        and database = (select oid from pg_database where datname = current_database())`;
    await until("the import waits", async () => (await waiting()).length > 0);
    await deleteReport({ sql: tx, audit: async () => {} }, "doomed");
    return { importing: started };
  });
  expect(await importing).toMatchObject([{ column: "task" }]);
});

test("a config is refused for a report's faults, with their lines", () => {
  const parse = (report: object) => () =>
    parseConfig({
      tasks: [{ name: "charge", run() {} }],
      reports: [{ name: "a", sql: "select 1", ...report }],
    });
  expect(parse({ sql: "select 1\nwhere :region" })).toThrow(
    "reports[0].sql: line 2: :region is an unknown parameter",
  );
  expect(parse({ sql: "select 1;\nselect 2" })).toThrow("line 2: A second statement");
  expect(parse({ name: "charge" })).toThrow(`"charge" is a task's name`);
  expect(Object.keys(parseConfig({}).pools)).not.toContain("report-previews");
});

test("a saved report needs no deploy, and a backfill and a rerun give the period of their due time", async () => {
  await save("monthly", {
    sql: "select :month.start as start, sum(total) from sale where day <@ :month",
    params: [{ name: "month", type: "period", default: { $relative: "last month" } }],
  });
  const { id } = await desk.subscribe("monthly", "monthly", {
    cron: "0 6 1 * *",
    timezone: "Pacific/Auckland",
  });
  desk.hooks.answers.set("/monthly", 400);
  await desk.api.post(`/subscriptions/${id}/backfill`, {
    from: "2026-01-15T00:00:00Z",
    to: "2026-03-15T00:00:00Z",
  });
  await until("both months have come", () => desk.sent("monthly").length === 2);
  const { items } = await desk.api.get(`/deliveries?subscription=${id}`);
  const [first] = items.toSorted((a, b) => a.dueAt.localeCompare(b.dueAt));
  expect(await desk.ended(first.id)).toMatchObject({ state: "failed" });
  const months = ["start,sum\r\n2026-01-01,10.50\r\n", "start,sum\r\n2026-02-01,50\r\n"];
  expect(desk.sent("monthly").sort()).toEqual(months);

  desk.hooks.answers.clear();
  await desk.ended((await desk.api.post(`/deliveries/${first.id}/rerun`, { render: true })).id);
  expect(desk.sent("monthly")[2]).toBe(months[0]);
});

test("any task gets relative params as dates, and a preview gives the same", async () => {
  const params = { day: { $relative: "yesterday" } };
  const delivery = await deliver(await desk.subscribe("days", "days", { params }));
  const { rows } = await desk.api.post("/reports/preview", { task: "days", params, dueAt: delivery.dueAt });
  expect(rows).toEqual([[new Date(Date.parse(delivery.dueAt) - 86_400_000).toISOString().slice(0, 10)]]);
  expect(desk.sent("days")).toEqual([`day\r\n${rows[0]}\r\n`]);
  const wrong = { params: { day: { $relative: "yesterdy" } } };
  await expect(desk.subscribe("wrong", "days", wrong)).rejects.toThrow("is not a relative date");
});

test("saved reports list the recipients and give each their own rows", async () => {
  await Promise.all([save("each"), save("regions", { sql: "select distinct region from sale", params: [] })]);
  await desk.start(await desk.subscribe("each", "each", { forEach: { task: "regions" } }));
  await until("both have come", () => desk.sent("each").length === 2);
  expect(desk.sent("each").sort()).toEqual(["total\r\n10.50\r\n20\r\n", "total\r\n30\r\n"]);

  const unfiltered = { sql: "select total from sale", params: [], version: 1 };
  expect(await refusal("PATCH", "/reports/each", unfiltered)).toMatch(/^409 .*would filter nothing/);
  await desk.api.patch("/reports/regions", { name: "all regions", version: 1 });
  expect((await desk.api.get("/subscriptions?q=each")).items[0].forEach).toEqual({ task: "all regions" });
});

test("a subscription's params are checked against a saved report's", async () => {
  await save("typed", {
    sql: "select :day, :ids",
    params: [
      { name: "day", type: "date" },
      { name: "ids", type: "integer", list: true, optional: true },
    ],
  });
  const subscribe = (params: object) => desk.subscribe("typed", "typed", { params });
  await expect(subscribe({})).rejects.toThrow("day: is missing");
  await expect(subscribe({ day: "soon" })).rejects.toThrow("day: ");
  await expect(subscribe({ day: { $relative: "last week" } })).rejects.toThrow("day: ");
  await expect(subscribe({ day: "2027-01-01", id: [1] })).rejects.toThrow("id");
  await expect(subscribe({ day: "2027-01-01", ids: ["a"] })).rejects.toThrow("ids[0]");
  await subscribe({ day: { $relative: "end of last month" }, ids: null });
});

test("a preview gives the first rows of each kind of report, runs no other task, and leaves them nowhere", async () => {
  const preview = (body: object) => desk.api.post("/reports/preview", body);
  expect(await preview({ draft: BY_REGION, params: { region: "north" }, limit: 1 })).toEqual({
    columns: [{ name: "total", kind: "number" }],
    rows: [["10.50"]],
    more: true,
  });
  expect(await preview({ task: "many", limit: 300 })).toMatchObject({ rows: { length: 300 }, more: true });
  await expect(preview({ task: "sales" })).rejects.toThrow("params.region");
  await expect(preview({ draft: BY_REGION })).rejects.toThrow("params.region: is missing");
  await expect(preview({ task: "many", timezone: "BST" })).rejects.toThrow("is an abbreviation");
  await expect(preview({ task: "charge" })).rejects.toThrow("There is no report");
  expect(await desk.engine.sql`select from signalbox.report_preview`).toHaveLength(0);
  const { items } = await desk.api.get("/reports");
  expect(items.filter(({ kind }) => kind !== "saved").map(({ name, kind }) => `${name} ${kind}`)).toEqual([
    "days task",
    "many config",
    "sales config",
  ]);
});

test("neither a preview nor a dry run runs a report that is paused", async () => {
  await save("held", { sql: "select 1", params: [] });
  const pause = async (paused: true | undefined) => {
    await desk.engine.set("task", "days", "paused", paused);
    await desk.engine.set("queue", "saved-reports", "paused", paused);
  };
  await pause(true);
  onTestFinished(() => pause(undefined));
  const destination = { type: "webhook", url: desk.hooks.url };
  for (const task of ["days", "held"]) {
    expect(await refusal("POST", "/reports/preview", { task })).toMatch(/^409 .*is paused/);
    const dryRun = { task: "sales", forEach: { task }, destination };
    expect(await refusal("POST", "/subscriptions/dry-run", dryRun)).toMatch(/^409 .*is paused/);
  }
});

test("versions say who saved what, and a second editor cannot overwrite the first", async () => {
  const [ann, bob] = await Promise.all(["ann", "bob"].map((name) => addAnalystToken(desk.server, name)));
  await ann.post("/reports", { name: "shared", sql: "select 1" });
  const edits = [ann, bob].map((api, n) =>
    api.request("PATCH", "/reports/shared", { sql: `select ${n + 2}`, version: 1 }),
  );
  const replies = await Promise.all(edits);
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
  expect(replies.find(({ status }) => status === 409).body.error.message).toMatch(
    /(ann|bob) has saved version 2/,
  );
  expect(await refusal("PATCH", "/reports/shared", { sql: "select 4" })).toMatch(/^400 version: /);

  expect(await bob.post("/reports/shared/restore", { from: 1, version: 2 })).toMatchObject({
    version: 3,
    sql: "select 1",
  });
  const page = await bob.get("/reports/shared/versions?limit=2");
  expect(page.items[0]).toMatchObject({
    version: 3,
    note: "Restored version 1",
    saved: { by: expect.stringContaining("bob") },
  });
  expect((await bob.get(`/reports/shared/versions?cursor=${page.nextCursor}`)).items).toMatchObject([
    { version: 1 },
  ]);
  await ann.delete("/reports/shared");
  const audited = (await desk.api.get("/audit?limit=200")).items.filter(({ target }) => target === "shared");
  expect(audited.map(({ action }) => action)).toEqual([
    "report.delete",
    "report.restore",
    "report.update",
    "report.create",
  ]);
});

test("subscriptions follow a rename, and keep a report from losing their params or being deleted", async () => {
  await save("used");
  const subscription = await desk.subscribe("private", "used", { params: { region: "south" } });
  const cat = await addAnalystToken(desk.server, "cat");
  expect(await refusal("DELETE", "/reports/used")).toMatch(/^409 .*1 subscription \("private"\)/);
  expect(await refusal("DELETE", "/reports/used", undefined, cat)).toMatch(/^409 .*1 subscription\. /);
  for (const name of ["charge", "sales", "used"])
    expect(await refusal("POST", "/reports", { name, sql: "select 1" })).toMatch(/^409 name: /);

  await desk.engine.set("queue", "saved-reports", "paused", true);
  await desk.engine.obeyed([desk.node.name]);
  const waiting = await desk.start(subscription);
  await desk.api.patch("/reports/used", { name: "renamed", version: 1 });
  await save("used", { sql: "select :region as other" });
  await desk.engine.set("queue", "saved-reports", "paused", undefined);
  await desk.ended(waiting);
  expect(desk.sent("private")).toEqual(["total\r\n30\r\n"]);

  const edit = {
    sql: "select total from sale where region = :area or :area is null",
    params: [{ name: "area", optional: true }],
    version: 2,
  };
  expect(await refusal("PATCH", "/reports/renamed", edit)).toMatch(/^409 .*"private".*params\.region/);
  await desk.api.patch("/reports/renamed", { ...edit, force: true });
  expect(await deliver(subscription)).toMatchObject({
    state: "failed",
    error: expect.stringContaining("no such parameter"),
  });
});

test("a deploy that adds a task of a saved report's name renames the report, as check has said", async () => {
  await save("early");
  await save("unshadowed");
  await desk.subscribe("unshadowed", "unshadowed", { params: { region: "south" } });
  const subscription = await desk.subscribe("early", "early", { params: { region: "south" } });
  const { url: databaseUrl, project } = desk.engine;
  project.write({
    "next.config.ts": sqlConfig(
      {},
      `tasks: [{ name: "early", run() {} }], reports: [{ name: "bad", sql: "select\\nnope" }]`,
    ),
  });
  const { output } = await runCli(["check", "--config", "next.config.ts"], {
    databaseUrl,
    project,
    env: { REPORTS_URL: databaseUrl },
  });
  expect(output).not.toContain('no task "unshadowed"');
  expect(output).toContain('A deploy renames it to "early (saved)"');
  expect(output).toMatch(/problem +reports +The report "bad" cannot run: line 2: /);
  expect(output).toMatch(
    /problem +reports +Saved reports are off\. The role \w+ is a superuser\..*create role/,
  );

  await makeWayForTasks(desk.engine.sql, ["early"]);
  expect(await desk.api.get(`/subscriptions/${subscription.id}`)).toMatchObject({ task: "early (saved)" });
  expect(await deliver(subscription)).toMatchObject({ state: "delivered" });
});

test("the command line saves and previews a report", async () => {
  const { url: databaseUrl, project } = desk.engine;
  const cli = async (...args: string[]) =>
    (await runCli(["reports", ...args], { databaseUrl, project })).output;
  project.write({ "report.sql": BY_REGION.sql });
  expect(await cli("save", "cli", "report.sql", "--params", '[{"name":"region"}]')).toContain("version 1");
  expect(await cli("preview", "cli", '{"region":"south"}')).toBe("total\n30\n1 row\n");
});
