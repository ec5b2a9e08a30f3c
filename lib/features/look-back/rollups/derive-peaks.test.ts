import { expect, onTestFinished, test } from "vitest";
import { emptyTally } from "../../../model/tally";
import { createTestDatabase } from "../../../test-support/database";
import { until } from "../../../test-support/until";
import { getLookBack } from "../get-look-back";
import { derivePeaks } from "./derive-peaks";
import { foldStats } from "./fold";
import { startRollupChores } from "./rollup-chores";
import { storeStats } from "./store-stats";

const [MINUTE, DAY] = [60_000, 86_400_000];

test("steps that an older release folded get their peaks from the finest that are kept", async () => {
  const { sql, drop } = await createTestDatabase();
  onTestFinished(drop);
  const hold = (task: string, workers: number, agoMs: number, steps: number) =>
    Array.from({ length: steps }, (_, step) => ({
      ...emptyTally(),
      queue: "default",
      task,
      rule: "",
      heldMs: workers * 10_000,
      at: Math.floor((Date.now() - agoMs) / MINUTE) * MINUTE + step * 10_000,
    }));
  const stats = [
    hold("a minute", 8, 3 * DAY, 6),
    hold("a moment", 5, 2 * MINUTE, 1),
    hold("slight", 0.01, 9 * DAY, 1),
  ];
  await storeStats(sql, "1", stats.flat());
  await foldStats(sql);
  await sql`delete from signalbox.task_stat where at < now() - interval '1 day'`;
  await sql`update signalbox.task_rollup set peak = null, peak_of_all_queues = null`;
  // A new node folds before the chore comes to today.
  await storeStats(
    sql,
    "2",
    hold("a moment", 1, 0, 1).map((stat) => ({ ...stat, at: stat.at - 61 * MINUTE })),
  );
  await foldStats(sql);

  const chores = startRollupChores(sql, { warn: expect.unreachable });
  await until(
    "each day has its peak",
    async () =>
      (await sql`select from signalbox.task_rollup where seconds = 86400 and peak is null`).length === 0,
  );
  await chores.stop();
  expect(await derivePeaks(sql)).toBe(false);
  const { holders } = await getLookBack(sql, { range: 30 * DAY });
  expect(holders).toMatchObject([
    { task: "a minute", peak: 8 },
    { task: "a moment", peak: 5 },
    { task: "slight" },
  ]);
});
