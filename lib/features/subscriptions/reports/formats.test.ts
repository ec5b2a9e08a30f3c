import { readdirSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { startWebhookReceiver } from "../../../test-support/receivers";
import { NEW_YEAR } from "../../../test-support/report-desk";
import { until } from "../../../test-support/until";
import { getDelivery, getReport } from "../deliveries/list-deliveries";
import { rerunDelivery } from "../deliveries/rerun-deliveries";
import { updateSubscription, upsertSubscription } from "../saving/save-subscription";
import { runNow } from "../scheduling/run-by-hand";

const CONFIG = `
const rows = ({ count = 1 }) => Array.from({ length: count }, (_, id) => ({ id, at: new Date(0) }));
export default {
  pools: { default: { workers: 1, burst: 0 } },
  tasks: [
    { name: "rows", report: true, run: rows },
    { name: "list", run: rows },
    { name: "edited", report: true, async run(params, { sql }) {
      await sql\`update signalbox.subscription set format = 'html' where task = 'edited'\`;
      return rows(params);
    } },
  ],
  deliveries: { webhook: { allowHosts: ["127.0.0.1"] } },
};`;

let engine, hooks;
beforeAll(async () => {
  [engine, hooks] = await Promise.all([createEngine(CONFIG), startWebhookReceiver()]);
  await engine.startNode();
});
afterAll(() => Promise.all([hooks.stop(), engine.stop()]));

const ended = ({ id }) =>
  until(`delivery ${id} has ended`, () =>
    getDelivery(engine.sql, id).then((d) => d.state !== "pending" && d),
  );
const subscribe = (name, more) => {
  const destination = { type: "webhook", url: `${hooks.url}/${name}` };
  return upsertSubscription(engine.sql, { name, cron: NEW_YEAR, task: "rows", destination, ...more });
};
const run = async ({ id }) => ended(await runNow(engine.sql, id));
const deliver = async (name, more) => run(await subscribe(name, more));
const reportOf = ({ id }) => getReport(engine.sql, id);

test("rows are CSV in the subscription's zone, and another task's array is JSON", async () => {
  const csv = await reportOf(await deliver("tokyo", { timezone: "Asia/Tokyo" }));
  expect([csv.filename, String(csv.body)]).toEqual(["tokyo.csv", "\ufeffid,at\r\n0,1970-01-01 09:00:00\r\n"]);
  const json = await reportOf(await deliver("list", { task: "list", params: { count: 0 }, format: "xlsx" }));
  expect([json.filename, String(json.body)]).toEqual(["list.json", "[]"]);
});

test("no rows make a skipped delivery, unless skipEmpty is false", async () => {
  const params = { count: 0 };
  expect(await deliver("none", { params })).toMatchObject({ state: "skipped", cause: "no-rows" });
  expect(await deliver("anyway", { params, skipEmpty: false })).toMatchObject({ state: "delivered" });
});

test("only a table that fits a mail is inline", async () => {
  for (const [count, inline] of [
    [1, true],
    [1000, true],
    [10_000, false],
  ]) {
    const delivery = await deliver(`table-${count}`, { format: "html", params: { count } });
    expect(await reportOf(delivery)).toMatchObject({ filename: `table-${count}.html`, inline });
  }
});

test.each([1, 1000, 20_000])("a rerun of %i rows renders again for a new format", async (count) => {
  hooks.answers.set(`/again-${count}`, 400);
  const subscription = await subscribe(`again-${count}`, { params: { count } });
  const delivery = await run(subscription);
  const rerun = async () => reportOf(await ended(await rerunDelivery(engine.sql, delivery.id)));
  const { version } = await reportOf(delivery);
  expect(await rerun()).toMatchObject({ version });
  await updateSubscription(engine.sql, subscription.id, { format: "xlsx" }, "ops");
  expect(await rerun()).toMatchObject({ filename: `again-${count}.xlsx` });
});

test("a format that changes during the render is the one that is sent", async () => {
  await deliver("edited", { task: "edited" });
  const sent = hooks.requests("/edited");
  expect(sent.map(({ headers }) => headers["content-type"])).toEqual(["text/html; charset=utf-8"]);
});

test("a subscription from before formats still sends JSON once its task is a report", async () => {
  const subscription = await subscribe("earlier", {});
  const folder = new URL("../../../../db/migrations/", import.meta.url);
  const migration = readdirSync(folder).find((name) => name.endsWith("_report_format.sql"));
  const [, update] = readFileSync(new URL(migration, folder), "utf8").split("--> statement-breakpoint");
  await engine.sql.unsafe(update);
  const { filename, body } = await reportOf(await run(subscription));
  expect([filename, String(body)]).toEqual(["earlier.json", '[{"id":0,"at":"1970-01-01T00:00:00.000Z"}]']);
});
