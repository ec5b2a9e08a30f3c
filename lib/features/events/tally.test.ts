import { expect, test } from "vitest";
import { Tally } from "./tally";

const flush = (number) => ({ number, count: 10, at: 0, reason: "forced" as const });

test("a flush that was given up and had arrived is no loss, and hides no later one", () => {
  const tally = new Tally();
  tally.gaveUp(flush(1), "cut off");
  tally.clearUp(1, true);
  expect(tally.tellLosses()).toBe(0);

  tally.gaveUp(flush(2), "cut off");
  expect(tally.tellLosses()).toBe(10);
  tally.clearUp(2, true);
  tally.drop("buffers-full", 3, 0);
  expect(tally.tellLosses()).toBe(13);
  expect(tally.dropped).toBe(3);
});
