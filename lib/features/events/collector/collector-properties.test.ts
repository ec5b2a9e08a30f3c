import fc from "fast-check";
import { expect, test } from "vitest";
import { FakeTimer } from "../../../test-support/fake-timer";
import { worstCase } from "../model/config";
import { nextMoveAt } from "../storage/mover";
import { Collector } from "./collector";

const between = (min, max) => fc.integer({ min, max });

const anySettings = fc.record({
  eventBufferSize: between(1, 40),
  maxBuffers: between(1, 5),
  maxBufferBytes: between(100, 2000),
  samplingInterval: between(50, 500),
  maxFlushInterval: between(10, 3000),
  stagingInterval: between(200, 2000),
  retryCount: between(0, 3),
  retryWait: between(10, 500),
  aggregationEnabled: fc.boolean(),
});

const anyArrivals = fc.array(
  fc.record({
    after: fc.oneof(between(0, 60), between(0, 1500)),
    count: fc.oneof(fc.constant(1), between(1, 90)),
    padding: between(0, 80),
    how: fc.constantFrom("track", "track", "track", "track", "batch", "forced"),
    bad: fc.boolean(),
  }),
  { maxLength: 40, size: "max" },
);

/** `unclear` commits and then fails, and `late` fails and commits afterwards. */
const anyFaults = fc.array(
  fc.record({ kind: fc.constantFrom("none", "failed", "outage", "unclear", "late"), takes: between(0, 400) }),
  { maxLength: 60, size: "max" },
);

/** A collector before a model of the database: a flush log, a staging table, and a mover on its interval. */
function simulate(settings, faults) {
  const timer = new FakeTimer();
  const arrived = new Map();
  const staged = [];
  const stored = [];
  let underWay = [];

  function commit(number, lines) {
    if (arrived.has(number)) return;
    arrived.set(number, true);
    staged.push(...lines);
  }

  async function write({ number }, lines) {
    const { kind, takes } = faults.shift() ?? { kind: "none", takes: 0 };
    if (takes > 0) await new Promise<void>((resolve) => timer.after(takes, resolve));
    if (kind === "failed" || kind === "outage") throw new Error(kind);
    if (lines.some((line) => line.startsWith("bad"))) throw new RangeError("bad event");
    if (kind === "late") timer.after(3 * takes, () => commit(number, lines));
    else commit(number, lines);
    underWay = [number, lines.length];
    if (kind !== "none") throw new Error(kind);
  }

  const sink = {
    write,
    isBadEvent: (error) => error instanceof RangeError,
    isOutage: (error) => error.message === "outage",
  };
  const collector = new Collector({ settings, timer, sink });

  function move() {
    stored.push(...staged.splice(0).map((line) => ({ line, at: timer.now() })));
    timer.after(nextMoveAt(timer.now(), collector.settings) - timer.now(), move);
  }
  move();

  /** Where the events are, once the collector has asked what became of the flushes that it gave up. */
  function count() {
    for (const number of collector.counts.unclear.keys()) {
      if (!arrived.has(number)) arrived.set(number, false);
      collector.counts.clearUp(number, arrived.get(number));
    }
    const { buffers, buffered, accepted, retry } = collector.status(String);
    // A flush that is being retried may be in its buffer and in the database both.
    const [number, size] = underWay;
    const twice = retry && number === collector.writer.number && arrived.get(number) ? size : 0;
    const { dropped } = collector.counts;
    return { buffers, accepted, dropped, total: stored.length + buffered - twice + staged.length + dropped };
  }
  return { timer, collector, stored, count };
}

async function play(settings, arrivals, faults, changed = undefined) {
  const faulty = faults.length > 0;
  const { timer, collector, stored, count } = simulate(settings, [...faults]);
  let sent = 0;
  for (const [step, { after, count: size, padding, how, bad }] of arrivals.entries()) {
    await timer.advance(after);
    if (changed && step === arrivals.length >> 1) collector.configure(changed);
    const lines = Array.from({ length: size }, (_, index) => {
      const kind = faulty && bad && index === 3 ? "bad" : "good";
      return `${kind} ${timer.now()} ${step}.${index} ${"x".repeat(padding)}`;
    });
    if (how === "batch") sent += collector.offerAll(lines) ? size : 0;
    else sent += lines.map((line) => collector.add(line)).length;
    if (how === "forced") void collector.flush();
    await timer.advance(0);

    const { accepted, total, buffers } = count();
    expect({ accepted, total }).toEqual({ accepted: sent, total: sent });
    if (changed) continue;
    expect(buffers.length).toBeLessThanOrEqual(settings.maxBuffers);
    const oversized = buffers.filter(
      ({ events, bytes }) =>
        events > settings.eventBufferSize || (events > 1 && bytes > settings.maxBufferBytes),
    );
    expect(oversized).toEqual([]);
  }
  while (!collector.empty) await timer.advance(1000);
  await timer.advance(4000);
  count();
  await timer.advance(2000);

  expect(stored.length + count().dropped).toBe(sent);
  expect(new Set(stored.map(({ line }) => line)).size).toBe(stored.length);
  return stored;
}

test("under any faults, accepted = stored + buffered + staged + dropped, and nothing is stored twice", async () => {
  const property = fc.asyncProperty(
    anySettings,
    anyArrivals,
    anyFaults,
    fc.option(anySettings, { freq: 2, nil: undefined }),
    async (settings, arrivals, faults, changed) => void (await play(settings, arrivals, faults, changed)),
  );
  await fc.assert(property, { seed: 20_000, numRuns: 200 });
});

test("without faults, no event waits longer than the stated worst case", async () => {
  let closest = 0;
  const property = fc.asyncProperty(anySettings, anyArrivals, async (settings, arrivals) => {
    const stored = await play(settings, arrivals, []);
    const longest = Math.max(0, ...stored.map(({ line, at }) => at - Number(line.split(" ")[1])));
    expect(longest).toBeLessThanOrEqual(worstCase(settings).totalMs);
    closest = Math.max(closest, longest / worstCase(settings).totalMs);
  });
  await fc.assert(property, { seed: 20_000, numRuns: 200 });
  // Nor is it a loose bound.
  expect(closest).toBeGreaterThan(0.95);
});
