import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { transaction } from "../../../db/connection";
import { readOverrides } from "../../config/overrides";
import { changeEventSettings } from "../../features/events/change-settings";
import { readEventSettings } from "../../features/events/event-settings";
import { updateSubscription } from "../../features/subscriptions/saving/save-subscription";
import { createEngine, type Engine } from "../../test-support/engine";
import { countJobs, removeJobs } from "../../test-support/jobs";
import { createIncidentTable } from "../incidents";
import { Inbox } from "../outside/inbox";
import { Kiosk } from "../outside/kiosk";
import { startWebServer, type WebServer } from "../outside/web-server";
import { drillRoutes } from "./routes";

// No node runs, so the drills' jobs only wait.
const CONFIG = `export default {
  pools: { imports: { workers: 10 } },
  queues: { imports: { pool: "imports", prefetch: 5 } },
  tasks: ["import-attachment", "patch-hosts", "patch-host", "sync-asset", "sla-report"].map((name) => ({ name, run() {} })),
  rules: [{ name: "Sync asset register", table: "public.incident", on: ["update"], task: "sync-asset" }],
};`;

let engine: Engine;
let web: WebServer;
let kiosk: Kiosk;

beforeAll(async () => {
  [engine, web] = await Promise.all([createEngine(CONFIG), startWebServer(new Inbox())]);
  await transaction(engine.sql, createIncidentTable);
  await (await engine.startNode()).stop();
  kiosk = new Kiosk(engine.sql);
});
afterAll(async () => {
  await Promise.all([kiosk.stop(), web.stop()]);
  await engine.stop();
});
beforeEach(async () => {
  await removeJobs(engine.sql);
  for (const table of ["override", "audit"]) await engine.sql`delete from signalbox.${engine.sql(table)}`;
  web.broken.clear();
});

function drill(verb: string, name: string) {
  const route = drillRoutes({ web, kiosk }).find(({ path }) => path.endsWith(verb));
  return route.handle({ sql: engine.sql, params: { name }, actor: "ben", audit: async () => {} });
}

const audited = () =>
  engine.sql`select actor, action, target, detail, before, after from signalbox.audit order by id`;
const overridden = async () =>
  (await readOverrides(engine.sql)).map(({ name, setting }) => `${name} ${setting}`);

test.each([
  ["stranded-prefetch", "queue", "imports"],
  ["stranded-prefetch", "task", "import-attachment"],
  ["patch-hosts", "task", "patch-host"],
  ["patch-hosts-handed-off", "task", "patch-host"],
  ["slow-rule", "queue", "default"],
  ["failed-shipping", "task", "fulfil-order"],
  ["failed-undo", "queue", "default"],
] as const)("%s is refused while the %s %s is paused, and the pause stays", async (name, kind, paused) => {
  await engine.set(kind, paused, "paused", true);
  await expect(drill("start", name)).rejects.toThrow(`The ${kind} ${paused} is paused by test`);
  expect(await overridden()).toEqual([`${paused} paused`]);
  expect(await countJobs(engine.sql)).toBe(0);
});

test("a drill takes back its cure and no other setting, and its receipt and the audit log say so", async () => {
  await engine.set("queue", "imports", "prefetch", "auto");
  await engine.set("pool", "imports", "workers", 12);
  const { changes } = await drill("start", "stranded-prefetch");
  expect(changes).toEqual(["The prefetch of queue imports is the config's again."]);
  expect(await overridden()).toEqual(["imports workers"]);
  expect(await audited()).toMatchObject([
    {
      actor: "ben",
      action: "queue.reset-prefetch",
      detail: { drill: "stranded-prefetch" },
      before: { prefetch: "auto" },
    },
  ]);
});

test("a rule that a drill activates has its audit row", async () => {
  await engine.sql`update signalbox.rule set state = 'held'`;
  expect((await drill("start", "slow-rule")).changes).toEqual(["Rule Sync asset register is active again."]);
  expect(await audited()).toMatchObject([{ action: "rule.activate", before: { state: "held" } }]);
});

test("Broken endpoint brings back a deleted feed, keeps an edit to it, and lifts no pause", async () => {
  await drill("start", "broken-endpoint");
  const [{ action, target: id }] = await audited();
  expect(action).toBe("subscription.create");
  await drill("mend", "broken-endpoint");
  await updateSubscription(engine.sql, id, { cron: "0 9 * * *", paused: true }, "ana");
  await expect(drill("start", "broken-endpoint")).rejects.toThrow("is paused");
  await updateSubscription(engine.sql, id, { paused: false }, "ana");
  await drill("start", "broken-endpoint");
  expect(await engine.sql`select cron from signalbox.subscription`).toEqual([{ cron: "0 9 * * *" }]);
});

test("Where is my event? gives back an operator's settings, and keeps one that was changed meanwhile", async () => {
  await changeEventSettings(engine.sql, { stagingInterval: 2000 }, "ana");
  await drill("start", "where-is-my-event");
  await changeEventSettings(engine.sql, { eventBufferSize: 500 }, "ana");
  await drill("mend", "where-is-my-event");
  expect(await readEventSettings(engine.sql)).toMatchObject({
    stagingInterval: 2000,
    eventBufferSize: 500,
    samplingInterval: 250,
  });
  expect(await audited()).toMatchObject([
    { before: { stagingInterval: 2000 } },
    { after: { stagingInterval: 2000 } },
  ]);
});
