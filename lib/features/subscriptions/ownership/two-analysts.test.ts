import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { features } from "../..";
import { loadRoutes } from "../../../server/routes";
import { MAX_AGE_HEADER } from "../../../server/stream/model";
import { addAnalyst, addAnalystToken } from "../../../test-support/analysts";
import { createApiClient, type ApiClient } from "../../../test-support/api-client";
import { runCli } from "../../../test-support/cli";
import { createEngine } from "../../../test-support/engine";
import { startLocalConsole } from "../../../test-support/local-console";
import { until } from "../../../test-support/until";

const CONFIG = `export default {
  pools: { default: { workers: 1, burst: 0 } },
  deliveries: { file: { root: "out" }, webhook: { allowHosts: ["127.0.0.1"], allowEnv: ["PARTNER_KEY"] } },
  schedules: [{ name: "Tick", cron: "0 0 1 1 *", task: "sales" }],
  tasks: [
    { name: "sales", report: true, retries: 0, run({ fail }) { if (fail) throw new Error(fail); return [{ total: 1 }]; } },
    { name: "charge-cards", run() {} },
  ],
};`;
const SSO = {
  SIGNALBOX_TRUSTED_PROXIES: "127.0.0.1",
  SIGNALBOX_SSO_HEADER: "x-user",
  SIGNALBOX_SSO_ROLE: "analyst",
};
const MISSING = "987654321";
const SIGNED = { type: "webhook", url: "http://127.0.0.1:9/hook", secret: { env: "PARTNER_KEY" } };

const open = (await loadRoutes(features)).filter(({ analysts }) => analysts);
const nameOf = ({ method, path }) => `${method} ${path}`;

let engine, box, admin: ApiClient, ann: ApiClient, bob: ApiClient;
/** Ann's rows, by the first segment of their paths. Every name of hers holds "private". */
let hers: Record<string, string[]>;
let bobSawAtFirst: Record<string, unknown>;

const input = (name, more = {}) => ({
  name,
  cron: "0 0 1 1 *",
  task: "sales",
  destination: { type: "file", path: `${name}.csv` },
  ...more,
});
const subscribe = (api, name, more?) => api.post("/subscriptions", input(name, more));
const names = async (api, query = "") =>
  (await api.get(`/subscriptions${query}`)).items.map(({ name }) => name);
const load = (api, csv, query = "") =>
  api.request("POST", `/subscriptions/import${query}`, csv, { "content-type": "text/csv" });
const csvOf = (name, task = "sales", path = "other.csv") =>
  `name,cron,task,type,to\n${name},0 0 1 1 *,${task},file,${path}`;
const handOver = (to, filter, more = {}) => admin.post("/subscriptions/hand-over", { to, filter, ...more });
const refusal = ({ status, body }) => `${status} ${body.error?.message}`;

function ended(api, id) {
  return until(`delivery ${id} has ended`, async () => {
    const delivery = await api.get(`/deliveries/${id}`);
    return delivery.state !== "pending" && delivery;
  });
}
const run = async (api, { id }) => ended(api, (await api.post(`/subscriptions/${id}/run-now`)).id);

/** The reply to each read that takes no id, without its times. */
async function readAll(api, query = "") {
  const replies = {};
  for (const { method, path } of open) {
    if (method !== "GET" || path.includes(":") || path === "/stream") continue;
    const { body } = await api.request("GET", path + query);
    const settled = path === "/schedules/forecast" ? { ...body, hours: undefined } : body;
    replies[path] = JSON.stringify(settled).replace(/\d{4}-[\d-]+T[\d:.]+Z/g, "");
  }
  return replies;
}

