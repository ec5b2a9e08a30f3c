import { expect, test } from "vitest";
import { drainRate } from "./read-paces";

const quick = { perSecond: 20, meanMs: 50 };

test.each([
  [
    "a stuck task, while another runs on burst workers",
    0,
    { a: 12 },
    { a: { running: 8, youngestMs: 60_000 }, b: quick },
  ],
  ["a quick task that has just halted", 0, { a: 12 }, { a: { ...quick, running: 8, youngestMs: 6000 } }],
  ["a slow task beside a quick one", 2, { a: 100, b: 100 }, { a: { perSecond: 1 }, b: quick }],
  [
    "long jobs, none of which has ended this minute",
    0.05,
    { a: 9 },
    { a: { meanMs: 120_000, running: 6, youngestMs: 70_000 } },
  ],
  ["a task that has had no turn yet", 20, { a: 5 }, { b: quick }],
])("the drain rate of %s is %d", (_, expected, waiting, tasks) => {
  const parts = Object.entries(waiting).map(([task, count]) => ({ queue: "q", task, state: "ready", count }));
  const unknown = { queue: "q", perSecond: null, meanMs: null, running: null, youngestMs: null };
  const paces = Object.entries(tasks).map(([task, pace]) => ({ ...unknown, task, ...pace }));
  expect(drainRate(parts, paces, 20)).toBeCloseTo(expected);
});
