// Events on default settings: what `ctx.track` costs, how soon an event is visible, and the rate that one node
// sustains beside a bare COPY. RATE and DURATION (seconds) change the sustained run.
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { createEngine, type Engine } from "../lib/test-support/engine";
import { until } from "../lib/test-support/until";
import { median, repeat, timed } from "./support/measure";

const RUNS = Number(process.env.RUNS ?? 5);
const RATE = Number(process.env.RATE ?? 50_000);
const DURATION = Number(process.env.DURATION ?? 30);

const SAMPLE = { n: 1_000_000, user: "u-48151623", page: "/orders/recent", ok: true, note: "" };
const DATA = { ...SAMPLE, note: "x".repeat(200 - JSON.stringify(SAMPLE).length) };

const CONFIG = `
const data = ${JSON.stringify(DATA)};
export default { tasks: [
  { name: "cost", run({ count }, ctx) {
    const start = performance.now();
    for (let n = 0; n < count; n++) ctx.track("cost", { ...data, n });
    return ((performance.now() - start) * 1000) / count;
  } },
  { name: "paced", async run({ rate, seconds }, ctx) {
    const start = performance.now();
    for (let n = 0; n < rate * seconds; await ctx.sleep(10)) {
      const due = Math.min(seconds, (performance.now() - start) / 1000) * rate;
      for (; n < due; n++) ctx.track("paced-" + (n % 4), { ...data, n: 1e6 + n });
    }
  } },
  { name: "sparse", async run({ count }, ctx) {
    // Two seconds of trickle, which is the slowest case, and then lone events.
    for (let n = 0; n < count; n++) {
      ctx.track("sparse", { at: Date.now() });
      await ctx.sleep(n % 42 < 40 ? 50 : 730);
    }
  } },
] };`;

const whole = (value: number): string => Math.round(value).toLocaleString("en");

function percentiles(values: readonly number[]): string {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (share: number): string => whole(sorted[Math.ceil(share * sorted.length) - 1] ?? NaN);
  return `${at(0.5)} / ${at(0.99)} / ${at(1)}`;
}

async function counts({ sql }: Engine): Promise<Record<"stored" | "staged" | "dropped", number>> {
  const [row] = await sql<[Record<"stored" | "staged" | "dropped", number>]>`
    select (select coalesce(sum(count), 0)::int from signalbox.event_stat where name not like 'signalbox.%') as stored,
      (select coalesce(sum(count), 0)::int from signalbox.event_staging) as staged,
      (select coalesce(sum(count), 0)::int from signalbox.event_drop) as dropped`;
  return row;
}

/** Runs a job that tracks `count` events, and waits until each is stored or dropped. Returns its result. */
async function track(engine: Engine, task: string, payload: object, count: number): Promise<unknown> {
  const before = await counts(engine);
  const result = await engine.box.result(await engine.box.enqueue(task, payload));
  await until("the events have arrived", async () => {
    const { stored, dropped } = await counts(engine);
    return stored + dropped === before.stored + before.dropped + count;
  });
  return result;
}

/** Calls `sample` at an interval for as long as `work` takes, and once after. */
async function sampling(
  everyMs: number,
  work: Promise<unknown>,
  sample: () => Promise<unknown>,
): Promise<void> {
  const done = work.then(() => true);
  while (!(await Promise.race([done, sleep(everyMs)]))) await sample();
  await sample();
}

/** From `ctx.track` until a reader's query returns the event. */
async function visibility(engine: Engine): Promise<number[]> {
  const count = RUNS * 84;
  const delays = new Map<string, number>();
  await sampling(10, track(engine, "sparse", { count }, count), async () => {
    const rows = await engine.sql<{ id: string; data: { at: number } }[]>`
      select id, data from signalbox.event where name = 'sparse' order by at desc limit 100`;
    for (const { id, data } of rows) if (!delays.has(id)) delays.set(id, Date.now() - data.at);
  });
  return [...delays.values()];
}