beforeAll(async () => {
  engine = await createEngine(CONFIG);
  [box] = await Promise.all([startLocalConsole(engine.url, SSO), engine.startNode()]);
  admin = box.api;
  [ann, bob] = await Promise.all([addAnalyst(box, "ann"), addAnalystToken(box, "ann")]);
  bobSawAtFirst = await readAll(bob);

  const good = await subscribe(ann, "private-good", { cron: "0 0 * * *" });
  const bad = await subscribe(ann, "private-bad", { params: { fail: "private-fault" } });
  const gone = await subscribe(ann, "private-gone");
  const deliveries = await Promise.all([good, bad, gone].map((each) => run(ann, each)));
  await ann.delete(`/subscriptions/${gone.id}`);
  const bulk = await ann.post("/bulk", { target: "deliveries", action: "rerun", filter: { q: "private" } });
  await until("the rerun has ended", async () => (await ann.get(`/bulk/${bulk.id}`)).state === "done");
  await ended(ann, deliveries[1].id);
  hers = {
    subscriptions: [good.id, bad.id, gone.id],
    deliveries: deliveries.map(({ id }) => id),
    bulk: [bulk.id],
    sessions: [(await ann.get("/sessions")).items[0].id],
  };
});
afterAll(async () => {
  await box.stop();
  await engine.stop();
});

test("an analyst reads their own deliveries and reports, those of a deleted subscription too", async () => {
  expect(await names(ann)).toEqual(["private-bad", "private-good"]);
  const { items } = await ann.get("/deliveries?q=private");
  expect(items.map(({ name, state, reruns }) => [name, state, reruns]).sort()).toEqual([
    ["private-bad", "failed", 1],
    ["private-gone", "delivered", 0],
    ["private-good", "delivered", 0],
  ]);
  expect((await ann.request("GET", `/deliveries/${hers.deliveries[2]}/report`)).status).toBe(200);
  expect((await ann.get("/schedules/forecast")).total).toBeGreaterThanOrEqual(6);
});

describe("another analyst, who is a token of the same name,", () => {
  test("is told of each of her ids, on every route, just what is said of one that does not exist", async () => {
    const before = await readAll(ann);
    const routes = open.filter(({ path }) => path.includes(":id") && path.split("/")[1] in hers);
    expect(routes.length).toBeGreaterThanOrEqual(16);
    for (const route of routes) {
      const body = route.path.endsWith("backfill")
        ? { from: "2020-01-01T00:00:00Z", to: "2020-01-03T00:00:00Z" }
        : undefined;
      const ask = async (id) =>
        refusal(await bob.request(route.method, route.path.replace(":id", id), body)).replace(
          ` ${id}.`,
          " N.",
        );
      const missing = await ask(MISSING);
      expect(missing, nameOf(route)).toMatch(/^404 /);
      for (const id of hers[route.path.split("/")[1]]) expect(await ask(id), nameOf(route)).toBe(missing);
    }
    expect(await readAll(ann)).toEqual(before);
  });

  test("reads in every list, count, summary, export and forecast what it read before she had anything", async () => {
    expect(await readAll(bob)).toEqual(bobSawAtFirst);
    const filters = {
      q: ["private"],
      name: ["private-good"],
      analyst: ["ann"],
      subscription: ["private-good", "private-gone", ...hers.subscriptions],
      ids: [hers.subscriptions.join(), hers.deliveries.join()],
      bulk: hers.bulk,
      order: ["next"],
    };
    for (const [key, values] of Object.entries(filters)) {
      const nothing = await readAll(bob, `?${key}=${key === "order" ? "name" : MISSING}`);
      for (const value of values)
        expect(await readAll(bob, `?${key}=${value}`), `${key}=${value}`).toEqual(nothing);
    }
  });

  test("does not share the read of another browser", async () => {
    const read = async (api) =>
      (await api.request("GET", "/subscriptions?q=private", undefined, { [MAX_AGE_HEADER]: "60000" })).body
        .items.length;
    expect(await Promise.all([admin, bob, ann, bob, admin].map(read))).toEqual([2, 0, 2, 0, 2]);
  });

  test("reaches none of her deliveries by a bulk action, even with her plan, and no job", async () => {
    for (const action of ["rerun", "retry", "give-up"]) {
      const request = { target: "deliveries", action, filter: { ids: hers.deliveries } };
      const { plan, total } = await ann.post("/bulk", { ...request, dryRun: true });
      expect(total).toBe(3);
      const other = await addAnalystToken(box, `bulk-${action}`);
      expect(await other.post("/bulk", { ...request, dryRun: true })).toMatchObject({ total: 0, skips: [] });
      expect(await other.post("/bulk", { ...request, plan })).toMatchObject({ state: "done", done: 0 });
    }
    for (const dryRun of [true, false]) {
      const reply = await bob.request("POST", "/bulk", {
        target: "jobs",
        action: "rerun",
        filter: {},
        dryRun,
      });
      expect(refusal(reply)).toBe("403 An analyst cannot act on jobs.");
    }
  });

  test("cannot take her subscription by its name, and an import's preview shows nothing of it", async () => {
    const before = await readAll(ann);
    const taken = 'a subscription is already named "private-good"';
    expect(refusal(await bob.request("POST", "/subscriptions", input("private-good")))).toBe(
      `409 name: ${taken}`,
    );
    for (const query of ["", "?dryRun=true", "?overwrite=true"]) {
      const { status, body } = await load(bob, csvOf("private-good"), query);
      expect([status, body.error.problems]).toEqual([400, [{ row: 2, column: "name", message: taken }]]);
    }
    expect((await load(bob, await ann.get("/subscriptions/export"))).status).toBe(400);
    const twin = await load(bob, csvOf("twin", "sales", "private-bad.csv"), "?dryRun=true");
    expect(twin.body).toMatchObject({ created: 1, warnings: [] });
    expect(await readAll(ann)).toEqual(before);
  });
});

