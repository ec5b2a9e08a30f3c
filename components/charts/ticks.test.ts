import { expect, test } from "vitest";
import { timeTicks, valueTicks } from "./ticks";

test("value ticks are round, and reach the highest value", () => {
  expect(valueTicks(73)).toEqual([0, 20, 40, 60, 80]);
  expect(valueTicks(69_000, "ms")).toEqual([0, 30_000, 60_000, 90_000]);
  expect(valueTicks(0, "ms")).toEqual([0, 500, 1000]);
});

test("time ticks stay put as the window slides", () => {
  const from = Date.parse("2030-01-01T10:00:10Z");
  expect(timeTicks(from + 20_000, from + 920_000)).toEqual(timeTicks(from, from + 900_000));
});
