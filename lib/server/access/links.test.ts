import { expect, onTestFinished, test } from "vitest";
import { readMigrations } from "../../../db/migrations";
import { createLog } from "../../runtime/logger";
import { createApiClient } from "../../test-support/api-client";
import { runCli, spawnConsole, TEST_TOKEN } from "../../test-support/cli";
import { createTestDatabase } from "../../test-support/database";
import { startLocalConsole } from "../../test-support/local-console";
import { until } from "../../test-support/until";
import { startChores } from "../chores";
import { createLinkToken } from "./links";
import { hashPassword } from "./password";

const PASSWORD = "a long enough password";
const env = { SIGNALBOX_TOKEN: undefined };

async function database() {
  const db = await createTestDatabase();
  onTestFinished(db.drop);
  return db;
}

async function local(settings = {}) {
  const db = await database();
  const box = await startLocalConsole(db.url, settings);
  onTestFinished(box.stop);
  const link = async () => (await createLinkToken(db.sql, "console", TEST_TOKEN)).token;
  return { ...db, box, link };
}

async function start(databaseUrl: string) {
  const server = await spawnConsole({ databaseUrl, env });
  onTestFinished(async () => void (await server.stop()));
  const [, signIn] = await server.waitForOutput(/Sign in: (.*)\n/);
  return { ...server, signIn };
}

/** The cookie that a sign-in gives, if it is accepted. */
async function signIn(url: string, body: object) {
  const reply = await createApiClient(url).request("POST", "/session", body);
  return reply.headers.getSetCookie()[0]?.split(";")[0];
}

const tokenOf = (link: string) => new URL(link).searchParams.get("token");
const asBrowser = (url, cookie, method = "GET", path = "/session", body?) =>
  createApiClient(url).request(method, path, body, { cookie });
const refused = (what, ask) => until(`${what} is refused`, async () => (await ask()).status === 401);

test("a link ends after its lifetime, and the session that it opened goes on", async () => {
  const { sql, box, link } = await local();
  const [token] = [await link(), await link()];
  const cookie = await signIn(box.url, { token });
  await sql`
    update signalbox.access_token
    set created_at = created_at - interval '31 minutes', expires_at = expires_at - interval '31 minutes'`;
  expect(await signIn(box.url, { token })).toBeUndefined();
  await refused("the token", () => createApiClient(box.url, token).request("GET", "/session"));

  const chores = startChores(sql, createLog("chores"));
  await until("the unused link is deleted", async () => (await box.api.get("/tokens")).items.length < 2);
  await chores.stop();
  expect((await asBrowser(box.url, cookie)).status).toBe(200);
  await box.api.delete(`/tokens/${(await box.api.get("/tokens")).items[0].id}`);
  expect((await asBrowser(box.url, cookie)).status).toBe(401);
});

test.each(["added", "promoted"])("links and their sessions end when the first admin is %s", async (how) => {
  const { sql, box, link } = await local();
  const token = await link();
  const [own, other] = [await signIn(box.url, { token }), await signIn(box.url, { token })];
  const byAdminToken = await signIn(box.url, { token: TEST_TOKEN });
  await box.api.post("/users", { name: "ann", role: "operator" });
  expect((await asBrowser(box.url, other)).status).toBe(200);

  await (how === "added"
    ? asBrowser(box.url, own, "POST", "/users", { name: "lead", role: "admin" })
    : asBrowser(box.url, own, "PATCH", "/users/ann", { role: "admin" }));
  expect(await signIn(box.url, { token })).toBeUndefined();
  expect((await createApiClient(box.url, token).request("GET", "/session")).status).toBe(401);
  const statuses = [other, own, byAdminToken].map(
    async (cookie) => (await asBrowser(box.url, cookie)).status,
  );
  expect(await Promise.all(statuses)).toEqual([401, 200, 200]);
  expect(
    await sql`select from signalbox.session where expires_at <= now() + interval '30 minutes'`,
  ).toHaveLength(1);
  expect((await box.api.get("/audit?action=user")).items[0].detail).toEqual({
    linksEnded: 1,
    sessionsEnded: 1,
  });
});

