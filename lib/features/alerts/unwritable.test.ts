// @module-tag slow
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { connect } from "../../../db/connection";
import { migrate } from "../../../db/migrator";
import { createClient } from "../../client/create-client";
import { loadRoutes } from "../../server/routes";
import { createApiClient, type ApiClient } from "../../test-support/api-client";
import { runCli, spawnWorker, TEST_TOKEN } from "../../test-support/cli";
import { createTestDatabase } from "../../test-support/database";
import { startLocalConsole } from "../../test-support/local-console";
import { startOwnServer } from "../../test-support/own-server";
import { createProject } from "../../test-support/project";
import { startWebhookReceiver, type WebhookReceiver } from "../../test-support/receivers";
import { createSmallDisk } from "../../test-support/small-disk";
import { until } from "../../test-support/until";
import { features } from "../index";
import { parseConfig } from "../parse-config";
import type { Alert } from "./model/api";
import { publishAlerts } from "./stored-settings";

const routes = await loadRoutes(features);

let hooks: WebhookReceiver;
beforeAll(async () => void (hooks = await startWebhookReceiver()));
afterAll(() => hooks.stop());

const alertsFor = (name: string) => ({
  channels: [{ name: "Ops", type: "webhook", url: `${hooks.url}/${name}`, kinds: ["stuck-job"] }],
  heartbeat: { url: `${hooks.url}/${name}/beat`, every: "1s" },
});
const beats = (name: string) => hooks.requests(`/${name}/beat`).length;
const sent = (name: string, type: Alert["type"]) =>
  hooks
    .accepted(`/${name}`)
    .map(({ headers, body }) => ({ ...(JSON.parse(String(body)) as Alert), id: headers["webhook-id"] }))
    .filter((alert) => alert.type === type);
const untilCause = (api: ApiClient, cause: string | undefined) =>
  until(`the cause is ${cause}`, async () => (await api.get("/engine")).unwritable?.cause === cause);

async function consoleOn(url: string) {
  const local = await startLocalConsole(url);
  onTestFinished(local.stop);
  return local;
}

async function nodeOn(databaseUrl: string, name: string) {
  const project = createProject(`export default {
    environment: "production", lease: "3s", tasks: [{ name: "echo", run: (payload) => payload }],
    alerts: ${JSON.stringify(alertsFor(name))} };`);
  const node = await spawnWorker({ databaseUrl, project });
  onTestFinished(async () => void (await node.kill()));
  return node;
}

async function signIn(url: string) {
  const { headers } = await createApiClient(url).request("POST", "/session", { token: TEST_TOKEN });
  return { cookie: headers.getSetCookie()[0]?.split(";")[0] ?? "" };
}

/** Every read that needs no parameter, as a browser that has signed in. */
async function failingReads(url: string, cookie: Record<string, string>) {
  const paths = routes.filter(({ method, path }) => method === "GET" && !/:|stream|preview/.test(path));
  const failing: string[] = [];
  for (const { path } of paths) {
    const { status } = await createApiClient(url).request("GET", path, undefined, cookie);
    if (status > 400) failing.push(`${path}: ${status}`);
  }
  expect(paths.length).toBeGreaterThan(20);
  return failing;
}

test("a full disk is noticed with no write to show it, is named to every writer, and passes", async () => {
  const disk = await createSmallDisk();
  onTestFinished(disk.drop);
  const node = await nodeOn(disk.url, "full");
  const { api, url } = await consoleOn(disk.url);
  const cookie = await signIn(url);
  const box = createClient({ databaseUrl: disk.url });
  onTestFinished(() => box.close());
  await until("the heartbeat", () => beats("full") > 0);

  await disk.fill();
  await untilCause(api, "disk-full");
  await node.waitForOutput(/error .*its disk is full/);
  await until("both have alerted", () => sent("full", "database.unwritable").length === 2);
  const [first, second] = sent("full", "database.unwritable");
  expect(first).toMatchObject({
    id: second?.id,
    title: "[production] Critical: The database's disk is full",
  });

  const lastBeat = beats("full");
  const refused = await api.request("POST", "/jobs", { task: "echo" });
  expect([refused.status, refused.body.error.code]).toEqual([503, "unavailable"]);
  expect(refused.body.error.message).toContain("its disk is full");
  await expect(box.enqueue("echo")).rejects.toMatchObject({ code: "unavailable", message: /disk is full/ });
  expect(await failingReads(url, cookie)).toEqual([]);
  const status = await runCli(["status"], { databaseUrl: disk.url });
  expect(status).toMatchObject({ code: 2, stdout: expect.stringContaining("its disk is full") });
  const probeAt = async () =>
    String((await disk.sql`select next_at::text from signalbox.write_check`)[0]?.next_at);
  const probed = await probeAt();
  await until("the disk has been probed again", async () => (await probeAt()) !== probed);
  expect(beats("full")).toBe(lastBeat);
  expect(sent("full", "database.writable")).toEqual([]);

  await disk.free();
  expect(await box.result(await box.enqueue("echo", "again"))).toBe("again");
  await untilCause(api, undefined);
  await until(
    "both say so",
    () => sent("full", "database.writable").length === 2 && beats("full") > lastBeat,
  );
  expect(new Set(sent("full", "database.writable").map(({ id }) => id)).size).toBe(1);
  expect(sent("full", "database.unwritable")).toHaveLength(2);
});

