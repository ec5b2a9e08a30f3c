import { createHmac } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";
import { startLocalConsole, type LocalConsole } from "../../../test-support/local-console";
import {
  startMailReceiver,
  startWebhookReceiver,
  type MailReceiver,
  type WebhookReceiver,
} from "../../../test-support/receivers";
import { until } from "../../../test-support/until";
import type { Finding } from "../../findings/model/api";
import { parseConfig } from "../../parse-config";
import type { Alert } from "../model/api";
import { queueAlerts } from "../queue-alerts";
import { publishAlerts } from "../stored-settings";

const SECRET = "a secret, in plain text";

let database: TestDatabase;
let hooks: WebhookReceiver;
let mail: MailReceiver;
/** Only the first two have the secrets. */
let consoles: [LocalConsole, LocalConsole, LocalConsole];
let findings = 0;

beforeAll(async () => {
  [database, hooks, mail] = await Promise.all([
    createTestDatabase(),
    startWebhookReceiver(),
    startMailReceiver(),
  ]);
  const config = parseConfig({
    deliveries: { smtp: { url: mail.url, from: "alerts@example.com" } },
    alerts: {
      channels: [
        {
          name: "Signed",
          type: "webhook",
          url: `${hooks.url}/signed`,
          secret: { env: "SECRET" },
          kinds: ["stuck-job"],
        },
        { name: "Chat", type: "slack", url: { env: "SLACK_URL" }, kinds: ["stuck-job"] },
        { name: "Mail", type: "email", to: "ops@example.com", kinds: ["stuck-job"] },
        {
          name: "Pager",
          type: "webhook",
          url: `${hooks.url}/pager`,
          minSeverity: "critical",
          kinds: ["no-node"],
        },
      ],
      heartbeat: { url: `${hooks.url}/beat`, every: "1h" },
    },
  });
  await publishAlerts(database.sql, config);
  const env = { SECRET, SLACK_URL: `${hooks.url}/slack/T0KEN` };
  const start = (given?: typeof env): Promise<LocalConsole> => startLocalConsole(database.url, given);
  consoles = [await start(env), await start(env), await start()];
});

afterAll(async () => {
  await Promise.all([...consoles, hooks, mail].map((each) => each.stop()));
  await database.drop();
});

function newFinding(fields: Partial<Finding>): Finding {
  const at = new Date().toISOString();
  return {
    id: String(++findings + 1000),
    kind: "no-node",
    state: "open",
    severity: "critical",
    cause: "test",
    subject: { type: "task", name: "report" },
    summary: "It is stuck.",
    evidence: { facts: [], links: [] },
    remedies: [],
    applied: [],
    runbook: "",
    openedAt: at,
    seenAt: at,
    clearingSince: null,
    closedAt: null,
    acknowledged: null,
    mutedUntil: null,
    mutedBy: null,
    ...fields,
  };
}

const open = (finding: Finding): Promise<void> => queueAlerts(database.sql, { type: "opened", finding });
const close = (finding: Finding): Promise<void> =>
  queueAlerts(database.sql, { type: "closed", finding: { ...finding, closedAt: new Date().toISOString() } });
const drained = (): Promise<unknown> =>
  until(
    "the outbox is empty",
    async () => !(await database.sql`select from signalbox.alert where state = 'pending'`).length,
  );
const paged = (finding: Finding): string[] =>
  hooks
    .accepted("/pager")
    .map(({ body }) => JSON.parse(String(body)) as Alert)
    .flatMap((alert) => (alert.finding?.id === finding.id ? alert.type : []));

