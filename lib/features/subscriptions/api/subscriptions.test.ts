import { afterAll, beforeAll, expect, test } from "vitest";
import { runCli } from "../../../test-support/cli";
import { NEW_YEAR, SECRET, SMTP_PASSWORD, startReportDesk } from "../../../test-support/report-desk";
import { forecastSchema, subscriptionSchema } from "../model/subscriptions";

let engine, api, hooks, webhook, subscribe, run, rerun, stop;
beforeAll(async () => {
  ({ engine, api, hooks, webhook, subscribe, run, rerun, stop } = await startReportDesk());
  // Its next run would move between two reads.
  const [tick] = (await api.get("/subscriptions?name=Tick")).items;
  await api.post(`/subscriptions/${tick.id}/pause`);
  await subscribe("taken");
});
afterAll(() => stop());

test("params with a number that would be rounded are refused", async () => {
  const { id, cron, task, destination } = await subscribe("exact");
  const body = `{"params":[12345678901234567890],${JSON.stringify({ name: "big", cron, task, destination }).slice(1)}`;
  for (const [method, path] of [
    ["POST", "/subscriptions"],
    ["PATCH", `/subscriptions/${id}`],
  ]) {
    expect(await api.request(method, path, body)).toMatchObject({
      status: 400,
      body: { error: { message: expect.stringContaining("params: holds the number 12345678901234567890") } },
    });
  }
});

test.each([
  [{ cron: "0 0 30 2 *" }, 400, /cron: never fires/],
  [{ timezone: "Europe/Londn" }, 400, /timezone: .*Europe\/London/],
  [{ task: "reprot" }, 400, /task: .*"report"/],
  [{ task: "signalbox.send" }, 400, /task/],
  [{ name: "taken" }, 409, /already named/],
  [{ catchup: "all" }, 400, /catchUp/],
  [{ spread: "2d" }, 400, /spread/],
  [{ params: "x".repeat(2 ** 20) }, 413, /params/],
  [{ destination: undefined }, 400, /destination/],
  [{ destination: { type: "webhook", url: "ftp://example.com" } }, 400, /destination.url/],
  [{ destination: { type: "webhook", url: "https://a:b@example.com" } }, 400, /password/],
  [{ destination: { type: "email", to: 7 } }, 400, /destination.to/],
  [{ destination: { type: "file", path: "a/../../b" } }, 400, /destination.path/],
])("refuses bad subscription %#", async (fields, status, message) => {
  const body = { name: "bad", cron: NEW_YEAR, task: "report", destination: webhook("/bad"), ...fields };
  expect(await api.request("POST", "/subscriptions", body)).toMatchObject({
    status,
    body: { error: { message: expect.stringMatching(message) } },
  });
  expect((await api.get("/subscriptions?name=bad")).items).toEqual([]);
});

test("gives back what was stored, and pages and searches in both orders", async () => {
  const fields = {
    params: { z: "\0", a: [null] },
    timezone: "Asia/Tokyo",
    catchUp: "none",
    skipOverlap: true,
    spread: 5000,
  };
  const { id } = await subscribe("100%_ <b>", webhook("/odd"), fields);
  expect(subscriptionSchema.parse(await api.get(`/subscriptions/${id}`))).toMatchObject({
    ...fields,
    deadline: 900_000,
  });
  expect((await api.get("/subscriptions?q=0%25_")).items).toMatchObject([{ id, ...fields }]);
  for (const name of ["a", "b", "c"]) await subscribe(`paged-${name}`);
  for (const order of ["name", "next"]) {
    const paged = [];
    for (let cursor = ""; cursor !== null;) {
      const page = await api.get(`/subscriptions?order=${order}&limit=2&cursor=${cursor}`);
      paged.push(...page.items);
      cursor = page.nextCursor;
    }
    expect(paged).toEqual((await api.get(`/subscriptions?order=${order}`)).items);
  }
});

