// Steady load while a transaction holds an old snapshot, so that no vacuum can remove a row.
import { setTimeout as sleep } from "node:timers/promises";
import { selectJobs } from "../lib/engine/store";
import { spawnConsole } from "../lib/test-support/cli";
import { createEngine } from "../lib/test-support/engine";
import { countJobs } from "../lib/test-support/jobs";
import { printTable, setting, whole } from "./support/report";

/** Of each of the periods. The first has no such transaction. */
const PERIOD_SECONDS = setting("PERIOD_SECONDS", 180);
const PERIODS = setting("PERIODS", 10);
const RATE = setting("RATE", 1000);
const WARM_UP_SECONDS = 10;
const EVERY_MS = 10;
const CONFIG = `export default { tasks: [{ name: "quick", run() {} }] };`;

const engine = await createEngine(CONFIG);
const { sql, box } = engine;
await engine.startNode();
const server = await spawnConsole({ databaseUrl: engine.url });
const stopped = new AbortController();
const batch = Array.from({ length: (RATE * EVERY_MS) / 1000 }, () => ({ task: "quick" }));
let enqueued = 0;

async function period(seconds = PERIOD_SECONDS): Promise<{ rate: number; p50: number; p99: number }> {
  const [from, start] = [new Date(), performance.now()];
  for (let at = start; performance.now() < start + seconds * 1000; at += EVERY_MS) {
    const early = at - performance.now();
    if (early > 0) await sleep(early);
    enqueued += (await box.enqueueMany(batch)).length;
  }
  const ms = performance.now() - start;
  const [{ count, waits }] = await sql<[{ count: number; waits: [number, number] }]>`
    select count(*)::integer,
      percentile_cont(array[0.5, 0.99]) within group (order by date_part('epoch', started_at - run_at) * 1000) as waits
    from (${selectJobs(sql, { state: "completed", finishedSince: from })}) j`;
  return { rate: (count / ms) * 1000, p50: waits[0], p99: waits[1] };
}

try {
  const stream = await fetch(`${server.url}/api/v1/stream`, {
    headers: { authorization: `Bearer ${server.token}` },
  });
  void stream.body?.pipeTo(new WritableStream(), { signal: stopped.signal }).catch(() => {});
  await period(WARM_UP_SECONDS);
  const free = await period();
  const periods = [free];
  await sql.begin("isolation level repeatable read", async (tx) => {
    await tx`select pg_current_xact_id()`;
    while (periods.length <= PERIODS) periods.push(await period());
  });
  printTable(
    ["Held for, s", "Jobs a second", "Enqueue to start, p50, ms", "Ratio", "p99, ms", "Ratio"],
    periods.map(({ rate, p50, p99 }, at) => [
      whole(at * PERIOD_SECONDS),
      whole(rate),
      ...[p50, p50 / free.p50, p99, p99 / free.p99].map((figure) => figure.toFixed(2)),
    ]),
  );
  await engine.drain();
  const count = await countJobs(sql, { state: "completed", attempts: 1 });
  if (count !== enqueued) throw new Error(`${count} of ${enqueued} jobs completed at their first attempt`);
} finally {
  stopped.abort();
  await server.stop();
  await engine.stop();
}
