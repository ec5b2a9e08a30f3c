import { afterAll, beforeAll, expect, test } from "vitest";
import type { NodeProcess } from "../../../test-support/cli";
import { createEngine, type Engine } from "../../../test-support/engine";
import { findingsApi, type FindingsApi } from "../../../test-support/findings-api";
import { startLocalConsole, type LocalConsole } from "../../../test-support/local-console";
import { startWebhookReceiver, type WebhookReceiver } from "../../../test-support/receivers";
import { RENDER_TABLE, reportConfig } from "../../../test-support/report-project";
import { until } from "../../../test-support/until";

const YEARLY = "0 0 1 1 *";

let engine: Engine;
let node: NodeProcess;
let local: LocalConsole;
let hooks: WebhookReceiver;
let findings: FindingsApi;

beforeAll(async () => {
  engine = await createEngine(reportConfig({}, { findings: { interval: 100, closeAfter: 0, herdSize: 50 } }));
  await engine.sql.unsafe(RENDER_TABLE);
  [node, hooks] = await Promise.all([engine.startNode(), startWebhookReceiver()]);
  local = await startLocalConsole(engine.url);
  findings = findingsApi(local.api);
});

afterAll(async () => {
  await Promise.all([local.stop(), hooks.stop()]);
  await engine.stop();
});

async function subscribe(name: string, path: string, more: object = {}): Promise<string> {
  const destination = { type: "webhook", url: hooks.url + path };
  return (
    await local.api.post("/subscriptions", { name, cron: YEARLY, task: "report", destination, ...more })
  ).id;
}

const runNow = (id: string): Promise<unknown> => local.api.post(`/subscriptions/${id}/run-now`);

test("failed deliveries give one finding to a cause, and the remedy sends just that cause's", async () => {
  hooks.answers.set("/expired", 403).set("/gone", 410);
  for (const name of ["North", "South", "West"]) await runNow(await subscribe(name, "/expired"));
  await runNow(await subscribe("Old", "/gone"));
  const expired = await findings.raised(
    "failed-deliveries",
    /^3 deliveries of 3 subscriptions have failed at 127.*403/,
  );
  const gone = await findings.raised("failed-deliveries", /^1 delivery of Old has failed.*410/);
  expect((await findings.open()).filter(({ kind }) => kind === "failed-deliveries")).toHaveLength(2);

  hooks.answers.clear();
  await findings.apply(expired, "rerun-deliveries");
  await findings.closed(expired);
  await until("all three arrive", () => hooks.accepted("/expired").length === 3);
  await findings.apply(gone, "dismiss-deliveries");
  await findings.closed(gone);
  expect(hooks.accepted("/gone")).toEqual([]);
});

test("a report that throws is one finding with its line, and not a failing task too", async () => {
  for (let n = 0; n < 6; n++)
    await runNow(await subscribe(`Broken ${n}`, "/unused", { params: { fail: "No data" } }));
  const line = engine.project.lineOf("signalbox.config.ts", "params.fail");
  const finding = await findings.raised(
    "failed-deliveries",
    new RegExp(`^6 .* in task report, at .*config.ts:${line}. No data`),
  );
  expect((await findings.open()).map(({ kind }) => kind)).toEqual(["failed-deliveries"]);
  await findings.apply(finding, "dismiss-deliveries");
  await findings.closed(finding);
});

test("a delivery that waits past its deadline is reported until it arrives", async () => {
  await local.api.patch("/tasks/report", { paused: true });
  await engine.obeyed([node.name]);
  await runNow(await subscribe("Urgent", "/urgent", { deadline: "1s" }));
  const finding = await findings.raised(
    "missed-deliveries",
    /^1 delivery of Urgent is undelivered past the deadline/,
  );
  await local.api.patch("/tasks/report", { paused: false });
  await findings.closed(finding);
  expect(hooks.accepted("/urgent")).toHaveLength(1);
});

test("a herd is found before it runs, and spreading it keeps the due times", async () => {
  const rows = Array.from(
    { length: 60 },
    (_, n) => `Branch ${n},30 8 1 2 *,UTC,report,,webhook,${hooks.url}/branch`,
  );
  const csv = ["name,cron,timezone,task,params,type,to", ...rows].join("\n");
  await local.api.request("POST", "/subscriptions/import", csv, { "content-type": "text/csv" });
  const finding = await findings.raised(
    "schedule-herd",
    /^60 subscriptions, such as Branch 0, all start at \w+ 08:30 UTC/,
  );
  expect((await findings.apply(finding, "spread-subscriptions")).message).toBe(
    "Spread 60 subscriptions over 2 min.",
  );
  await findings.closed(finding);
  expect(
    await engine.sql`select distinct next_due_at from signalbox.subscription where name like 'Branch%'`,
  ).toHaveLength(1);
});

test("with no node, an occurrence past its deadline is reported before it has a record, and after", async () => {
  await node.stop();
  const id = await subscribe("Hourly", "/hourly", { cron: "0 * * * *", catchUp: "none" });
  // As if the node had been down for three hours.
  await engine.sql`update signalbox.subscription set next_due_at = next_due_at - interval '3 hours' where id = ${id}`;
  const finding = await findings.raised(
    "missed-deliveries",
    /^Hourly has not run by the deadline, since no node is running/,
  );
  expect((await local.api.get(`/deliveries?subscription=${id}`)).items).toEqual([]);

  node = await engine.startNode();
  expect((await findings.raised("missed-deliveries", /^[23] deliveries of Hourly were missed/)).id).toBe(
    finding.id,
  );
  await findings.apply(finding, "rerun-deliveries");
  await findings.closed(finding);
  await until("all arrive", () => hooks.accepted("/hourly").length >= 3);
});
