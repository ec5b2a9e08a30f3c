import { setTimeout as sleep } from "node:timers/promises";
import type { Sql } from "../../db/connection";
import { readIndexProgress } from "../../lib/engine/store";
import { spawnConsole, type ConsoleProcess } from "../../lib/test-support/cli";
import { createEngine, type Engine } from "../../lib/test-support/engine";
import { countJobs } from "../../lib/test-support/jobs";
import { until } from "../../lib/test-support/until";
import { meterCost } from "../peers/cost";
import { consoleReads } from "../support/console-reads";
import { backendsCpuMs, backendsNamed } from "../support/cpu";
import { median, timed } from "../support/measure";
import { printTable, setting, whole } from "../support/report";
import { openViewer, PAGES } from "../support/viewer";

const SLEEPING = setting("SLEEPING", 1_000_000);
const SECONDS = setting("SECONDS_EACH", 30);
const SETTLE_MS = 5000;
const READS = 5;
const CONFIG = `export default { tasks: [{ name: "order", run: (_, ctx) => ctx.step.sleep("cool-off", "3d") }] };`;

/** For each table that a sleeping job has a row in: its column of the job, and what else differs in copy `n`. */
const COPIED: Record<string, [job: string, differs: Record<string, string>]> = {
  live_job: ["id", { parked_on: "parked_on + n" }],
  step_job: ["job_id", { seed: "gen_random_uuid()" }],
  step: ["job_id", { due_at: "due_at + n * interval '100 ms'" }],
  step_wake: ["job_id", { id: "id + n", at: "at + n * interval '100 ms'" }],
};

/** Far quicker than running each job until it sleeps. */
async function copyJob(sql: Sql, id: string, copies: number): Promise<void> {
  const copy = async ([table, [job, differs]]: (typeof tables)[number]): Promise<void> => {
    const columns = await sql<{ name: string }[]>`
      select attname as name from pg_attribute
      where attrelid = ${`signalbox.${table}`}::text::regclass and attnum > 0 and not attisdropped order by attnum`;
    const values = columns.map(({ name }) => (name === job ? `${job} + n` : (differs[name] ?? `"${name}"`)));
    await sql.unsafe(`
      insert into signalbox.${table} overriding system value
      select ${values.join()} from signalbox.${table}, generate_series(1, ${copies}) n where ${job} = ${id}`);
    await sql.unsafe(`vacuum analyze signalbox.${table}`);
  };
  const tables = Object.entries(COPIED);
  await Promise.all(tables.map(copy));
  await sql`select setval(pg_get_serial_sequence('signalbox.live_job', 'id'), ${id}::bigint + ${copies}::integer)`;
}

interface Side {
  engine: Engine;
  id: string;
}

async function fill(engine: Engine, count: number): Promise<Side> {
  const node = await engine.startNode({ name: "bench" });
  const id = await engine.box.enqueue("order");
  await engine.job(id, "parked");
  await node.stop();
  // As its worker would have done after half a minute.
  await engine.sql`delete from signalbox.step_wake where recheck`;
  await copyJob(engine.sql, id, count - 1);
  const parked = await countJobs(engine.sql, { state: "parked" });
  if (parked !== count) throw new Error(`${parked} of ${count} jobs sleep`);
  // New jobs are indexed for search once, whether they sleep or not.
  const indexer = await engine.startNode({ name: "bench" });
  await until(
    "all are indexed",
    async () => (await readIndexProgress(engine.sql)).unindexed < 2000,
    3_600_000,
  );
  await indexer.stop();
  return { engine, id };
}

/** The shares of a core that a process, with its children, and its backends take. */
async function cpuShares(sql: Sql, pid: number, backends: string): Promise<string[]> {
  const readCost = await meterCost(sql, [pid]);
  const databaseMs = await backendsCpuMs(() => backendsNamed(sql, backends), SECONDS * 1000);
  return [(await readCost()).ownCpuMs, databaseMs].map((ms) => `${(ms / SECONDS / 10).toFixed(1)}%`);
}

async function idleCost({ engine }: Side, server: ConsoleProcess): Promise<string[]> {
  const node = await engine.startNode({ name: "bench" });
  const viewer = openViewer(server.url, { authorization: `Bearer ${server.token}` }, PAGES.Overview ?? {});
  try {
    await sleep(SETTLE_MS);
    const shares = await Promise.all([
      cpuShares(engine.sql, node.pid, "^signalbox (?!console|test|client)"),
      cpuShares(engine.sql, server.pid, "^signalbox console"),
    ]);
    viewer.replies();
    return shares.flat();
  } finally {
    viewer.close();
  }
}

function readsOf(id: string): Record<string, string[]> {
  const all = consoleReads(id);
  return {
    "The Overview's reads": Object.keys(PAGES.Overview ?? {}),
    "Triggers' reads": all["Triggers, by each filter"]?.slice(0, 2) ?? [],
    "A job and its steps": [`/jobs/${id}`, `/jobs/${id}/steps`],
    "Every route without parameters": all["Every route without parameters"] ?? [],
  };
}

/** The median time of each read, added up. */
async function readMs({ api }: ConsoleProcess, paths: string[]): Promise<string> {
  let sum = 0;
  for (const path of paths) {
    const times: number[] = [];
    while (times.length < READS) times.push(await timed(() => api.get(path)));
    sum += median(times);
  }
  return `${whole(sum)} ms`;
}

/** Two deployments idle side by side, one with a single sleeping job. Then each console is read in turn. */
export async function measureSleeping(): Promise<void> {
  const engines = await Promise.all([createEngine(CONFIG), createEngine(CONFIG)]);
  const servers: ConsoleProcess[] = [];
  try {
    const sides = await Promise.all([fill(engines[0], 1), fill(engines[1], SLEEPING)]);
    await engines[0].sql`checkpoint`;
    const idle = await Promise.all(
      sides.map(async (side) => {
        const server = await spawnConsole({ databaseUrl: side.engine.url });
        servers.push(server);
        return { server, figures: await idleCost(side, server), reads: readsOf(side.id) };
      }),
    );
    for (const { server, figures, reads } of idle)
      for (const paths of Object.values(reads)) figures.push(await readMs(server, paths));
    const titles = [
      "An idle node, of a core",
      "Its backends",
      "A console with the Overview open, of a core",
      "Its backends",
      ...Object.keys(readsOf("")),
    ];
    printTable(
      ["", "1 sleeping job", whole(SLEEPING)],
      titles.map((title, at) => [title, ...idle.map(({ figures }) => figures[at] ?? "")]),
    );
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
    await Promise.all(engines.map((engine) => engine.stop()));
  }
}
