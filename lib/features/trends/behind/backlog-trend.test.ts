import { expect, test } from "vitest";
import { seeded } from "../../../test-support/healthy-week/load";
import { growthOf, isBeyondChance, POINTS, withReading } from "./backlog-trend";

const WINDOW_MS = 600_000;

/** The seconds at which a finding opens and closes in two hours, for a backlog that stands at `level(second)`. */
function follow(level: (second: number) => number, endedPerSecond = 10) {
  let course = { points: [], troughs: [] };
  const changes = [];
  for (let second = 0; second < 7200; second += changes.length % 2 ? 6 : 30) {
    const isOpen = changes.length % 2 === 1;
    course = withReading(course, [1000 * second, level(second)], WINDOW_MS);
    expect(course.points.length + course.troughs.length).toBeLessThanOrEqual(2 * POINTS);
    const growth = growthOf(course, WINDOW_MS, isOpen);
    const isSeen =
      growth !== undefined && (isOpen || isBeyondChance(course, growth, endedPerSecond, WINDOW_MS));
    if (isSeen !== isOpen) changes.push(second);
  }
  return changes;
}

test("a backlog that grows is called so after one window, until it shrinks", () => {
  expect(follow((second) => 6 * second)).toEqual([600]);
  const [, closed, ...again] = follow((second) => Math.max(0, Math.min(6 * second, 30_000 - 24 * second)));
  expect([closed < 1060, again]).toEqual([true, []]);
});

test.each([1, 2, 5, 10, 15, 30])("one that a cron feeds every %i minutes is called so once", (minutes) => {
  const period = 60 * minutes;
  const changes = follow((second) => 3 * period * (Math.floor((second + 7) / period) + 1) - 2 * second, 2);
  expect(changes).toHaveLength(1);
  expect(changes[0]).toBeLessThanOrEqual(Math.max(600, 3 * period));
});

test.each([
  ["a batch that is worked off", (second) => Math.max(0, 30_000 - 10 * second)],
  ["one that takes five minutes to enqueue", (second) => 100 * Math.min(second, 300) - 10 * second],
  ["a second batch on top of the first", (second) => 40_000 * (second > 400 ? 2 : 1) - 10 * second],
  ["bursts that are each worked off", (second) => 9000 - 10 * (second % 900)],
  ["a level one", () => 5000],
  ["a creep of a hundredth", (second) => 5000 + second / 10],
])("%s is not", (_, level) => expect(follow(level)).toEqual([]));

test("nor is the wandering of a queue that is 95% busy", () => {
  const random = seeded(18);
  for (let hour = 0; hour < 25; hour++) {
    let waiting = 0;
    const wander = () => {
      for (let job = 0; job < 600; job++) waiting = Math.max(0, waiting + (random() < 0.95 / 1.95 ? 1 : -1));
      return waiting;
    };
    expect(follow(wander)).toEqual([]);
  }
});
