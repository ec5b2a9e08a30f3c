import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { createApiClient } from "../../test-support/api-client";
import { TEST_TOKEN } from "../../test-support/cli";
import { createTestDatabase, type TestDatabase } from "../../test-support/database";
import { startLocalConsole, type LocalConsole } from "../../test-support/local-console";
import { until } from "../../test-support/until";
import { hashPassword } from "./password";
import { readAccessSettings } from "./settings";

const PASSWORD = "a long enough password";
const PROXIED = { SIGNALBOX_TRUSTED_PROXIES: "127.0.0.1" };

let db: TestDatabase;
let one: LocalConsole;
let other: LocalConsole;
let hash: string;

beforeAll(async () => {
  db = await createTestDatabase();
  [one, other, hash] = await Promise.all([
    startLocalConsole(db.url, PROXIED),
    startLocalConsole(db.url, PROXIED),
    hashPassword(PASSWORD),
  ]);
});
beforeEach(async () => {
  await db.sql`truncate signalbox.account, signalbox.access_token, signalbox.sign_in_throttle, signalbox.audit cascade`;
});
afterAll(async () => {
  await Promise.all([one.stop(), other.stop()]);
  await db.drop();
});

const ask = (box, headers, method = "GET", path = "/session", body = undefined) =>
  createApiClient(box.url).request(method, path, body, headers);
const guess = (box, name, password, headers = {}) =>
  ask(box, headers, "POST", "/session", { name, password });
const cookiesOf = (reply) => ({
  cookie: reply.headers
    .getSetCookie()
    .map((cookie) => cookie.split(";")[0])
    .join("; "),
});
const addUser = (name, role) =>
  db.sql`insert into signalbox.account (name, role, password_hash) values (${name}, ${role}, ${hash})`;
const refusedBy = (box, headers) =>
  until("it is refused", async () => (await ask(box, headers)).status === 401);
const audited = async (action) =>
  (await one.api.get(`/audit?action=${action}`)).items
    .map(({ actor, action, target, before, after }) => [actor, action, target, before, after])
    .reverse();

