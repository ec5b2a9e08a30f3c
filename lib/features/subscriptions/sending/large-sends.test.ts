import { expect, test } from "vitest";
import { LargeSends } from "./large-sends";

const { signal } = new AbortController();

test("large sends start in order once the database keeps up, and one that is aborted leaves the line", async () => {
  let waitingReads = 100;
  const sends = new LargeSends(() => waitingReads);
  const killed = new AbortController();
  const started = [];
  const turns = [signal, killed.signal, signal].map((each, at) =>
    sends.turn(each).then(() => started.push(at)),
  );
  killed.abort(new Error("Killed"));
  await expect(turns[1]).rejects.toThrow("Killed");
  expect(started).toEqual([]);
  waitingReads = 0;
  await Promise.allSettled(turns);
  expect(started).toEqual([0, 2]);
});

test("a send whose turn does not come is told so, in time to snooze", async () => {
  const sends = new LargeSends(() => 100, 30);
  expect(await Promise.all([sends.turn(signal), sends.turn(signal)])).toEqual([false, false]);
});
