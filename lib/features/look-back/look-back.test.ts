import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { emptyTally } from "../../model/tally";
import { createTestDatabase, type TestDatabase } from "../../test-support/database";
import { getLookBack, getTaskTrend } from "./get-look-back";
import { getMarkers } from "./get-markers";
import { lookBackSchema, markersSchema, taskTrendSchema } from "./model/api";
import { foldStats } from "./rollups/fold";
import { Rollups } from "./rollups/rollups";
import { storeStats } from "./rollups/store-stats";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const NOW = Math.floor(Date.now() / MINUTE) * MINUTE;
/** Half a bucket, each a quarter of a doubling wide: 9.05%. */
const BOUND = 2 ** (1 / 8) - 1 + 1e-6;

let db: TestDatabase;
beforeAll(async () => void (db = await createTestDatabase()));
afterAll(() => db.drop());

const ago = (from: number, to: number) => ({ from: new Date(NOW - from), to: new Date(NOW - to) });

test("over any nodes, tiers and range, counts are exact and percentiles within 9.1% of the exact ones", async () => {
  const spreadMs = fc.integer({ min: -200, max: 1500 }).map((power) => 2 ** (power / 100));
  const attempt = fc.record({
    node: fc.nat(2),
    place: fc.nat(1000),
    ms: spreadMs,
    waitMs: spreadMs,
    outcome: fc.constantFrom("completed", "completed", "failed", "killed"),
  });
  const lengths = fc.constantFrom(10 * MINUTE, 100 * MINUTE, 15 * HOUR, 3 * DAY, 30 * DAY, 200 * DAY);
  let run = 0;
  const property = fc.asyncProperty(
    lengths,
    fc.array(attempt, { minLength: 30, maxLength: 80 }),
    async (length, drawn) => {
      const task = `task-${++run}`;
      const attempts = drawn.map((each) => ({
        ...each,
        at: NOW - MINUTE - (each.place / 1000) * length * 1.3,
      }));
      // Each node's rows are folded, rewritten and folded again.
      for (const node of [0, 1, 2]) {
        const rollups = new Rollups();
        const own = attempts.filter((each) => each.node === node);
        for (const half of [own.slice(0, 8), own.slice(8)]) {
          for (const { at, ms, waitMs, outcome } of half) {
            const job = { queue: task, task, rule: null, runAt: at - ms - waitMs };
            rollups.ended({ job }, { outcome, startedAt: at - ms, finishedAt: at }, at, 1);
          }
          await rollups.write(db.sql, String(node), 0);
          while (await foldStats(db.sql));
        }
      }
      const query = { ...ago(length + MINUTE, MINUTE), queue: task };
      const { from, to, tasks, points } = lookBackSchema.parse(await getLookBack(db.sql, query));
      const inside = attempts.filter(({ at }) => at >= Date.parse(from) && at < Date.parse(to));
      const count = (outcome) => inside.filter((each) => each.outcome === outcome).length;
      expect(tasks).toMatchObject([
        { completed: count("completed"), failureRate: count("failed") / inside.length },
      ]);
      expect(points.reduce((sum, point) => sum + point.killed, 0)).toBe(count("killed"));
      for (const [figure, field] of [
        ["duration", "ms"],
        ["wait", "waitMs"],
      ]) {
        const sorted = inside.map((each) => each[field]).sort((a, b) => a - b);
        for (const rank of [50, 95, 99]) {
          const exact = sorted[Math.ceil((rank / 100) * sorted.length) - 1];
          // Instants near 2^41 ms carry an error of their own, of under a microsecond.
          expect(Math.abs(tasks[0][figure][`p${rank}Ms`] - exact)).toBeLessThanOrEqual(exact * BOUND + 0.001);
        }
      }
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 12, endOnFailure: true });
});

test("holders are ranked by worker time with the rest as one, and a task has a trend", async () => {
  const start = Math.floor((NOW - 3 * DAY) / HOUR) * HOUR;
  const stat = (task, rule, step, heldMs) => ({
    ...emptyTally(),
    at: start + step * 10_000,
    queue: "ranked",
    task,
    rule,
    heldMs,
  });
  const small = Array.from({ length: 9 }, (_, index) => stat(`small-${index}`, "", 0, 6000));
  const stuck = Array.from({ length: 6 }, (_, step) => stat("notify", "Notify owner", 6 + step, 40_000));
  await storeStats(db.sql, "1", [...small, ...stuck]);
  await foldStats(db.sql);
  // These count before their fold.
  await storeStats(db.sql, "2", stuck);

  const query = { from: new Date(start), to: new Date(start + 3 * MINUTE), queue: "ranked" };
  const { holders, stepMs, tasks } = await getLookBack(db.sql, query);
  expect([stepMs, holders.length]).toEqual([MINUTE, 9]);
  expect(holders[0]).toEqual({
    task: "notify",
    rule: "Notify owner",
    heldMs: 480_000,
    share: 480 / 534,
    peak: 8,
    workers: [0, 8, 0],
  });
  expect(holders[8]).toMatchObject({ task: null, peak: null, workers: [0.2, 0, 0] });
  expect(tasks[0]).toMatchObject({
    task: "notify",
    perMinute: 0,
    failureRate: null,
    duration: { p50Ms: null },
  });
  const trend = taskTrendSchema.parse(await getTaskTrend(db.sql, "notify", query));
  expect(trend.points.map((point) => point.workers)).toEqual([0, 8, 0]);
});

test("markers are the findings open in the range, its deploys, and actions but not traffic", async () => {
  const at = (hours: number) => new Date(NOW - hours * HOUR);
  for (const [summary, opened, closed] of [
    ["before", 9, 8],
    ["into", 7, 4],
    ["throughout", 6, null],
    ["after", 1, null],
  ] as const) {
    await db.sql`
      insert into signalbox.finding (cause, kind, severity, subject, summary, evidence, remedies, explains, applied, opened_at, seen_at, closed_at)
      values (${summary}, 'stuck-job', 'warning', '{}', ${summary}, '{}', '[]', '[]', '[]', ${at(opened)}, now(), ${closed && at(closed)})`;
  }
  await db.sql`insert into signalbox.deploy (code_version, at) values ('old', ${at(6)}), ('new', ${at(4.5)})`;
  await db.sql`
    insert into signalbox.audit (actor, action, at, detail)
    select 'ana', unnest(array['job.enqueue', 'queue.pause', 'session.sign-in']), ${at(3)}, '{}'`;
  const markers = markersSchema.parse(await getMarkers(db.sql, ago(5 * HOUR, 2 * HOUR)));
  expect(markers).toMatchObject({
    capped: false,
    items: [
      { summary: "into" },
      { summary: "throughout", closedAt: null },
      { codeVersion: "new" },
      { action: "queue.pause" },
    ],
  });

  await db.sql`insert into signalbox.audit (actor, action, at, detail) select 'ana', 'job.kill', ${at(2.5)}, '{}' from generate_series(1, 300)`;
  const crowded = await getMarkers(db.sql, ago(5 * HOUR, 2 * HOUR));
  expect([crowded.capped, crowded.items.length]).toEqual([true, 203]);
});

test.each([
  [ago(HOUR, 2 * HOUR), "must be before to"],
  [ago(-HOUR, -2 * HOUR), "is in the future"],
  [ago(500 * DAY, 0), "longer than the limit of 400 d"],
  [{ ...ago(HOUR, 0), range: HOUR }, "not both"],
])("a range that cannot be read says why: %#", async (query, cause) => {
  await expect(getLookBack(db.sql, query)).rejects.toThrow(cause);
});