describe("users", () => {
  test("a change of role and a removal reach every console and its open streams, and are audited", async () => {
    await one.api.post("/users", { name: "On-Call", role: "operator", password: PASSWORD });
    expect((await db.sql`select password_hash from signalbox.account`)[0].password_hash).toMatch(
      /^scrypt\$32768\$/,
    );
    const headers = cookiesOf(await guess(one, "on-call", PASSWORD));
    expect((await ask(other, headers)).body).toEqual({ actor: "On-Call", role: "operator", via: "password" });
    const stream = await fetch(`${other.url}/api/v1/stream`, { headers });
    expect(stream.status).toBe(200);

    await one.api.patch("/users/on-call", { role: "viewer" });
    expect((await ask(one, headers, "POST", "/jobs/1/kill")).status).toBe(403);
    await until(
      "the other hears",
      async () => (await ask(other, headers, "POST", "/jobs/1/kill")).status === 403,
    );

    await one.api.delete("/users/on-call");
    await refusedBy(other, headers);
    await stream.text();
    expect(await audited("user")).toEqual([
      ["admin", "user.create", "On-Call", null, { role: "operator", credential: "password" }],
      ["admin", "user.set-role", "On-Call", { role: "operator" }, { role: "viewer" }],
      ["admin", "user.remove", "On-Call", { role: "viewer" }, null],
    ]);
  });

  test.each([
    [{ name: "TAKEN", role: "viewer" }, 409, "already named"],
    [{ name: "token:deploy", role: "viewer" }, 400, "colon"],
    [{ name: "new", role: "enqueue" }, 400, "viewer, operator, admin"],
    [{ name: "new", role: "viewer", password: "short" }, 400, "at least 12"],
  ])("%j is refused", async (body, status, cause) => {
    await addUser("taken", "viewer");
    const reply = await one.api.request("POST", "/users", body);
    expect([reply.status, reply.body.error.message]).toEqual([status, expect.stringContaining(cause)]);
  });

  test("the last admin stays, also when two go at once, unless the change is forced", async () => {
    await Promise.all([addUser("first", "admin"), addUser("second", "admin")]);
    await one.api.post("/users", { name: "cannot-sign-in", role: "admin" });
    const replies = await Promise.all([
      one.api.request("DELETE", "/users/first"),
      other.api.request("DELETE", "/users/second"),
    ]);
    expect(replies.map(({ status }) => status).sort()).toEqual([204, 409]);
    const last = `/users/${replies[0].status === 409 ? "first" : "second"}`;
    for (const patch of [{ role: "operator" }, { password: null }])
      expect((await one.api.request("PATCH", last, patch)).status).toBe(409);
    expect(await one.api.patch(`${last}?force=true`, { role: "operator" })).toMatchObject({
      role: "operator",
    });
  });

  test("a user sees and revokes only their own sessions, and a new password ends their others", async () => {
    await addUser("viewer", "viewer");
    const admin = cookiesOf(await ask(one, {}, "POST", "/session", { token: TEST_TOKEN }));
    const [here, there] = (await Promise.all([1, 2].map(() => guess(one, "viewer", PASSWORD)))).map(
      cookiesOf,
    );
    const own = (await ask(one, here, "GET", "/sessions")).body.items;
    expect(own.map(({ actor, current }) => `${actor} ${current}`).sort()).toEqual([
      "viewer false",
      "viewer true",
    ]);
    const admins = (await one.api.get("/sessions")).items.find(({ actor }) => actor === "admin");
    expect((await ask(one, here, "DELETE", `/sessions/${admins.id}`)).status).toBe(404);

    const change = (current) =>
      ask(one, here, "POST", "/session/password", { current, password: "another long password" });
    expect((await change("wrong")).status).toBe(400);
    expect((await change(PASSWORD)).status).toBe(204);
    expect([(await ask(one, here)).status, (await ask(one, there)).status]).toEqual([200, 401]);

    await ask(one, admin, "DELETE", `/sessions/${own.find(({ current }) => current).id}`);
    await refusedBy(other, here);
  });
});

describe("wrong passwords", () => {
  const from = (address) => ({ "x-forwarded-for": address });

  test("are throttled across consoles, alike for a name that exists and one that does not", async () => {
    await addUser("real", "operator");
    const burst = async (name) => {
      const replies = await Promise.all(
        [one, other, one, other, one, other, one].map((box) => guess(box, name, "wrong", from("192.0.2.1"))),
      );
      return replies
        .map(({ status, body }) => `${status} ${body.error.message.replace(/ in .*/, "")}`)
        .sort();
    };
    const real = await burst("real");
    expect(real.map((line) => parseInt(line))).toEqual([401, 401, 401, 401, 401, 429, 429]);
    expect(await burst("imagined")).toEqual(real);
    expect(
      JSON.stringify(await db.sql`select * from signalbox.audit, signalbox.sign_in_throttle`),
    ).not.toContain("imagined");

    // The right password is no way round, nor is an address that the client claims for itself.
    expect((await guess(one, "REAL", PASSWORD, from("192.0.2.9, 192.0.2.1"))).status).toBe(429);
    expect((await guess(one, "real", PASSWORD, from("192.0.2.9"))).status).toBe(200);
  });

  test("never keep out a browser that its user has signed in from, nor anyone for good", async () => {
    await addUser("real", "operator");
    const known = cookiesOf(await guess(one, "real", PASSWORD));
    // As after guesses from many addresses.
    await db.sql`update signalbox.sign_in_throttle set guesses = 20`;
    const refused = await guess(other, "real", PASSWORD, from("192.0.2.1"));
    expect([refused.status, Number(refused.headers.get("retry-after")) <= 300]).toEqual([429, true]);
    const forged = { cookie: known.cookie.replace(/_browser=./, "_browser=-.") };
    expect((await guess(other, "real", PASSWORD, forged)).status).toBe(429);
    expect((await guess(other, "real", PASSWORD, known)).status).toBe(200);

    await db.sql`update signalbox.sign_in_throttle set resets_at = now()`;
    expect((await guess(other, "real", PASSWORD)).status).toBe(200);
  });
});

