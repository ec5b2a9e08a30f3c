// What the detectors and the rollups cost: with no job to run, and with the figures of 500 busy tasks, all as usual or
// all slowed at once. They run alone in this process, on a pool of their own. ONLY picks cases by a part of their names.
import { setTimeout as sleep } from "node:timers/promises";
import { connect, type Sql } from "../db/connection";
import { features } from "../lib/features";
import { startWatcher } from "../lib/features/findings/watcher/watcher";
import { startRollupChores } from "../lib/features/look-back/rollups/rollup-chores";
import { bucketOf } from "../lib/model/histogram";
import { createLog } from "../lib/runtime/logger";
import { startLoop } from "../lib/runtime/loop";
import type { Service } from "../lib/runtime/service";
import { createEngine, type Engine } from "../lib/test-support/engine";
import { countStatements } from "./support/count-statements";
import { backendsCpuMs, backendsNamed } from "./support/cpu";
import { printTable, setting, whole } from "./support/report";
import { seedRollups } from "./support/seed-rollups";

const SECONDS = setting("SECONDS_EACH", 30);
const SETTLE_MS = 10_000;
const CASES = [
  { name: "20 tasks, idle", tasks: 20, days: 1 },
  { name: "500 busy tasks", tasks: 500, days: 7, slower: 1 },
  { name: "500 busy tasks, all slowed tenfold", tasks: 500, days: 7, slower: 10 },
].filter(({ name }) => name.includes(process.env.ONLY ?? ""));

const configOf = (tasks: number): string => `export default {
  tasks: Array.from({ length: ${tasks} }, (_, n) => ({ name: "task-" + n, queue: "queue-" + (n % 5), run() {} })),
  rules: [{ name: "Notify", table: "public.incident", on: ["insert"], when: "async", task: "task-0" }],
  schedules: [{ name: "Yearly", cron: "0 2 1 1 *", timezone: "UTC", task: "task-1", payload: {} }],
};`;

/** The rollups' own work goes by the jobs that end, so it counts only where there are none. */
function startChores(url: string, isIdle: boolean): Service {
  const [pool, log] = [connect(url, { name: "idle cost", max: 4 }), createLog("bench")];
  const services = [
    startWatcher({ sql: pool, log, features }),
    ...(isIdle ? [startRollupChores(pool, log)] : []),
  ];
  return {
    async stop(): Promise<void> {
      await Promise.all(services.map((service) => service.stop()));
      await pool.end();
    },
  };
}

async function turns(sql: Sql): Promise<number> {
  const [row] = await sql<{ turn: number }[]>`select turn::int from signalbox.finding_watch`;
  return row?.turn ?? 0;
}

/** Repeats each task's figures of half an hour ago over the last five minutes and up to now, `slower` times as long. */
async function keepBusy(sql: Sql, slower: number): Promise<void> {
  await sql`
    insert into signalbox.task_stat as s (folded, node_id, at, queue, task, rule, completed, failed, killed, busy_ms, wait_ms, held_ms, durations, waits, spent)
    select true, 0, step, queue, task, rule, completed, failed, 0, busy_ms * ${slower}::int, wait_ms, held_ms,
      (select jsonb_object_agg(key::int + ${bucketOf(slower) - bucketOf(1)}::int, value) from jsonb_each(durations)), waits,
      jsonb_build_object('h', round(1000 * busy_ms * ${slower}::int))
    from signalbox.task_stat, generate_series(date_bin('10 s', now() - interval '5 minutes', 'epoch'), now(), '10 s') step
    where at = date_bin('10 s', now() - interval '30 minutes', 'epoch')
      and not exists (select from signalbox.task_stat where at = step)`;
}

async function measure(engine: Engine, { tasks, days, slower }: (typeof CASES)[number]): Promise<string[]> {
  const { sql } = engine;
  await sql`create table public.incident (id int primary key)`;
  await seedRollups(sql, days, tasks, slower && 2 * 3_600_000);
  // A live node would take half of the turns. This one leaves its row, so that the detectors see a healthy system.
  await (await engine.startNode({ name: "bench" })).kill();
  await sql`update signalbox.node set lease_until = now() + interval '1 day'`;
  if (slower) await sql`delete from signalbox.task_stat where at > now() - interval '5 minutes'`;
  const busy =
    slower &&
    startLoop({
      name: "add figures",
      intervalMs: 5000,
      log: createLog("bench"),
      pass: () => keepBusy(sql, slower),
    });
  await sql`vacuum analyze`;

  // Counted while the database's caches warm, since the counting proxy uses this process's CPU too.
  const counter = await countStatements(engine.url);
  const counted = startChores(counter.url, !busy);
  await sleep(SETTLE_MS / 5);
  const first = counter.statements();
  await sleep(SETTLE_MS);
  const statements = ((counter.statements() - first) / SETTLE_MS) * 1000;
  await counted.stop();
  counter.close();

  const running = startChores(engine.url, !busy);
  await sleep(SETTLE_MS);
  const before = { turns: await turns(sql), cpu: process.cpuUsage() };
  const databaseMs = await backendsCpuMs(() => backendsNamed(sql, "idle cost"), SECONDS * 1000);
  const { user, system } = process.cpuUsage(before.cpu);
  const passes = (await turns(sql)) - before.turns;
  await Promise.all([running.stop(), busy && busy.stop()]);
  if (passes === 0) throw new Error("The detectors made no pass");
  const slowdowns = await sql`select from signalbox.finding where kind = 'slower-than-usual'`;
  if (slowdowns.length !== Number(slower === 10)) throw new Error(`${slowdowns.length} slowdowns were found`);

  const processMs = (user + system) / 1000;
  const shares = [processMs + databaseMs, databaseMs].map((ms) => `${(ms / SECONDS / 10).toFixed(1)}%`);
  return [...shares, whole(statements)];
}

const rows: string[][] = [];
for (const each of CASES) {
  const engine = await createEngine(configOf(each.tasks));
  rows.push([each.name, ...(await measure(engine, each).finally(engine.stop))]);
}
printTable(["Case", "Of a core", "The database's part", "Statements a second"], rows);
