import { expect, test } from "vitest";
import { FakeTimer } from "../../../test-support/fake-timer";
import { eventSettingsSchema, worstCase } from "../model/config";
import { Collector } from "./collector";

const ORIGINAL = {
  eventBufferSize: 100,
  samplingInterval: "5s",
  maxFlushInterval: "60s",
  stagingInterval: "10s",
  retryWait: "15s",
};

function setUp(changes = {}, write = async (_lines) => {}) {
  const timer = new FakeTimer();
  const flushes = [];
  const tries = [];
  const collector = new Collector({
    settings: eventSettingsSchema.parse({ ...ORIGINAL, ...changes }),
    timer,
    sink: {
      isBadEvent: (error) => error === "bad",
      isOutage: (error) => error === "outage",
      async write({ at, reason, count }, lines) {
        tries.push(timer.now());
        await write(lines);
        flushes.push({ at, reason, count });
      },
    },
  });
  const add = (count = 1, line = "event") => Array.from({ length: count }, () => collector.add(line));
  const status = () => collector.status(String);
  return { timer, flushes, tries, collector, add, status };
}

const never = () => new Promise<void>(() => {});

test("the 100th event flushes at once, as full", async () => {
  const { timer, flushes, add } = setUp();
  await timer.advance(1234);
  add(99);
  await timer.advance(0);
  expect(flushes).toEqual([]);
  add();
  await timer.advance(0);
  expect(flushes).toEqual([{ at: 1234, reason: "full", count: 100 }]);
});

test.each([
  [0, 10_000],
  [1, 10_000],
  [4999, 10_000],
  [5001, 15_000],
  [3_602_500, 3_610_000],
])("a lone event at %i ms flushes 5 to 10 s later, as idle, and that is foretold", async (arrival, at) => {
  const { timer, flushes, add, status } = setUp();
  await timer.advance(arrival);
  add();
  expect(status().nextFlush).toMatchObject({ at: String(at), reason: "idle" });
  await timer.advance(60_000);
  expect(flushes).toEqual([{ at, reason: "idle", count: 1 }]);
});

test("a steady trickle flushes at 60 s, as overdue", async () => {
  const { timer, flushes, add, status } = setUp();
  for (let second = 0; second < 125; second++) {
    add();
    if (second === 56)
      expect(status().nextFlush).toEqual({ at: "60000", reason: "overdue", latestAt: "60000" });
    await timer.advance(1000);
  }
  expect(flushes).toEqual([
    { at: 60_000, reason: "overdue", count: 60 },
    { at: 120_000, reason: "overdue", count: 60 },
  ]);
});

test("a buffer that is both idle and overdue is idle", async () => {
  const { timer, flushes, add } = setUp();
  for (let second = 0; second < 54; second++) {
    add();
    await timer.advance(1000);
  }
  await timer.advance(10_000);
  expect(flushes).toEqual([{ at: 60_000, reason: "idle", count: 54 }]);
});

test("an empty collector has no timer, and a forced flush of it writes nothing", async () => {
  const { timer, flushes, add, collector } = setUp();
  add(3);
  await collector.flush();
  await collector.flush();
  expect(flushes).toEqual([{ at: 0, reason: "forced", count: 3 }]);
  expect(timer.size).toBe(0);
});

test("buffers are made only as needed, and with all of them full events are dropped and counted", async () => {
  const { add, status, collector } = setUp({ maxBuffers: 3 }, never);
  add(150);
  expect(status().buffers.map(({ state }) => state)).toEqual(["writing", "filling"]);
  expect(collector.offerAll(Array(151).fill("event"))).toBe(false);
  expect(collector.offerAll(Array(150).fill("event"))).toBe(true);
  add(7);
  expect(status()).toMatchObject({ accepted: 307, buffered: 300 });
  expect(status().buffers.map(({ state }) => state)).toEqual(["writing", "queued", "queued"]);
  expect(collector.counts.drops.get("buffers-full")?.count).toBe(7);
});

test("a buffer is bounded in bytes, not in characters", async () => {
  const { timer, flushes, add } = setUp({ maxBufferBytes: 2 * 2 ** 20 });
  add(3, "é".repeat(400_000));
  await timer.advance(0);
  expect(flushes).toEqual([{ at: 0, reason: "full", count: 2 }]);
});