test("once there is an admin a console prints no link, and the command prints one", async () => {
  const { url: databaseUrl } = await database();
  const first = await start(databaseUrl);
  const byLink = createApiClient(first.url, tokenOf(first.signIn));
  await byLink.get("/session");
  await runCli(["users", "add", "lead", "--role", "admin", "--no-password"], { databaseUrl });
  await refused("the first link", () => byLink.request("GET", "/session"));

  const second = await start(databaseUrl);
  expect(second.signIn).toBe("with your name and password, or with a link from `signalbox users link`");
  const { stdout } = await runCli(["users", "link"], { databaseUrl, env });
  const reply = await fetch(stdout.trim(), { redirect: "manual" });
  const { body } = await asBrowser(
    second.url,
    reply.headers.getSetCookie()[0].split(";")[0],
    "GET",
    "/audit?action=token",
  );
  expect(body.items).toMatchObject([{ actor: expect.stringMatching(/^cli:/), target: "sign-in link" }]);
});

test.each([
  ["viewer", 200],
  ["admin", 401],
])("the upgrade ends a link that had no expiry. With a %s, its session gets %i", async (role, status) => {
  const { sql, box, link } = await local();
  const token = await link();
  const cookie = await signIn(box.url, { token });
  await sql`update signalbox.access_token set expires_at = null`;
  await sql`insert into signalbox.account (name, role) values ('ann', ${role})`;
  const { statements } = readMigrations()[10];
  for (const statement of statements.filter((each) => each.includes("access_token")))
    await sql.unsafe(statement);
  expect(await signIn(box.url, { token })).toBeUndefined();
  expect((await asBrowser(box.url, cookie)).status).toBe(status);
});

test("nobody acts under a built-in actor's name", async () => {
  const sso = {
    SIGNALBOX_TRUSTED_PROXIES: "127.0.0.1",
    SIGNALBOX_SSO_HEADER: "x-user",
    SIGNALBOX_SSO_ROLE: "viewer",
  };
  const { sql, box } = await local(sso);
  for (const name of ["admin", "Admin", "ａｄｍｉｎ", "anonymous", "config", "library", "signalbox"]) {
    const { status, body } = await box.api.request("POST", "/users", { name, role: "viewer" });
    expect([status, body.error.message], name).toEqual([
      400,
      expect.stringContaining("Signalbox itself acts under"),
    ]);
  }
  const proxied = await createApiClient(box.url).request("GET", "/session", undefined, {
    "x-user": "config",
  });
  expect(proxied.body.actor).toBe("user:config");
  const { token } = await box.api.post("/tokens", { name: "admin", role: "viewer" });
  expect((await createApiClient(box.url, token).get("/session")).actor).toBe("token:admin");

  // As an earlier release allowed.
  await sql`insert into signalbox.account (name, role, password_hash) values ('admin', 'viewer', ${await hashPassword(PASSWORD)})`;
  const cookie = await signIn(box.url, { name: "admin", password: PASSWORD });
  await asBrowser(box.url, cookie, "POST", "/session/password", {
    current: PASSWORD,
    password: `${PASSWORD}!`,
  });
  expect((await box.api.get("/audit?actor=user:admin")).items).toMatchObject([
    {
      action: "user.change-password",
      before: { credential: "password" },
      after: { credential: "new password" },
    },
    { action: "session.sign-in" },
  ]);
});

test("a console starts on a read-only database, and sessions and tokens still read", async () => {
  const { sql, url } = await database();
  const first = await start(url);
  const token = tokenOf(first.signIn);
  const cookie = await signIn(first.url, { token });
  await first.stop();
  // So that each is due to have its use noted.
  await sql`update signalbox.session set last_seen_at = now() - interval '1 hour'`;
  await sql`update signalbox.access_token set last_seen_at = null`;
  await sql.unsafe(`alter database ${new URL(url).pathname.slice(1)} set default_transaction_read_only = on`);

  const second = await start(url);
  expect(second.signIn).toContain("until the database takes writes again");
  for (const path of ["/session", "/sessions", "/jobs", "/overview"]) {
    expect((await asBrowser(second.url, cookie, "GET", path)).status, path).toBe(200);
    await createApiClient(second.url, token).get(path);
  }
  expect((await fetch(`${second.url}/queues`, { headers: { cookie }, redirect: "manual" })).status).toBe(200);
});
