import { expect, test } from "vitest";
import { TaskSpeeds } from "./task-speeds";

function after(durations) {
  const speeds = new TaskSpeeds();
  for (const ms of durations) speeds.record("task", ms);
  return speeds;
}

test("batches start at one, and grow with the quick jobs seen, up to 25 ms of work", () => {
  expect(after([]).batchSize("task", 25)).toBe(1);
  expect(after(Array(8).fill(1)).batchSize("task", 25)).toBe(8);
  expect(after(Array(8).fill(0.01)).batchSize("task", 25)).toBe(24);
  expect(after(Array(5000).fill(0.01)).batchSize("task", 25)).toBe(1000);
  expect(after(Array(5000).fill(5)).batchSize("task", 25)).toBe(5);
});

test("a task that is slow once in 200 keeps batches of about that length", () => {
  const stretch = [...Array(199).fill(0.01), 500];
  expect(after(Array(20).fill(stretch).flat()).batchSize("task", 25)).toBe(199);
});

test("a few slow jobs in a row undo any number of quick ones", () => {
  const speeds = after([...Array(10_000).fill(0.01), ...Array(5).fill(500)]);
  expect(speeds.batchSize("task", 25)).toBe(1);
  expect(speeds.parallelism("task", 12)).toBe(12);
});

test("a backlog of no-ops is worth a fraction of a worker, even after a cold first run", () => {
  expect(after([3]).parallelism("task", 1000)).toBeLessThan(1);
  expect(after([3, ...Array(9).fill(0.01)]).parallelism("task", 1000)).toBeLessThan(1);
  expect(after([20, 20]).parallelism("task", 1000)).toBe(0);
  expect(after(Array(5).fill(20)).parallelism("task", 1000)).toBe(200);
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

test("in a crowd a new task is judged by the other new ones, until one of those proves slow", () => {
  const speeds = new TaskSpeeds();
  for (let task = 0; task < 50; task++) speeds.record(`task${task}`, 0.01);
  expect([speeds.batchSize("new", 25), speeds.batchSize("new", 25, true)]).toEqual([1, 150]);
  speeds.record("slow", 500);
  expect([speeds.batchSize("new", 25, true), speeds.expectedMs("new", true)]).toEqual([1, undefined]);
  expect(speeds.parallelism("new", 7, true)).toBe(7);
});

test("a batch holds no more than 2 MiB of outcomes, from the first that is large", () => {
  const speeds = after(Array(5000).fill(0.01));
  speeds.recordOutcome("task", 900_000, false);
  expect([speeds.batchSize("task", 25), speeds.endsPlainly("task")]).toEqual([2, false]);
});
