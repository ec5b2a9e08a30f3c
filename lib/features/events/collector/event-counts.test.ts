import { expect, test } from "vitest";
import { EventCounts } from "./event-counts";

const flush = (number) => ({ number, count: 10, at: 0, reason: "forced" as const });

test("a flush that was given up and had arrived is no loss, and hides no later one", () => {
  const counts = new EventCounts();
  counts.gaveUp(flush(1), "cut off");
  counts.clearUp(1, true);
  expect(counts.tellLosses()).toBe(0);

  counts.gaveUp(flush(2), "cut off");
  expect(counts.tellLosses()).toBe(10);
  counts.clearUp(2, true);
  counts.drop("buffers-full", 3, 0);
  expect(counts.tellLosses()).toBe(13);
  expect(counts.dropped).toBe(3);
});
