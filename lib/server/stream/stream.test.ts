import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createApiClient } from "../../test-support/api-client";
import { spawnConsole, type ConsoleProcess } from "../../test-support/cli";
import { createTestDatabase, type TestDatabase } from "../../test-support/database";
import { startTcpProxy, type TcpProxy } from "../../test-support/tcp-proxy";
import { until } from "../../test-support/until";

let db: TestDatabase;
let proxy: TcpProxy;
let box: ConsoleProcess;

async function start() {
  proxy = await startTcpProxy(db.url);
  box = await spawnConsole({ databaseUrl: proxy.url });
}
beforeAll(async () => {
  db = await createTestDatabase();
  await start();
});
afterAll(async () => {
  await box.stop();
  await proxy.close();
  await db.drop();
});

async function openStream(headers = { authorization: `Bearer ${box.token}` }) {
  const abort = new AbortController();
  const response = await fetch(`${box.url}/api/v1/stream`, { headers, signal: abort.signal });
  let text = "";
  let read = 0;
  const ended = (async () => {
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) text += chunk;
    return "closed by the console";
  })().catch(() => "cut");

  /** The next event of that name which passes `accept`. */
  const next = (name, accept = (_data) => true) =>
    until(`a ${name} event arrives`, () => {
      for (const [event, type, data] of text.slice(read).matchAll(/[^]*?event: (\w+)\ndata: (.*)\n\n/g)) {
        read += event.length;
        if (type === name && accept(JSON.parse(data))) return JSON.parse(data);
      }
    });
  return { response, next, ended, close: () => abort.abort() };
}

async function signIn() {
  const reply = await createApiClient(box.url).request("POST", "/session", { token: box.token });
  return { cookie: reply.headers.get("set-cookie").split(";")[0] };
}

async function connections() {
  const rows = await db.sql`
    select application_name as name from pg_stat_activity
    where datname = current_database() and backend_type = 'client backend' and application_name <> 'signalbox test'`;
  return rows.map((row) => row.name);
}

test("it says what to refetch, also for a write that notifies nobody", async () => {
  const stream = await openStream();
  expect(Object.fromEntries(stream.response.headers)).toMatchObject({
    "content-type": expect.stringContaining("text/event-stream"),
    "cache-control": expect.stringContaining("no-transform"),
    "x-accel-buffering": "no",
  });
  expect(await stream.next("status")).toMatchObject({ database: "up", since: null });

  // A periodic refresh names every resource, so only a narrower event shows that the write was seen.
  const narrow = stream.next("change", ({ resources }) => !resources.includes("audit"));
  let seen = false;
  const [{ resources }] = await Promise.all([
    narrow.finally(() => (seen = true)),
    until("a write has been seen", async () => {
      await db.sql`select signalbox.enqueue('a', '{}', '{"runAt": "2100-01-01T00:00:00Z"}')`;
      return seen;
    }),
  ]);
  expect(resources).toEqual(expect.arrayContaining(["jobs", "queues", "overview"]));
  stream.close();
});

test("many browsers and requests share six connections, and with no browser nothing listens", async () => {
  const streams = await Promise.all(Array.from({ length: 12 }, () => openStream()));
  await Promise.all(streams.map((stream) => stream.next("status")));
  await Promise.all(Array.from({ length: 30 }, () => box.api.get("/overview")));
  await until("it listens", async () => (await connections()).includes("signalbox listener"));
  expect((await connections()).length).toBeLessThanOrEqual(6);

  for (const stream of streams) stream.close();
  await until("it has stopped listening", async () => !(await connections()).includes("signalbox listener"));
});

test("heartbeats go on, and signing out ends the stream", async () => {
  const headers = await signIn();
  const [staying, leaving] = await Promise.all([openStream(), openStream(headers)]);
  await createApiClient(box.url).request("DELETE", "/session", undefined, headers);
  const [first, second] = [await staying.next("status"), await staying.next("status")];
  expect(second.now > first.now).toBe(true);
  expect(await leaving.ended).toBe("closed by the console");
  staying.close();
});

test("through an outage it says since when, answers 503, and then carries on", async () => {
  const headers = await signIn();
  const stream = await openStream(headers);
  await stream.next("status");

  proxy.cut();
  const { since } = await stream.next("status", ({ database }) => database === "down");
  expect(Date.parse(since)).not.toBeNaN();
  for (const [method, path] of [
    ["GET", "/jobs"],
    ["GET", "/audit"],
    ["POST", "/jobs/1/cancel"],
  ]) {
    const { status, body } = await box.api.request(method, path);
    expect([status, body.error.code]).toEqual([503, "unavailable"]);
  }
  expect((await fetch(`${box.url}/api/health`)).status).toBe(503);

  // A browser that was signed in can still reload, and is told.
  const reloaded = await openStream(headers);
  expect(await reloaded.next("status")).toMatchObject({ database: "down", since });
  reloaded.close();

  proxy.restore();
  await stream.next("status", ({ database }) => database === "up");
  await stream.next("change", ({ resources }) => resources.includes("audit"));
  await until("requests work again", () => box.api.get("/jobs"));
  expect((await fetch(`${box.url}/api/health`)).status).toBe(200);
  expect(box.output()).not.toMatch(/^\s+at /m);
  stream.close();
});

test("a silent database is noticed too, and shutdown ends the stream all the same", async () => {
  onTestFinished(() => proxy.close().then(start));
  const stream = await openStream();
  await stream.next("status", ({ database }) => database === "up");
  proxy.silence();
  await stream.next("status", ({ database }) => database === "down");

  expect(await box.stop()).toEqual({ code: 0, signal: null });
  expect(await stream.ended).toBe("closed by the console");
});
