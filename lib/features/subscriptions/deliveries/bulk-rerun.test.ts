import { afterAll, beforeAll, expect, test } from "vitest";
import { spawnConsole } from "../../../test-support/cli";
import { createEngine } from "../../../test-support/engine";
import { startWebhookReceiver } from "../../../test-support/receivers";
import { RENDER_TABLE, reportConfig } from "../../../test-support/report-project";
import { until } from "../../../test-support/until";
import { deliverySummarySchema } from "../model/deliveries";

let engine, server, api, hooks;

beforeAll(async () => {
  [hooks, engine] = await Promise.all([startWebhookReceiver(), createEngine(reportConfig())]);
  await engine.sql.unsafe(RENDER_TABLE);
  [server] = await Promise.all([spawnConsole({ databaseUrl: engine.url }), engine.startNode()]);
  api = server.api;
});
afterAll(async () => {
  await Promise.all([server.stop(), hooks.stop()]);
  await engine.stop();
});

async function failures(name, years) {
  hooks.answers.set(`/${name}`, 403);
  const destination = { type: "webhook", url: `${hooks.url}/${name}` };
  const { id } = await api.post("/subscriptions", { name, cron: "0 0 1 1 *", task: "report", destination });
  await api.post(`/subscriptions/${id}/backfill`, {
    from: "2000-01-01T00:00:00Z",
    to: `${2000 + years}-01-01T00:00:00Z`,
  });
  await until(
    "all have failed",
    async () => (await api.get(`/deliveries?subscription=${id}&state=failed`)).items.length === years,
  );
  return id;
}
const start = (filter, more = {}) =>
  api.post("/bulk", { target: "deliveries", action: "rerun", filter, ...more });
const outcome = ({ id }) =>
  until("the rerun has ended", async () => {
    const bulk = await api.get(`/bulk/${id}`);
    const outcomes = await api.get(`/bulk/${id}/deliveries`);
    return bulk.state === "done" && outcomes.pending === 0 && { ...bulk, ...outcomes };
  });
const years = (path) =>
  hooks
    .accepted(path)
    .map(({ body }) => JSON.parse(body).dueAt.slice(0, 4))
    .sort();

test("a bulk rerun takes a time window or only the latest, counts what arrived, and delivers once for two presses", async () => {
  const subscription = await failures("bulk", 6);
  const summary = deliverySummarySchema.parse(
    await api.get(`/deliveries/summary?subscription=${subscription}`),
  );
  expect(summary.causes).toMatchObject([{ state: "failed", cause: "http-403", count: 6, subscriptions: 1 }]);
  expect(await outcome(await start({ subscription }))).toMatchObject({
    done: 6,
    arrived: 0,
    failedAgain: 6,
  });

  hooks.answers.delete("/bulk");
  const latest = () => start({ subscription, state: "failed" }, { options: { latestOnly: true } });
  expect(await outcome(await latest())).toMatchObject({ total: 6, done: 1, skipped: 5, arrived: 1 });
  expect(await outcome(await latest())).toMatchObject({ done: 0 });
  expect(years("/bulk")).toEqual(["2005"]);

  const window = { subscription, from: "2001-01-01T00:00:00Z", to: "2004-01-01T00:00:00Z" };
  const [one, other] = await Promise.all([1, 2].map(async () => outcome(await start(window))));
  expect([one.done + other.done, one.skipped + other.skipped]).toEqual([3, 3]);
  expect(years("/bulk")).toEqual(["2001", "2002", "2003", "2005"]);
});

test("a paced one outlives its console, and counts rows that expire meanwhile as skipped", async () => {
  const subscription = await failures("paced", 5);
  hooks.answers.delete("/paced");
  const bulk = await start({ subscription }, { perSecond: 0.01 });
  await until("the first has arrived", () => years("/paced").length === 1);
  await server.kill();
  await engine.sql`delete from signalbox.delivery where subscription_id = ${subscription} and due_at >= '2003-01-01Z'`;
  expect(years("/paced")).toEqual(["2000"]);

  await engine.sql`update signalbox.bulk set per_second = 1000, next_at = now()`;
  server = await spawnConsole({ databaseUrl: engine.url });
  api = server.api;
  expect(await outcome(bulk)).toMatchObject({ total: 5, done: 3, skipped: 2, arrived: 3, failedAgain: 0 });
});
