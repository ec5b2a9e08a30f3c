import { afterAll, beforeAll, expect, test } from "vitest";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";
import { getLookBack } from "../get-look-back";
import { foldStats } from "./fold";
import { Rollups } from "./rollups";

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const START = Math.floor(Date.now() / MINUTE) * MINUTE - 5 * MINUTE;
const RANGES = [15 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY, 30 * DAY, 399 * DAY];

let db: TestDatabase;
let nodes = 0;
beforeAll(async () => void (db = await createTestDatabase()));
afterAll(() => db.drop());

/** A node of its own runs so many jobs at once, between two seconds. */
async function run(task: string, jobs: number, from: number, to: number, queue = "default"): Promise<void> {
  const rollups = new Rollups();
  const [startedAt, finishedAt] = [START + from * SECOND, START + to * SECOND];
  const job = { queue, task, rule: "Rule", runAt: startedAt };
  for (let n = 0; n < jobs; n++)
    rollups.ended({ job }, { outcome: "completed", startedAt, finishedAt }, finishedAt, 1);
  await rollups.write(db.sql, String(++nodes), 0);
}

async function expectPeak(task: string, peak: number, queue?: string): Promise<void> {
  for (const range of RANGES) {
    const { holders } = await getLookBack(db.sql, { range, queue });
    expect(holders.find((holder) => holder.task === task)?.peak, `over ${range} ms`).toBe(peak);
  }
}

test("8 workers held for three seconds are a peak of 8 at any range, before and after the fold", async () => {
  await run("brief", 8, 8.5, 11.5);
  await expectPeak("brief", 8);
  await foldStats(db.sql);
  await expectPeak("brief", 8);
});

test("nodes add up where they held workers together, however late one reports, and not where they took turns", async () => {
  await run("shared", 3, 0, 4);
  await run("shared", 4, 4, 9);
  await foldStats(db.sql);
  await expectPeak("shared", 4);
  await run("shared", 2, 1, 3);
  await expectPeak("shared", 5);
  await foldStats(db.sql);
  await db.sql`delete from signalbox.task_stat`;
  expect((await getLookBack(db.sql, { range: 30 * DAY })).holders).toContainEqual(
    expect.objectContaining({ task: "shared", peak: 5 }),
  );
});

test("a task in two queues has a peak in each, and one in both together", async () => {
  await run("split", 3, 20, 25, "mail");
  await run("split", 2, 22, 28, "async");
  await run("split", 4, 100, 103, "mail");
  await foldStats(db.sql);
  await expectPeak("split", 5);
  await expectPeak("split", 4, "mail");
  await expectPeak("split", 2, "async");
});

test("the rows of a node that books no seconds count by their mean", async () => {
  await run("older", 6, 30, 40);
  await db.sql`update signalbox.task_stat set held_by_second = null where task = 'older'`;
  await foldStats(db.sql);
  await expectPeak("older", 6);
});
