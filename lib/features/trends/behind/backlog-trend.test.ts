import { expect, test } from "vitest";
import { seeded } from "../../../test-support/healthy-week/load";
import { growthPerSecond, hasGrownSteadily, isBeyondChance, POINTS, withPoint } from "./backlog-trend";

const WINDOW_MS = 600_000;

/** The first second at which a backlog that stands at `level(second)` is called growing, if it is within an hour. */
function calledAt(level: (second: number) => number, endedPerSecond = 10) {
  let points = [];
  for (let second = 0; second < 3600; second += 5) {
    points = withPoint(points, [1000 * second, level(second)], WINDOW_MS);
    expect(points.length).toBeLessThanOrEqual(POINTS + 3);
    if (hasGrownSteadily(points, WINDOW_MS) && isBeyondChance(points, endedPerSecond, WINDOW_MS))
      return { second, perSecond: Math.round(growthPerSecond(points, WINDOW_MS)) };
  }
}

test("a backlog that grows is called so after one window, also if its jobs come in bursts", () => {
  expect(calledAt((second) => 6 * second)).toEqual({ second: 600, perSecond: 6 });
  expect(calledAt((second) => 960 * Math.ceil(second / 60 + 0.01) - 10 * second)).toMatchObject({
    second: 600,
  });
});

test.each([
  ["a batch that is worked off", (second) => Math.max(0, 30_000 - 10 * second)],
  ["one that takes five minutes to enqueue", (second) => 100 * Math.min(second, 300) - 10 * second],
  ["a second batch on top of the first", (second) => 40_000 * (second > 400 ? 2 : 1) - 10 * second],
  ["a level one", () => 5000],
  ["a creep of a hundredth", (second) => 5000 + second / 10],
])("%s is not", (_, level) => expect(calledAt(level)).toBeUndefined());

test("nor is the wandering of a queue that is 95% busy", () => {
  const random = seeded(18);
  for (let hour = 0; hour < 50; hour++) {
    let waiting = 0;
    const wander = () => {
      for (let job = 0; job < 100; job++) waiting = Math.max(0, waiting + (random() < 0.95 / 1.95 ? 1 : -1));
      return waiting;
    };
    expect(calledAt(wander)).toBeUndefined();
  }
});
