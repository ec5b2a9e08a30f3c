import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { emptyTally } from "../model/tally";
import { getLookBack } from "../operations/look-back/get-look-back";
import { foldStats } from "../rollups/fold";
import { storeStats } from "../rollups/store-stats";
import { createSubscription } from "../subscriptions/save-subscription";
import { createTestDatabase, type TestDatabase } from "../testing/database";

const [MINUTE, DAY] = [60_000, 86_400_000];
const STATEMENTS = readFileSync(
  new URL("../../db/migrations/0018_worst_moments.sql", import.meta.url),
  "utf8",
).split("--> statement-breakpoint");

let db: TestDatabase;
beforeAll(async () => void (db = await createTestDatabase()));
afterAll(() => db.drop());

const runAgain = (text: string) => db.sql.unsafe(STATEMENTS.find((each) => each.includes(text)));

test("the past gets its peaks from the finest steps that are kept", async () => {
  const start = Math.floor((Date.now() - 3 * DAY) / MINUTE) * MINUTE;
  const lane = { ...emptyTally(), queue: "default", task: "notify", rule: "Notify", heldMs: 80_000 };
  const stats = Array.from({ length: 6 }, (_, step) => ({ ...lane, at: start + step * 10_000 }));
  await storeStats(db.sql, "1", stats);
  await foldStats(db.sql);
  await db.sql`delete from signalbox.task_stat`;
  await db.sql`update signalbox.task_rollup set peak = null, peak_of_all_queues = null`;
  await runAgain("with means");
  expect((await getLookBack(db.sql, { range: 30 * DAY })).holders).toMatchObject([{ peak: 8 }]);
});

test("a mute of failed deliveries goes on for the destination that it covered", async () => {
  const destination = { type: "webhook", url: "https://hooks.example/in" } as const;
  const { id } = await createSubscription(
    db.sql,
    { name: "A", cron: "0 9 * * *", task: "a", destination },
    "ana",
  );
  await db.sql`
    insert into signalbox.delivery (subscription_id, name, due_at, late_at, origin, state, cause)
    values (${id}, 'A', now(), now(), 'schedule', 'failed', 'http-403')`;
  await db.sql`insert into signalbox.finding_mute values ('failed-deliveries:http-403', now() + interval '1 day', 'ana')`;
  await runAgain("into signalbox.finding_mute");
  expect(await db.sql`select cause from signalbox.finding_mute`).toContainEqual({
    cause: "failed-deliveries:http-403:hooks.example",
  });
});