test("a backfill under a deleted subscription's name neither shows nor takes its deliveries", async () => {
  const [first, second] = [await addAnalystToken(box, "first"), await addAnalystToken(box, "second")];
  const range = { from: "2020-01-01T00:00:00Z", to: "2020-01-02T00:00:00Z" };
  const old = await subscribe(first, "reused");
  await first.post(`/subscriptions/${old.id}/backfill`, range);
  await ended(first, (await first.get("/deliveries")).items[0].id);
  await first.delete(`/subscriptions/${old.id}`);

  const preview = ({ id }, api) => api.post(`/subscriptions/${id}/backfill`, { ...range, dryRun: true });
  const taken = await subscribe(second, "reused");
  expect(await preview(taken, second)).toMatchObject({ created: 1, moved: 0 });
  expect(await preview(taken, admin)).toMatchObject({ created: 0, moved: 1 });
  expect((await second.get("/deliveries?subscription=reused")).items).toEqual([]);
  expect((await first.get("/deliveries?subscription=reused")).items).toHaveLength(1);
});

test("an analyst subscribes only to reports, and no error tells of another task or a variable", async () => {
  const api = await addAnalystToken(box, "limited");
  const { id } = await subscribe(api, "limited");
  for (const task of ["charge-cards", "charge-card", "signalbox.send"]) {
    const why = `There is no report "${task}", and an analyst can subscribe only to reports.`;
    for (const [field, change] of [
      ["task", { task }],
      ["forEach.task", { forEach: { task } }],
    ] as const) {
      expect(refusal(await api.request("POST", "/subscriptions", input("new", change)))).toBe(
        `400 ${field}: ${why}`,
      );
      expect(refusal(await api.request("PATCH", `/subscriptions/${id}`, change))).toBe(
        `400 ${field}: ${why}`,
      );
    }
    for (const name of ["new", "limited"])
      expect((await load(api, csvOf(name, task))).body.error.problems).toEqual([
        { row: 2, column: "task", message: why },
      ]);
  }
  const noSecret = "400 destination.secret.env: an analyst cannot use a secret from the environment";
  expect(refusal(await api.request("POST", "/subscriptions", input("new", { destination: SIGNED })))).toBe(
    noSecret,
  );
  expect(refusal(await api.request("PATCH", `/subscriptions/${id}`, { destination: SIGNED }))).toBe(noSecret);
  for (const variable of ["PARTNER_KEY", "PARTNER_KE"]) {
    const { status, body } = await load(
      api,
      `name,cron,task,type,to,secretEnv\nnew,0 0 1 1 *,sales,webhook,${SIGNED.url},${variable}`,
    );
    expect(status).toBe(400);
    expect(JSON.stringify(body).replaceAll(`variable ${variable} `, "")).not.toContain("PARTNER");
  }

  expect((await load(api, csvOf("limited-too"))).body.created).toBe(1);
  expect(await names(api)).toEqual(["limited", "limited-too"]);
});

