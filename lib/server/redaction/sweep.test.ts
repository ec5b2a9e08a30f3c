import { inspect } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { features } from "../../features";
import { runCli } from "../../test-support/cli";
import { createEngine, type Engine } from "../../test-support/engine";
import { startLocalConsole, type LocalConsole } from "../../test-support/local-console";
import { until } from "../../test-support/until";
import { writeAudit } from "../audit/write-audit";
import { loadRoutes } from "../routes";

const routes = await loadRoutes(features);

const SECRET = "swordfish";
const DATA = {
  password: SECRET,
  note: "plain-sight",
  resetToken: SECRET,
  pin: SECRET,
  game_token: "revealed",
};
const SHOWN = { ...DATA, password: "[redacted]", resetToken: "[redacted]", pin: "[redacted]" };
const CONFIG = `export default {
  redact: ["PIN"],
  reveal: ["game_token"],
  shutdownGrace: 0,
  rules: [{ name: "Watch", table: "public.login", on: ["update"], when: "async", task: "echo" }],
  tasks: [
    { name: "echo", run(payload, ctx) { ctx.log("got", JSON.stringify(payload), payload); return payload; } },
    { name: "fail", retries: 0, run(payload) { throw new Error("Refused " + JSON.stringify(payload)); } },
    { name: "nest", retries: 0, run(payload) {
      setTimeout(() => { throw new Error("Late", { cause: payload }); }, 300);
      throw new AggregateError([payload, new Error(JSON.stringify(payload))], "Outer", { cause: new Map(Object.entries(payload)) });
    } },
    { name: "fan", run: (payload, ctx) => ctx.fanOut({ targets: [payload], input: payload, stages: ["echo", "fail"] }) },
    { name: "hang", concurrency: 1, concurrencyKey: "password", run: (_, ctx) => ctx.sleep("1h") },
  ],
};`;

let engine: Engine;
let box: LocalConsole;
let subscription: string;
const ids: Record<string, string> = {};

beforeAll(async () => {
  engine = await createEngine(CONFIG);
  const { sql } = engine;
  await sql`create table login as select 1 as id, ${SECRET}::text as password, 'plain-sight' as note`;
  await engine.startNode();
  box = await startLocalConsole(engine.url);
  const { api } = box;

  await sql`update login set id = 2`;
  for (const task of ["echo", "fail", "fan"]) ids[task] = (await engine.run(task, DATA)).id;
  ids.nest = (await engine.run("nest", DATA)).id;
  await until("the late fault is stored", async () => (await engine.box.getJob(ids.nest)).lateFaults.length);
  await engine.job(await engine.box.enqueue("hang", DATA), "running");
  ids.waiting = await engine.box.enqueue("hang", DATA);
  await api.post("/events?wait=true", { events: [{ name: "login", data: DATA }] });
  await until("the event is listed", async () => (await api.get("/events?name=login")).items.length);
  const destination = { type: "file", path: "never.json" };
  const settings = { name: "Yearly", cron: "0 0 1 1 *", task: "fail", params: DATA, destination };
  subscription = (await api.post("/subscriptions", settings)).id;
  await engine.job((await api.post(`/subscriptions/${subscription}/run-now`)).jobId);
  await writeAudit(sql, { actor: "test", action: "job.note", detail: DATA, before: DATA, after: DATA });
});
afterAll(async () => {
  await box.stop();
  await engine.stop();
});

test("no GET route shows the secret, though many show what stands beside it", async () => {
  const jobs = (await box.api.get("/jobs")).items.map(({ id }) => id);
  const values = { id: ["1", ...jobs], name: ["Watch", "fail", "hang"] };
  const paths = routes
    .filter(({ method, path }) => method === "GET" && path !== "/stream")
    .flatMap(({ path }) => {
      const [placeholder, kind] = /:(\w+)/.exec(path) ?? [];
      return kind
        ? (values[kind] ?? ["1"]).map((value) => [path, path.replace(placeholder, value)])
        : [[path, path]];
    });
  const [leaks, shows] = [new Set(), new Set()];
  for (const [route, path] of [...paths, ["event previews", "/events?preview=true"]]) {
    const { status, body } = await box.api.request("GET", path);
    expect(status, path).not.toBe(500);
    if (JSON.stringify(body).includes(SECRET)) leaks.add(path);
    if (JSON.stringify(body).includes(DATA.note)) shows.add(route);
  }
  expect([...leaks]).toEqual([]);
  expect([...shows]).toEqual(
    expect.arrayContaining([
      "/jobs",
      "/jobs/:id",
      "/jobs/failures",
      "/jobs/:id/targets",
      "/transactions",
      "/deliveries",
      "/audit",
      "/events",
      "event previews",
      "/subscriptions",
      "/subscriptions/:id",
      "/subscriptions/export",
    ]),
  );
  expect((await box.api.get(`/jobs/${ids.waiting}`)).waitingFor.message).toContain(
    "Key [redacted] of task hang",
  );
  expect((await box.api.get("/jobs?rule=Watch")).items[0].payloadPreview).toContain('"[redacted]"');
});

