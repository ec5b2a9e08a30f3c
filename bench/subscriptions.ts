// A peak of deliveries beside graphile-worker, then import, idle cost and list times, at 20,000 and at 200,000
// subscriptions. SUBSCRIPTIONS=20000 measures one size, and ONLY=peak leaves out all but the peak.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Sql } from "../db/connection";
import { importSubscriptions } from "../lib/features/subscriptions";
import type { ApiClient } from "../lib/test-support/api-client";
import { spawnConsole } from "../lib/test-support/cli";
import { createEngine, type Engine } from "../lib/test-support/engine";
import { startWebhookReceiver, type WebhookReceiver } from "../lib/test-support/receivers";
import {
  GRAPHILE,
  GRAPHILE_POLLS_MS,
  graphilePeak,
  PEAK,
  signalboxPeak,
  type Arrivals,
} from "./subscriptions/peak";
import { csv } from "./subscriptions/rows";
import { median, repeat, spread, timed } from "./support/measure";
import { printTable, setting, whole } from "./support/report";

const COUNTS = process.env.SUBSCRIPTIONS ? [setting("SUBSCRIPTIONS", 0)] : [20_000, 200_000];
const ROUNDS = setting("ROUNDS", 5);
const IDLE_SECONDS = setting("IDLE_SECONDS", 30);
const READS = 9;
const CONFIG = `export default {
  tasks: [{ name: "report", run: (params) => params }],
  deliveries: { webhook: { allowHosts: ["127.0.0.1"] } },
};`;

async function medianMs(api: ApiClient, path: string): Promise<number> {
  return median(await repeat(READS, () => timed(() => api.get(path))));
}

function cpuSeconds(pid: number): number {
  if (existsSync(`/proc/${pid}/stat`)) {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ") ?? [];
    return (Number(fields[11]) + Number(fields[12])) / 100;
  }
  const time = execFileSync("ps", ["-o", "time=", "-p", String(pid)], { encoding: "utf8" });
  return time.split(":").reduce((seconds, part) => seconds * 60 + Number(part), 0);
}

/** The database's share is known only when it runs on this host. */
async function idlePercent(sql: Sql, nodePid: number): Promise<{ node: number; database: number }> {
  const backends = await sql<{ pid: number }[]>`
    select pid from pg_stat_activity where datname = current_database() and application_name !~ '^signalbox (console|test)'`;
  const local = (): number[] =>
    backends.map(({ pid }) => (existsSync(`/proc/${pid}/stat`) ? cpuSeconds(pid) : NaN));
  const [nodeBefore, databaseBefore] = [cpuSeconds(nodePid), local()];
  await sleep(IDLE_SECONDS * 1000);
  const database = local().reduce(
    (sum, after, index) => sum + (after - (databaseBefore[index] ?? 0) || 0),
    0,
  );
  const percent = (seconds: number): number => Number(((seconds / IDLE_SECONDS) * 100).toFixed(2));
  return { node: percent(cpuSeconds(nodePid) - nodeBefore), database: percent(database) };
}

async function measurePeak(engine: Engine, hooks: WebhookReceiver, count: number): Promise<void> {
  const ours: Arrivals[] = [];
  const theirs = GRAPHILE_POLLS_MS.map((pollMs) => ({ pollMs, rounds: [] as Arrivals[] }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const { pollMs, rounds } of theirs) rounds.push(await graphilePeak(hooks, pollMs));
    ours.push(await signalboxPeak(engine, hooks));
  }
  const lastOf = (rounds: Arrivals[]): number[] => rounds.map(({ last }) => last);
  const row = (name: string, rounds: Arrivals[]): string[] => [
    name,
    spread(rounds.map(({ first }) => first)),
    spread(lastOf(rounds)),
    (median(lastOf(ours)) / median(lastOf(rounds))).toFixed(2),
  ];
  printTable(
    [
      `${whole(PEAK)} due together among ${whole(count)}`,
      "First arrives, ms",
      "Last arrives, ms",
      "Ours over it",
    ],
    [
      row("Signalbox, defaults", ours),
      ...theirs.map(({ pollMs, rounds }) => row(`graphile-worker, tuned, polling each ${pollMs} ms`, rounds)),
    ],
  );
  console.log(`Median (least to most) of ${ROUNDS} rounds. graphile-worker: ${JSON.stringify(GRAPHILE)}`);
}

async function measureRest(engine: Engine, count: number): Promise<Record<string, number>> {
  const [server, node] = await Promise.all([spawnConsole({ databaseUrl: engine.url }), engine.startNode()]);
  const { api } = server;
  try {
    const idle = await idlePercent(engine.sql, node.pid);
    return {
      "idle node, % of a core": idle.node,
      "its database connections, % of a core": idle.database,
      "list, ms": await medianMs(api, "/subscriptions"),
      "list by next run, ms": await medianMs(api, "/subscriptions?order=next"),
      "search with one match, ms": await medianMs(api, `/subscriptions?q=report+${count - 1}`),
      "count of a search, ms": await medianMs(api, "/subscriptions/counts?q=report+1"),
      "deliveries, ms": await medianMs(api, "/deliveries"),
      "deliveries by cause, ms": await medianMs(api, "/deliveries/summary"),
      "forecast, ms": await medianMs(api, "/schedules/forecast"),
      "export, ms": await timed(() => api.get("/subscriptions/export")),
    };
  } finally {
    await server.stop();
  }
}

async function measure(count: number): Promise<Record<string, number>> {
  const [engine, hooks] = await Promise.all([createEngine(CONFIG), startWebhookReceiver()]);
  const autovacuum = async (on: boolean): Promise<void> => {
    for (const table of ["subscription", "delivery", "report"])
      await engine.sql.unsafe(`alter table signalbox.${table} set (autovacuum_enabled = ${on})`);
  };
  try {
    // So that every round finds the tables as they are just after an import, with no statistics.
    await autovacuum(false);
    await (await engine.startNode()).stop();
    const file = Buffer.from(csv(count, `${hooks.url}/in`));
    const importMs = await timed(() => importSubscriptions(engine.sql, file, { actor: "bench" }));
    await measurePeak(engine, hooks, count);
    await autovacuum(true);
    return { "import, ms": importMs, ...(process.env.ONLY !== "peak" && (await measureRest(engine, count))) };
  } finally {
    await hooks.stop();
    await engine.stop();
  }
}

const table: Record<string, Record<string, number>> = {};
for (const count of COUNTS) {
  for (const [name, value] of Object.entries(await measure(count))) {
    (table[name] ??= {})[`${count} subscriptions`] = Number(value.toFixed(name.endsWith("ms") ? 0 : 2));
  }
}
console.table(table);
