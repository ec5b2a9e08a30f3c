// Our SQL, called in a session of the application's, with that session's settings.
import postgres from "postgres";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createClient } from "../../../client/create-client";
import { createTestDatabase } from "../../../test-support/database";
import { until } from "../../../test-support/until";

let db, app, box;
beforeAll(async () => {
  db = await createTestDatabase();
  const connection = { DateStyle: "SQL, DMY", TimeZone: "Asia/Kolkata", standard_conforming_strings: "off" };
  app = postgres(db.url, { connection, onnotice() {} });
  box = createClient({ databaseUrl: db.url });
});
afterAll(() => Promise.all([app.end(), box.close()]).then(db.drop));

describe.each(["repeatable read", "serializable"])("at %s", (level) => {
  /** Enqueues under a key whose job changes after the transaction has taken its snapshot. */
  async function enqueueAfter(key: string, change: (id: string) => Promise<unknown>) {
    const first = await box.enqueue("sync", {}, { key });
    const second = await app.begin(`isolation level ${level}`, async (tx) => {
      await tx`select`;
      await change(first);
      const id = await box.enqueue("sync", {}, { key, tx });
      expect(await tx`show transaction_isolation`).toEqual([{ transaction_isolation: level }]);
      return id;
    });
    return {
      first,
      second,
      stored: await db.sql`select id, state from signalbox.live_job where key = ${key}`,
    };
  }

  test("a job that has finished since the transaction began no longer holds its key", async () => {
    const { first, second, stored } = await enqueueAfter(`gone ${level}`, box.cancel);
    expect(second).not.toBe(first);
    expect(stored).toEqual([{ id: second, state: "ready" }]);
  });

  test("one that has only changed still does", async () => {
    const change = (id) => db.sql`update signalbox.live_job set priority = 3 where id = ${id}`;
    const { first, second, stored } = await enqueueAfter(`kept ${level}`, change);
    expect([second, stored]).toEqual([first, [{ id: first, state: "ready" }]]);
  });
});

test("signalbox.enqueue reads its options alike, whatever the session makes of backslashes and dates", async () => {
  const options = { priority: 7, runAt: "2030-02-03T04:05:06Z" };
  const [{ id }] = await app`select signalbox.enqueue('later', '{}', ${options}) as id`;
  expect(await db.sql`select priority, run_at from signalbox.live_job where id = ${id}`).toEqual([
    { priority: 7, run_at: new Date(options.runAt) },
  ]);
  const payload = JSON.stringify({ tenant: "a", note: "\u0000" });
  expect(await app`select signalbox.key_at(${payload}::text::json, 'tenant') as key`).toEqual([{ key: "a" }]);
});

test("two sessions that make a day's partitions at once give them the bounds of the UTC day", async () => {
  const make = (tx) => tx`select signalbox.make_history_partitions('2031-02-03T12:00Z')`;
  let second;
  await app.begin(async (tx) => {
    await make(tx);
    second = app.begin("isolation level repeatable read", make);
    await until("the second waits", async () => {
      const waiting =
        await db.sql`select from pg_stat_activity where datname = current_database() and wait_event = 'relation'`;
      return waiting.length;
    });
  });
  await second;
  const [{ bound }] = await db.sql.begin(async (tx) => {
    await tx`set local timezone = 'UTC'`;
    return tx`select pg_get_expr(relpartbound, oid) as bound from pg_class where relname = 'job_history_failed_20310203'`;
  });
  expect(bound).toBe("FOR VALUES FROM ('2031-02-03 00:00:00+00') TO ('2031-02-04 00:00:00+00')");
});
