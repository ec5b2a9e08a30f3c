import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { findingsApi } from "../../../test-support/findings-api";
import { startLocalConsole } from "../../../test-support/local-console";
import { startWebhookReceiver } from "../../../test-support/receivers";
import { until } from "../../../test-support/until";
import { installRules } from "../../rules/triggers/install-rules";

const CONFIG = `export default {
  stuckAfter: "1s", findings: { interval: 100, closeAfter: 0, stalledAfter: "1s" },
  pools: { default: { workers: 1, burst: 0, jobsPerWorker: 2 } },
  deliveries: { webhook: { allowHosts: ["127.0.0.1"] } },
  tasks: [
    { name: "report", run: () => "text" },
    { name: "roll-out", run: (_, ctx) => ctx.fanOut({ targets: [1, 2, 3, 4, 5], stages: ["hang"] }) },
    { name: "hang", run: (_, ctx) => ctx.sleep("1h") },
  ],
  rules: [
    { name: "notes", table: "note", on: ["insert"], task: "report" },
    { name: "releases", table: "release", on: ["insert"], task: "roll-out" },
  ],
};`;

let engine, local, api, sql, hooks, findings;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  ({ sql } = engine);
  for (const table of ["note", "release"]) await sql`create table ${sql(table)} (n int)`;
  [hooks] = await Promise.all([startWebhookReceiver(), engine.startNode()]);
  local = await startLocalConsole(engine.url);
  ({ api } = local);
  findings = findingsApi(api);
});
afterAll(async () => {
  await Promise.all([local.stop(), hooks.stop()]);
  await engine.stop();
});

test("running only the latest counts each missed delivery once, as rerun or as left unsent", async () => {
  for (const name of ["North", "South"]) {
    const destination = { type: "webhook", url: `${hooks.url}/missed` };
    const { id } = await api.post("/subscriptions", { name, cron: "0 0 1 1 *", task: "report", destination });
    await sql`
      insert into signalbox.delivery (subscription_id, name, origin, due_at, late_at, state, cause, finished_at)
      select ${id}::int8, ${name}, 'schedule', now() - n * interval '1 hour', now(), 'missed', 'overdue', now()
      from generate_series(1, 5) n`;
  }
  const finding = await findings.raised("missed-deliveries", /^10 deliveries/);
  const path = `/findings/${finding.id}/remedies/rerun-latest-deliveries`;
  const { message, plan } = await api.post(path, { dryRun: true });
  expect(message).toMatch(/^Stop reporting 8 missed deliveries and rerun 2 deliveries\./);
  expect((await api.post(path, { plan })).message).toBe(
    "Stopped reporting 8 missed deliveries. Began to rerun 2 deliveries.",
  );
  await findings.closed(finding);
  await until("the latest two arrive", () => hooks.accepted("/missed").length === 2);
});

test("a rule that is off, and holds what came after its preview, is reported until it is activated", async () => {
  const { plan } = await api.get("/rules/notes/impact");
  await engine.set("queue", "default", "paused", true);
  await engine.obeyed([(await sql`select name from signalbox.node`)[0].name]);
  await sql`insert into note values (1), (2)`;
  expect(await api.post("/rules/notes/deactivate", { purge: true, plan })).toMatchObject({ held: 2 });
  await engine.set("queue", "default", "paused", undefined);
  const finding = await findings.raised("queue-stalled", /^Rule notes was switched off by .* holds 2 jobs/);
  await findings.apply(finding, "resume");
  await findings.closed(finding);
});

test("a finding counts a rule's work items as its remedy's dialog does", async () => {
  onTestFinished(() => api.post("/rules/releases/deactivate", { kill: true, purge: true }));
  await sql`insert into release values (1)`;
  const { id, remedies } = await findings.raised("stuck-job", /releases/);
  const { message } = await api.post(`/findings/${id}/remedies/deactivate-rule`, { dryRun: true });
  expect(message).toMatch(/^Kill 2 running jobs and hold 3 work items\./);
  expect(remedies.find((remedy) => remedy.id === "deactivate-rule").preview).toBe(message);
});

test("removing a rule that holds nothing still says what is dropped", async () => {
  await installRules(sql, [{ name: "Old", table: "note", on: ["insert"], task: "report", when: "async" }]);
  const { id } = await findings.raised("rule-broken", /rule Old/);
  expect((await api.post(`/findings/${id}/remedies/remove-rule`, { dryRun: true })).message).toMatch(
    /^Rule Old and its trigger on public.note are dropped\./,
  );
});
