import { readdirSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { features } from "../../features";
import { createApiClient } from "../../test-support/api-client";
import { spawnConsole, TEST_TOKEN, type ConsoleProcess } from "../../test-support/cli";
import { createTestDatabase, type TestDatabase } from "../../test-support/database";
import { until } from "../../test-support/until";
import { loadRoutes } from "../routes";

const routes = await loadRoutes(features);

let db: TestDatabase;
let box: ConsoleProcess;

beforeAll(async () => {
  db = await createTestDatabase();
  await db.sql`select signalbox.enqueue('mail', '{"to": "confidential"}')`;
  box = await spawnConsole({ databaseUrl: db.url });
  await until(
    "its collector has reported",
    async () => (await db.sql`select from signalbox.collector`).length,
  );
});
afterAll(async () => {
  await box.stop();
  await db.drop();
});

const pages = readdirSync("app", { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith("page.tsx"))
  .map((file) => `/${file}`.replace(/\/\([^)]*\)|\/page\.tsx/g, "").replace(/\[\w+\]/g, "1") || "/");
const actions = routes.filter(({ method }) => method !== "GET");
const filled = (path) => path.replace(/:\w+/g, "1");
const cookieOf = (reply) => reply.headers.get("set-cookie").split(";")[0];
const open = (url, headers = {}) => fetch(url, { redirect: "manual", headers });

async function signIn({ url }, token = TEST_TOKEN) {
  return cookieOf(await createApiClient(url).request("POST", "/session", { token }));
}
async function statusWith({ url }, cookie) {
  return (await createApiClient(url).request("GET", "/session", undefined, { cookie })).status;
}

/** Every row of every table, but what the console writes unasked: its samples, findings, heartbeat and checks of the disk. */
async function contents(sql) {
  const tables = await sql`
    select tablename from pg_tables where schemaname = 'signalbox' and tablename not in ('queue_sample', 'queue_rollup', 'finding', 'finding_watch', 'write_check') order by 1`;
  const rows = tables.map(({ tablename }) =>
    tablename === "collector"
      ? sql`select to_jsonb(t) - 'reported_at' as t from signalbox.collector t`
      : sql`select t::text from signalbox.${sql(tablename)} t`,
  );
  return JSON.stringify(await Promise.all(rows));
}

describe("without a valid token", () => {
  test("no route reveals or changes anything", async () => {
    const cookieName = (await signIn(box)).split("=")[0];
    const before = await contents(db.sql);
    const credentials = [
      {},
      { authorization: "Bearer wrong" },
      { authorization: "Bearer " },
      { authorization: `Basic ${TEST_TOKEN}` },
      { cookie: `${cookieName}=wrong` },
      { cookie: `${cookieName}=${TEST_TOKEN}` },
    ];
    const guarded = [...routes.filter(({ role }) => role !== "public"), { method: "GET", path: "/no-such" }];
    for (const { method, path } of guarded) {
      for (const headers of credentials) {
        const reply = await createApiClient(box.url).request(method, filled(path), undefined, headers);
        expect([method, path, reply.status, reply.body]).toEqual([
          method,
          path,
          401,
          { error: { code: "unauthorized", message: expect.stringContaining("Bearer") } },
        ]);
      }
    }
    expect(await contents(db.sql)).toBe(before);
  });

  test("every page redirects to the sign-in page, which remembers it", async () => {
    expect(pages).toContain("/sign-in");
    for (const page of [...pages.filter((path) => path !== "/sign-in"), "/_next/image", "/no-such"]) {
      const reply = await open(`${box.url}${page}?q=a`, { rsc: "1" });
      expect([reply.status, reply.headers.get("location"), await reply.text()]).toEqual([
        303,
        `/sign-in?next=${encodeURIComponent(`${page}?q=a`)}`,
        "",
      ]);
    }
  });

  test.each(["/_next/static/../../audit", "/_next/static/%2e%2e/%2e%2e/audit", "/sign-in/../audit"])(
    "%s is not taken for an open path",
    async (path) => {
      const status = await new Promise((resolve) =>
        httpRequest(box.url, { path }, (reply) => resolve(reply.resume().statusCode)).end(),
      );
      expect(status).toBe(303);
    },
  );

  test("the health check answers, with the security headers", async () => {
    const reply = await open(`${box.url}/api/health`);
    expect([reply.status, await reply.json()]).toEqual([200, { status: "ok" }]);
    expect(Object.fromEntries(reply.headers)).toMatchObject({
      "cache-control": "no-store",
      "content-security-policy": expect.stringContaining("frame-ancestors 'none'"),
      "x-content-type-options": "nosniff",
    });
  });
});

describe("sessions", () => {
  test("a link trades its token for a cookie that scripts cannot read", async () => {
    const reply = await open(`${box.url}/sign-in?token=${TEST_TOKEN}&next=/queues`);
    expect([reply.status, reply.headers.get("location")]).toEqual([303, "/queues"]);
    expect(reply.headers.get("set-cookie")).toMatch(/; HttpOnly; SameSite=Lax$/);
    expect(cookieOf(reply)).not.toContain(TEST_TOKEN);
    expect(await statusWith(box, cookieOf(reply))).toBe(200);
    expect((await open(`${box.url}/queues`, { cookie: cookieOf(reply) })).status).not.toBe(303);
  });

  test("a wrong token gets no cookie", async () => {
    const link = await open(`${box.url}/sign-in?token=wrong`);
    expect([link.headers.get("location"), link.headers.get("set-cookie")]).toEqual([
      "/sign-in?failed=1",
      null,
    ]);
    const form = await createApiClient(box.url).request("POST", "/session", { token: "wrong" });
    expect([form.status, form.headers.get("set-cookie")]).toEqual([401, null]);
  });

  test("behind HTTPS the cookie is Secure", async () => {
    const reply = await open(`${box.url}/sign-in?token=${TEST_TOKEN}`, { "x-forwarded-proto": "https" });
    expect(reply.headers.get("set-cookie")).toMatch(/; Secure$/);
  });

  test.each([
    "https://other.invalid",
    "//other.invalid",
    "/\\other.invalid",
    "/.//other.invalid",
    "/\t/x.invalid",
  ])("signing in does not go on to %j", async (next) => {
    const link = await open(`${box.url}/sign-in?${new URLSearchParams({ token: TEST_TOKEN, next })}`);
    expect(link.headers.get("location")).toBe("/");
    expect((await box.api.post("/session", { token: TEST_TOKEN, next })).next).toBe("/");
  });

  test("signing out ends the session on the server, and both are audited", async () => {
    const cookie = await signIn(box);
    const reply = await createApiClient(box.url).request("DELETE", "/session", undefined, { cookie });
    expect(reply.headers.get("set-cookie")).toContain("Max-Age=0");
    expect(await statusWith(box, cookie)).toBe(401);
    const { items } = await box.api.get("/audit?action=session&limit=2");
    expect(items.map((entry) => entry.action)).toEqual(["session.sign-out", "session.sign-in"]);
  });

  test("a session expires", async () => {
    const cookie = await signIn(box);
    await db.sql`update signalbox.session set expires_at = now()`;
    expect(await statusWith(box, cookie)).toBe(401);
  });
});

describe("cross-site requests", () => {
  test("no action is taken for a page of another origin", async () => {
    const cookie = await signIn(box);
    const before = await contents(db.sql);
    const origins = [
      { origin: "https://other.invalid" },
      { origin: "http://127.0.0.1:1" },
      { origin: "null" },
      { "sec-fetch-site": "cross-site" },
      { "sec-fetch-site": "same-site" },
    ];
    for (const { method, path } of actions) {
      for (const headers of origins) {
        const reply = await createApiClient(box.url).request(
          method,
          filled(path),
          {},
          { cookie, ...headers },
        );
        expect([path, reply.status, reply.body.error.code]).toEqual([path, 403, "forbidden"]);
      }
    }
    expect(await contents(db.sql)).toBe(before);
  });

  test("the console's own pages may act, also behind a proxy that rewrites Host", async () => {
    const cookie = await signIn(box);
    const origin = "https://ops.invalid";
    for (const headers of [
      { origin: box.url },
      { origin, "sec-fetch-site": "same-origin" },
      { origin, "x-forwarded-host": "ops.invalid" },
    ]) {
      const reply = await createApiClient(box.url).request(
        "PATCH",
        "/jobs/1",
        { priority: 1 },
        { cookie, ...headers },
      );
      expect(reply.status).toBe(200);
    }
  });
});

test("without SIGNALBOX_TOKEN each start prints a working link, and only hashes are stored", async () => {
  const own = await createTestDatabase();
  const start = async () => {
    const started = await spawnConsole({ databaseUrl: own.url, env: { SIGNALBOX_TOKEN: undefined } });
    const [, link, token] = await started.waitForOutput(/Sign in: +(\S+token=(\S+))\n/);
    return { ...started, token, cookie: cookieOf(await open(link)) };
  };
  const first = await start();
  const second = await start();
  const configured = await spawnConsole({ databaseUrl: own.url });
  try {
    // Consoles of one database honour each other's tokens and sessions.
    expect(await createApiClient(second.url, first.token).get("/session")).toEqual({
      actor: "admin",
      role: "admin",
      via: "token",
    });
    expect(await statusWith(first, second.cookie)).toBe(200);
    await createApiClient(first.url).request("DELETE", "/session", undefined, { cookie: first.cookie });
    await until("the other console refuses it", async () => (await statusWith(second, first.cookie)) === 401);

    const stored = await contents(own.sql);
    for (const secret of [first.token, second.token, second.cookie.split("=")[1]]) {
      expect(stored).not.toContain(secret);
      expect(stored).not.toContain(Buffer.from(secret).toString("hex"));
    }

    // SIGNALBOX_TOKEN replaces them all, and is never printed.
    expect((await createApiClient(configured.url, first.token).request("GET", "/session")).status).toBe(401);
    expect(configured.output()).not.toContain(TEST_TOKEN);

    // One browser can be signed in to all three kinds of console on this host at once.
    const cookies = [second.cookie, await signIn(configured), await signIn(box)];
    expect(new Set(cookies.map((cookie) => cookie.split("=")[0])).size).toBe(3);
    for (const each of [second, configured, box])
      expect(await statusWith(each, cookies.join("; "))).toBe(200);
  } finally {
    await Promise.all([first.stop(), second.stop(), configured.stop()]);
    await own.drop();
  }
});
