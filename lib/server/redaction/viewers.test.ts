import { afterAll, beforeAll, expect, test } from "vitest";
import { connect, type Sql } from "../../../db/connection";
import { features } from "../../features";
import { createApiClient, type ApiClient } from "../../test-support/api-client";
import { createEngine, type Engine } from "../../test-support/engine";
import { startLocalConsole, type LocalConsole } from "../../test-support/local-console";
import { startWebhookReceiver, type WebhookReceiver } from "../../test-support/receivers";
import { until } from "../../test-support/until";
import { loadRoutes } from "../routes";
import { MAX_AGE_HEADER } from "../stream/model";

const routes = await loadRoutes(features);

const SECRET = "swordfish";
const paths = { taken: `/a/${SECRET}?sig=${SECRET}`, refused: `/b/${SECRET}`, moved: `/c/${SECRET}` };
const LINK = "https://shop.example.com/orders/7";

let engine: Engine;
let box: LocalConsole;
let viewer: ApiClient;
let hooks: WebhookReceiver;
let holder: Sql;

beforeAll(async () => {
  hooks = await startWebhookReceiver();
  hooks.answers.set(paths.refused, (out) =>
    out.writeHead(404).end(`Cannot POST ${paths.refused}: no ${SECRET}`),
  );
  hooks.answers.set(paths.moved, (out) => out.writeHead(302, { location: `/d/${SECRET}` }).end());
  engine = await createEngine(`export default {
    shutdownGrace: 0,
    stuckAfter: "1s",
    findings: { interval: "200ms" },
    deliveries: { retries: 0, webhook: { allowHosts: ["127.0.0.1"] } },
    alerts: { channels: [{ name: "Team", type: "webhook", url: "${hooks.url}/alerts", minSeverity: "warning" }] },
    tasks: [
      { name: "report", run: () => ({ to: "${LINK}" }) },
      { name: "leak", retries: 0, run() { throw new Error("Refused " + JSON.stringify({ apiKey: process.env.WORD })); } },
      { name: "wait", run: (_, ctx) => ctx.sql.unsafe("update login set hash = '" + process.env.WORD + "' where id = 1") },
    ],
  };`);
  await engine.sql`create table login as select 1 as id, '' as hash`;
  await engine.startNode({ env: { WORD: SECRET } });
  box = await startLocalConsole(engine.url);
  const { api } = box;
  viewer = createApiClient(box.url, (await api.post("/tokens", { name: "eyes", role: "viewer" })).token);

  holder = connect(engine.url, { name: "holder", max: 1 });
  const session = await holder.reserve();
  await session`begin`;
  await session.unsafe(`update login set hash = $x$${SECRET}$x$ /* ${SECRET} */`);
  await engine.box.enqueue("wait", {});
  for (let count = 0; count < 20; count++) await engine.box.enqueue("leak", {});
  await engine.run("report", { url: LINK, query: "select 'mine'" });
  for (const [name, path] of Object.entries(paths)) {
    const destination = { type: "webhook", url: hooks.url + path };
    const { id } = await api.post("/subscriptions", { name, cron: "0 0 1 1 *", task: "report", destination });
    await engine.job((await api.post(`/subscriptions/${id}/run-now`)).jobId);
  }
  // As release 0.1.0 stored them.
  const page = `<!DOCTYPE html>\n<body>\n<pre>Cannot POST ${paths.refused}</pre>`;
  await engine.sql`
    update signalbox.delivery set error = ${`The receiver answered 404 Not Found: ${page}`} where name = 'taken'`;
  await engine.sql`
    update signalbox.delivery set error = ${`The receiver answered 302 Found, to ${hooks.url}/d/${SECRET}. Redirects are not followed`}
    where name = 'moved'`;
  await until("the findings have been alerted", async () => {
    const kinds = alerts().map(({ finding }) => finding?.kind);
    const { items } = await api.get("/findings");
    const hasHolder = items.some(({ evidence }) => evidence.holder);
    return hasHolder && ["failed-deliveries", "failing-task"].every((kind) => kinds.includes(kind));
  });
});
afterAll(async () => {
  await holder.end({ timeout: 0 });
  await box.stop();
  await engine.stop();
  await hooks.stop();
});

