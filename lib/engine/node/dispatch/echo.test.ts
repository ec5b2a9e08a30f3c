import { expect, onTestFinished, test, vi } from "vitest";
import { withEchoes } from "./echo";

test("a wake is passed on at once, and echoed from the latest one until the poll takes over", () => {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const wakes: number[] = [];
  const loop = withEchoes({ wake: () => void wakes.push(Date.now()), stop: async () => {} });
  loop.wake();
  vi.advanceTimersByTime(10);
  loop.wake();
  vi.advanceTimersByTime(60_000);
  expect(wakes).toEqual([0, 5, 10, 15, 25, 45, 85, 165, 325, 645]);
});