test("a task that is no report cannot be read or run as one, in a preview, a dry run or a test", async () => {
  const api = await addAnalystToken(box, "runner");
  const { id } = await subscribe(api, "runner");
  async function tryAll(task) {
    const replies = [await api.request("POST", "/reports/preview", { task })];
    for (const path of [`/reports/${task}`, `/reports/${task}/versions`])
      replies.push(await api.request("GET", path));
    replies.push(await api.request("DELETE", `/reports/${task}`));
    for (const path of ["dry-run", "test", `${id}/dry-run`, `${id}/test`])
      for (const body of [{ task }, { task: "sales", forEach: { task } }])
        replies.push(await api.request("POST", `/subscriptions/${path}`, body));
    return replies.map((reply) => refusal(reply).replace(task, "it"));
  }
  const unknown = await tryAll("never-declared");
  for (const reply of unknown) expect(reply).toMatch(/^40[04] .*There is no report "it"/);
  expect(await tryAll("charge-cards")).toEqual(unknown);
});

test("nobody can turn an analyst's subscription into one that is no report", async () => {
  const { id } = await subscribe(await addAnalystToken(box, "squatter"), "invoices");
  const why = /"invoices" belongs to an analyst, so it can only be of a report/;
  await expect(admin.patch(`/subscriptions/${id}`, { task: "charge-cards" })).rejects.toThrow(
    /belongs to an analyst/,
  );
  await expect(engine.box.subscriptions.upsert(input("invoices", { task: "charge-cards" }))).rejects.toThrow(
    why,
  );
  expect((await load(admin, csvOf("invoices", "charge-cards"))).body.error.problems[0].message).toMatch(why);
});

test("once its task is no report, an analyst can only pause or delete a subscription", async () => {
  const api = await addAnalystToken(box, "outdated");
  const { id } = await subscribe(api, "outdated");
  await engine.sql`update signalbox.subscription set task = 'charge-cards' where id = ${id}`;
  await expect(api.post(`/subscriptions/${id}/run-now`)).rejects.toThrow(/There is no report/);
  await expect(api.patch(`/subscriptions/${id}`, { params: { cents: 1 } })).rejects.toThrow(
    /There is no report/,
  );
  await api.post(`/subscriptions/${id}/pause`);
  await expect(api.post(`/subscriptions/${id}/resume`)).rejects.toThrow(/There is no report/);
  await api.delete(`/subscriptions/${id}`);
});

test("a name used again inherits nothing, and neither does the owner's address", async () => {
  const email = "carol@example.com";
  const proxied = createApiClient(box.url, undefined, { "x-user": email });
  await subscribe(admin, "told-to-carol", { owner: email });
  await subscribe(proxied, "by-proxy");
  expect(await names(proxied)).toEqual(["by-proxy"]);
  expect(await names(admin, `?analyst=proxy:${email}`)).toEqual(["by-proxy"]);

  // The proxy's name and the user are one person.
  await admin.post("/users", { name: email.toUpperCase(), role: "analyst" });
  expect(await names(proxied)).toEqual(["by-proxy"]);
  await admin.delete(`/users/${email}`);
  expect(await names(proxied)).toEqual([]);
  await admin.post("/users", { name: email, role: "analyst" });
  expect(await names(proxied)).toEqual([]);

  const [{ analyst }] = (await admin.get("/subscriptions?name=by-proxy")).items;
  expect((await admin.get("/analysts")).items).toContainEqual({
    name: analyst,
    subscriptions: 1,
    active: false,
  });
  await handOver(email, { analyst });
  expect(await names(proxied)).toEqual(["by-proxy"]);
});