/** Rows a second of the same events by COPY, 10,000 at a time, into a table with the same columns. */
async function copyRate({ sql }: Engine, indexed: boolean): Promise<number> {
  await sql`create table bare (like signalbox.event including defaults ${indexed ? sql`including indexes` : sql``})`;
  const batches = Array.from({ length: Math.ceil((RATE * Math.min(DURATION, 10)) / 10_000) }, (_, batch) =>
    Array.from({ length: 10_000 }, (_, n) => {
      const at = new Date(batch * 10_000 + n).toISOString();
      return `${at}\t${at}\t1\t1\t200\tpaced-${n % 4}\tbench\t${JSON.stringify(DATA)}\n`;
    }).join(""),
  );
  const ms = await timed(async () => {
    for (const batch of batches) {
      const copy = sql`copy bare (at, stored_at, job_id, attempt, bytes, name, collector, data) from stdin`;
      await pipeline(Readable.from([batch]), await copy.writable());
    }
  });
  await sql`drop table bare`;
  return ((batches.length * 10_000) / ms) * 1000;
}

async function sustained(engine: Engine): Promise<Record<string, string>> {
  const { sql } = engine;
  const before = await counts(engine);
  const backlog: number[] = [];
  const paced = track(engine, "paced", { rate: RATE, seconds: DURATION }, RATE * DURATION);
  await sampling(130, paced, async () => backlog.push((await counts(engine)).staged));
  const thirds = [0, 1, 2].map((part) =>
    Math.max(0, ...backlog.filter((_, index) => Math.floor((3 * index) / backlog.length) === part)),
  );
  const [{ rate, p99 }] = await sql<[{ rate: number; p99: number }]>`
    select count(*) / date_part('epoch', max(stored_at) - min(at)) as rate,
      percentile_disc(0.99) within group (order by date_part('epoch', stored_at - at) * 1000) as p99
    from signalbox.event where name like 'paced-%'`;
  return {
    [`Offered ${whole(RATE)} a second for ${DURATION} s: dropped`]: whole(
      (await counts(engine)).dropped - before.dropped,
    ),
    "  stored a second, from the first track to the last move": whole(rate),
    "  largest staging backlog in each third": thirds.map(whole).join(" / "),
    "  from track to the move, p99, ms": whole(p99),
  };
}

/** Events a second into the table, from a handler that offers several times more. What is left over is dropped. */
async function mostRate(engine: Engine): Promise<number> {
  const [rate, seconds] = [RATE * 4, Math.min(DURATION, 5)];
  const { stored } = await counts(engine);
  const ms = await timed(() => track(engine, "paced", { rate, seconds }, rate * seconds));
  return (((await counts(engine)).stored - stored) / ms) * 1000;
}

const engine = await createEngine(CONFIG);
const node = await engine.startNode({ name: "bench" });
try {
  const cost = async (): Promise<number> =>
    (await track(engine, "cost", { count: 10_000 }, 10_000)) as number;
  const results: Record<string, string> = {
    // These pay for compiling, and for the first use of each page of the worker's shared memory.
    "ctx.track of 200 bytes, a worker's first 40,000, µs": median(await repeat(4, cost)).toFixed(2),
    "ctx.track of 200 bytes, after those, µs": median(await repeat(RUNS, cost)).toFixed(2),
    "Until visible, p50 / p99 / longest, ms": percentiles(await visibility(engine)),
    ...(await sustained(engine)),
  };
  const most = await mostRate(engine);
  results["Most stored a second, under overload"] = whole(most);
  for (const indexed of [false, true]) {
    const copy = await copyRate(engine, indexed);
    results[`COPY with ${indexed ? "the same" : "no"} indexes, rows a second`] =
      `${whole(copy)} (offered rate ${(RATE / copy).toFixed(2)} of it, most ${(most / copy).toFixed(2)})`;
  }
  console.table(results);
} finally {
  await node.kill();
  await engine.stop();
}
