import { expect, test } from "vitest";
import { until } from "../test-support/until";
import { Batcher } from "./batcher";

function batcherOf(lingerMs) {
  const batches = [];
  const write = async (batch) => void batches.push(batch);
  const options = { parallel: 2, maxItems: 3, maxWeight: 100, lingerMs, weigh: () => 1, write, onFault() {} };
  return { batches, batcher: new Batcher(options) };
}

test("items that can wait go with the next that cannot, or with a flush", async () => {
  const { batches, batcher } = batcherOf(3_600_000);
  for (const item of [1, 2, 3, 4]) {
    batcher.add(item, true);
    await new Promise(setImmediate);
  }
  expect(batches).toEqual([]);
  batcher.add(5);
  await until("they are written", () => batcher.backlog === 0);
  batcher.add(6, true);
  await batcher.flush();
  expect(batches).toEqual([[1, 2, 3], [4, 5], [6]]);
});

test("an item that can wait is written although no other comes", async () => {
  const { batches, batcher } = batcherOf(5);
  batcher.add(1, true);
  await until("it is written", () => batcher.backlog === 0);
  expect(batches).toEqual([[1]]);
});
