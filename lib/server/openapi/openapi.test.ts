import { Validator } from "@seriousme/openapi-schema-validator";
import { createRequire } from "node:module";
import { afterAll, beforeAll, expect, test } from "vitest";
import { features } from "../../features";
import { consoleUrl } from "../../model/api/url";
import { createEngine } from "../../test-support/engine";
import { startLocalConsole } from "../../test-support/local-console";
import { loadRoutes } from "../routes";

const routes = await loadRoutes(features);

// The validator's own Ajv, which knows JSON Schema 2020-12.
const validatorPath = createRequire(import.meta.url).resolve("@seriousme/openapi-schema-validator");
const Ajv = createRequire(validatorPath)("ajv/dist/2020");

const CONFIG = `export default {
  pools: { default: { workers: 2, burst: 0 } },
  deliveries: { file: { root: "reports" } },
  rules: [{ name: "On insert", table: "public.item", on: ["insert"], task: "quick" }],
  tasks: [
    { name: "quick", run: () => ({ ok: true }) },
    { name: "broken", retries: 0, run(_, ctx) { ctx.log("about to"); ctx.track("broke"); throw new Error("no"); } },
    { name: "hang", async run(_, ctx) { ctx.progress(50, "half"); await ctx.sleep("10m"); } },
    { name: "fan", run: (_, ctx) => ctx.fanOut({ targets: [1, 2], stages: ["quick"] }) },
  ],
}`;

let engine, box, document, ajv;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  await engine.sql`create table item (id serial primary key)`;
  [box] = await Promise.all([startLocalConsole(engine.url), engine.startNode({ name: "one" })]);
  document = await box.api.get("/openapi.json");
  ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(
    { components: document.components },
    "api",
  );
});
afterAll(async () => {
  await box.stop();
  await engine.stop();
});

const operationOf = ({ method, path }) =>
  document.paths[path.replace(/:(\w+)/g, "{$1}")][method.toLowerCase()];

function faults(content, value) {
  const text = JSON.stringify(content["application/json"].schema).replaceAll(
    '"#/components',
    '"api#/components',
  );
  return ajv.validate(JSON.parse(text), value) ? [] : ajv.errors;
}

/** Calls a route, and holds what is sent and what comes back against the document. */
async function call(name, { params, query, body, status } = {}) {
  const route = routes.find(({ method, path }) => `${method} ${path}` === name);
  const { requestBody, responses } = operationOf(route);
  if (body) expect(faults(requestBody.content, body), name).toEqual([]);
  const reply = await box.api.request(route.method, consoleUrl(route.path, { params, query }), body);
  expect(reply.status, `${name}: ${JSON.stringify(reply.body)}`).toSatisfy((got) =>
    status ? got === status : got < 300,
  );

  const declared = responses[reply.status];
  expect(declared, `${name} declares ${reply.status}`).toBeDefined();
  const { content } = declared.$ref
    ? document.components.responses[declared.$ref.split("/").at(-1)]
    : declared;
  if (content) expect.soft(faults(content, reply.body), name).toEqual([]);
  // The document leaves room for new fields, so the route's own schema finds those that it does not declare.
  if (content && !status) expect.soft(route.reply.parse(reply.body), name).toEqual(reply.body);
  return reply.body;
}

test("the document is valid OpenAPI 3.1, and describes every route", async () => {
  const validator = new Validator();
  expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
  expect(validator.version).toBe("3.1");
  expect(new Set(routes.map((route) => operationOf(route).operationId)).size).toBe(routes.length);
  for (const route of routes) {
    const { parameters, security, summary, "x-least-role": role } = operationOf(route);
    const inPath = parameters.flatMap((each) => (each.in === "path" ? `:${each.name}` : []));
    expect(inPath, route.path).toEqual(route.path.match(/:\w+/g) ?? []);
    expect([summary, role, security.length === 0]).toEqual([
      route.summary,
      route.role,
      route.role === "public",
    ]);
  }
});

test("it has the limits of the input", () => {
  const { parameters } = document.paths["/jobs"].get;
  expect(parameters.filter((each) => each.required)).toEqual([]);
  expect(parameters.find(({ name }) => name === "limit").schema).toMatchObject({
    type: "integer",
    maximum: 1000,
  });
  const { content } = document.paths["/jobs/batch"].post.requestBody;
  for (const job of [{}, { task: "a", priority: 1.5 }, { task: "a", runAt: 5 }, { task: "a", typo: 1 }])
    expect(faults(content, { jobs: [job] })).not.toEqual([]);
});

test("real requests and replies match it", async () => {
  await engine.sql`insert into item default values`;
  const jobs = ["broken", "fan", "hang"].map((task) => ({ task }));
  const [failed, fan, running] = (await call("POST /jobs/batch", { body: { jobs } })).ids;
  const waiting = (await call("POST /jobs", { body: { task: "quick", runAt: "2100-01-01T00:00:00Z" } })).id;
  const destination = { type: "file", path: "out.json" };
  const subscription = await call("POST /subscriptions", {
    body: { name: "Yearly", cron: "0 0 1 1 *", timezone: "UTC", task: "quick", destination },
  });
  const delivery = await call("POST /subscriptions/:id/run-now", { params: subscription });
  await call("POST /events", { query: { wait: true }, body: { events: [{ name: "seen", data: 1 }] } });
  await call("PATCH /queues/:name", {
    params: { name: "default" },
    body: { rateLimit: { max: 999, per: "1s" } },
  });
  await Promise.all([
    engine.job(failed),
    engine.job(fan),
    engine.job(delivery.jobId),
    engine.job(running, "running"),
  ]);

  const bulk = await call("POST /bulk", {
    body: { target: "jobs", action: "rerun", filter: { ids: [failed] } },
  });
  const samples = {
    jobs: fan,
    subscriptions: subscription.id,
    deliveries: delivery.id,
    bulk: bulk.id,
    rules: "On insert",
  };
  for (const route of routes.filter(({ method, reply }) => method === "GET" && reply)) {
    const sample = route.path.endsWith("/stack") ? running : samples[route.path.split("/")[1]];
    const needs = operationOf(route).parameters.filter((each) => each.required);
    // It needs one of two parameters, so neither is marked as required.
    if (route.path === "/schedules/preview") continue;
    if (needs.every((each) => each.in === "path" && sample))
      await call(`GET ${route.path}`, { params: { id: sample, name: sample } });
  }
  await call("GET /schedules/preview", { query: { cron: "0 2 * * *" } });

  await call("GET /jobs/:id", { params: { id: running } });
  await call("POST /jobs/:id/profile", { params: { id: running }, body: { for: "100ms" } });
  await call("POST /jobs/:id/kill", { params: { id: running } });
  for (const id of [running, failed, waiting]) await call("GET /jobs/:id", { params: { id } });
  await call("POST /jobs/:id/kill", { params: { id: failed }, status: 409 });
  await call("GET /jobs/:id", { params: { id: "999999" }, status: 404 });
  await call("POST /rules/:name/deactivate", { params: { name: "On insert" }, body: { purge: true } });
  await call("POST /nodes/:name/pause", { params: { name: "one" } });
  await call("DELETE /subscriptions/:id", { params: subscription });
});