test("an API token is shown once, notes its use, expires, and takes its sessions with it", async () => {
  const { id, token } = await one.api.post("/tokens", { name: "deploy", role: "operator", expiresIn: "1h" });
  const bearer = { authorization: `Bearer ${token}` };
  expect((await ask(other, bearer)).body).toEqual({ actor: "token:deploy", role: "operator", via: "token" });
  const [listed] = await until("its use is noted", async () => {
    const { items } = await one.api.get("/tokens");
    return items[0].lastUsedAt && items;
  });
  const stored =
    await db.sql`select t::text, encode(hash, 'escape'), a::text from signalbox.access_token t, signalbox.audit a`;
  expect(JSON.stringify([listed, stored])).not.toContain(token.slice(4));

  const session = cookiesOf(await ask(one, {}, "POST", "/session", { token }));
  expect((await ask(other, session)).body.role).toBe("operator");
  const brief = await one.api.post("/tokens", { name: "brief", role: "viewer", expiresIn: "1s" });
  await one.api.delete(`/tokens/${id}`);
  await Promise.all(
    [bearer, session, { authorization: `Bearer ${brief.token}` }].map((each) => refusedBy(other, each)),
  );

  const producer = await one.api.post("/tokens", { name: "shop", role: "enqueue" });
  expect((await ask(one, {}, "POST", "/session", { token: producer.token })).status).toBe(401);
});

describe("single sign-on", () => {
  const header = { SIGNALBOX_SSO_HEADER: "X-Forwarded-Email" };
  const as = (name) => ({ "x-forwarded-email": name });
  async function consoleWith(env) {
    const box = await startLocalConsole(db.url, env);
    onTestFinished(box.stop);
    return box;
  }

  test("the header counts only when it is configured, and only from a trusted proxy", async () => {
    await addUser("lead@example.com", "admin");
    const distant = await consoleWith({ ...header, SIGNALBOX_TRUSTED_PROXIES: "192.0.2.0/24" });
    const headers = { ...as("lead@example.com"), "x-forwarded-for": "192.0.2.1" };
    expect([(await ask(one, headers)).status, (await ask(distant, headers)).status]).toEqual([401, 401]);

    const behind = await consoleWith({ ...header, ...PROXIED });
    expect((await ask(behind, as("Lead@example.com"))).body).toEqual({
      actor: "lead@example.com",
      role: "admin",
      via: "sso",
    });
    expect((await ask(behind, as("new@example.com"))).status).toBe(401);
    const crossSite = { ...as("lead@example.com"), "sec-fetch-site": "cross-site" };
    expect((await ask(behind, crossSite, "POST", "/jobs/1/kill")).status).toBe(403);

    const open = await consoleWith({ ...header, ...PROXIED, SIGNALBOX_SSO_ROLE: "viewer" });
    expect((await ask(open, as("new@example.com"))).body.role).toBe("viewer");
    expect((await ask(open, as("token:deploy"))).status).toBe(401);
  });

  test.each([
    [header, "needs SIGNALBOX_TRUSTED_PROXIES"],
    [{ SIGNALBOX_TRUSTED_PROXIES: "0.0.0.0/0" }, "would trust every client"],
    [{ SIGNALBOX_TRUSTED_PROXIES: "proxy" }, "is not an address"],
    [{ SIGNALBOX_SSO_ROLE: "viewer" }, "needs SIGNALBOX_SSO_HEADER"],
  ])("%j stops the start", (env, cause) => {
    expect(() => readAccessSettings(env)).toThrow(cause);
  });
});
