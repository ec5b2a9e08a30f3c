import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { addAnalyst } from "../../../test-support/analysts";
import { runCli } from "../../../test-support/cli";
import { createEngine } from "../../../test-support/engine";
import { startLocalConsole } from "../../../test-support/local-console";
import { startMailReceiver, startWebhookReceiver } from "../../../test-support/receivers";

const config = (url) => `export default {
  pools: { default: { workers: 1, burst: 0 } },
  deliveries: { smtp: { url: "${url}", from: "reports@example.com" }, webhook: { allowHosts: ["127.0.0.1"] } },
  reports: [{ name: "customers", sql: "select * from (values ('x', 'bad'), ('y', 'y@example.com'), ('z', 'z@example.com')) c (customer, \\"to\\")" }],
  tasks: [
    { name: "sales", report: true, run({ customer = "all", fail, none }, ctx) {
      if (fail) throw new Error(fail);
      return none ? [] : [{ customer, due: ctx.delivery.dueAt }];
    } },
    { name: "period", report: true, run: ({ customer }, ctx) => [{ customer, period: ctx.delivery.scheduledFor }] },
    { name: "plain", run: () => ({ filename: "plain.txt", body: "Plain" }) },
  ],
};`;
const REAL = { type: "email", to: "to@example.com", cc: "cc@example.com", bcc: "bcc@example.com" };

let engine, box, api, mail, hooks;
beforeAll(async () => {
  [mail, hooks] = await Promise.all([startMailReceiver(), startWebhookReceiver()]);
  engine = await createEngine(config(mail.url));
  [box] = await Promise.all([startLocalConsole(engine.url), engine.startNode()]);
  api = box.api;
});
afterAll(async () => {
  await Promise.all([box.stop(), mail.stop(), hooks.stop()]);
  await engine.stop();
});

const subscribe = (name, more) =>
  api.post("/subscriptions", { name, cron: "0 0 1 1 *", task: "sales", destination: REAL, ...more });
const unsaved = (body) => api.post("/subscriptions/test", { task: "sales", destination: REAL, ...body });
const refusal = async (client, path, body) => (await client.request("POST", path, body)).body.error?.message;
const attached = ({ attachments }) => Buffer.from(attachments[0].content).toString();

test("a test has the unsaved changes, reaches only the tester, and leaves only an audit row", async () => {
  const { id } = await subscribe("Sales");
  const body = { to: "me@example.com", params: { customer: "EU" }, dueAt: "2030-01-31T08:30:00Z" };
  expect(await api.post(`/subscriptions/${id}/test`, body)).toMatchObject({
    sent: true,
    filename: "Sales.csv",
  });
  const [got] = mail.mailTo("me@example.com");
  expect(got).toMatchObject({ subject: "[Test] Sales", recipients: ["me@example.com"] });
  expect(JSON.stringify(got.headers)).not.toMatch(/(to|cc)@example/);
  expect(attached(got)).toContain("EU,2030-01-31");
  expect((await api.get("/deliveries")).items).toEqual([]);
  expect((await api.get("/audit?action=subscription.test")).items[0]).toMatchObject({
    target: id,
    detail: { to: "me@example.com" },
  });
});

test("a data-driven test is of the first good row, or of the one that is asked for", async () => {
  const input = {
    to: "rows@example.com",
    format: "html",
    forEach: { task: "customers" },
    destination: { ...REAL, body: "Dear {customer}" },
  };
  const outcomes = [];
  for (const row of [undefined, 3, 1, 4]) outcomes.push(await unsaved({ ...input, row }));
  expect(outcomes).toMatchObject([
    { sent: true, row: 2 },
    { sent: true, row: 3 },
    { sent: false, row: 1, cause: "bad-row" },
    { sent: false, error: "The list has 3 rows" },
  ]);
  expect(
    mail.mailTo("rows@example.com").map(({ html }) => /Dear (\w)[^]*<td>(\w)</.exec(html).slice(1)),
  ).toEqual([
    ["y", "y"],
    ["z", "z"],
  ]);
  expect(mail.asked.filter((address) => /^(y|z|to|cc|bcc)@/.test(address))).toEqual([]);
});

