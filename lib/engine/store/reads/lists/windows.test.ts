import { afterEach, expect, test, vi } from "vitest";
import { LEAST_WINDOW, Windows } from "./windows";

afterEach(() => vi.useRealTimers());

/** One request of 80 ms, in which each step takes 30 ms to plan and a microsecond for each row. */
function request(first) {
  const windows = new Windows(first, 80);
  let rows = 0;
  for (const window of windows) {
    vi.advanceTimersByTime(30 + window / 1000);
    rows += window;
  }
  return { rows, resumeWith: windows.resumeWith };
}

test("a search that goes on over many requests comes to spend its budget on rows", () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  let last = request(LEAST_WINDOW);
  expect(last.rows).toBeLessThan(5000);
  for (let n = 0; n < 8; n++) last = request(last.resumeWith);
  expect(last.rows).toBeGreaterThan(30_000);
  expect(last.rows).toBeLessThanOrEqual(50_000);
});

test("a cursor cannot ask for a window of any size", () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  expect(request(1e9).rows).toBe(100_000);
});
