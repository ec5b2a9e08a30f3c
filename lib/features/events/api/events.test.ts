import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createClient } from "../../../client/create-client";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";
import { startLocalConsole, type LocalConsole } from "../../../test-support/local-console";
import { until } from "../../../test-support/until";
import { EVENT_SETTINGS } from "../model/config";

// A console alone: events need no node.
let db: TestDatabase;
let server: LocalConsole;
let api;

beforeAll(async () => {
  db = await createTestDatabase();
  server = await startLocalConsole(db.url);
  api = server.api;
});
afterAll(async () => {
  await server.stop();
  await db.drop();
});

const batch = (name, count) => ({ events: Array.from({ length: count }, (_, n) => ({ name, data: { n } })) });
const find = async (query) => (await api.get(`/events?${new URLSearchParams(query)}`)).items;
const collector = async (kind = "console") =>
  (await api.get("/collectors")).items.find((each) => each.kind === kind && each.state === "running");
const NEVER = { samplingInterval: "10m", maxFlushInterval: "1h", stagingInterval: "1h" };

async function use(settings) {
  const reset = Object.fromEntries(EVENT_SETTINGS.map((key) => [key, null]));
  onTestFinished(() => api.patch("/events/settings", reset));
  return api.patch("/events/settings", settings);
}

test("a batch gets 202 once buffered and then appears, and with wait 201 once it can be read", async () => {
  expect(await api.request("POST", "/events", batch("plain", 3))).toMatchObject({
    status: 202,
    body: { accepted: 3 },
  });
  await until("they appear", async () => (await find({ name: "plain" })).length === 3);

  await use({ ...NEVER, maxBuffers: 3 });
  const replies = await Promise.all(
    Array.from({ length: 30 }, () => api.request("POST", "/events?wait=true", batch("waited", 2))),
  );
  expect(new Set(replies.map(({ status }) => status))).toEqual(new Set([201]));
  expect(await find({ name: "waited" })).toHaveLength(60);
  expect((await api.get("/events/series")).names).toContainEqual({ name: "waited", count: 60 });
});

test("names and data come back unchanged, and can be searched for", async () => {
  const name = '"tab\there\nand 🚦 \\N';
  const data = '{"big":12345678901234567890,"2":"\\u0000\\ud800","1":"say \\"caf\\u00e9\\" 100%"}';
  await api.post(
    "/events?wait=true",
    `{"events": [{"name": ${JSON.stringify(name)}, "data": ${data}}, {"name": "bare"}]}`,
  );
  const reply = await fetch(`${server.url}/api/v1/events?${new URLSearchParams({ name })}`, {
    headers: { authorization: `Bearer ${server.token}` },
  });
  expect(await reply.text()).toContain(`"data":${data}}`);
  expect(await find({ q: 'SAY "café" 100%' })).toMatchObject([{ name }]);
  expect(await find({ q: ' CAFÉ\\" 100% ' })).toMatchObject([{ name }]);
  expect(await find({ q: "_%" })).toEqual([]);
  const [bare] = await find({ name: "bare" });
  expect(bare).toMatchObject({ data: null, jobId: null });
  expect(await find({ name: "bare", from: bare.at, id: bare.id })).toHaveLength(1);
  expect(await find({ name: "bare", to: bare.at })).toEqual([]);
});

test("pages hold each event once, and end early when their data is large", async () => {
  const large = Array.from({ length: 12 }, () => ({ name: "paged", data: "x".repeat(1_000_000) }));
  await api.post("/events?wait=true", { events: [...batch("paged", 45).events, ...large] });
  const sizes = [];
  const ids = new Set();
  for (let cursor = ""; cursor !== null;) {
    const page = await api.get(`/events?name=paged&limit=20&cursor=${cursor}`);
    for (const { id } of page.items) ids.add(id);
    sizes.push(page.items.length);
    cursor = page.nextCursor;
  }
  expect(sizes).toEqual([9, 20, 20, 8]);
  expect(ids.size).toBe(57);
  expect(JSON.stringify(await find({ name: "paged", preview: "true" })).length).toBeLessThan(30_000);
});

test.each([
  [{ data: 1 }, 400, "events[1].name"],
  [{ name: "" }, 400, "events[1].name: cannot be empty"],
  [{ name: "x".repeat(201) }, 400, "events[1].name: is longer than the limit of 200"],
  [{ name: "a\0" }, 400, "events[1].name: cannot hold a NUL"],
  [{ name: "signalbox.node.lost" }, 400, "events[1].name: names that start"],
  [{ name: "a", date: 1 }, 400, 'events[1]: unknown key "date". Did you mean "data"?'],
  [null, 400, "events[1]"],
  [{ name: "a", data: "x".repeat(2 ** 20) }, 413, "events[1].data is 1048578 bytes, past the limit of 1 MiB"],
  [{ name: "a", data: JSON.parse("[".repeat(65) + "]".repeat(65)) }, 400, "events[1].data is nested deeper"],
])(
  "bad event %# is refused with its position, and nothing of its batch is buffered",
  async (event, status, message) => {
    const { accepted } = await collector();
    const reply = await api.request("POST", "/events", { events: [{ name: "fine" }, event] });
    expect(reply).toMatchObject({ status, body: { error: { message: expect.stringContaining(message) } } });
    expect((await collector()).accepted).toBe(accepted);
  },
);

