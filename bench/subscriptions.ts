// Import, peak, idle cost and list times, at 20,000 and at 200,000 subscriptions.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Sql } from "../db/connection";
import type { ApiClient } from "../lib/test-support/api-client";
import { spawnConsole } from "../lib/test-support/cli";
import { createEngine } from "../lib/test-support/engine";
import { startWebhookReceiver } from "../lib/test-support/receivers";
import { until } from "../lib/test-support/until";
import { median, repeat, timed } from "./support/measure";

const PEAK = 800;
const IDLE_SECONDS = Number(process.env.IDLE_SECONDS ?? 30);
const READS = 9;
const ZONES = ["UTC", "Europe/London", "America/New_York", "Asia/Kolkata", "Australia/Sydney"];
const CONFIG = `export default {
  tasks: [{ name: "report", run: (params) => params }],
  deliveries: { webhook: { allowHosts: ["127.0.0.1"] } },
};`;

/** 1,440 times of day in five zones, all three or four days off, so that nothing falls due by itself. */
function csv(from: number, to: number, url: string, cron?: string): string {
  const weekday = (new Date().getUTCDay() + 4) % 7;
  const rows = Array.from({ length: to - from }, (_, index) => {
    const n = from + index;
    const schedule = cron
      ? `${cron},UTC`
      : `${n % 60} ${Math.floor(n / 60) % 24} * * ${weekday},${ZONES[(n % 7) % 5]}`;
    return `Report ${n},${schedule},report,"{""branch"":${n}}",webhook,${url},latest,15m,false`;
  });
  return ["name,cron,timezone,task,params,type,to,catchUp,deadline,paused", ...rows].join("\n");
}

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

async function measure(count: number): Promise<Record<string, number>> {
  const [engine, hooks] = await Promise.all([createEngine(CONFIG), startWebhookReceiver()]);
  const { sql } = engine;
  const url = `${hooks.url}/in`;
  const [server, node] = await Promise.all([spawnConsole({ databaseUrl: engine.url }), engine.startNode()]);
  const { api } = server;
  try {
    const file = csv(0, count, url);
    const importMs = await timed(() => api.post("/subscriptions/import", file));
    const idle = await idlePercent(sql, node.pid);

    const peak = Math.min(PEAK, count);
    const due = new Date(Math.ceil(Date.now() / 1000) * 1000 + 5000);
    const cron = `${due.getUTCSeconds()} ${due.getUTCMinutes()} ${due.getUTCHours()} * * *`;
    await api.post("/subscriptions/import", csv(0, peak, url, cron));
    await sleep(due.getTime() - Date.now());
    // Timed from outside, since the rows' own timestamps are from before their commit.
    await until(
      "all are enqueued",
      async () => (await sql`select from signalbox.delivery where job_id is not null`).length === peak,
    );
    const enqueuedMs = Date.now() - due.getTime();
    await until("all have arrived", () => hooks.accepted("/in").length === peak, 300_000);
    const arrivedMs = Date.now() - due.getTime();

    return {
      "import, ms": importMs,
      "idle node, % of a core": idle.node,
      "its database connections, % of a core": idle.database,
      "last of the peak enqueued, ms": enqueuedMs,
      "last of the peak arrived, ms": arrivedMs,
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
    await Promise.all([server.stop(), hooks.stop()]);
    await engine.stop();
  }
}

const table: Record<string, Record<string, number>> = {};
for (const count of [20_000, 200_000]) {
  for (const [name, value] of Object.entries(await measure(count))) {
    (table[name] ??= {})[`${count} subscriptions`] = Number(value.toFixed(name.endsWith("ms") ? 0 : 2));
  }
}
console.table(table);
