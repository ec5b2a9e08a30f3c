import { randomBytes } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, expect, test } from "vitest";
import { NEW_YEAR, startReportDesk } from "../../../test-support/report-desk";

const secretOf = (bytes) => `whsec_${randomBytes(bytes).toString("base64")}`;
const env = { PARTNER: secretOf(32), UNLISTED: secretOf(32), WEAK: "weak-value" };

let engine, api, hooks, webhook, subscribe, run, stop;
beforeAll(async () => {
  const settings = { allowHosts: ["127.0.0.1"], allowEnv: ["PARTNER", "WEAK", "UNSET"] };
  ({ engine, api, hooks, webhook, subscribe, run, stop } = await startReportDesk(
    { webhook: settings },
    { schedules: [] },
    env,
  ));
});
afterAll(() => stop());

const input = (name, secret) => ({
  name,
  cron: NEW_YEAR,
  task: "report",
  destination: webhook(`/${name}`, secret),
});
const load = (csv) => api.request("POST", "/subscriptions/import", csv, { "content-type": "text/csv" });
const verify = (path, secret, options) => {
  const { body, headers } = hooks.requests(path).at(-1);
  new Webhook(secret, options).verify(body, headers, { jsonParse: false });
};

test.each([
  ["a", /"whsec_" and then base64/],
  [secretOf(32).slice(6), /"whsec_" and then base64/],
  [secretOf(32).slice(0, -1), /"whsec_" and then base64/],
  [`whsec_${"a-b_".repeat(8)}`, /"whsec_" and then base64/],
  [secretOf(23), /24 to 64 bytes, not 23/],
  [secretOf(65), /24 to 64 bytes, not 65/],
  [{ env: "UNLISTED" }, /UNLISTED is not in deliveries.webhook.allowEnv/],
  [{ env: env.PARTNER }, /name of an environment variable, not its value/],
])(
  "bad secret %# is refused by the API, the library, an import and an alert channel",
  async (secret, why) => {
    const cells = typeof secret === "string" ? `${secret},` : `,${secret.env}`;
    const replies = [
      await api.request("POST", "/subscriptions", input("bad", secret)),
      await load(
        `name,cron,task,type,to,secret,secretEnv\nbad,${NEW_YEAR},report,webhook,${hooks.url},${cells}`,
      ),
      await api.request("POST", "/alerts/channels", { name: "bad", type: "webhook", url: hooks.url, secret }),
    ];
    for (const { status, body } of replies) {
      expect([status, body.error.message]).toEqual([400, expect.stringMatching(why)]);
      expect(body.error.message).not.toMatch(/whsec_\w/);
    }
    expect(replies[1].body.error.problems).toMatchObject([
      { row: 2, column: secret.env ? "secretEnv" : "secret" },
    ]);
    await expect(engine.box.subscriptions.upsert(input("bad", secret))).rejects.toThrow(why);
  },
);

test.each([24, 25, 26, 64])(
  "the reference verifier takes the signature of a key of %i bytes",
  async (bytes) => {
    const secret = secretOf(bytes);
    await run(await subscribe(`key${bytes}`, webhook("/key", secret)));
    expect(() => verify("/key", secret)).not.toThrow();
  },
);

test("a secret that was stored before the rule still signs, and may be given again", async () => {
  const old = await subscribe("old");
  await engine.sql`update signalbox.subscription set secret = 'a' where id = ${old.id}`;
  await engine.box.subscriptions.upsert({ ...input("old", "a"), deadline: "1h" });
  await api.patch(`/subscriptions/${old.id}`, { destination: webhook("/old") });
  expect((await load("name,secret\nold,a")).body).toMatchObject({ unchanged: 1 });
  await run(old);
  expect(() => verify("/old", "a", { format: "raw" })).not.toThrow();
  await expect(engine.box.subscriptions.upsert(input("old", "b"))).rejects.toThrow(/whsec_/);
});

test("a variable takes the place of a stored secret, signs, and survives an export and import", async () => {
  const stored = secretOf(32);
  const { id } = await subscribe("named", webhook("/named", stored));
  const named = await api.patch(`/subscriptions/${id}`, {
    destination: webhook("/named", { env: "PARTNER" }),
  });
  expect(named).toMatchObject({ hasSecret: true, secretEnv: "PARTNER" });
  const rows = await engine.sql`select * from signalbox.subscription where id = ${id}`;
  expect(JSON.stringify(rows)).not.toContain("whsec_");

  const csv = await api.get("/subscriptions/export?name=named");
  await api.delete(`/subscriptions/${id}`);
  expect((await load(csv)).body).toMatchObject({ created: 1 });
  const [imported] = (await api.get("/subscriptions?name=named")).items;
  await run(imported);
  expect(() => verify("/named", env.PARTNER)).not.toThrow();
  expect((await load(`name,secret,secretEnv\nnamed,${stored},PARTNER`)).status).toBe(400);
  expect(
    await api.patch(`/subscriptions/${imported.id}`, { destination: webhook("/named", null) }),
  ).toMatchObject({
    hasSecret: false,
    secretEnv: null,
  });
});

test.each([
  ["UNSET", /is not set/],
  ["WEAK", /"whsec_" and then base64/],
  ["UNLISTED", /not in deliveries.webhook.allowEnv/],
])("nothing is sent unsigned when the variable is %s", async (name, why) => {
  const subscription = await subscribe(name);
  await engine.sql`update signalbox.subscription set secret_env = ${name} where id = ${subscription.id}`;
  const failed = await run(subscription);
  expect(failed).toMatchObject({ cause: "secret-unavailable", error: expect.stringMatching(why) });
  expect([failed.error.includes(env.WEAK), hooks.requests(`/${name}`)]).toEqual([false, []]);
});

test("an alert channel that is added in the console signs with an allowed variable", async () => {
  const channel = { name: "Named", type: "webhook", url: `${hooks.url}/alert`, secret: { env: "PARTNER" } };
  expect(await api.post("/alerts/channels", channel)).toMatchObject({ signed: true });
  expect(await api.post("/alerts/channels/Named/test")).toEqual({ sent: true, error: null });
  expect(() => verify("/alert", env.PARTNER)).not.toThrow();
});
