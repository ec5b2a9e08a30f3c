import { onTestFinished } from "vitest";
import { connect, type Sql } from "../../db/connection";
import type { Alert } from "../features/alerts/model/api";
import { spawnWorker, type NodeProcess } from "./cli";
import { createTestDatabase, type TestDatabase } from "./database";
import { dump, restore } from "./dumps";
import { createEngine, type Engine } from "./engine";
import { startLocalConsole, type LocalConsole } from "./local-console";
import { createProject } from "./project";
import { startWebhookReceiver, type WebhookReceiver } from "./receivers";

// A production database, and copies of it for the tests of the hold.

let hooks: WebhookReceiver;
/** Stopped in the middle of an incident, whose "Resolved" is still in the outbox, and with work waiting. */
export let production: Engine;
export let waiting: string;
export let file: string;

/** Each test's processes send to paths of their own. */
export const envFor = (place: string, env: object = {}): Record<string, string> => ({
  ALERT_URL: `${hooks.url}/${place}/alerts`,
  BEAT_URL: `${hooks.url}/${place}/beat`,
  ...env,
});
export const alerts = (place: string): Alert[] =>
  hooks.requests(`/${place}/alerts`).map(({ body }) => JSON.parse(String(body)) as Alert);
export const beats = (place: string): number => hooks.requests(`/${place}/beat`).length;
export const reports = (): number => hooks.requests("/customer").length;

export const configOf = (extra = ""): string => `export default {
  environment: "production", lease: "2s", shutdownGrace: 0, ${extra}
  findings: { interval: 100, closeAfter: 0 },
  tasks: [
    { name: "echo", run: (payload) => payload },
    { name: "stamp", run: async (_, ctx) => void (await ctx.enqueue("echo")) },
  ],
  rules: [
    { name: "Stamp", table: "public.item", on: ["insert"], when: "before", task: "stamp" },
    { name: "Note", table: "public.note", on: ["insert"], task: "echo" },
  ],
  deliveries: { webhook: { allowHosts: ["127.0.0.1"] } },
  alerts: {
    channels: [{ name: "Ops", type: "webhook", url: { env: "ALERT_URL" } }],
    heartbeat: { url: { env: "BEAT_URL" }, every: "1s" },
    guards: [{ name: "Tidy", kind: "node-lost", remedy: "dismiss-node" }],
  },
};`;

export async function startProduction(): Promise<void> {
  hooks = await startWebhookReceiver();
  production = await createEngine(configOf());
  const { sql, box } = production;
  await sql`create table item (n integer primary key); create table note (n integer)`.simple();
  await (await production.startNode({ name: "original", env: envFor("production") })).kill();
  waiting = await box.enqueue("echo", "from production");
  const destination = { type: "webhook" as const, url: `${hooks.url}/customer` };
  await box.subscriptions.upsert({ name: "Report", cron: "0 0 1 1 *", task: "echo", destination });
  await sql`update signalbox.subscription set next_due_at = now() - interval '2 minutes'`;
  await sql`
    with incident as (
      insert into signalbox.finding (kind, severity, cause, subject, summary, evidence, remedies, explains, applied, opened_at, seen_at)
      values ('stuck-job', 'critical', 'stuck:old', '{"type": "task", "name": "echo"}', 'Stuck', '{"facts": [], "links": []}', '[]', '[]', '[]', now(), now())
      returning id)
    insert into signalbox.alert (finding_id, channel, event, content, state)
    select id, 'Ops', 'opened', '{}'::json, 'sent' from incident
    union all select 1000, 'Ops', 'closed', '{"type": "finding.closed", "title": "Resolved: Old"}', 'pending'`;
  // Its collector's last report is of an old event, and stays recent for as long as the tests take.
  await sql`
    update signalbox.collector
    set reported_at = now() + interval '1 hour', status = (status::jsonb || '{"oldestAt": "2020-01-01T00:00:00Z"}')::json`;
  file = await dump(production.url);
}

export async function stopProduction(): Promise<void> {
  await production.stop();
  await hooks.stop();
}

export async function restored(from = file): Promise<TestDatabase> {
  const database = await createTestDatabase({ empty: true });
  onTestFinished(database.drop);
  await restore(from, database.url);
  return database;
}

/** `create database … template` copies the files. */
export async function physicalCopy(): Promise<{ url: string; sql: Sql }> {
  const admin = connect(process.env.SIGNALBOX_TEST_DATABASE_URL ?? "", { name: "test", max: 1 });
  const source = new URL(production.url).pathname.slice(1);
  const name = `${source}_${Math.random().toString(36).slice(2, 8)}`;
  await admin`select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = ${source}`;
  await admin`create database ${admin(name)} template ${admin(source)}`;
  const url = Object.assign(new URL(production.url), { pathname: `/${name}` }).href;
  const sql = connect(url, { name: "test", max: 1 });
  onTestFinished(async () => {
    await sql.end();
    await admin`drop database ${admin(name)} with (force)`.finally(() => admin.end());
  });
  return { url, sql };
}

export async function nodeOn(
  databaseUrl: string,
  env: Record<string, string>,
  name = "copy",
  config = configOf(),
): Promise<NodeProcess> {
  const node = await spawnWorker({ databaseUrl, project: createProject(config), name, env });
  onTestFinished(async () => void (await node.kill()));
  return node;
}

export async function consoleOn(url: string, env: Record<string, string>): Promise<LocalConsole> {
  const local = await startLocalConsole(url, env);
  onTestFinished(local.stop);
  return local;
}
