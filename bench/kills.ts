// Kills through the API while the pool is full and a backlog waits, and a burst start beside spinning jobs.
import { setTimeout as sleep } from "node:timers/promises";
import { selectJobs } from "../lib/engine/store";
import { spawnConsole, type ConsoleProcess } from "../lib/test-support/cli";
import { createEngine, type Engine } from "../lib/test-support/engine";
import { addBacklog, countJobs } from "../lib/test-support/jobs";
import { until } from "../lib/test-support/until";
import { repeat, timed } from "./support/measure";
import { percentileOf, printTable, setting, whole } from "./support/report";

const KILLS = setting("KILLS", 20);
const BURSTS = setting("BURSTS", 3);
/** Between kills. Those that follow more closely find the standby still starting. */
const GAP_MS = setting("GAP_MS", 1500);
const BACKLOG = 150_000;
const CONFIG = `export default { tasks: [
  { name: "noop", run() {} },
  { name: "spin", run() { for (;;); } },
  { name: "wait", run: async () => void (await new Promise((resolve) => setTimeout(resolve, 3_600_000))) },
] };`;

type Row = [measure: string, values: number[]];

async function fresh<T>(measure: (engine: Engine, server: ConsoleProcess) => Promise<T>): Promise<T> {
  const engine = await createEngine(CONFIG);
  const node = await engine.startNode({ name: "bench" });
  const server = await spawnConsole({ databaseUrl: engine.url });
  try {
    return await measure(engine, server);
  } finally {
    await Promise.all([node.kill(), server.stop()]);
    await engine.stop();
  }
}

async function fillPool({ box, statesAre }: Engine, task: string, waiting: number): Promise<void> {
  await box.enqueueMany(Array.from({ length: 8 + waiting }, () => ({ task })));
  await statesAre(task, { running: 8, ready: waiting });
}

interface Kill {
  worker: string;
  askedAt: Date;
  /** From the request until its reply, when the process is gone and the outcome stored. */
  ms: number;
}

async function killOne(
  { sql, job }: Engine,
  server: ConsoleProcess,
  task: string,
  seen = false,
): Promise<Kill> {
  const { id, worker, now } = await until(`a ${task} job runs`, async () => {
    const [running] = await sql<{ id: string; worker: string; now: Date }[]>`
      select id, worker, now() from (${selectJobs(sql, { state: "running", task, order: "id", limit: 1 })}) j`;
    return running;
  });
  if (seen) await server.api.get(`/jobs/${id}/stack`);
  const ms = await timed(() => server.api.post(`/jobs/${id}/kill`));
  const killed = await job(id, "killed");
  if (!killed.attempts[0]?.frames?.some((frame) => frame.user))
    throw new Error(`Job ${id} was killed without its stack`);
  await sleep(GAP_MS);
  return { worker, askedAt: now, ms };
}

async function untilReplaced({ sql }: Engine, { worker, askedAt }: Kill): Promise<number> {
  const next = await until(`${worker} has another job`, async () => {
    const [{ at }] = await sql<[{ at: Date | null }]>`
      select min(started_at) as at from (${selectJobs(sql, { state: "live", claimed: true })}) j
      where worker = ${worker} and started_at > ${askedAt}`;
    return at;
  });
  return next.getTime() - askedAt.getTime();
}

function inStuckPool(task: string, what: string): Promise<Row[]> {
  return fresh(async (engine, server): Promise<Row[]> => {
    await fillPool(engine, task, KILLS + 1);
    await sleep(GAP_MS);
    const replaced: number[] = [];
    const freed = await repeat(KILLS, async () => {
      const kill = await killOne(engine, server, task);
      replaced.push(await untilReplaced(engine, kill));
      return kill.ms;
    });
    return [
      [`${what}: worker ended and outcome stored`, freed],
      [`${what}: next job started in its place`, replaced],
    ];
  });
}

/** The other workers drain no-op jobs as fast as they can. They need no more, so the place may stay empty. */
function duringDrain(task: string, what: string, seen = false): Promise<Row[]> {
  return fresh(async (engine, server): Promise<Row[]> => {
    const { sql, box } = engine;
    const freed = await repeat(KILLS, async () => {
      await addBacklog(sql, BACKLOG - (await countJobs(sql, { state: "live" })), { task: "noop" });
      await engine.job(await box.enqueue(task), "running");
      return (await killOne(engine, server, task, seen)).ms;
    });
    return [[`${what}: worker ended and outcome stored`, freed]];
  });
}

function burstStart(): Promise<number> {
  return fresh(async (engine) => {
    await fillPool(engine, "spin", 1);
    await sleep(GAP_MS);
    const { attempts, createdAt } = await engine.run("noop");
    return Date.parse(attempts[0]?.startedAt ?? "") - Date.parse(createdAt);
  });
}

const rows = [
  ...(await inStuckPool("wait", "One of 8 jobs that await")),
  ...(await inStuckPool("spin", "One of 8 jobs that spin")),
  ...(await duringDrain("wait", "A job that awaits, during a drain")),
  ...(await duringDrain("wait", "The same, after its stack has been looked at", true)),
  ...(await duringDrain("spin", "A job that spins, during a drain")),
];
const bursts: number[] = [];
for (let run = 0; run < BURSTS; run++) bursts.push(await burstStart());
rows.push(["Enqueue to start beside 8 jobs that spin (`burstAfter` is 1 s)", bursts]);
printTable(
  ["Measure", "Median, ms", "p95, ms", "Most, ms"],
  rows.map(([what, values]) => [what, ...[0.5, 0.95, 1].map((share) => whole(percentileOf(values, share)))]),
);
