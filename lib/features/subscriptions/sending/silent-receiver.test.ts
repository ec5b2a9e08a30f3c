// @module-tag slow
import { expect, onTestFinished, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { startWebhookReceiver } from "../../../test-support/receivers";
import { RENDER_TABLE, reportConfig } from "../../../test-support/report-project";
import { until } from "../../../test-support/until";
import { rerunDelivery } from "../deliveries/rerun-deliveries";
import { runNow } from "../scheduling/run-by-hand";

test("a silent receiver holds only its share of the sends, first tries and reruns alike", async () => {
  const [silent, healthy] = await Promise.all([startWebhookReceiver(), startWebhookReceiver()]);
  const pools = { default: { workers: 1, burst: 0 }, deliveries: { jobsPerWorker: 3 } };
  const webhook = { allowHosts: ["127.0.0.1"], timeout: "4m" };
  const engine = await createEngine(reportConfig({ concurrency: 2, webhook }, { pools }));
  onTestFinished(async () => {
    await engine.stop();
    await Promise.all([silent.stop(), healthy.stop()]);
  });
  await engine.sql.unsafe(RENDER_TABLE);
  await engine.startNode();
  async function deliver(url) {
    const destination = { type: "webhook", url } as const;
    const subscription = { name: url, cron: "0 0 1 1 *", task: "report", destination };
    return runNow(engine.sql, await engine.box.subscriptions.upsert(subscription));
  }

  silent.answers.set("/0", 403);
  const refused = await deliver(`${silent.url}/0`);
  await engine.job(refused.jobId, "failed");
  for (const path of ["/0", "/1", "/2", "/3", "/4"]) silent.answers.set(path, () => {});
  for (const path of ["/1", "/2", "/3", "/4"]) await deliver(silent.url + path);
  await engine.statesAre("signalbox.send", { running: 2, ready: 2 });
  const rerun = await rerunDelivery(engine.sql, refused.id);

  await deliver(`${healthy.url}/in`);
  await until("the other host has its report", () => healthy.accepted("/in").length === 1);
  expect((await engine.job(rerun.jobId, "ready")).waitingFor).toMatchObject({
    reason: "key-limit",
    message: expect.stringContaining(new URL(silent.url).host),
  });
});