const alerts = () => hooks.requests("/alerts").map(({ body }) => JSON.parse(String(body)));

/** The routes whose replies hold the secret. */
async function sweep(api: ApiClient): Promise<string[]> {
  const leaks = new Set<string>();
  for (const { method, path } of routes) {
    if (method !== "GET" || path === "/stream") continue;
    const list = path.includes(":") && (await box.api.request("GET", path.split("/:")[0])).body.items;
    const values = (list || [{}]).map(({ id = 1, name }) =>
      encodeURIComponent(path.includes(":name") ? name : id),
    );
    for (const value of values) {
      const { status, body } = await api.request("GET", path.replace(/:\w+/, value));
      expect(status, path).not.toBe(500);
      if (JSON.stringify(body).includes(SECRET)) leaks.add(path);
    }
  }
  return [...leaks];
}

test("no route shows a viewer a webhook's path or a literal of SQL, though many show an admin", async () => {
  expect(await sweep(viewer)).toEqual([]);
  const toAdmins = await sweep(box.api);
  expect(toAdmins.filter((path) => path.startsWith("/findings"))).toEqual([]);
  expect(toAdmins).toEqual(
    expect.arrayContaining([
      "/subscriptions",
      "/subscriptions/:id",
      "/subscriptions/export",
      "/deliveries",
      "/deliveries/:id",
      "/jobs/:id",
      "/transactions",
    ]),
  );
});

test("a viewer sees the host, the statement, and users' own data as it is", async () => {
  expect((await viewer.get("/subscriptions")).items[0].destination.url).toBe(`${hooks.url}/…`);
  expect((await viewer.get("/transactions?task=wait")).items[0].sql).toMatchObject({
    query: "update login set hash = ? where id = ?",
    blockedBy: [{ query: "update login set hash = ? /* ? */" }],
  });
  const [{ id }] = (await viewer.get("/jobs?q=mine")).items;
  const job = await viewer.get(`/jobs/${id}`);
  expect(job).toMatchObject({ payload: { url: LINK, query: "select 'mine'" }, result: { to: LINK } });
});

test("an alert tells no more than a viewer sees", () => {
  const text = JSON.stringify(alerts());
  expect(text).toContain("[redacted]");
  expect(text).toContain("The receiver answered");
  expect(text).not.toContain(SECRET);
});

test.each([
  ["/subscriptions", (reply) => reply.items.length],
  ["/subscriptions/counts", (reply) => reply.total],
  ["/subscriptions/export", (reply) => reply.trim().split("\n").length - 1],
  ["/deliveries", (reply) => reply.items.length],
  ["/deliveries/summary", (reply) => reply.states.delivered.count + reply.states.failed.count],
])("a viewer's search of %s finds the host alone, also just after an admin's", async (path, count) => {
  const found = async (api, q) =>
    count((await api.request("GET", `${path}?q=${q}`, undefined, { [MAX_AGE_HEADER]: "60000" })).body);
  expect([await found(box.api, "sword"), await found(viewer, "sword")]).toEqual([3, 0]);
  expect(await found(viewer, new URL(hooks.url).host)).toBe(3);
});

test.each(["/subscriptions", "/deliveries", "/transactions"])(
  "a shared read of %s is masked for each asker alone",
  async (path) => {
    const shows = async (api) =>
      JSON.stringify(
        (await api.request("GET", path, undefined, { [MAX_AGE_HEADER]: "60000" })).body,
      ).includes(SECRET);
    expect(await Promise.all([box.api, viewer, box.api, viewer].map(shows))).toEqual([
      true,
      false,
      true,
      false,
    ]);
  },
);

test("a viewer's export can be imported without losing a URL", async () => {
  const csv = await viewer.get("/subscriptions/export");
  expect(await box.api.post("/subscriptions/import", csv)).toMatchObject({ unchanged: 3 });
  const copy = await box.api.request("POST", "/subscriptions/import", csv.replace("taken", "copy"));
  expect(copy.body.error.message).toMatch(/column to: .* is a URL as viewers see it/);
});
