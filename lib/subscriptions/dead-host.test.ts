import { expect, onTestFinished, test } from "vitest";
import { createEngine } from "../testing/engine";
import { startLocalConsole } from "../testing/local-console";
import { startWebhookReceiver } from "../testing/receivers";
import { RENDER_TABLE, reportConfig } from "../testing/report-project";
import { until } from "../testing/until";
import { rerunDeliveries } from "./rerun-deliveries";

async function start(deliveries) {
  const engine = await createEngine(reportConfig({ retries: undefined, backoff: "1h", ...deliveries }));
  await engine.sql.unsafe(RENDER_TABLE);
  const [hooks, local] = await Promise.all([
    startWebhookReceiver(),
    startLocalConsole(engine.url),
    engine.startNode(),
  ]);
  onTestFinished(async () => {
    await Promise.all([local.stop(), hooks.stop()]);
    await engine.stop();
  });
  const { api } = local;
  const subscribe = (name) =>
    engine.box.subscriptions.upsert({
      ...{ name, cron: "0 0 1 1 *", task: "report" },
      destination: { type: "webhook", url: `${hooks.url}/${name}` },
    });
  const deliver = async (name) => api.post(`/subscriptions/${await subscribe(name)}/run-now`);
  const waiting = (count) =>
    until(
      `${count} wait to resend`,
      async () =>
        (await engine.sql`select from signalbox.job where state = 'scheduled' and failures > 0`).length ===
        count,
      80_000,
    );
  const retryAll = () =>
    api.post("/bulk", { target: "deliveries", action: "retry", filter: { retrying: true } });
  return { engine, hooks, deliver, waiting, retryAll };
}

test("at one send at a time, a retry holds up no other, and a first try goes ahead of those that are due", async () => {
  const { engine, hooks, deliver, waiting, retryAll } = await start({ concurrency: 1 });
  hooks.answers.set("/old", 503);
  for (let n = 0; n < 3; n++) await deliver("old");
  await waiting(3);

  const unanswered = [];
  hooks.answers.set("/old", (response) => unanswered.push(response));
  await retryAll();
  await until("one retry is under way", () => unanswered.length === 1);
  await deliver("new");
  await engine.statesAre("signalbox.send", { running: 1, ready: 3 });
  unanswered[0].writeHead(503).end();
  await until("the next retry is under way", () => unanswered.length === 2);
  expect(hooks.accepted("/new")).toHaveLength(1);
});

test("more deliveries than a node sends at once wait out a dead host, and each arrives once when they are retried", async () => {
  const { engine, hooks, deliver, waiting, retryAll } = await start();
  hooks.answers.set("/pile", 503);
  const { id } = await deliver("pile");
  await engine.sql`
    insert into signalbox.delivery (subscription_id, name, due_at, late_at, origin, state)
    select subscription_id, name, due_at - n * interval '1 minute', late_at, 'catch-up', 'missed'
    from signalbox.delivery, generate_series(1, 299) n where id = ${id}`;
  await rerunDeliveries(
    engine.sql,
    (await engine.sql`select id from signalbox.delivery where state = 'missed'`).map((row) => row.id),
  );
  await waiting(300);

  hooks.answers.clear();
  expect(await retryAll()).toMatchObject({ total: 300, skipped: 0 });
  await until(
    "all are delivered",
    async () => (await engine.sql`select from signalbox.delivery where state = 'delivered'`).length === 300,
    80_000,
  );
  const ids = hooks.accepted("/pile").map(({ headers }) => headers["webhook-id"]);
  expect([ids.length, new Set(ids).size, hooks.requests("/pile").length]).toEqual([300, 300, 600]);
}, 180_000);
