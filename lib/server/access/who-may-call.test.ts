import { afterAll, beforeAll, expect, test } from "vitest";
import { features } from "../../features";
import { createTestDatabase, type TestDatabase } from "../../test-support/database";
import { startLocalConsole, type LocalConsole } from "../../test-support/local-console";
import { loadRoutes } from "../routes";
import { ANALYST_RESOURCES } from "./model/session";

// The table is written apart from the routes on purpose: who may call a new route is decided twice, and a change
// to an old one shows here.

const CALLERS = ["anonymous", "enqueue", "analyst", "viewer", "operator", "admin"] as const;
type Callers = readonly (typeof CALLERS)[number][];

const ANYONE: Callers = CALLERS;
const VIEWERS: Callers = ["viewer", "operator", "admin"];
const VIEWERS_AND_ANALYSTS: Callers = ["analyst", ...VIEWERS];
const PRODUCERS: Callers = ["enqueue", "operator", "admin"];
const OPERATORS: Callers = ["operator", "admin"];
const OPERATORS_AND_ANALYSTS: Callers = ["analyst", ...OPERATORS];
const ADMINS: Callers = ["admin"];

/** In order of path. */
const WHO_MAY_CALL: Record<string, Callers> = {
  "GET /access": VIEWERS,
  "GET /alerts/channels": VIEWERS,
  "POST /alerts/channels": ADMINS,
  "DELETE /alerts/channels/:name": ADMINS,
  "POST /alerts/channels/:name/test": OPERATORS,
  "GET /alerts/guards": VIEWERS,
  "GET /alerts/heartbeat": VIEWERS,
  "GET /analysts": VIEWERS,
  "GET /audit": VIEWERS,
  "GET /audit/actions": VIEWERS,
  "POST /bulk": OPERATORS_AND_ANALYSTS,
  "GET /bulk": VIEWERS_AND_ANALYSTS,
  "GET /bulk/:id": VIEWERS_AND_ANALYSTS,
  "GET /bulk/:id/deliveries": VIEWERS_AND_ANALYSTS,
  "POST /bulk/:id/stop": OPERATORS_AND_ANALYSTS,
  "GET /calendars": VIEWERS_AND_ANALYSTS,
  "POST /calendars": OPERATORS,
  "GET /calendars/:name": VIEWERS_AND_ANALYSTS,
  "PATCH /calendars/:name": OPERATORS,
  "DELETE /calendars/:name": OPERATORS,
  "POST /calendars/read-ics": OPERATORS,
  "POST /callbacks/:token": ANYONE,
  "GET /check-ins": VIEWERS,
  "POST /check-ins/:name": PRODUCERS,
  "GET /collectors": VIEWERS,
  "POST /collectors/flush": OPERATORS,
  "GET /collectors/summary": VIEWERS,
  "GET /deliveries": VIEWERS_AND_ANALYSTS,
  "GET /deliveries/:id": VIEWERS_AND_ANALYSTS,
  "POST /deliveries/:id/give-up": OPERATORS_AND_ANALYSTS,
  "GET /deliveries/:id/report": OPERATORS_AND_ANALYSTS,
  "POST /deliveries/:id/rerun": OPERATORS_AND_ANALYSTS,
  "POST /deliveries/:id/retry": OPERATORS_AND_ANALYSTS,
  "GET /deliveries/summary": VIEWERS_AND_ANALYSTS,
  "GET /engine": VIEWERS,
  "PATCH /engine": OPERATORS,
  "GET /engine/release": VIEWERS,
  "POST /engine/release": OPERATORS,
  "GET /engine/state": VIEWERS,
  "POST /events": OPERATORS,
  "GET /events": VIEWERS,
  "POST /events/move": OPERATORS,
  "GET /events/series": VIEWERS,
  "GET /events/settings": VIEWERS,
  "PATCH /events/settings": OPERATORS,
  "GET /findings": VIEWERS,
  "GET /findings/:id": VIEWERS,
  "GET /findings/:id/report": VIEWERS,
  "POST /findings/:id/acknowledge": OPERATORS,
  "POST /findings/:id/mute": OPERATORS,
  "POST /findings/:id/remedies/:remedy": OPERATORS,
  "POST /findings/:id/unmute": OPERATORS,
  "GET /jobs": VIEWERS,
  "POST /jobs": PRODUCERS,
  "GET /jobs/:id": VIEWERS,
  "PATCH /jobs/:id": OPERATORS,
  "POST /jobs/:id/cancel": OPERATORS,
  "POST /jobs/:id/end-wait": OPERATORS,
  "GET /jobs/:id/fan-out": VIEWERS,
  "POST /jobs/:id/kill": OPERATORS,
  "GET /jobs/:id/rerun": VIEWERS,
  "POST /jobs/:id/rerun": OPERATORS,
  "POST /jobs/:id/rerun-failed": OPERATORS,
  "POST /jobs/:id/run-now": OPERATORS,
  "GET /jobs/:id/stack": VIEWERS,
  "POST /jobs/:id/profile": OPERATORS,
  "GET /jobs/:id/steps": VIEWERS,
  "GET /jobs/:id/targets": VIEWERS,
  "GET /jobs/:id/undo": VIEWERS,
  "POST /jobs/:id/undo": OPERATORS,
  "POST /jobs/batch": PRODUCERS,
  "GET /jobs/counts": VIEWERS,
  "GET /jobs/failures": VIEWERS,
  "GET /jobs/search-index": VIEWERS,
  "GET /metrics": VIEWERS,
  "GET /nodes": VIEWERS,
  "POST /nodes/:name/drain": OPERATORS,
  "POST /nodes/:name/pause": OPERATORS,
  "POST /nodes/:name/restart": OPERATORS,
  "POST /nodes/:name/resume": OPERATORS,
  "GET /openapi.json": VIEWERS,
  "GET /overrides": VIEWERS,
  "GET /overview": VIEWERS,
  "GET /pools": VIEWERS,
  "PATCH /pools/:name": OPERATORS,
  "GET /queues": VIEWERS,
  "PATCH /queues/:name": OPERATORS,
  "POST /records/:table": OPERATORS,
  "GET /recipient-domains": VIEWERS,
  "PATCH /recipient-domains": ADMINS,
  "GET /reports": VIEWERS_AND_ANALYSTS,
  "POST /reports": OPERATORS_AND_ANALYSTS,
  "GET /reports/:name": VIEWERS_AND_ANALYSTS,
  "PATCH /reports/:name": OPERATORS_AND_ANALYSTS,
  "DELETE /reports/:name": OPERATORS_AND_ANALYSTS,
  "POST /reports/:name/restore": OPERATORS_AND_ANALYSTS,
  "GET /reports/:name/versions": VIEWERS_AND_ANALYSTS,
  "POST /reports/preview": OPERATORS_AND_ANALYSTS,
  "GET /rules": VIEWERS,
  "GET /rules/:name": VIEWERS,
  "DELETE /rules/:name": OPERATORS,
  "POST /rules/:name/activate": OPERATORS,
  "POST /rules/:name/deactivate": OPERATORS,
  "GET /rules/:name/impact": VIEWERS,
  "POST /rules/:name/remove": OPERATORS,
  "GET /schedules/forecast": VIEWERS_AND_ANALYSTS,
  "GET /schedules/preview": VIEWERS_AND_ANALYSTS,
  "GET /series": VIEWERS,
  "GET /look-back": VIEWERS,
  "GET /look-back/jobs": VIEWERS,
  "GET /look-back/markers": VIEWERS,
  "GET /look-back/tasks/:name": VIEWERS,
  "POST /messages": PRODUCERS,
  "GET /messages": VIEWERS,
  "POST /session": ANYONE,
  "GET /session": VIEWERS_AND_ANALYSTS,
  "DELETE /session": VIEWERS_AND_ANALYSTS,
  "POST /session/password": VIEWERS_AND_ANALYSTS,
  "GET /sessions": VIEWERS_AND_ANALYSTS,
  "DELETE /sessions/:id": VIEWERS_AND_ANALYSTS,
  "GET /shared-schedules": VIEWERS_AND_ANALYSTS,
  "POST /shared-schedules": OPERATORS,
  "GET /shared-schedules/:name": VIEWERS_AND_ANALYSTS,
  "PATCH /shared-schedules/:name": OPERATORS,
  "DELETE /shared-schedules/:name": OPERATORS,
  "POST /shared-schedules/:name/pause": OPERATORS,
  "POST /shared-schedules/:name/resume": OPERATORS,
  "GET /stream": VIEWERS_AND_ANALYSTS,
  "GET /subscriptions": VIEWERS_AND_ANALYSTS,
  "POST /subscriptions": OPERATORS_AND_ANALYSTS,
  "GET /subscriptions/:id": VIEWERS_AND_ANALYSTS,
  "PATCH /subscriptions/:id": OPERATORS_AND_ANALYSTS,
  "DELETE /subscriptions/:id": OPERATORS_AND_ANALYSTS,
  "POST /subscriptions/:id/backfill": OPERATORS_AND_ANALYSTS,
  "POST /subscriptions/:id/pause": OPERATORS_AND_ANALYSTS,
  "POST /subscriptions/:id/resume": OPERATORS_AND_ANALYSTS,
  "POST /subscriptions/dry-run": OPERATORS_AND_ANALYSTS,
  "POST /subscriptions/:id/dry-run": OPERATORS_AND_ANALYSTS,
  "POST /subscriptions/:id/run-now": OPERATORS_AND_ANALYSTS,
  "POST /subscriptions/:id/test": OPERATORS_AND_ANALYSTS,
  "POST /subscriptions/test": OPERATORS_AND_ANALYSTS,
  "GET /subscriptions/test-address": OPERATORS_AND_ANALYSTS,
  "GET /subscriptions/counts": VIEWERS_AND_ANALYSTS,
  "GET /subscriptions/export": VIEWERS_AND_ANALYSTS,
  "POST /subscriptions/hand-over": OPERATORS,
  "POST /subscriptions/import": OPERATORS_AND_ANALYSTS,
  "GET /tasks": VIEWERS,
  "GET /tasks/:name": VIEWERS,
  "PATCH /tasks/:name": OPERATORS,
  "GET /tokens": ADMINS,
  "POST /tokens": ADMINS,
  "DELETE /tokens/:id": ADMINS,
  "GET /transactions": VIEWERS,
  "GET /transactions/semaphores": VIEWERS,
  "GET /users": ADMINS,
  "POST /users": ADMINS,
  "PATCH /users/:name": ADMINS,
  "DELETE /users/:name": ADMINS,
};

