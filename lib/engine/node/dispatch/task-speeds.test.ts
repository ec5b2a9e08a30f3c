import { expect, test } from "vitest";
import { TaskSpeeds } from "./task-speeds";

function after(durations) {
  const speeds = new TaskSpeeds();
  for (const ms of durations) speeds.record("task", ms);
  return speeds;
}

test("batches start at one, and grow with the quick jobs seen, up to 25 ms of work", () => {
  expect(after([]).batchSize("task")).toBe(1);
  expect(after(Array(8).fill(1)).batchSize("task")).toBe(8);
  expect(after(Array(8).fill(0.01)).batchSize("task")).toBe(24);
  expect(after(Array(5000).fill(0.01)).batchSize("task")).toBe(1000);
  expect(after(Array(5000).fill(5)).batchSize("task")).toBe(5);
});

test("a task that is slow once in 200 keeps batches of about that length", () => {
  const stretch = [...Array(199).fill(0.01), 500];
  expect(after(Array(20).fill(stretch).flat()).batchSize("task")).toBe(199);
});

test("a few slow jobs in a row undo any number of quick ones", () => {
  const speeds = after([...Array(10_000).fill(0.01), ...Array(5).fill(500)]);
  expect(speeds.batchSize("task")).toBe(1);
  expect(speeds.parallelism("task", 12)).toBe(12);
});

test("a backlog of no-ops is worth a fraction of a worker, even after a cold first run", () => {
  expect(after([3]).parallelism("task", 1000)).toBeLessThan(1);
  expect(after([3, ...Array(9).fill(0.01)]).parallelism("task", 1000)).toBeLessThan(1);
  expect(after([20]).parallelism("task", 1000)).toBe(200);
});

test("no-ops are worth no more workers after one of them has waited for a core", () => {
  const speeds = after([...Array(1000).fill(0.01), 500]);
  expect(speeds.parallelism("task", 1000)).toBe(0);
});

test("use is the time in handlers over the time that has passed, and is forgotten when they stop", () => {
  const speeds = new TaskSpeeds();
  speeds.inUse("task", 1000);
  for (let job = 0; job < 12_000; job++) speeds.record("task", 0.25);
  expect(speeds.inUse("task", 2000)).toBe(3);
  expect(speeds.inUse("task", 2100)).toBe(3);
  expect(speeds.inUse("task", 3000)).toBe(0);
});
