import { afterAll, beforeAll, expect, test } from "vitest";
import { publishCatalogue } from "../config/catalogue";
import { configData, parseConfig } from "../features/parse-config";
import { createApiClient } from "../test-support/api-client";
import { createTestDatabase } from "../test-support/database";
import { startLocalConsole } from "../test-support/local-console";

let db, server, mine, theirs;
beforeAll(async () => {
  db = await createTestDatabase();
  const config = { queues: { mail: { concurrency: 2 } }, tasks: [{ name: "send", queue: "mail", run() {} }] };
  await publishCatalogue(db.sql, configData(parseConfig(config)), "1");
  server = await startLocalConsole(db.url);
  mine = server.api;
  theirs = createApiClient(server.url, (await mine.post("/tokens", { name: "other", role: "admin" })).token);
  await mine.post("/users", { name: "on-call", role: "viewer" });
});
afterAll(async () => {
  await server.stop();
  await db.drop();
});

const lastAudit = async () => (await mine.get("/audit?limit=1")).items[0];

test.each([
  ["/queues/mail", "concurrency", 2, 5, null],
  ["/queues/mail", "prefetch", "auto", 7, "none"],
  ["/tasks/send", "rateLimit", null, { max: 5, per: 1000 }, { max: 9, per: 1000 }],
  ["/engine", "maxRunning", null, 5, 9],
  ["/events/settings", "retryWait", 1000, 5000, 9000],
  ["/users/on-call", "role", "viewer", "operator", "admin"],
])("an edit of %s's %s is refused if another came first", async (path, field, seen, other, wanted) => {
  await theirs.patch(path, { [field]: other, expected: { [field]: seen } });
  const row = await lastAudit();

  const { status, body } = await mine.request("PATCH", path, {
    [field]: wanted,
    expected: { [field]: seen },
  });
  expect([status, body.error.current]).toEqual([409, { [field]: other }]);
  expect(body.error.message).toMatch(new RegExp(`^${field}: was changed to .+ meanwhile$`));
  expect(await lastAudit()).toEqual(row);

  await mine.patch(path, { [field]: wanted, expected: body.error.current });
  expect(await lastAudit()).toMatchObject({ before: { [field]: other }, after: { [field]: wanted } });
});

test("another field's change stands, and the same change twice is no conflict", async () => {
  const [seen] = (await mine.get("/pools")).items.filter(({ name }) => name === "default");
  const expected = { workers: seen.workers, burst: seen.burst };
  await theirs.patch("/pools/default", { burst: 9 });
  for (const api of [theirs, mine])
    expect(await api.patch("/pools/default", { workers: 99, expected })).toMatchObject({
      workers: 99,
      burst: 9,
    });

  const refused = await mine.request("PATCH", "/pools/default", {
    workers: 3,
    reset: ["burst"],
    expected: { burst: seen.burst },
  });
  expect(refused.body.error.message).toBe("burst: was changed to 9 by token:other meanwhile");
  expect((await mine.get("/pools")).items).toContainEqual(expect.objectContaining({ workers: 99, burst: 9 }));
});

test("of edits that come at once from one view, one is saved", async () => {
  const replies = await Promise.all(
    [11, 12, 13, 14, 15, 16].map((retryCount) =>
      mine.request("PATCH", "/events/settings", { retryCount, expected: { retryCount: 5 } }),
    ),
  );
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409, 409, 409]);
});