const routes = await loadRoutes(features);

let db: TestDatabase;
let box: LocalConsole;

beforeAll(async () => {
  db = await createTestDatabase();
  box = await startLocalConsole(db.url);
});
afterAll(async () => {
  await box.stop();
  await db.drop();
});

test("every route has a rule in the table, and every rule a route", () => {
  expect(Object.keys(WHO_MAY_CALL).sort()).toEqual(
    routes.map(({ method, path }) => `${method} ${path}`).sort(),
  );
});

test("the console and the stream know each resource that an analyst may read", () => {
  const read = routes.filter(
    ({ method, path, analysts }) => analysts && method === "GET" && path !== "/stream",
  );
  expect(ANALYST_RESOURCES).toEqual(expect.arrayContaining(read.map(({ path }) => path.split("/")[1])));
});

test.each(CALLERS)("%s is admitted to just the routes that the table says", async (caller) => {
  const created = caller !== "anonymous" && (await box.api.post("/tokens", { name: caller, role: caller }));
  const headers = created ? { authorization: `Bearer ${created.token}` } : undefined;
  const [found, expected] = [{}, {}] as [Record<string, unknown>, Record<string, unknown>];

  for (const [name, callers] of Object.entries(WHO_MAY_CALL)) {
    const [method, path = ""] = name.split(" ");
    // Nothing has this id or name, so a call that is admitted ends as a 400 or a 404.
    const reply = await fetch(`${box.url}/api/v1${path.replace(/:\w+/g, "999999")}`, { method, headers });
    await reply.body?.cancel();
    found[name] = [401, 403, 500].includes(reply.status) ? reply.status : "admitted";
    expected[name] = callers.includes(caller) ? "admitted" : caller === "anonymous" ? 401 : 403;
  }
  expect(found).toEqual(expected);

  const page = await fetch(`${box.url}/queues`, { headers, redirect: "manual" });
  expect(page.status).toBe(VIEWERS.includes(caller) ? 200 : 303);
});