test("each kind of channel gets one alert from three processes, with users' text as text", async () => {
  const name = "<!channel> @here *b* [a](http://b.example)\r\nBcc: other@example.com";
  const finding = newFinding({
    kind: "stuck-job",
    subject: { type: "rule", name },
    summary: `Rule ${name} is stuck.`,
  });
  const slackBefore = hooks.requests("/slack/T0KEN").length;
  await open(finding);
  await open(finding);
  await drained();

  const [signed, ...repeats] = hooks.requests("/signed");
  const { "webhook-id": id, "webhook-timestamp": at, "webhook-signature": signature } = signed?.headers ?? {};
  expect(repeats).toEqual([]);
  expect(signature).toBe(
    `v1,${createHmac("sha256", SECRET).update(`${id}.${at}.${signed?.body}`).digest("base64")}`,
  );
  expect(JSON.parse(String(signed?.body))).toMatchObject({
    type: "finding.opened",
    finding: { subject: { name } },
  });

  const slack = hooks
    .requests("/slack/T0KEN")
    .slice(slackBefore)
    .map(({ body }) => JSON.parse(String(body)));
  expect(slack).toHaveLength(1);
  expect(slack[0].text).not.toMatch(/<!|@here|\]\(/);
  expect(slack[0].blocks[1].text).toMatchObject({
    type: "plain_text",
    text: expect.stringContaining("&lt;!channel&gt;"),
  });

  const mails = mail.mailTo("ops@example.com");
  expect(mails).toMatchObject([
    {
      recipients: ["ops@example.com"],
      subject: expect.stringMatching(/^\[Signalbox\] Critical: Stuck job \(<!channel>/),
    },
  ]);
  expect([mails[0]?.bcc, mails[0]?.html]).toEqual([undefined, undefined]);
  expect(paged(finding)).toEqual([]);
});

test("a refused opening is tried again under one id, and its closing waits for it", async () => {
  hooks.answers.set("/pager", 503);
  const before = hooks.requests("/pager").length;
  const finding = newFinding({});
  await open(finding);
  await close(finding);
  const pager = await until("the refusal is shown", async () => {
    const { items } = await consoles[0].api.get("/alerts/channels");
    return items.find((each) => each.name === "Pager" && each.last?.error);
  });
  expect(pager).toMatchObject({ pending: 2, last: { error: expect.stringContaining("503") } });
  hooks.answers.delete("/pager");
  await drained();
  expect(paged(finding)).toEqual(["finding.opened", "finding.closed"]);
  const ids = hooks
    .requests("/pager")
    .slice(before)
    .map(({ headers }) => headers["webhook-id"]);
  expect(new Set(ids.slice(0, -1)).size).toBe(1);
  expect(ids.at(-1)).not.toBe(ids[0]);
});

test("a channel hears of a finding once it passes the filters unmuted, and of no closing without that", async () => {
  const [slight, worsening] = [newFinding({ severity: "warning" }), newFinding({ severity: "warning" })];
  const [muted, unmuted] = [
    newFinding({ mutedUntil: "2100-01-01T00:00:00Z" }),
    newFinding({ mutedUntil: "2100-01-01T00:00:00Z" }),
  ];
  for (const finding of [slight, worsening, muted, unmuted]) await open(finding);
  await queueAlerts(database.sql, { type: "escalated", finding: { ...worsening, severity: "critical" } });
  await queueAlerts(database.sql, { type: "unmuted", finding: { ...unmuted, mutedUntil: null } });
  for (const finding of [slight, worsening, muted]) await close(finding);
  await drained();
  expect([slight, worsening, muted, unmuted].map(paged)).toEqual([
    [],
    ["finding.opened", "finding.closed"],
    [],
    ["finding.opened"],
  ]);
});

test("a process that lacks a secret is named, and no secret is stored or shown", async () => {
  const items = await until("the third console has told what it lacks", async () => {
    const { items } = await consoles[0].api.get("/alerts/channels");
    return items[0].problems.length > 0 && items;
  });
  expect(items[0]).toMatchObject({
    name: "Chat",
    to: "$SLACK_URL",
    problems: [expect.stringMatching(/SLACK_URL is not set for the console on/)],
  });
  expect(await consoles[2].api.post("/alerts/channels/Chat/test")).toEqual({
    sent: false,
    error: "The environment variable SLACK_URL is not set in this process",
  });
  expect(await consoles[0].api.post("/alerts/channels/Chat/test")).toEqual({ sent: true, error: null });
  const stored =
    await database.sql`select c.*, s.* from signalbox.alert_channel c, signalbox.alert_settings s`;
  expect(JSON.stringify([stored, items])).not.toMatch(/T0KEN|plain text/);
});

test("an admin adds and removes channels, which reach only allowed hosts", async () => {
  const { api } = consoles[0];
  const channel = {
    name: "Own",
    type: "webhook",
    url: `${hooks.url}/own-T0KEN`,
    secret: `whsec_${"hidden00".repeat(4)}`,
  };
  expect(await api.post("/alerts/channels", channel)).toMatchObject({ signed: true, to: `${hooks.url}/…` });
  expect((await api.request("POST", "/alerts/channels", channel)).status).toBe(409);
  expect(
    (await api.request("POST", "/alerts/channels", { ...channel, name: "B", url: { env: "SLACK_URL" } }))
      .status,
  ).toBe(400);
  expect((await api.post("/alerts/channels/Own/test")).error).toMatch(/not a public address/);
  expect(hooks.requests("/own-T0KEN")).toEqual([]);
  expect(JSON.stringify(await api.get("/audit"))).not.toMatch(/T0KEN|hidden/);
  expect((await api.request("DELETE", "/alerts/channels/Pager")).body.error.message).toMatch(
    /is in the config/,
  );
  await api.delete("/alerts/channels/Own");
  expect((await api.request("POST", "/alerts/channels/Own/test")).status).toBe(404);
});

test("the heartbeat is pinged once each time that it is due", async () => {
  await until("the first ping", async () => (await consoles[0].api.get("/alerts/heartbeat")).last);
  expect(hooks.requests("/beat")).toHaveLength(1);
  await database.sql`update signalbox.alert_settings set heartbeat_at = now() - interval '1 hour'`;
  await until("the next ping", () => hooks.requests("/beat").length === 2);
  expect(await consoles[0].api.get("/alerts/heartbeat")).toMatchObject({ last: { error: null } });
});

test.each([
  [
    { channels: [{ name: "a", type: "slack", url: "https://chat.example/T0KEN" }] },
    /url: a Slack URL is a secret/,
  ],
  [
    { channels: [{ name: "a", type: "webhook", url: "https://a.example", secret: "T0KEN" }] },
    /secret: this is a secret/,
  ],
  [
    { channels: [{ name: "a", type: "slack", url: { env: "https://chat.example/T0KEN" } }] },
    /name of an environment variable/,
  ],
  [{ channels: [{ name: "a", type: "slack", url: undefined }] }, /channels\[0\]\.url/],
  [{ channels: [{ name: "a", type: "email", to: "a@example.com" }] }, /Set alerts\.smtp/],
  [
    { smtp: { url: "smtp://u:T0KEN@mail.example", from: "a@example.com" } },
    /a URL with a password is a secret/,
  ],
  [
    { guards: [{ name: "a", kind: "failing-task", remedy: "deactivate-rules" }] },
    /Did you mean "deactivate-rule"/,
  ],
])("a config with %j is refused, without repeating a secret", (alerts, message) => {
  const parse = (): unknown =>
    parseConfig({
      alerts,
      deliveries: { smtp: { url: "smtp://u:T0KEN@mail.example", from: "a@example.com" } },
    });
  expect(parse).toThrow(message);
  expect(parse).not.toThrow(/T0KEN/);
});