test("previews a schedule, and forecasts the week", async () => {
  const query = new URLSearchParams({
    cron: "30 8 * * MON",
    timezone: "Europe/Paris",
    after: "2031-03-24T07:30:00Z",
    count: "2",
  });
  expect(await api.get(`/schedules/preview?${query}`)).toEqual({
    description: "At 08:30, only on Monday",
    next: ["2031-03-31T06:30:00.000Z", "2031-04-07T06:30:00.000Z"],
  });
  const before = await api.get("/schedules/forecast");
  await subscribe("hourly", undefined, { cron: `${(new Date().getUTCMinutes() + 30) % 60} * * * *` });
  expect(forecastSchema.parse(await api.get("/schedules/forecast")).total - before.total).toBe(168);
});

test("the API and the command line import and export alike", async () => {
  const cli = (...args) =>
    runCli(["subscriptions", ...args], { databaseUrl: engine.url, project: engine.project });
  const header = "name;cron;timezone;task;params;type;to\n";
  engine.project.write({
    "good.csv": `${header}typed;${NEW_YEAR};UTC;report;;file;a.csv`,
    "bad.csv": `${header}x;no;UTC;report;;file;a`,
  });
  expect(await cli("import", "bad.csv")).toMatchObject({
    code: 1,
    output: expect.stringContaining("row 2, column cron"),
  });
  expect(JSON.parse((await cli("import", "good.csv", "--json")).stdout)).toMatchObject({
    created: 1,
    updated: 0,
  });
  expect((await cli("list", "--search", "typed")).stdout).toMatch(/^NAME.*\ntyped +0 0 1 1 \* .*a\.csv\n$/);

  const file = await api.get("/subscriptions/export");
  expect((await cli("export")).stdout).toBe(`\ufeff${file}`);
  const again = await api.request("POST", "/subscriptions/import", file, { "content-type": "text/csv" });
  expect(again.body).toMatchObject({ created: 0, unchanged: again.body.updated, changes: [] });
  const refused = await api.request(
    "POST",
    "/subscriptions/import",
    `${header}x;${NEW_YEAR};UTC;nope;;file;a`,
  );
  expect(refused).toMatchObject({
    status: 400,
    body: { error: { problems: [{ row: 2, column: "task" }] } },
  });
});

test("audits each action, and shows no secret anywhere", async () => {
  hooks.answers.set("/down", 410);
  const down = await subscribe("down", webhook("/down", SECRET));
  await rerun(await run(down));
  await api.patch(`/subscriptions/${down.id}`, { destination: webhook("/mended", SECRET) });
  await api.post(`/subscriptions/${down.id}/backfill`, {
    from: "2020-06-01T00:00:00Z",
    to: "2021-06-01T00:00:00Z",
  });
  await api.post(`/subscriptions/${down.id}/pause`);
  await api.request("POST", "/subscriptions/import", await api.get("/subscriptions/export"), {
    "content-type": "text/csv",
  });
  const mailed = await subscribe("mailed", { type: "email", to: "ann@example.com" });
  await run(mailed);
  await api.delete(`/subscriptions/${mailed.id}`);

  const actions = (await api.get("/audit?limit=1000")).items.map(({ action }) => action);
  const verbs = ["create", "update", "pause", "delete", "run-now", "backfill", "import"];
  expect(actions).toEqual(
    expect.arrayContaining([...verbs.map((verb) => `subscription.${verb}`), "delivery.rerun"]),
  );
  expect((await api.get("/subscriptions?name=down")).items[0].hasSecret).toBe(true);

  const paths = [
    "/subscriptions",
    "/subscriptions/export",
    "/deliveries",
    "/audit?limit=1000",
    "/jobs?limit=1000",
    "/tasks",
    "/nodes",
  ];
  const stored = engine.sql`select c::text from signalbox.catalogue c union all select h::text from signalbox.job_history h`;
  const everything = JSON.stringify(await Promise.all([...paths.map((path) => api.get(path)), stored]));
  expect(everything).not.toMatch(new RegExp(`${SECRET.slice(6)}|${SMTP_PASSWORD}`));
});
