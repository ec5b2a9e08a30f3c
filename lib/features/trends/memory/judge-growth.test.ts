import { expect, test } from "vitest";
import { MemoryChecks } from "../../../engine/worker/usage/memory-checks";
import { MIB, seeded } from "../../../test-support/healthy-week/load";
import { judgeGrowth } from "./judge-growth";
import { isLeak, outlooksOf } from "./outlook";
import { WorkerSeries } from "./worker-series";

const [FRESH, LIMIT, WINDOW_MS] = [60 * MIB, 2048 * MIB, 600_000];

interface Run {
  tasks: number;
  /** What the nth job of a task leaves. */
  leaves(task: number, nth: number): number;
  /** The bytes are a native library's, which only the process's size shows. */
  native?: boolean;
  inTurn?: boolean;
}

/** One worker runs two jobs a second for two hours. Returns the first leak that is seen, and how many checks it took. */
function run({ tasks, leaves, native, inTurn }: Run) {
  const [random, series, counts] = [seeded(18), new WorkerSeries(), new Array(tasks).fill(0)];
  let [now, kept, checked] = [0, 0, 0];
  const meter = {
    freshBytes: FRESH,
    roomBytes: LIMIT - FRESH,
    restingBytes: FRESH,
    roseDuring: (task) => leaves(Number(task), 0),
    read: () => ({
      heldBytes: (native ? 0 : kept) + 100_000 * random(),
      rssBytes: FRESH + kept + MIB * random(),
    }),
  };
  const checks = new MemoryChecks(meter, false, () => now);
  for (let job = 0; now < 12 * WINDOW_MS && FRESH + kept < LIMIT; job++, now += 500) {
    const check = checks.isDue && checks.check(() => Infinity);
    if (check) {
      checked += 1;
      series.add({ id: "1", name: "w", freshBytes: FRESH, limitBytes: LIMIT, spareBytes: Infinity }, check);
      const leak = outlooksOf(judgeGrowth(series.all).growing, now).find((each) => isLeak(each, WINDOW_MS));
      if (leak) return { leak, checked };
    }
    const task = inTurn ? job % tasks : Math.floor(tasks * random());
    kept += leaves(task, counts[task]++);
    meter.restingBytes = FRESH + kept + 30 * MIB * random();
    checks.afterJob(String(task));
  }
  return { leak: undefined, checked };
}

const second = (bytes) => (task) => (task === 1 ? bytes : 0);

test.each([
  ["among 3 tasks", { tasks: 3, leaves: second(5 * MIB) }],
  ["among 3 that always come in turn", { tasks: 3, leaves: second(5 * MIB), inTurn: true }],
  ["outside the heap", { tasks: 3, leaves: second(5 * MIB), native: true }],
  ["among 30", { tasks: 30, leaves: second(5 * MIB) }],
  [
    "beside a cache that fills",
    { tasks: 3, leaves: (task, nth) => [nth < 50 ? 2 * MIB : 0, 5 * MIB, 0][task] },
  ],
])("a leak is laid to its task %s, long before the limit", (_, given) => {
  const { leak } = run(given);
  expect(leak).toMatchObject({ task: "1", or: [] });
  expect(leak.perJobBytes / MIB).toBeCloseTo(5, 0);
  expect(leak.sizeBytes).toBeLessThan(0.6 * LIMIT);
});

test("a slow leak is named while there is an hour left", () => {
  const { leak } = run({ tasks: 3, leaves: second(MIB / 2) });
  expect(leak).toMatchObject({ task: "1" });
  expect(leak.leftMs).toBeGreaterThan(0.8 * 3_600_000);
});

test.each([
  ["a cache that fills at once", (task, nth) => (task === 1 && nth === 0 ? 500 * MIB : 0)],
  ["one that fills evenly in five minutes", (task, nth) => (task === 1 && nth < 200 ? 2 * MIB : 0)],
  ["one whose hits grow", (task, nth) => (task === 1 ? 2 * MIB * Math.exp(-nth / 300) : 0)],
])("%s is no leak", (_, leaves) => expect(run({ tasks: 3, leaves }).leak).toBeUndefined());

test("what the allocator keeps of another task's garbage does not move the blame to that task", () => {
  const checks = [{ at: 0, heldBytes: 30 * MIB, rssBytes: FRESH + 30 * MIB, jobs: [] }];
  for (const [leaks, scans] of [
    [1, 1],
    [2, 1],
    [1, 1],
    [2, 2],
    [1, 1],
  ]) {
    const { at, heldBytes, rssBytes } = checks.at(-1);
    checks.push({
      at: at + 2000,
      heldBytes: heldBytes + 5 * leaks * MIB,
      rssBytes: rssBytes + (5 * leaks + 12 * scans) * MIB,
      jobs: [
        ["scan", scans],
        ["leak", leaks],
      ],
    });
  }
  const worker = { id: "1", name: "w", freshBytes: FRESH, limitBytes: LIMIT, spareBytes: Infinity, checks };
  expect(judgeGrowth([worker]).growing).toMatchObject([
    { task: "leak", or: [], perJobBytes: expect.closeTo(5 * MIB, -3) },
  ]);
});

test("a worker that makes only garbage is never checked", () => {
  expect(run({ tasks: 3, leaves: () => 0 })).toEqual({ leak: undefined, checked: 0 });
});

test("of 40 workers that leak in turn, some are followed far enough to tell", () => {
  const series = new WorkerSeries();
  for (let round = 1; round <= 10; round++)
    for (let n = 0; n < 40; n++)
      series.add(
        { id: String(n), name: `w${n}`, freshBytes: FRESH, limitBytes: LIMIT, spareBytes: Infinity },
        {
          at: 1000 * round,
          heldBytes: 20 * MIB * round,
          rssBytes: FRESH + 20 * MIB * round,
          jobs: [["t", 4]],
        },
      );
  expect(judgeGrowth(series.all).growing[0]).toMatchObject({ task: "t", perJobBytes: 5 * MIB });
});

test("one long collection does not end the checks of a task with a short timeout", () => {
  let [now, pauseMs] = [0, 250];
  const read = () => ((now += pauseMs), { heldBytes: now * 1000, rssBytes: FRESH + now * 1000 });
  const checks = new MemoryChecks(
    { freshBytes: FRESH, roomBytes: LIMIT, restingBytes: LIMIT, roseDuring: () => 0, read },
    false,
    () => now,
  );
  const checksAfter = (ms) => ((now += ms), checks.afterJob("t"), checks.check(() => 2000) !== undefined);
  expect([checksAfter(1000), checksAfter(10_000)]).toEqual([true, false]);
  pauseMs = 20;
  expect([checksAfter(60_000), checksAfter(10_000)]).toEqual([true, true]);
});
