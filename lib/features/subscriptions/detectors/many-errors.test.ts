import { createHash } from "node:crypto";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";
import { runGuards } from "../../alerts/guards";
import { findingListener } from "../../alerts/queue-alerts";
import { publishAlerts } from "../../alerts/stored-settings";
import { listFindings } from "../../findings/list-findings";
import { watchOnce } from "../../findings/watcher/watcher";
import { parseConfig } from "../../parse-config";
import { failedDeliveries } from "./failed-deliveries";

const CONFIG = parseConfig({
  alerts: {
    channels: [{ name: "Ops", type: "webhook", url: "http://127.0.0.1:1/unused" }],
    guards: [{ name: "Again", kind: "failed-deliveries", remedy: "rerun-deliveries", after: 0 }],
  },
});

let db: TestDatabase;
beforeAll(async () => {
  db = await createTestDatabase();
  await publishAlerts(db.sql, CONFIG);
});
afterAll(() => db.drop());
beforeEach(async () => {
  await db.sql`
    truncate signalbox.finding, signalbox.finding_watch, signalbox.finding_mute, signalbox.alert, signalbox.guard_run,
      signalbox.subscription, signalbox.delivery cascade`;
});

/** Each error gets a subscription, and a delivery that failed with it. */
async function fail(errors: string[], { task = "report", cause = "render-failed" } = {}): Promise<void> {
  await db.sql`
    with made as (
      insert into signalbox.subscription (name, cron, timezone, task, params, destination, target, catch_up,
        skip_overlap, spread_ms, offset_ms, deadline_ms)
      select gen_random_uuid(), '0 9 * * *', 'UTC', ${task}, to_json(error), '{"type": "webhook"}',
        'https://hooks.example/in', 'latest', false, 0, 0, 1000
      from unnest(${errors}::text[]) as error returning id, name, params)
    insert into signalbox.delivery (subscription_id, name, due_at, late_at, finished_at, origin, state, cause, error)
    select id, name, now(), now(), now(), 'schedule', 'failed', ${cause}, params #>> '{}' from made`;
}

/** The open findings, after enough passes for some to close and others to open. */
async function settle() {
  for (let pass = 0; pass < 3; pass++) {
    await db.sql`update signalbox.finding_watch set next_at = now()`;
    await db.sql`update signalbox.finding set clearing_since = clearing_since - interval '1 hour'`;
    await watchOnce({
      sql: db.sql,
      log: { warn: expect.unreachable },
      detectors: [failedDeliveries],
      listeners: [findingListener],
    });
  }
  return (await listFindings(db.sql, { limit: 100, state: "open" })).items;
}

const openings = async () =>
  (
    await db.sql`select content ->> 'text' as text from signalbox.alert where event = 'opened' order by id`
  ).map(({ text }) => text);
const token = (n: number): string => createHash("sha256").update(String(n)).digest("base64url");
const letters = (n: number): string => token(n).replace(/[^a-z]/gi, "");
const named = (count: number, first = 0): string[] =>
  Array.from({ length: count }, (_, n) => `No data for ${letters(first + n)}`);

test("errors that differ only in an id are one error", async () => {
  await fail([1, 2, 3].map((n) => `Request req_${letters(n)}7x was refused`));
  expect(await settle()).toMatchObject([
    { summary: expect.stringMatching(/^3 deliveries .* The latest, of/) },
  ]);
});

test("a thousand errors of one task are one finding, which hides no other task's", async () => {
  await fail(named(1000));
  expect(await settle()).toMatchObject([{ summary: expect.stringMatching(/^1,000 .* 997 more errors\.$/) }]);
  await fail(["The ledger is locked"], { task: "books" });
  await settle();
  expect(await openings()).toEqual([
    expect.stringContaining("in task report"),
    expect.stringContaining("in task books. The ledger is locked."),
  ]);
});

test("deliveries that share a finding get none of their own when others close", async () => {
  for (const error of named(8)) {
    await fail([error]);
    await settle();
  }
  expect(await openings()).toHaveLength(6);
  await db.sql`update signalbox.delivery set dismissed = true where error = any (${named(5)}::text[])`;
  expect(await settle()).toMatchObject([
    { summary: expect.stringMatching(/^3 deliveries .*( \S+: No data for \w+\.){3}$/) },
  ]);
  expect(await openings()).toHaveLength(6);
});

test("an earlier release's finding for a whole cause stays open, and does not alert again", async () => {
  await fail(["The receiver answered 403"], { cause: "http-403" });
  const [{ id }] = await settle();
  await db.sql`update signalbox.finding set cause = 'failed-deliveries:http-403', worst = null`;
  expect(await settle()).toMatchObject([{ id, cause: "failed-deliveries:http-403" }]);
  expect(await openings()).toHaveLength(1);
});

test("a mute of a whole cause holds for failures that come later", async () => {
  await db.sql`insert into signalbox.finding_mute values ('failed-deliveries:http-403', now() + interval '1 day', 'ana')`;
  await fail(["The receiver answered 403"], { cause: "http-403" });
  expect(await settle()).toMatchObject([{ mutedBy: "ana" }]);
  expect(await openings()).toEqual([]);
});

test("a guard keeps its cool-down when its rerun fails with another error", async () => {
  let reruns = 0;
  async function run() {
    await db.sql`update signalbox.delivery set error = ${named(1, ++reruns)[0]}`;
    return { did: "reran 1 delivery" };
  }
  const failingAgain = {
    name: "failing-again",
    detectors: async () => ({ detectors: [failedDeliveries] }),
    remedySteps: async () => ({ remedySteps: { bulk: { run } } }),
  };
  await fail(named(1));
  for (let round = 0; round < 3; round++) {
    await settle();
    await runGuards(db.sql, [failingAgain], CONFIG.alerts.guards);
  }
  expect(reruns).toBe(1);
  expect(await db.sql`select error from signalbox.guard_run`).toEqual([{ error: null }]);
  const [last] = await db.sql`select content from signalbox.alert where event = 'opened' order by id desc`;
  expect(last.content.notes).toEqual([expect.stringMatching(/will apply .* in (59 min|1 h)/)]);
});

test("two errors from one host are both in its alert, and the secrets that they quote are in none", async () => {
  await fail(
    [
      'The receiver answered 403 Forbidden: {"error":"expired","token":"first-secret"} for /in/path-secret',
      'The receiver answered 403 Forbidden: {"error":"over quota","password":"second-secret"}',
    ],
    { cause: "http-403" },
  );
  await settle();
  await db.sql`update signalbox.delivery set dismissed = true`;
  await settle();
  const alerts = await db.sql`select content::text from signalbox.alert`;
  expect(alerts).toHaveLength(2);
  for (const { content } of alerts) {
    expect(content).toMatch(/expired.*over quota/);
    expect(content).not.toContain("-secret");
  }
});
