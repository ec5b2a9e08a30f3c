import { createServer } from "node:http";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { features } from "../../features";
import { createLog } from "../../runtime/logger";
import { createApiClient } from "../../test-support/api-client";
import { TEST_TOKEN } from "../../test-support/cli";
import { createTestDatabase } from "../../test-support/database";
import { until } from "../../test-support/until";
import { openContext } from "../context";
import { createRequestListener } from "../http/request-listener";
import { loadRoutes } from "../routes";
import { MAX_AGE_HEADER } from "./model";

const routes = await loadRoutes(features);

// The real server in this process, with routes whose reads are counted and wait at a gate.
let db, context, server, url, admin, viewer;
let reads: number, arrived: number, gate;

function latch() {
  let resolve;
  return { promise: new Promise((open) => (resolve = open)), resolve };
}

const counted = (path, role, reply) => ({
  method: "GET",
  path,
  role,
  summary: "Count",
  async handle(call) {
    const read = ++reads;
    await gate.promise;
    return { read, ...reply(call) };
  },
});
const testRoutes = [
  counted("/audit/plain", "viewer", () => ({})),
  counted("/audit/mine", "viewer", ({ actor }) => ({ actor })),
  counted("/audit/secret", "admin", () => ({})),
  counted("/audit/patient", "viewer", ({ signal }) => ({ aborted: signal.aborted })),
  { method: "POST", path: "/audit/act", role: "operator", audit: "test.act", handle: async () => undefined },
];

beforeAll(async () => {
  db = await createTestDatabase();
  context = await openContext({ databaseUrl: db.url, features, token: TEST_TOKEN, log: createLog("test") });
  const handle = context.reads.handle.bind(context.reads);
  context.reads.handle = (...args) => (arrived++, handle(...args));
  server = createServer(createRequestListener(context, [...testRoutes, ...routes], async () => {}));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  url = `http://127.0.0.1:${server.address().port}`;
  admin = createApiClient(url, TEST_TOKEN);
  viewer = createApiClient(url, (await admin.post("/tokens", { name: "wall", role: "viewer" })).token);
});
afterAll(async () => {
  server.closeAllConnections();
  server.close();
  await context.stop();
  await db.drop();
});
beforeEach(() => {
  [reads, arrived, gate] = [0, 0, latch()];
  context.reads.forget(["audit"]);
});

/** Sends a request, and returns once it is at the gate. */
async function ask(client, path, maxAge: number | null = 600_000) {
  const before = arrived;
  const reply = client.request(
    "GET",
    path,
    undefined,
    maxAge === null ? {} : { [MAX_AGE_HEADER]: `${maxAge}` },
  );
  await until("the request arrives", () => arrived > before);
  return { reply };
}

async function bodies(...asked) {
  gate.resolve();
  return Promise.all(asked.map(async ({ reply }) => (await reply).body));
}

test("browsers share a read, but not with an API caller, nor with one that has acted since it began", async () => {
  const asked = [await ask(admin, "/audit/plain"), await ask(viewer, "/audit/plain")];
  asked.push(await ask(admin, "/audit/plain", null), await ask(admin, "/audit/plain", 1));
  expect(await bodies(...asked)).toEqual([{ read: 1 }, { read: 1 }, { read: 2 }, { read: 3 }]);
});

test("a read that began before a write, or before a change was announced, is not joined", async () => {
  const first = await ask(viewer, "/audit/plain");
  await admin.post("/audit/act");
  const second = await ask(viewer, "/audit/plain");
  const heard = latch();
  const leave = context.changes.subscribe({
    send: (name) => name === "change" && heard.resolve(name),
    close() {},
  });
  await heard.promise;
  leave();
  const third = await ask(viewer, "/audit/plain");
  expect(await bodies(first, second, third)).toEqual([{ read: 1 }, { read: 2 }, { read: 3 }]);
});

test("a reply that depends on who asks is not shared, and sharing opens no route to a lesser role", async () => {
  const asked = [
    await ask(admin, "/audit/mine"),
    await ask(viewer, "/audit/mine"),
    await ask(admin, "/audit/secret"),
  ];
  const refused = await viewer.request("GET", "/audit/secret", undefined, { [MAX_AGE_HEADER]: "600000" });
  expect(refused.status).toBe(403);
  const [first, second] = await bodies(...asked);
  expect([first.actor, second.actor]).toEqual(["admin", expect.stringContaining("wall")]);
});

test("a read goes on for the others when the browser that began it leaves", async () => {
  const leaving = new AbortController();
  const headers = { authorization: `Bearer ${TEST_TOKEN}`, [MAX_AGE_HEADER]: "600000" };
  const closed = new Promise((resolve) => server.once("request", (_, out) => out.once("close", resolve)));
  fetch(`${url}/api/v1/audit/patient`, { headers, signal: leaving.signal }).catch(() => {});
  await until("the read begins", () => reads === 1);
  const staying = await ask(viewer, "/audit/patient");
  leaving.abort();
  await closed;
  expect(await bodies(staying)).toEqual([{ read: 1, aborted: false }]);
});
