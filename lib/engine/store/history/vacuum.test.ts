import { afterAll, beforeAll, expect, test } from "vitest";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";
import { until } from "../../../test-support/until";
import { vacuumJobs } from "./vacuum";

let db: TestDatabase;
beforeAll(async () => {
  db = await createTestDatabase();
  await db.sql`alter table signalbox.live_job set (autovacuum_enabled = false)`;
});
afterAll(() => db.drop());

const figures = async () =>
  (await db.sql`select * from pg_stat_user_tables where relid = 'signalbox.live_job'::regclass`)[0];

test("dead rows call for a vacuum, but those that an old transaction keeps do so only once", async () => {
  expect(await vacuumJobs(db.sql)).toBe(0);
  await db.sql.begin("isolation level repeatable read", async (old) => {
    await old`select`;
    await db.sql`
      insert into signalbox.live_job (task, queue, state, payload) select 't', 'q', 'ready', '{}' from generate_series(1, 51000);
      delete from signalbox.live_job`.simple();
    await until("the server has counted them", async () => Number((await figures()).n_dead_tup) === 51_000);
    expect(await vacuumJobs(db.sql)).toBe(51_000);
    expect(await vacuumJobs(db.sql, 51_000)).toBe(51_000);
    expect(await until("it is counted", async () => Number((await figures()).vacuum_count))).toBe(1);
  });
});
