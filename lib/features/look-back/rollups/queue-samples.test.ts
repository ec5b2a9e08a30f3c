import { afterAll, beforeAll, expect, test } from "vitest";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";
import { sampleQueues } from "./queue-samples";

let db: TestDatabase;
beforeAll(async () => {
  db = await createTestDatabase();
});
afterAll(() => db.drop());

test("samplers at once store one set of rows for a moment", async () => {
  await db.sql`
    insert into signalbox.live_job (task, queue, state, payload, run_at) values
      ('a', 'mail', 'ready', '{}', now() - interval '1 hour'),
      ('b', 'mail', 'ready', '{}', now() - interval '3 hours'),
      ('a', 'reports', 'ready', '{}', now() - interval '5 hours'),
      ('a', 'reports', 'scheduled', '{}', now() + interval '1 hour')`;

  await Promise.all([1, 2, 3].map(() => sampleQueues(db.sql)));
  const samples = await db.sql`
    select queue, waiting, round(mean_age_ms / 3.6e6) as mean, round(oldest_age_ms / 3.6e6) as oldest
    from signalbox.queue_sample where at = (select min(at) from signalbox.queue_sample) order by queue`;
  expect([...samples]).toEqual([
    { queue: "", waiting: 3, mean: 3, oldest: 5 },
    { queue: "mail", waiting: 2, mean: 2, oldest: 3 },
    { queue: "reports", waiting: 1, mean: 5, oldest: 5 },
  ]);
});
