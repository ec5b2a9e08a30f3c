import { deepStrictEqual, equal, match } from "node:assert/strict";
import type { Sql } from "../../db/connection";
import type { Client } from "../../lib/client/types";
import type { ApiClient } from "../../lib/test-support/api-client";
import type { WebhookReceiver } from "../../lib/test-support/receivers";
import { until } from "../../lib/test-support/until";

// One pass through every feature, for the tests of the ways to deploy and upgrade.

export const EXERCISE_SCHEMA = "create table ticket (id int primary key, title text, stamp text)";

export function exerciseConfig(more: object = {}): string {
  return `export default {
    deliveries: { webhook: { allowHosts: ["127.0.0.1"] } },
    pools: { default: { workers: 2 }, foreground: { workers: 1 } },
    rules: [
      { name: "Note", table: "public.ticket", on: ["insert"], condition: "new.id > 0", task: "echo" },
      { name: "Stamp", table: "public.ticket", on: ["insert"], when: "before", task: "stamp" },
    ],
    tasks: [
      { name: "echo", run: (payload) => payload },
      { name: "stamp", run: () => ({ stamp: "seen" }) },
      { name: "query", run: async ({ text }, ctx) => (await ctx.sql\`select \${text}::text as text\`)[0].text },
      { name: "lock", run: (_, ctx) => ctx.sql\`select pg_advisory_xact_lock(42), pg_sleep(600)\` },
      { name: "fail", retries: 1, backoff: 1, run(_, ctx) { ctx.log("Trying"); throw new Error("No luck"); } },
      { name: "spread", run: ({ stage }, ctx) => ctx.fanOut({ targets: ["a", "b"], stages: [stage] }) },
      { name: "wait", async run(_, ctx) {
        if (ctx.resumed) return ctx.resumed.data;
        const callback = await ctx.callback();
        ctx.log(callback.token);
        return ctx.waitFor(callback, { timeout: "3650d" });
      } },
    ],
    ...${JSON.stringify(more)},
  };`;
}

export interface Exercised {
  api: ApiClient;
  box: Client;
  /** Straight to the server. */
  sql: Sql;
  hooks: WebhookReceiver;
}

export function jobIn(api: ApiClient, id: string, state: string) {
  return until(`job ${id} is ${state}`, async () => {
    const job = await api.get(`/jobs/${id}`);
    equal(job.state, state, JSON.stringify(job));
    return job;
  });
}

export async function tokenOf(api: ApiClient, id: string): Promise<string> {
  return (await jobIn(api, id, "parked")).attempts[0].logs[0].message;
}

async function jobs({ api, box }: Exercised) {
  const texts = Array.from({ length: 20 }, (_, index) => `\u{1F6A6} ${index}`);
  const ids = await Promise.all(texts.map((text) => box.enqueue("query", { text })));
  deepStrictEqual(await Promise.all(ids.map((id) => box.result(id, { timeout: "45s" }))), texts);
  equal((await jobIn(api, await box.enqueue("fail"), "failed")).attempts.length, 2);
}

async function kill({ api, box, sql }: Exercised) {
  const isLocked = async () =>
    (
      await sql`select from pg_locks l join pg_database d on d.oid = l.database
               where datname = current_database() and locktype = 'advisory' and objid = 42`
    ).length > 0;
  const id = await box.enqueue("lock");
  await jobIn(api, id, "running");
  await until("it holds the lock", isLocked);
  match((await api.get(`/jobs/${id}/stack`)).frames[0].file, /signalbox.config.ts$/);
  await api.post(`/jobs/${id}/kill`);
  await jobIn(api, id, "killed");
  await until("the lock is free", async () => !(await isLocked()));
}

async function pause({ api, box }: Exercised) {
  await api.patch("/tasks/echo", { paused: true });
  // A node reads all its settings at once, and shows this one.
  await api.patch("/pools/default", { burst: 3 });
  await until("the node has heard", async () =>
    (await api.get("/nodes")).items.every(({ pools }) => pools.some(({ burst }) => burst === 3)),
  );
  const id = await box.enqueue("echo");
  await box.result(await box.enqueue("stamp"));
  equal((await box.getJob(id)).waitingFor.reason, "paused");
  await api.patch("/tasks/echo", { paused: false });
  await jobIn(api, id, "completed");
}

async function rules({ api, box }: Exercised) {
  equal((await box.write({ table: "ticket", op: "insert", values: { id: 1 } })).record.stamp, "seen");
  const [job] = (await api.get("/jobs?rule=Note")).items;
  equal((await jobIn(api, job.id, "completed")).result.new.stamp, "seen");
}

async function turns({ api, box }: Exercised) {
  equal((await jobIn(api, await box.enqueue("spread", { stage: "echo" }), "completed")).result.completed, 2);
  const id = await box.enqueue("wait");
  await api.post(`/callbacks/${await tokenOf(api, id)}`, { answer: 42 });
  deepStrictEqual((await jobIn(api, id, "completed")).result, { answer: 42 });
}

async function deliveries({ api, box, hooks }: Exercised) {
  const destination = {
    type: "webhook",
    url: `${hooks.url}/report`,
    secret: `whsec_${Buffer.from("a secret of the receiver's").toString("base64")}`,
  } as const;
  const id = await box.subscriptions.upsert({
    name: "Leap day",
    cron: "0 0 29 2 *",
    task: "echo",
    destination,
  });
  const delivery = await api.post(`/subscriptions/${id}/run-now`);
  await until(
    "it is delivered",
    async () => (await api.get(`/deliveries/${delivery.id}`)).state === "delivered",
  );
  equal(hooks.accepted("/report").length, 1);
}

async function events({ api, box }: Exercised) {
  box.track("clicked", { on: "Save" });
  await box.flush();
  const [event] = await until("it is stored", async () => {
    const { items } = await api.get("/events?name=clicked");
    return items.length > 0 && items;
  });
  equal(event.name, "clicked");
}

/** Throws at the first feature that does not work. */
export async function exercise(parts: Exercised): Promise<void> {
  await Promise.all([jobs, kill, rules, turns, deliveries, events].map((step) => step(parts)));
  await pause(parts);
  for (const path of ["/overview", "/queues", "/transactions", "/findings", "/look-back", "/metrics"]) {
    await parts.api.get(path);
  }
}