test("inner errors, causes and late faults are redacted too", async () => {
  const { error, lateFaults } = await box.api.get(`/jobs/${ids.nest}`);
  const inner = [...error.errors, error.cause, lateFaults[0].error.cause];
  const asMap = inspect(new Map(Object.entries(SHOWN)));
  const expected = [inspect(SHOWN), JSON.stringify(SHOWN), asMap, inspect(SHOWN)];
  expect(inner.map(({ message }) => message)).toEqual(expected);
});

test("handlers and the library get the real value, and the command line does not", async () => {
  expect(await engine.box.getJob(ids.echo)).toMatchObject({ payload: DATA, result: DATA });
  const { stdout } = await runCli(["subscriptions", "list", "--json"], { databaseUrl: engine.url });
  expect(JSON.parse(stdout).items[0].params).toEqual(SHOWN);
});

test.each(["/jobs", "/events", "/deliveries", "/audit"])(
  "a search of %s tells nothing of the secret",
  async (path) => {
    const found = async (q) => (await box.api.get(`${path}?${new URLSearchParams({ q })}`)).items.length;
    expect(await found(DATA.note)).toBeGreaterThan(0);
    for (const q of [SECRET, "SWORDF", '"password":"s', 'h","note"']) expect(await found(q), q).toBe(0);
  },
);

test("nor does it of a secret that is nested, escaped or quoted", async () => {
  const payloads = [
    String.raw`{"n": 12345678901234567890, "PASSW\u004fRD" : ["\u0000\"]", {"a": "hidden"}], "z": "seen"}`,
    '{"z": "seen", "password": [[[[[["hidden"]]]]]]}',
    JSON.stringify({ body: JSON.stringify({ password: "hidden" }), z: "seen" }),
  ];
  for (const payload of payloads) {
    const id = await engine.box.enqueue("unserved", {});
    await engine.sql`update signalbox.live_job set payload = ${payload}::text::json where id = ${id}`;
  }
  expect((await box.api.get("/jobs?q=hidden")).items).toEqual([]);
  expect(
    (await box.api.post("/bulk", { target: "jobs", action: "cancel", filter: { q: "hidden" }, dryRun: true }))
      .total,
  ).toBe(0);
  const previews = (await box.api.get("/jobs?q=seen")).items.map(({ payloadPreview }) => payloadPreview);
  expect(previews).toHaveLength(3);
  expect(previews.join()).toContain("12345678901234567890");
  expect(previews.join()).not.toContain("hidden");
});

test("a marker is never written over a record's value", async () => {
  const write = { op: "update", where: { id: 2 }, values: { password: "[redacted]" } };
  const { status, body } = await box.api.request("POST", "/records/login", write);
  expect([status, body.error.message]).toEqual([
    400,
    expect.stringContaining("values.password is [redacted]"),
  ]);
});

test("a group of failures still finds its jobs", async () => {
  const { message } = (await box.api.get("/jobs/failures")).items.find(({ task }) => task === "fail");
  expect((await box.api.get(`/jobs?${new URLSearchParams({ error: message })}`)).items).not.toEqual([]);
  const [{ error }] = (await box.api.get(`/jobs/${ids.fan}/fan-out`)).failures.items;
  expect(
    (await box.api.get(`/jobs/${ids.fan}/targets?${new URLSearchParams({ error })}`)).items,
  ).toHaveLength(1);
});

test("an edit or an import of what was shown keeps the real value", async () => {
  onTestFinished(() => box.api.patch(`/subscriptions/${subscription}`, { params: DATA }));
  const stored = async () => (await engine.sql`select params from signalbox.subscription`)[0].params;
  const { params } = await box.api.get(`/subscriptions/${subscription}`);
  await box.api.patch(`/subscriptions/${subscription}`, { params: { ...params, note: "edited" } });
  expect(await stored()).toEqual({ ...DATA, note: "edited" });

  const csv = await box.api.get("/subscriptions/export");
  expect(await box.api.post("/subscriptions/import", csv)).toMatchObject({ unchanged: 1 });
  const result = await box.api.post("/subscriptions/import", csv.replace("edited", "imported"));
  expect(await stored()).toEqual({ ...DATA, note: "imported" });
  expect(
    JSON.stringify([result, await engine.sql`select * from signalbox.audit where actor = 'admin'`]),
  ).not.toContain(SECRET);

  const copy = await box.api.request("POST", "/subscriptions/import", csv.replace("Yearly", "Copy"));
  expect(copy.body.error.message).toContain("row 2, column params: params.password is [redacted]");
  await box.api.patch(`/subscriptions/${subscription}`, { params: { password: "replaced" } });
  expect(await stored()).toEqual({ password: "replaced" });
});
