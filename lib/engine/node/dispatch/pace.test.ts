import { expect, test } from "vitest";
import { Pace } from "./pace";

test("the pace is the jobs of 25 ms while they keep ending, and nothing once they stop or it is paused", () => {
  const pace = new Pace();
  for (let ms = 0; ms <= 1000; ms += 0.25) pace.record(ms);
  expect(pace.at(1000)).toBe(100);
  expect(pace.at(1150)).toBe(0);
  pace.pause(1000);
  expect(pace.at(1000)).toBe(0);
});
