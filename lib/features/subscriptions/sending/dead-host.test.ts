// @module-tag slow
import { expect, onTestFinished, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { findingsApi } from "../../../test-support/findings-api";
import { findJobs } from "../../../test-support/jobs";
import { startLocalConsole } from "../../../test-support/local-console";
import { startWebhookReceiver } from "../../../test-support/receivers";
import { RENDER_TABLE, reportConfig } from "../../../test-support/report-project";
import { until } from "../../../test-support/until";
import { rerunDeliveries } from "../deliveries/rerun-deliveries";

async function start(deliveries, more) {
  const engine = await createEngine(reportConfig({ retries: undefined, backoff: "1h", ...deliveries }, more));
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
  const subscribe = (name, receiver = hooks) =>
    engine.box.subscriptions.upsert({
      name,
      cron: "0 0 1 1 *",
      task: "report",
      deadline: "1s",
      destination: { type: "webhook", url: `${receiver.url}/${name}` },
    });
  const deliver = async (name, receiver) =>
    api.post(`/subscriptions/${await subscribe(name, receiver)}/run-now`);
  const waiting = (count) =>
    until(
      `${count} wait to resend`,
      async () =>
        (await findJobs(engine.sql, { state: "scheduled" })).filter(({ failures }) => failures).length ===
        count,
      80_000,
    );
  const retryAll = () =>
    api.post("/bulk", { target: "deliveries", action: "retry", filter: { retrying: true } });
  return { engine, api, findings: findingsApi(api), hooks, deliver, waiting, retryAll };
}

const QUICK_FINDINGS = { findings: { interval: 100, closeAfter: 0 } };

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

test("each dead host has a finding of its own, whose remedies leave the others alone", async () => {
  const { api, findings, deliver, waiting } = await start({}, QUICK_FINDINGS);
  const receivers = await Promise.all(Array.from({ length: 7 }, () => startWebhookReceiver()));
  onTestFinished(() => Promise.all(receivers.map((each) => each.stop())));
  const hosts = receivers.map(({ url }) => new URL(url).host);
  const fail = (n) => (receivers[n].answers.set(`/to${n}`, 503), deliver(`to${n}`, receivers[n]));
  const raised = (n) => findings.raised("missed-deliveries", new RegExp(`retried at ${hosts[n]}\\. .*503`));

  await fail(0);
  const first = await raised(0);
  for (const n of [1, 2, 3, 4, 5, 6]) await fail(n).then(() => n < 5 && raised(n));
  await findings.raised(
    "missed-deliveries",
    new RegExp(`^Deliveries to ${hosts[5]} and ${hosts[6]} are past`),
  );
  expect((await raised(0)).id).toBe(first.id);

  expect((await findings.apply(first, "give-up-deliveries")).message).toBe("Began to give up 1 delivery.");
  await findings.closed(first);
  await waiting(6);
  const givenUp = (await api.get("/deliveries?cause=given-up")).items;
  expect(givenUp.map(({ name }) => name)).toEqual(["to0"]);
  expect((await api.get(`/deliveries?destination=${hosts[0]}`)).items).toEqual(givenUp);
});

test("a send that waits for a silent host is no stuck job, which a guard would kill", async () => {
  const { api, findings, hooks, deliver } = await start(
    { webhook: { allowHosts: ["127.0.0.1"], timeout: "4m" } },
    { ...QUICK_FINDINGS, stuckAfter: "1s" },
  );
  hooks.answers.set("/mute", () => {});
  await deliver("mute");
  await until("it is being sent", () => hooks.requests("/mute").length === 1);
  // A job that hangs later shows that the send has been looked at, and for long enough.
  const destination = { type: "webhook", url: hooks.url };
  const hanging = { name: "hang", cron: "0 0 1 1 *", task: "report", params: { hang: true }, destination };
  await api.post(`/subscriptions/${(await api.post("/subscriptions", hanging)).id}/run-now`);
  await findings.raised("stuck-job", /^Task report/);
  expect((await findings.open()).filter(({ kind }) => kind === "stuck-job")).toHaveLength(1);
});
