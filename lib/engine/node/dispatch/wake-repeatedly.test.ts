import { expect, onTestFinished, test, vi } from "vitest";
import { wakeRepeatedly } from "./wake-repeatedly";

test("a wake is passed on at once, and repeated from the latest one until the poll takes over", () => {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const wakes: number[] = [];
  const wake = wakeRepeatedly(() => void wakes.push(Date.now()));
  wake();
  vi.advanceTimersByTime(10);
  wake();
  vi.advanceTimersByTime(60_000);
  expect(wakes).toEqual([0, 5, 10, 15, 25, 45, 85, 165, 325, 645]);
});
