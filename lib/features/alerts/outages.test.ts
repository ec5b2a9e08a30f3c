// @module-tag slow
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import type { NodeProcess } from "../../test-support/cli";
import { createEngine, type Engine } from "../../test-support/engine";
import { findingsApi } from "../../test-support/findings-api";
import { startLocalConsole, type LocalConsole } from "../../test-support/local-console";
import { startWebhookReceiver, type WebhookReceiver } from "../../test-support/receivers";
import { until } from "../../test-support/until";
import { features } from "../index";
import { runGuards } from "./guards";
import type { Alert } from "./model/api";
import { readSetup } from "./stored-settings";

let engine: Engine;
let hooks: WebhookReceiver;
let node: NodeProcess;

beforeAll(async () => {
  hooks = await startWebhookReceiver();
  engine = await createEngine(`export default {
    lease: "3s", shutdownGrace: 0, stuckAfter: "1s", publicUrl: "https://example.com/ops/",
    pools: { default: { workers: 1, burst: 0 }, rules: { workers: 2 } },
    queues: { rules: { pool: "rules" } },
    findings: { interval: 100, closeAfter: 0, failureCount: 2 },
    tasks: [
      { name: "hang", run: (_, ctx) => ctx.sleep("1h") },
      { name: "sync", queue: "rules", timeout: 100, retries: 0, run: (_, ctx) => ctx.sleep("1h") },
    ],
    rules: [{ name: "Sync", table: "public.item", on: ["insert"], task: "sync" }],
    alerts: {
      channels: [{ name: "Ops", type: "webhook", url: "${hooks.url}/ops" }],
      guards: [{ name: "Timeouts", kind: "failing-task", subject: "Sync", remedy: "deactivate-rule" }],
    },
  };`);
  await engine.sql`create table item (n integer)`;
  node = await engine.startNode({ name: "only" });
});

afterAll(async () => {
  await hooks.stop();
  await engine.stop();
});

const alerts = (type: Alert["type"], kind: string): Alert[] =>
  hooks
    .requests("/ops")
    .map(({ body }) => JSON.parse(String(body)) as Alert)
    .filter((alert) => alert.type === type && alert.finding?.kind === kind);

async function addConsole(): Promise<LocalConsole> {
  const added = await startLocalConsole(engine.url);
  onTestFinished(added.stop);
  return added;
}

test("a node alone alerts while its every worker is stuck, and again when that is over", async () => {
  const id = await engine.box.enqueue("hang");
  const opened = await until("the alert", () => alerts("finding.opened", "stuck-job")[0]);
  expect(opened.url).toBe(`https://example.com/ops/findings/${opened.finding?.id}`);
  await engine.kill(id);
  expect((await until("the all-clear", () => alerts("finding.closed", "stuck-job")[0])).title).toMatch(
    /^Resolved/,
  );
});

test("a guard deactivates a rule that keeps timing out, says so everywhere, and then cools down", async () => {
  const { api } = await addConsole();
  await engine.sql`insert into item values (1), (2)`;
  const closed = await until("the all-clear", () => alerts("finding.closed", "failing-task")[0]);
  expect(alerts("finding.opened", "failing-task")).toMatchObject([
    {
      text: expect.stringMatching(
        /^Rule Sync has timed out in 2 of its last 2 attempts at signalbox.config.ts:\d+/,
      ),
      notes: ['The guard "Timeouts" will apply "Deactivate the rule" now.'],
    },
  ]);
  expect(closed.notes).toEqual([
    'The guard "Timeouts" applied a remedy: Rule Sync is held.',
    "Its page offers: Rerun 2 jobs, Activate the rule, Dismiss them.",
  ]);
  expect((await api.get(`/findings/${closed.finding?.id}`)).applied).toMatchObject([
    { by: "guard:Timeouts" },
  ]);
  expect((await api.get("/audit?action=rule.deactivate")).items).toMatchObject([
    { actor: "guard:Timeouts", target: "Sync" },
  ]);

  await api.post("/rules/Sync/activate", {});
  const again = await until("it times out again", async () => {
    if (!(await engine.sql`select from signalbox.live_job`).length)
      await engine.sql`insert into item values (3), (4)`;
    return alerts("finding.opened", "failing-task")[1];
  });
  expect(again.notes[0]).toMatch(/will apply "Deactivate the rule" in (59 min|1 h)/);
  await runGuards(engine.sql, features, (await readSetup(engine.sql)).guards);
  expect(await engine.sql`select from signalbox.guard_run where guard = 'Timeouts'`).toHaveLength(1);
  expect((await api.get("/rules/Sync")).state).toBe("active");
  await api.post("/rules/Sync/deactivate", { kill: true, purge: true });
  await engine.drain();
});

test.each([1, 2])(
  "with the last node killed, %i console(s) open node-lost and send one alert",
  async (count) => {
    const [{ api }] = await Promise.all(Array.from({ length: count }, addConsole));
    await node.kill();
    const finding = await findingsApi(api).raised("node-lost");
    onTestFinished(async () => {
      node = await engine.startNode({ name: "only" });
      await findingsApi(api).closed(finding);
    });
    await until(
      "the outbox is empty",
      async () => !(await engine.sql`select from signalbox.alert where state = 'pending'`).length,
    );
    expect(
      alerts("finding.opened", "node-lost").filter((alert) => alert.finding?.id === finding.id),
    ).toHaveLength(1);
  },
);
