import { afterAll, beforeAll, expect, test } from "vitest";
import { features } from "../../features";
import { createTestDatabase, type TestDatabase } from "../../test-support/database";
import { startLocalConsole, type LocalConsole } from "../../test-support/local-console";
import { loadRoutes } from "../routes";
import { CALLERS, WHO_MAY_CALL } from "./who-may-call";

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

test("every route has a rule in who-may-call.ts, and every rule a route", () => {
  expect(Object.keys(WHO_MAY_CALL).sort()).toEqual(
    routes.map(({ method, path }) => `${method} ${path}`).sort(),
  );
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
  expect(page.status).toBe(caller === "anonymous" || caller === "enqueue" ? 303 : 200);
});