test("a read-only database is named, signs nobody out, and has a new id for each time", async () => {
  const database = await createTestDatabase();
  onTestFinished(database.drop);
  const name = new URL(database.url).pathname.slice(1);
  const admin = connect(process.env.SIGNALBOX_TEST_DATABASE_URL ?? "", { name: "test", max: 1 });
  onTestFinished(() => admin.end());
  await nodeOn(database.url, "set");
  const { api, url } = await consoleOn(database.url);
  const cookie = await signIn(url);
  await database.sql`update signalbox.session set last_seen_at = now() - interval '1 hour'`;
  const { id: waiting } = (await database.sql`select signalbox.enqueue('other', '{}'::jsonb) as id`)[0];

  // A receiver that is down at first gets the alert later, with no outbox to keep it in.
  hooks.answers.set("/set", 503);
  await admin`alter database ${admin(name)} set default_transaction_read_only = on`;
  await untilCause(api, "set-read-only");
  await admin`select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = ${name}`;
  await until("a try has failed", () => hooks.requests("/set").length > 0);
  hooks.answers.delete("/set");
  await until("both have alerted", () => sent("set", "database.unwritable").length === 2);

  const lastBeat = beats("set");
  const refused = await api.request("POST", "/jobs", { task: "echo" });
  expect([refused.status, refused.body.error.message]).toEqual([503, expect.stringContaining("read-only")]);
  expect(await failingReads(url, cookie)).toEqual([]);
  const paused = await runCli(["queues", "pause", "default"], { databaseUrl: database.url });
  expect(paused).toMatchObject({ code: 1, output: expect.stringMatching(/^error: .* it is read-only/) });
  const reasonOf = async () => (await api.get(`/jobs/${waiting}`)).waitingFor.reason;
  await until("a waiting job says why", async () => (await reasonOf()) === "unwritable");
  expect(beats("set")).toBe(lastBeat);

  await admin`alter database ${admin(name)} reset default_transaction_read_only`;
  await until("both say so", () => sent("set", "database.writable").length === 2 && beats("set") > lastBeat);
  const { id } = await until("an enqueue passes", () => api.post("/jobs", { task: "echo" }));
  await until("it has run", async () => (await api.get(`/jobs/${id}`)).state === "completed");

  await admin`alter database ${admin(name)} set default_transaction_read_only = on`;
  await until("both have alerted again", () => sent("set", "database.unwritable").length === 4);
  const ids = sent("set", "database.unwritable").map((alert) => alert.id);
  expect(ids).toEqual([ids[0], ids[0], ids[2], ids[2]]);
  expect(ids[2]).not.toBe(ids[0]);
});

test("a console on a standby serves every read and alerts, until the standby is promoted", async () => {
  const primary = await startOwnServer();
  onTestFinished(primary.stop);
  await migrate(primary.sql);
  await publishAlerts(primary.sql, parseConfig({ alerts: alertsFor("standby") }));
  const before = await startLocalConsole(primary.url);
  const cookie = await signIn(before.url).finally(before.stop);
  const standby = await primary.standby();
  onTestFinished(standby.stop);

  const lastBeat = beats("standby");
  const { api, url } = await consoleOn(standby.url);
  await untilCause(api, "standby");
  expect(await failingReads(url, cookie)).toEqual([]);
  const refused = await api.request("POST", "/tokens", { name: "New", role: "viewer" });
  expect([refused.status, refused.body.error.message]).toEqual([503, expect.stringContaining("standby")]);
  const alert = await until("the alert", () => sent("standby", "database.unwritable")[0]);
  expect(alert.text).toContain("read-only standby");
  expect(beats("standby")).toBe(lastBeat);
  const status = await runCli(["status"], { databaseUrl: standby.url });
  expect(status).toMatchObject({ code: 2, stdout: expect.stringContaining("read-only standby") });
  const started = await runCli(["worker"], {
    databaseUrl: standby.url,
    project: createProject("export default {}"),
  });
  expect(started).toMatchObject({ code: 1, output: expect.stringMatching(/error: .* It is a standby/) });

  await standby.sql`select pg_promote()`;
  await until(
    "it is over",
    () => sent("standby", "database.writable").length > 0 && beats("standby") > lastBeat,
  );
  expect(await api.get("/engine")).toMatchObject({ unwritable: null, held: null });
});
