// @module-tag slow
import { mkdirSync, readFileSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { features } from "../../../features";
import { startWatcher } from "../../../features/findings/watcher/watcher";
import { clusterIn } from "../../../local-db/cluster";
import { createCluster } from "../../../local-db/create-cluster";
import { stopServer } from "../../../local-db/server";
import { createLog } from "../../../runtime/logger";
import { createTestDatabase } from "../../../test-support/database";
import { createEngine } from "../../../test-support/engine";
import { untilGone } from "../../../test-support/processes";
import { createProject } from "../../../test-support/project";
import { startWebhookReceiver } from "../../../test-support/receivers";
import { startWithSteppingClock, stepClock } from "../../../test-support/stepping-clock";
import { until } from "../../../test-support/until";
import { rescueNode } from "../../store/outcome/rescue";
import { LeaseWatch } from "./lease-watch";

const config = (lease) => `
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
export default {
  lease: "${lease}",
  pools: { default: { workers: 2 } },
  tasks: [{ name: "long", retries: 0, concurrency: 1, async run() {
    appendFileSync("runs", process.pid + "\\n");
    while (!existsSync("open")) await delay(20);
  } }],
};`;

let cluster, engine;
beforeAll(async () => {
  cluster = clusterIn(createProject().path("postgres"));
  mkdirSync(cluster.folder);
  await createCluster(cluster, { durable: false });
  vi.stubEnv("SIGNALBOX_TEST_DATABASE_URL", await startWithSteppingClock(cluster, { fsync: "off" }));
  vi.stubEnv("SIGNALBOX_TEST_TEMPLATE", undefined);
});
afterAll(async () => {
  vi.unstubAllEnvs();
  await stopServer(cluster);
});
afterEach(async () => {
  engine?.project.write({ open: "" });
  await engine?.stop();
  engine = undefined;
  stepClock(cluster, 0);
});

const runs = () => readFileSync(engine.project.path("runs"), "utf8").trim().split("\n").map(Number);
const story = (job) => job.attempts.map((each) => `${each.node} ${each.outcome}`);

async function start(lease) {
  engine = await createEngine(config(lease));
  const node = await engine.startNode({ name: "a" });
  const { id } = await engine.job(await engine.box.enqueue("long"), "running");
  await until("its handler has started", runs);
  return { node, id };
}

async function step(sql, seconds) {
  stepClock(cluster, seconds);
  await until("the clock has stepped", async () => {
    const [{ now }] = await sql`select now()`;
    return Math.abs(now.getTime() - Date.now() - seconds * 1000) < 10_000;
  });
}

/** Lets time pass by a node's own measure: it renews once a second. */
async function renewals(name, count) {
  const seen = new Set();
  await until(`${name} has renewed ${count} times`, async () => {
    const [row] = await engine.sql`select lease_until::text from signalbox.node where name = ${name}`;
    return seen.add(row.lease_until).size > count;
  });
}

test("a long job runs once, whichever way the database's clock steps", async () => {
  const { node, id } = await start("12s");
  const other = await engine.startNode({ name: "b" });
  // Until both have been in contact for a lease, and may rescue.
  await renewals("b", 13);
  for (const seconds of [20, -20]) {
    // So that the other is sure to look before this one has renewed on the new clock.
    node.signal("SIGSTOP");
    await step(engine.sql, seconds);
    await renewals("b", 2);
    node.signal("SIGCONT");
    await renewals("a", 1);
  }
  engine.project.write({ open: "" });
  expect(story(await engine.job(id))).toEqual(["a completed"]);
  expect(runs()).toHaveLength(1);
  expect(node.output() + other.output()).not.toContain("is lost");
  expect(await engine.sql`select from signalbox.finding where kind = 'node-lost'`).toHaveLength(0);
});

test("a dead node's job is rescued after its lease, though the clock has stepped back an hour", async () => {
  const { node, id } = await start("2s");
  await node.kill();
  await untilGone(runs());
  await step(engine.sql, -3600);
  engine.project.write({ open: "" });
  await engine.startNode({ name: "b" });
  expect(story(await engine.job(id))).toEqual(["a lost", "b completed"]);
});

test("a node ends a job that has been rescued from it, long before its lease would", async () => {
  const { id } = await start("1h");
  const [first] = runs();
  await engine.set("queue", "default", "paused", true);
  await engine.obeyed(["a"]);
  await until("the job is rescued", async () => {
    const [lease] = await engine.sql`
      select id, extract(epoch from lease_until)::text as renewal from signalbox.node`;
    return rescueNode(engine.sql, lease);
  });
  await untilGone([first]);
  engine.project.write({ open: "" });
  await engine.set("queue", "default", "paused", undefined);
  expect(story(await engine.job(id))).toEqual(["a lost", "a completed"]);
});

test("the detectors go on after the clock has stepped back", async ({ onTestFinished }) => {
  const { sql, drop } = await createTestDatabase();
  const watcher = startWatcher({ sql, log: createLog("test"), features });
  onTestFinished(() => watcher.stop().then(drop));
  const passes = async () => (await sql`select state from signalbox.finding_watch`)[0]?.state.passes;
  await until("they have run", passes);
  await step(sql, -3600);
  const before = await passes();
  expect(await until("they run on", async () => (await passes()) > before + 1)).toBe(true);
});

test("the heartbeat, an alert's retries, the disk's probe and a rate limit go on after the clock has stepped back", async ({
  onTestFinished,
}) => {
  const hooks = await startWebhookReceiver();
  onTestFinished(() => hooks.stop());
  hooks.answers.set("/alerts", 503);
  engine = await createEngine(`export default {
    tasks: [{ name: "rated", rateLimit: { max: 1, per: "1s" }, run() {} }],
    alerts: { channels: [{ name: "Ops", type: "webhook", url: "${hooks.url}/alerts" }],
      heartbeat: { url: "${hooks.url}/beat", every: "1s" } } }`);
  const { sql } = engine;
  const first = await engine.startNode();
  await engine.run("rated");
  await sql`
    insert into signalbox.alert (finding_id, channel, event, content) values (1000, 'Ops', 'opened', '{"title": "Old"}')`;
  await until("both have been sent", () => hooks.requests("/alerts")[0] && hooks.requests("/beat")[0]);
  await first.stop();

  await step(sql, -3600);
  const beats = hooks.requests("/beat").length;
  hooks.answers.delete("/alerts");
  await engine.startNode();
  expect((await engine.run("rated")).state).toBe("completed");
  await until("the heartbeat goes on", () => hooks.requests("/beat").length > beats + 1);
  await until("the alert arrives", () => hooks.accepted("/alerts")[0]);
  const probed = () => sql`select from signalbox.write_check where next_at < now() + interval '1 minute'`;
  await until("the disk is probed again", async () => (await probed()).length === 1);
});

test("a lease ends only when one renewal has been seen for its whole length", () => {
  const watch = new LeaseWatch();
  const see = (renewal, sentAt, receivedAt) =>
    watch.observe([{ id: "1", renewal, leaseMs: 100 }], sentAt, receivedAt);
  expect(see("x", 0, 10)).toEqual({ ended: [], nextInMs: 100 });
  expect(see("x", 109, 500).ended).toEqual([]);
  expect(see("y", 600, 610)).toEqual({ ended: [], nextInMs: 100 });
  expect(see("y", 710, 720).ended).toHaveLength(1);
  expect(watch.observe([{ id: "2", renewal: "z", leaseMs: 0 }], 730, 740).ended).toHaveLength(1);
});