test("forced flushes behind a slow write share one buffer", async () => {
  const { add, collector, status } = setUp({ maxBuffers: 3 }, never);
  for (let caller = 0; caller < 50; caller++) {
    add();
    void collector.flush();
  }
  expect(status().buffers.map(({ events }) => events)).toEqual([1, 49]);
});

test("a refused flush is retried retryCount times, retryWait apart, and then given up", async () => {
  const { timer, tries, add, status, collector } = setUp({ retryCount: 2 }, () =>
    Promise.reject(new Error("down")),
  );
  add(100);
  await timer.advance(1);
  expect(status().retry).toEqual({ at: "15000", failures: 1, error: "down" });
  await timer.advance(100_000);
  expect(tries).toEqual([0, 15_000, 30_000]);
  expect(status()).toMatchObject({ buffered: 0, unclear: 100, retry: null });
  collector.counts.clearUp(1, false);
  expect(collector.counts.drops.get("write-failed")).toMatchObject({ count: 100, detail: "down" });
});

test.each([1, 3])(
  "through an outage a trickle fills all of %i buffers, and arrives once and in order",
  async (maxBuffers) => {
    let down = true;
    const stored = [];
    const { timer, add, status, collector } = setUp({ maxBuffers }, async (lines) =>
      down ? Promise.reject("outage") : void stored.push(...lines),
    );
    const lines = Array.from({ length: 100 * maxBuffers }, (_, n) => `event ${n}`);
    for (const line of lines.slice(0, -2)) {
      add(1, line);
      await timer.advance(20_000);
    }
    expect(collector.offerAll([...lines.slice(-2), "too many"])).toBe(false);
    expect(collector.offerAll(lines.slice(-2))).toBe(true);
    expect(collector.counts.dropped).toBe(0);
    add(1, "too many");
    expect(status().buffers.map(({ events }) => events)).toEqual(Array(maxBuffers).fill(100));
    expect([...collector.counts.drops]).toMatchObject([["buffers-full", { count: 1 }]]);

    down = false;
    await timer.advance(60_000);
    expect(stored).toEqual(lines);
    expect(status()).toMatchObject({ buffered: 0, unclear: 0, retry: null });
  },
);

test("at shutdown an outage is waited out until the writer is abandoned", async () => {
  const { timer, add, collector, status } = setUp({}, () => Promise.reject("outage"));
  add(100);
  collector.writer.close();
  await timer.advance(7900);
  expect(status()).toMatchObject({ buffered: 100, unclear: 0 });
  collector.writer.abandon("stopped");
  expect(await collector.flush()).toHaveLength(100);
});

test("a write that hangs leaves the rest of its buffer's bytes to later events", async () => {
  const { timer, add, collector } = setUp({ maxBuffers: 1, maxBufferBytes: 2 * 2 ** 20 }, never);
  add();
  await timer.advance(20_000);
  add(3, "x".repeat(1_000_000));
  add();
  expect(collector.counts).toMatchObject({ accepted: 5, dropped: 1 });
});

test("one bad event does not take its buffer with it", async () => {
  const { add, collector, status } = setUp({}, (lines) =>
    lines.includes("poison") ? Promise.reject("bad") : Promise.resolve(),
  );
  add(40);
  add(1, "poison");
  add(40);
  expect(await collector.flush()).toEqual(["poison"]);
  expect(status().flushed).toBe(80);
});

test("a change of settings applies to the events that already wait", async () => {
  const { timer, flushes, add, collector } = setUp();
  add(10);
  collector.configure({ ...collector.settings, samplingInterval: 250 });
  await timer.advance(1000);
  add(10);
  collector.configure({ ...collector.settings, eventBufferSize: 10 });
  await timer.advance(0);
  expect(flushes).toEqual([
    { at: 500, reason: "idle", count: 10 },
    { at: 1000, reason: "full", count: 10 },
  ]);
});

test("the worst case is 70 s on the original's settings and 1.5 s on ours, and its extremes are accepted", () => {
  expect(worstCase(eventSettingsSchema.parse(ORIGINAL))).toMatchObject({ totalMs: 70_000, loneMs: 10_000 });
  expect(worstCase(eventSettingsSchema.parse({})).totalMs).toBe(1500);
  const most = {
    eventBufferSize: 32_767,
    maxBuffers: 100,
    samplingInterval: "60s",
    retryCount: 100,
    retryWait: "120s",
  };
  expect(eventSettingsSchema.parse(most)).toMatchObject({ samplingInterval: 60_000, retryWait: 120_000 });
});