test("an operator hands over what the preview showed, with its deliveries, and takes it back", async () => {
  const api = await addAnalystToken(box, "heir");
  const plain = await subscribe(admin, "estate-plain");
  await subscribe(admin, "estate-charges", { task: "charge-cards" });
  await subscribe(admin, "estate-signed", { destination: SIGNED });
  const delivery = await run(admin, plain);

  const filter = { q: "estate", unowned: true };
  const preview = await handOver("token:heir", filter, { dryRun: true });
  expect(preview).toMatchObject({ handed: 1, from: [{ analyst: null, count: 1 }] });
  expect(preview.skips.map(({ reason }) => reason).sort()).toEqual([
    "Its task, charge-cards, is not a report",
    "Signs with a secret from the environment",
  ]);
  expect(await names(api)).toEqual([]);
  await subscribe(admin, "estate-later");
  expect(await handOver("token:heir", filter, { plan: preview.plan })).toMatchObject({ handed: 1, later: 1 });
  expect(await names(api)).toEqual(["estate-plain"]);
  expect(await api.get(`/deliveries/${delivery.id}`)).toMatchObject({ state: "delivered" });
  expect((await admin.get("/audit?action=subscription.hand-over&target=token:heir")).items).toMatchObject([
    { before: { analyst: "nobody" }, after: { analyst: "token:heir" }, detail: { handed: 1 } },
  ]);

  expect((await handOver("token:heir", { name: "Tick" })).skips).toEqual([
    { reason: "One of the config's schedules", count: 1 },
  ]);
  await expect(handOver("token:hair", {})).rejects.toThrow(/there is no analyst .*token:heir/);
  await handOver(null, { analyst: "token:heir" });
  expect((await api.get("/deliveries")).items).toEqual([]);
});

test("the command hands over by name, and a browser that signs in with the token finds it", async () => {
  const { token } = await admin.post("/tokens", { name: "linked", role: "analyst" });
  await subscribe(admin, "by-command");
  const args = ["subscriptions", "hand-over", "by-command", "--to", "token:linked", "--yes"];
  expect((await runCli(args, { databaseUrl: engine.url })).stdout).toContain(
    "Handed 1 subscription to token:linked.",
  );

  const link = await fetch(`${box.url}/sign-in?token=${token}`, { redirect: "manual" });
  const browser = createApiClient(box.url, undefined, {
    cookie: link.headers.getSetCookie()[0].split(";")[0],
  });
  expect(await names(browser)).toEqual(["by-command"]);
  expect((await browser.request("GET", "/jobs")).status).toBe(403);
});

test("the stream tells an analyst of nothing but their own kinds of row", async () => {
  const { token } = await admin.post("/tokens", { name: "listener", role: "analyst" });
  const { body } = await fetch(`${box.url}/api/v1/stream`, { headers: { authorization: `Bearer ${token}` } });
  let text = "";
  for await (const chunk of body)
    if (/event: change\n.*\n/.test((text += Buffer.from(chunk).toString()))) break;
  expect(text).toContain('"deliveries"');
  expect(text).not.toMatch(/jobs|nodes|tokens|audit/);
});

test("an analyst is sent from every other page to their subscriptions", async () => {
  const { token } = await admin.post("/tokens", { name: "browser", role: "analyst" });
  const visit = async (path) => {
    const reply = await fetch(box.url + path, {
      headers: { authorization: `Bearer ${token}` },
      redirect: "manual",
    });
    return reply.headers.get("location") ?? reply.status;
  };
  for (const path of [
    "/",
    "/jobs/1",
    "/tasks/sales",
    "/findings/1",
    "/runbook",
    "/audit",
    "/subscriptions/x",
  ])
    expect(await visit(path), path).toBe("/subscriptions");
  for (const path of ["/subscriptions", "/deliveries", "/reports", "/settings"])
    expect(await visit(path), path).toBe(200);
});
