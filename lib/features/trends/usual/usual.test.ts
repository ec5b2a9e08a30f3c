import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { record } from "../../../model/histogram";
import { emptyTally } from "../../../model/tally";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";
import { foldStats } from "../../look-back/rollups/fold";
import { storeStats } from "../../look-back/rollups/store-stats";
import { typicalMs } from "./durations";
import { readPrecedent } from "./precedent";
import { readUsual } from "./read-usual";
import { recurs } from "./recurs";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const NOW = Math.floor(Date.now() / DAY - 1) * DAY + 12 * HOUR;

let db: TestDatabase;
beforeAll(async () => void (db = await createTestDatabase()));
afterAll(() => db.drop());
beforeEach(async () => {
  for (const table of ["task_stat", "task_rollup", "task_total"])
    await db.sql`delete from signalbox.${db.sql(table)}`;
});

/** From `agoMs` on, each of these minutes has runs of these durations. */
async function ran(agoMs: number, minutes: number[][]) {
  const stats = minutes.map((durations, minute) => {
    const tally = {
      ...emptyTally(),
      completed: durations.length,
      busyMs: durations.reduce((sum, ms) => sum + ms),
    };
    for (const ms of durations) record(tally.durations, ms);
    return { ...tally, at: NOW - agoMs + minute * MINUTE, queue: "q", task: "t", rule: "" };
  });
  await storeStats(db.sql, "1", stats);
  while (await foldStats(db.sql));
}
const minutesOf = (count: number, ms: number) => Array.from({ length: count }, () => [ms, ms, ms]);
const precedent = (spells = []) =>
  readPrecedent(db.sql, { task: "t", slowMs: 500, before: NOW, longestMs: HOUR, spells });

test("a slow stretch that passed is a precedent, across the hour too, unless it was reported", async () => {
  await ran(3 * DAY + 4 * MINUTE, [...minutesOf(7, 1500), ...minutesOf(5, 150)]);
  await ran(DAY, [...minutesOf(2, 1500), ...minutesOf(5, 150)]);
  expect(await precedent()).toEqual({ ms: 7 * MINUTE, runs: 21 });
  const spell = { task: "t", since: NOW - 3 * DAY - 4 * MINUTE, until: NOW - 3 * DAY + 3 * MINUTE };
  expect(await precedent([spell])).toEqual({ ms: 2 * MINUTE, runs: 6 });
});

test("slow runs among quick ones are none, nor are the days before the task was made quicker", async () => {
  await ran(
    DAY,
    Array.from({ length: 30 }, () => [150, 150, 30_000]),
  );
  await ran(2 * DAY, [...minutesOf(100, 1500), ...minutesOf(5, 150)]);
  expect(await precedent()).toEqual({ ms: 0, runs: 0 });
});

test("a slowdown recurs if it came at this hour of the last two days, and not if it skipped one", async () => {
  const isSlow = (step) => typicalMs(step) > 500;
  await ran(DAY + 30 * MINUTE, minutesOf(10, 1500));
  expect(await recurs(db.sql, "t", NOW, isSlow)).toBe(true);
  expect(await recurs(db.sql, "t", NOW + 3 * HOUR, isSlow)).toBe(false);
  await ran(2 * DAY, minutesOf(10, 150));
  expect(await recurs(db.sql, "t", NOW, isSlow)).toBe(false);
});

test("what is usual leaves out a reported slowdown, and starts afresh at one that was accepted", async () => {
  await ran(5 * HOUR, [...minutesOf(10, 150), ...minutesOf(50, 1500)]);
  const since = NOW - 5 * HOUR + 10 * MINUTE;
  const usual = (until) => readUsual(db.sql, "t", NOW, [{ task: "t", since, until }]);
  expect(await usual(NOW - 4 * HOUR)).toMatchObject({ typicalMs: 150, tally: { completed: 30 } });
  expect(await usual(null)).toMatchObject({ typicalMs: 1500, tally: { completed: 150 } });
});
