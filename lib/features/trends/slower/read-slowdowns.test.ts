import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { bucketOf, record } from "../../../model/histogram";
import { emptyTally } from "../../../model/tally";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";
import { findingSettingsSchema } from "../../findings/model/config";
import { foldStats } from "../../look-back/rollups/fold";
import { storeStats } from "../../look-back/rollups/store-stats";
import { noteCauses, readSlowdowns } from "./read-slowdowns";
import { readSuspectDeploy } from "./suspect-deploy";

const [STEP, MINUTE, HOUR, DAY] = [10_000, 60_000, 3_600_000, 86_400_000];
let db: TestDatabase;
let now = Math.floor(Date.now() / DAY - 5) * DAY;
let release = "v1";
let slowdowns = [];
let [task, memory, isOpen] = ["", {}, false];

beforeAll(async () => void (db = await createTestDatabase()));
afterAll(() => db.drop());
beforeEach(() => void ([task, memory, isOpen] = [`${task}t`, {}, false]));

/** Runs 20 jobs of `ms` in each step, or none, for that long. Returns whether a finding on default thresholds is then open. */
async function after(forMs: number, ms?: number) {
  const stats = Array.from({ length: ms ? forMs / STEP : 0 }, (_, step) => {
    const tally = { ...emptyTally(), completed: 20, busyMs: 20 * ms, spent: { h: 20_000 * ms } };
    for (let run = 0; run < 20; run++) record(tally.durations, ms);
    return { ...tally, at: now + step * STEP, queue: "q", task, rule: "", release };
  });
  await storeStats(db.sql, "1", stats);
  while (await foldStats(db.sql));
  now += forMs;
  const pass = {
    sql: db.sql,
    now,
    thresholds: findingSettingsSchema.parse({}),
    once: async () => [],
    openAs: () => isOpen || undefined,
    recall: (key) => memory[key],
    remember: (key, value) => (memory[key] = value),
  };
  slowdowns = await readSlowdowns(pass, () => false);
  isOpen = slowdowns.length > 0;
  if (isOpen) noteCauses(pass, new Map([[task, "cause"]]));
  return isOpen;
}

test("a slowdown is told after three minutes, outlasts a quick moment, and ends after a quick minute and a half", async () => {
  await after(2 * HOUR, 150);
  expect([await after(2 * MINUTE, 1500), await after(MINUTE, 1500)]).toEqual([false, true]);
  expect([await after(2 * STEP, 150), await after(MINUTE, 1500)]).toEqual([true, true]);
  expect(await after(9 * STEP, 150)).toBe(false);
});

test("a short hourly batch is told at its second slow run, and stays so until it runs quickly", async () => {
  const batch = async (ms: number) => [await after(MINUTE, ms), await after(59 * MINUTE)];
  for (let hour = 0; hour < 6; hour++) await batch(150);
  expect([await batch(1500), await batch(1500), await batch(1500)].flat()).toEqual([
    false,
    false,
    true,
    true,
    true,
    true,
  ]);
  expect(await batch(150)).toEqual([false, false]);
});

test.each([
  ["v2", 0, "v2"],
  ["v3", 2 * MINUTE, undefined],
])("release %s, which first ran quickly for %i ms, is blamed: %s", async (name, quickMs, blamed) => {
  await after(2 * HOUR, 150);
  await db.sql`insert into signalbox.deploy (code_version, at) values ('v1', '2000-01-01'), (${name}, ${new Date(now)})`;
  release = name;
  await after(quickMs, 150);
  await after(3 * MINUTE, 1500);
  expect((await readSuspectDeploy({ sql: db.sql }, slowdowns[0]))?.release).toBe(blamed);
});

test("quick tasks that are harmlessly slower, however many, hide no slowdown", async () => {
  const tally = (ms: number) => ({
    ...emptyTally(),
    completed: 20,
    busyMs: 20 * ms,
    durations: { [bucketOf(ms)]: 20 },
  });
  const ran = (from: number, steps: number, ms: number) =>
    Array.from({ length: 30 * steps }, (_, n) => ({
      ...tally(ms),
      at: from + STEP * (n % steps),
      queue: "q",
      task: `quick${Math.floor(n / steps)}`,
      rule: "",
    }));
  await storeStats(db.sql, "1", [...ran(now, 20, 0.5), ...ran(now + 2 * HOUR, 18, 10)]);
  await after(2 * HOUR, 150);
  expect(await after(3 * MINUTE, 1500)).toBe(true);
});
