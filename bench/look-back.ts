// How long the Look-back view's reads take over a month of rollups, and what a fold costs.
import { foldStats } from "../lib/features/look-back/rollups/fold";
import { storeStats } from "../lib/features/look-back/rollups/store-stats";
import { emptyTally } from "../lib/model/tally";
import { spawnConsole } from "../lib/test-support/cli";
import { createTestDatabase } from "../lib/test-support/database";
import { repeat, spread, timed } from "./support/measure";
import { seedRollups } from "./support/seed-rollups";

const RUNS = Number(process.env.RUNS ?? 7);
const TASKS = Number(process.env.TASKS ?? 50);
const DAY_MS = 86_400_000;

const { sql, url, drop } = await createTestDatabase();
try {
  await seedRollups(sql, 31, TASKS);
  await sql`
    insert into signalbox.audit (at, actor, action, detail)
    select now() - n * interval '10 seconds', 'bench', case when n % 100 = 0 then 'job.kill' else 'job.enqueue' end, '{}'
    from generate_series(1, ${TASKS * 5000}::int) n`;
  await sql`vacuum analyze`;
  const [size] =
    await sql`select count(*), pg_size_pretty(pg_total_relation_size('signalbox.task_rollup')) as size from signalbox.task_rollup`;
  console.log(`${TASKS} tasks, each busy in every step for 31 days: ${size?.count} rows, ${size?.size}`);

  const { api, stop } = await spawnConsole({ databaseUrl: url });
  const longAgo = new Date(Date.now() - 29 * DAY_MS).toISOString();
  const ranges = ["range=15m", "range=1h", "range=1d", "range=7d", "range=30d", `range=2h&to=${longAgo}`];
  const rows: Record<string, Record<string, string>> = {};
  try {
    for (const range of ranges) {
      const found = (await api.get(`/look-back?${range}`)).tasks.length;
      if (found !== TASKS) throw new Error(`${range} found ${found} of ${TASKS} tasks`);
      const ms = async (path: string): Promise<string> =>
        spread(await repeat(RUNS, () => timed(() => api.get(`${path}?${range}`))));
      rows[range.replace(longAgo, "29 days ago")] = {
        "the view, ms": await ms("/look-back"),
        "markers, ms": await ms("/look-back/markers"),
        "a task's trend, ms": await ms("/look-back/tasks/task-1"),
      };
    }
  } finally {
    await stop();
  }
  console.table(rows);

  const start = Math.floor(Date.now() / 10_000) * 10_000 - 2 * 3_600_000;
  const stats = Array.from({ length: 360 * TASKS }, (_, n) => ({
    ...emptyTally(),
    at: start + Math.floor(n / TASKS) * 10_000,
    queue: "late",
    task: `task-${n % TASKS}`,
    rule: "",
    completed: 3,
    durations: { 20: 1, 24: 1, [n % 40]: 1 },
    waits: { 30: 3 },
  }));
  await storeStats(sql, "1", stats);
  const foldMs = await timed(async () => {
    while (await foldStats(sql));
  });
  console.log(`Folding an hour that comes late, ${stats.length} rows: ${Math.round(foldMs)} ms`);
} finally {
  await drop();
}