test("with every buffer full a caller gets 429 and Retry-After, and nothing is lost", async () => {
  await use({ eventBufferSize: 100, maxBuffers: 3 });
  const { dropped } = await collector();
  expect(await api.request("POST", "/events", batch("held", 301))).toMatchObject({ status: 413 });
  await db.sql.begin(async (tx) => {
    await tx`lock table signalbox.event_staging`;
    await api.post("/events", batch("held", 299));
    const refused = await api.request("POST", "/events", batch("held", 2));
    expect(refused).toMatchObject({ status: 429, body: { error: { code: "buffers_full" } } });
    expect(Number(refused.headers.get("retry-after"))).toBeGreaterThanOrEqual(1);
    expect(await collector()).toMatchObject({ buffered: 299, dropped });
  });
  await until("all are stored", async () => (await find({ name: "held", limit: "1000" })).length === 299);
});

test("settings apply live, and an event can be followed, flushed and moved by hand", async () => {
  const view = await use(NEVER);
  expect(view).toMatchObject({ worstCase: { totalMs: 7_200_000 }, configured: { samplingInterval: 250 } });
  const box = createClient({ databaseUrl: db.url });
  onTestFinished(() => box.close());
  box.track("first");
  await box.flush();
  expect(await find({ name: "first" })).toHaveLength(1);

  box.track("by-hand", { n: 1 });
  const client = await until("the client reports it", async () => {
    const found = await collector("client");
    return found.buffered === 1 && found;
  });
  expect(client.nextFlush.reason).toBe("idle");
  expect((await api.get("/overview")).bufferLag).toMatchObject({ lagMs: expect.any(Number), late: false });

  await api.post("/collectors/flush", { id: client.id });
  await until("it is staged", async () => (await api.get("/collectors/summary")).staged.events === 1);
  expect((await collector("client")).flushes[0]).toMatchObject({
    reason: "forced",
    count: 1,
    state: "staged",
  });
  expect(await find({ name: "by-hand" })).toEqual([]);
  expect(await api.post("/events/move")).toEqual({ moved: 1 });
  expect(await find({ name: "by-hand" })).toMatchObject([{ data: { n: 1 }, collector: client.name }]);

  const actions = (await api.get("/audit?action=event")).items.map(({ action }) => action);
  expect(actions.slice(0, 3)).toEqual(["event.move", "event.flush", "event.change-settings"]);
  expect(await api.request("PATCH", "/events/settings", { maxBuffers: 0 })).toMatchObject({
    status: 400,
    body: { error: { message: "maxBuffers: expected a whole number from 1 to 100" } },
  });
});

test("box.track never throws, box.flush says what was dropped, and close flushes", async () => {
  const box = createClient({ databaseUrl: db.url });
  box.track("", {});
  box.track("kept", { n: 1n });
  box.track("kept");
  await expect(box.flush()).rejects.toThrow(
    "2 events were dropped since the last flush (invalid: data.n is a BigInt",
  );
  await box.flush();
  expect((await collector("client")).drops).toMatchObject([{ cause: "invalid", count: 2 }]);
  box.track("kept");
  await box.close();
  expect(await find({ name: "kept" })).toHaveLength(2);
});

test("a flush during close waits for it, and says what was dropped", async () => {
  const box = createClient({ databaseUrl: db.url });
  box.track("closing");
  box.track("");
  const closing = box.close();
  await new Promise(setImmediate);
  await expect(box.flush()).rejects.toThrow("1 event was dropped");
  expect(await find({ name: "closing" })).toHaveLength(1);
  await closing;
});

test("whoever waits for an event that the table refuses is told, and nobody else", async () => {
  await db.sql`alter table signalbox.event add constraint no_poison check (name <> 'poison')`;
  onTestFinished(async () => void (await db.sql`alter table signalbox.event drop constraint no_poison`));
  await use(NEVER);
  const post = (...names) =>
    api.request("POST", "/events?wait=true", { events: names.map((name) => ({ name })) });
  expect(await post("beside", "poison", "poison")).toMatchObject({
    status: 422,
    body: { error: { message: expect.stringContaining("refused 2 of the 3 events") } },
  });
  await api.post("/events", batch("poison", 1));
  expect(await post("beside")).toMatchObject({ status: 201 });

  const box = createClient({ databaseUrl: db.url });
  onTestFinished(() => box.close());
  box.track("poison");
  box.track("beside");
  await expect(box.flush()).rejects.toThrow(/^1 event was dropped .*refused-by-table: .*no_poison/);
  box.track("beside");
  await box.flush();
  expect(await find({ name: "beside" })).toHaveLength(4);
});
