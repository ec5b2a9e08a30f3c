import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { countUpTo } from "../../../model/histogram";
import { emptyTally } from "../../../model/tally";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";
import { foldStats } from "./fold";
import { pruneRollups } from "./prune";
import { storeSamples } from "./queue-samples";
import { readBacklogSteps } from "./read-steps";
import { storeStats } from "./store-stats";
import { TIERS } from "./tiers";
import { readTaskTotals } from "./totals";

const DAY = 86_400_000;
const YESTERDAY = (Math.floor(Date.now() / DAY) - 1) * DAY;

let db: TestDatabase;
beforeAll(async () => void (db = await createTestDatabase()));
afterAll(() => db.drop());
beforeEach(async () => {
  for (const table of ["task_stat", "task_rollup", "task_total", "queue_sample", "queue_rollup"])
    await db.sql`delete from signalbox.${db.sql(table)}`;
});

// Bucket 12 ends at 1 ms.
const stat = (at: number, completed: number) => ({
  at,
  queue: "mail",
  task: "send",
  rule: "",
  ...emptyTally(),
  completed,
  busyMs: completed,
  heldMs: completed,
  durations: { 12: completed },
});

async function expectEverywhere(count: number) {
  const tiers = await db.sql`
    select seconds, sum(completed)::int as completed, sum(held_ms) as held, sum((durations -> '12')::int)::int as bucket
    from signalbox.task_rollup group by 1 order by 1`;
  expect([...tiers]).toEqual(
    TIERS.map(({ seconds }) => ({ seconds, completed: count, held: count, bucket: count })),
  );
  expect(await readTaskTotals(db.sql)).toMatchObject([{ completed: count, durations: { 12: count } }]);
}

test("folds at once, and again, count each row once, over more than a batch", async () => {
  const rows = Array.from({ length: 1100 }, (_, step) => stat(YESTERDAY + step * 10_000, 1));
  for (const node of ["1", "2"]) await storeStats(db.sql, node, rows);
  expect(await Promise.all([1, 2, 3].map(() => foldStats(db.sql)))).toContain(true);
  while (await foldStats(db.sql));
  await foldStats(db.sql);
  await expectEverywhere(2200);
});

test("a row that is rewritten after its fold, or that comes after its neighbours were deleted, adds what is new", async () => {
  await storeStats(db.sql, "1", [stat(YESTERDAY, 5)]);
  await foldStats(db.sql);
  for (const completed of [5, 7, 8]) {
    await storeStats(db.sql, "1", [stat(YESTERDAY, completed)]);
    expect(await readTaskTotals(db.sql)).toMatchObject([{ completed }]);
  }
  await foldStats(db.sql);
  await expectEverywhere(8);

  await db.sql`delete from signalbox.task_stat`;
  await storeStats(db.sql, "2", [stat(YESTERDAY, 3)]);
  await foldStats(db.sql);
  await expectEverywhere(11);
});

test("each tier is kept for its own time, and the totals for good", async () => {
  const times = [1, 9, 36, 93, 401].map((days) => YESTERDAY - days * DAY);
  await storeStats(
    db.sql,
    "1",
    times.map((at) => stat(at, 1)),
  );
  for (const at of times)
    await storeSamples(db.sql, new Date(at), [
      { queue: "", waiting: 1, running: 0, meanAgeMs: 1, oldestAgeMs: 1 },
    ]);
  await foldStats(db.sql);
  await pruneRollups(db.sql);
  for (const table of ["task_rollup", "queue_rollup"]) {
    const kept =
      await db.sql`select count(*)::int from signalbox.${db.sql(table)} group by seconds order by seconds`;
    expect(kept.map((row) => row.count)).toEqual([1, 2, 3, 4]);
  }
  expect(await db.sql`select from signalbox.queue_sample`).toHaveLength(1);
  const [{ durations }] = await readTaskTotals(db.sql);
  expect([countUpTo(durations, 0.5), countUpTo(durations, 1)]).toEqual([0, 5]);
});

test("a queue's mean age counts the moments when it was idle, and a sample stored twice once", async () => {
  const busy = { waiting: 4, running: 1, meanAgeMs: 600, oldestAgeMs: 900 };
  const idle = { waiting: 0, running: 0, meanAgeMs: 0, oldestAgeMs: 0 };
  const first = ["", "mail"].map((queue) => ({ queue, ...busy }));
  await Promise.all([1, 2].map(() => storeSamples(db.sql, new Date(YESTERDAY), first)));
  for (const ms of [5000, 10_000])
    await storeSamples(db.sql, new Date(YESTERDAY + ms), [{ queue: "", ...idle }]);
  for (const seconds of [10, 60]) {
    const steps = { from: YESTERDAY, to: YESTERDAY + 120_000, stepMs: 60_000, seconds };
    expect(await readBacklogSteps(db.sql, steps, "mail")).toEqual([
      { ...busy, meanAgeMs: 200 },
      { waiting: null, running: null, meanAgeMs: null, oldestAgeMs: null },
    ]);
  }
});

test("a row names few parts of its time, the largest among them, and loses none of it", async () => {
  for (let step = 0; step < 5; step++) {
    const spent = {
      hbusy: 1000,
      ...Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`h${step}-${n}`, 10])),
    };
    await storeStats(db.sql, "1", [{ ...stat(YESTERDAY + step * 10_000, 1), spent }]);
    await foldStats(db.sql);
  }
  for (const { spent } of await db.sql`select spent from signalbox.task_rollup`) {
    expect(Object.keys(spent).length).toBeLessThanOrEqual(25);
    expect(spent.hbusy).toBe(5000);
    expect(Object.values(spent).reduce((sum, micros) => sum + micros)).toBe(6000);
  }
});