test("a test that is not sent says why, and fails no job", async () => {
  mail.refusals.set("gone@example.com", 550);
  const to = "why@example.com";
  expect([
    await unsaved({ to, params: { fail: "No such table" } }),
    await unsaved({ to, params: { none: true } }),
    await unsaved({ to: "gone@example.com" }),
  ]).toMatchObject([
    { sent: false, cause: "render-failed", error: "No such table" },
    { sent: false, cause: "no-rows" },
    { sent: false, cause: "smtp-550" },
  ]);
  expect((await api.get("/jobs?state=failed")).items).toEqual([]);
});

test("the command mails a webhook's report, and the webhook gets nothing", async () => {
  await subscribe("Hook", { task: "plain", destination: { type: "webhook", url: `${hooks.url}/real` } });
  const { stdout } = await runCli(["subscriptions", "test", "Hook", "--to", "cli@example.com"], {
    databaseUrl: engine.url,
  });
  expect(stdout).toContain("Sent a test to cli@example.com");
  expect([attached(mail.mailTo("cli@example.com")[0]), hooks.requests("/real")]).toEqual(["Plain", []]);
});

test("the address is the caller's last, or their name, and an analyst tests only reports", async () => {
  const [ann, bob] = await Promise.all([addAnalyst(box, "ann@example.com"), addAnalyst(box, "bob")]);
  expect((await ann.post("/subscriptions/test", { task: "sales" })).to).toBe("ann@example.com");
  await ann.post("/subscriptions/test", { task: "sales", to: "home@example.com" });
  expect(await ann.get("/subscriptions/test-address")).toEqual({ to: "home@example.com" });
  expect(await refusal(bob, "/subscriptions/test", { task: "sales" })).toContain("to: give the address");
  expect(await refusal(ann, "/subscriptions/test", { task: "plain" })).toContain("only to reports");
});

test("two addresses, one outside the allowed domains, and a paused task are refused", async () => {
  await api.patch("/recipient-domains", { domains: ["example.com"] });
  await api.patch("/tasks/plain", { paused: true });
  onTestFinished(async () => {
    await api.patch("/recipient-domains", { domains: [] });
    await api.patch("/tasks/plain", { paused: false });
  });
  const why = (to, task = "sales") => refusal(api, "/subscriptions/test", { task, to });
  expect(await why("a@example.com, b@example.com")).toContain("is not one email address");
  expect(await why("a@example.org")).toContain("is outside");
  expect(await why("a@example.com", "plain")).toContain("is paused");
});

test("a test and a dry run of a run that a day off has moved are for its own period", async () => {
  // 1 April 2090 is a Saturday.
  const [dueAt, period] = ["2090-03-31T09:00:00.000Z", "2090-04-01T09:00:00.000Z"];
  const moved = { cron: "0 9 1 * *", onHoliday: "before" };
  await unsaved({ ...moved, task: "period", dueAt, format: "json", to: "moved@example.com" });
  expect(JSON.parse(attached(mail.mailTo("moved@example.com")[0]))).toEqual([{ period }]);
  const body = { ...moved, task: "sales", destination: REAL, forEach: { task: "period" } };
  const { rows } = await api.post(`/subscriptions/dry-run?dueAt=${dueAt}`, body);
  expect(rows).toMatchObject([{ values: { period } }]);
});

test("a test is refused, as a delivery is, if the task reads none of the row", async () => {
  expect(
    await unsaved({ task: "plain", forEach: { task: "customers" }, to: "deaf@example.com" }),
  ).toMatchObject({
    sent: false,
    cause: "columns-unused",
  });
});
