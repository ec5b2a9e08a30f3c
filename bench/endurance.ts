// Ten minutes at full speed, with a producer that keeps a backlog and a console whose stream is open. Linux only.
import { setTimeout as sleep } from "node:timers/promises";
import { spawnConsole } from "../lib/test-support/cli";
import { createEngine } from "../lib/test-support/engine";
import { countJobs } from "../lib/test-support/jobs";
import { descendantsOf } from "../lib/test-support/processes";
import { pssMb } from "./support/memory";
import { printTable, setting, whole } from "./support/report";

const SECONDS = setting("SECONDS_OF_LOAD", 600);
const PERIODS = 10;
const SAMPLES_A_PERIOD = 12;
const BACKLOG = setting("BACKLOG", 50_000);
// The jobs that wait keep all 8 workers in use. As a task of their own they would fall behind the others, and the
// mix that runs would change until they had filled the backlog.
const CONFIG = `export default { tasks: [
  { name: "mixed", run: ({ order }) => (order % 50 ? undefined : new Promise((resolve) => setTimeout(resolve, 10))) },
  { name: "slow", run: (_, ctx) => ctx.sleep("1s") },
] };`;
const BATCH = Array.from({ length: 2000 }, (_, order) => ({ task: "mixed", payload: { order } }));

interface Sample {
  tableMb: number;
  indexesMb: number;
  pssMb: number;
  workers: number;
}

const engine = await createEngine(CONFIG);
const { sql, box } = engine;
const node = await engine.startNode({ name: "bench" });
const server = await spawnConsole({ databaseUrl: engine.url });
const stopped = new AbortController();
const finished = async (): Promise<number> => (await engine.status("bench")).totalJobs;
let enqueued = 0;

async function produce(): Promise<void> {
  while (!stopped.signal.aborted) {
    if (enqueued - (await finished()) >= BACKLOG) await sleep(20);
    else enqueued += (await box.enqueueMany(BATCH)).length;
  }
}

async function sample(): Promise<Sample> {
  const [sizes] = await sql<[Pick<Sample, "tableMb" | "indexesMb">]>`
    select pg_table_size('signalbox.live_job') / 1e6::float8 as "tableMb", pg_indexes_size('signalbox.live_job') / 1e6::float8 as "indexesMb"`;
  const workers = descendantsOf(node.pid);
  return {
    ...sizes,
    workers: workers.length,
    pssMb: [node.pid, ...workers].reduce((sum, pid) => sum + pssMb(pid), 0),
  };
}

async function watch(): Promise<void> {
  const rows: string[][] = [];
  const rates: number[] = [];
  // The first period must not be slowed by the start of the workers, which would flatter the last.
  await sleep(5000);
  for (let period = 1; period <= PERIODS; period++) {
    const [startedAt, before] = [performance.now(), await finished()];
    const samples: Sample[] = [];
    for (let count = 1; count <= SAMPLES_A_PERIOD; count++) {
      await sleep(startedAt + (SECONDS * 1000 * count) / PERIODS / SAMPLES_A_PERIOD - performance.now());
      samples.push(await sample());
    }
    const total = await finished();
    const rate = ((total - before) / (performance.now() - startedAt)) * 1000;
    const most = (figure: keyof Sample): number => Math.max(...samples.map((each) => each[figure]));
    rates.push(rate);
    rows.push(
      [
        (period * SECONDS) / PERIODS,
        total,
        rate,
        most("tableMb"),
        most("indexesMb"),
        most("workers"),
        most("pssMb"),
      ].map(whole),
    );
  }
  printTable(
    ["Until, s", "Jobs so far", "Jobs a second", "Live table, MB", "Its indexes, MB", "Workers", "PSS, MB"],
    rows,
  );
  console.log(
    `\nThe last tenth ran at ${((rates.at(-1) ?? NaN) / (rates[0] ?? NaN)).toFixed(2)} of the first.`,
  );
}

try {
  const stream = await fetch(`${server.url}/api/v1/stream`, {
    headers: { authorization: `Bearer ${server.token}` },
  });
  void stream.body?.pipeTo(new WritableStream(), { signal: stopped.signal }).catch(() => {});
  // Quick jobs alone would not be thought worth starting every worker for.
  enqueued += (await box.enqueueMany(Array.from({ length: 24 }, () => ({ task: "slow" })))).length;
  await engine.drain();
  const { workers, pssMb: warmMb } = await sample();
  console.log(`After 24 slow jobs: ${whole(warmMb)} MB, with ${workers} worker processes`);
  await Promise.all([produce(), watch().finally(() => stopped.abort())]);
  await engine.drain();
  const count = await countJobs(sql, { state: "completed", attempts: 1 });
  if (count !== enqueued) throw new Error(`${count} of ${enqueued} jobs completed at their first attempt`);
} finally {
  await server.stop();
  await engine.stop();
}
