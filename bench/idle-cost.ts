// What the detectors and the rollups cost with no job to run. They run alone in this process, on a pool of their own.
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../db/connection";
import { features } from "../lib/features";
import { startWatcher } from "../lib/features/findings/watcher/watcher";
import { startRollupChores } from "../lib/features/look-back/rollups/rollup-chores";
import { createLog } from "../lib/runtime/logger";
import type { Service } from "../lib/runtime/service";
import { createEngine } from "../lib/test-support/engine";
import { countStatements } from "./support/count-statements";
import { backendsCpuMs, backendsNamed } from "./support/cpu";
import { seedRollups } from "./support/seed-rollups";

const SECONDS = Number(process.env.SECONDS_EACH ?? 30);
const SETTLE_MS = 10_000;
const CONFIG = `export default {
  tasks: Array.from({ length: 20 }, (_, n) => ({ name: "task-" + n, queue: "queue-" + (n % 5), run() {} })),
  rules: [{ name: "Notify", table: "public.incident", on: ["insert"], when: "async", task: "task-0" }],
  schedules: [{ name: "Yearly", cron: "0 2 1 1 *", timezone: "UTC", task: "task-1", payload: {} }],
};`;

const engine = await createEngine(CONFIG);
const { sql } = engine;

function startBoth(url: string): Service {
  const [pool, log] = [connect(url, { name: "idle cost", max: 4 }), createLog("bench")];
  const services = [startWatcher({ sql: pool, log, features }), startRollupChores(pool, log)];
  return {
    async stop(): Promise<void> {
      await Promise.all(services.map((service) => service.stop()));
      await pool.end();
    },
  };
}

async function turns(): Promise<number> {
  const [row] = await sql<{ turn: number }[]>`select turn::int from signalbox.finding_watch`;
  return row?.turn ?? 0;
}

try {
  await sql`create table public.incident (id int primary key)`;
  await seedRollups(sql, 1, 20);
  // A live node would take half of the turns. This one leaves its row, so that the detectors see a healthy system.
  await (await engine.startNode({ name: "bench" })).kill();
  await sql`update signalbox.node set lease_until = now() + interval '1 day'`;
  await sql`vacuum analyze`;

  // Counted while the database's caches warm, since the counting proxy uses this process's CPU too.
  const counter = await countStatements(engine.url);
  const counted = startBoth(counter.url);
  await sleep(SETTLE_MS / 5);
  const first = counter.statements();
  await sleep(SETTLE_MS);
  const statements = ((counter.statements() - first) / SETTLE_MS) * 1000;
  await counted.stop();
  counter.close();

  const running = startBoth(engine.url);
  await sleep(SETTLE_MS);
  const before = { turns: await turns(), cpu: process.cpuUsage() };
  const databaseMs = await backendsCpuMs(() => backendsNamed(sql, "idle cost"), SECONDS * 1000);
  const { user, system } = process.cpuUsage(before.cpu);
  const passes = (await turns()) - before.turns;
  await running.stop();
  if (passes === 0) throw new Error("The detectors made no pass");

  const percent = (ms: number): string => (ms / SECONDS / 10).toFixed(2);
  const processMs = (user + system) / 1000;
  console.table({
    "Detectors and rollups, idle": {
      "process, % of a core": percent(processMs),
      "backends, %": percent(databaseMs),
      "in all, %": percent(processMs + databaseMs),
      "statements/s": statements.toFixed(1),
      passes,
    },
  });
} finally {
  await engine.stop();
}
