// The CPU that one pass of did-not-run and of blocked-key takes, in this process and in the database together.
import { connect } from "../db/connection";
import { readCatalogue } from "../lib/config/catalogue";
import { features } from "../lib/features";
import { readTaskExpectations } from "../lib/features/expectations";
import { loadDetectors, observationsOf } from "../lib/features/findings/detector";
import { createPass } from "../lib/features/findings/watcher/create-pass";
import { createEngine } from "../lib/test-support/engine";
import { backendsCpuMs, backendsNamed } from "./support/cpu";
import { printTable } from "./support/report";

const [TASKS, KEYS, FAILING_KEYS] = [500, 5000, 1000];
const INTERVAL_MS = 2000;
const MEASURE_MS = 1000;
/** A statement gets its lasting plan at its sixth run. */
const WARM_UP = 8;
const CONFIG = `
const keyed = (name) => ({ name, concurrency: 1, concurrencyKey: "tenant", backoff: "1h", run({ bad }) { if (bad) throw new Error("bad"); } });
export default {
  findings: { interval: "1m", blockedAfter: "100ms" },
  tasks: [keyed("poisoned"), keyed("broken"), ...Array.from({ length: ${TASKS} }, (_, n) => ({
    name: "task-" + n, run() {}, expect: n % 2 ? { every: "1d" } : { by: (n % 60) + " " + (n % 23) + " * * *", timezone: "Europe/Paris" } }))],
};`;

const engine = await createEngine(CONFIG);
const { sql, box } = engine;
const pool = connect(engine.url, { name: "missed work", max: 1 });
const detectors = await loadDetectors(features);
const rows: string[][] = [];

async function measure(what: string, work: () => Promise<number>): Promise<void> {
  let found = 0;
  for (let run = 0; run < WARM_UP; run++) found = await work();
  let [runs, isOver] = [0, false];
  const before = process.cpuUsage();
  const database = backendsCpuMs(() => backendsNamed(sql, "missed work"), MEASURE_MS).finally(
    () => (isOver = true),
  );
  for (; !isOver; runs++) await work();
  const { user, system } = process.cpuUsage(before);
  const ms = ((await database) + (user + system) / 1000) / runs;
  rows.push([what, String(found), ms.toFixed(1), ((ms / INTERVAL_MS) * 100).toFixed(2)]);
}

async function measureDetector(kind: string, what: string): Promise<void> {
  const detector = detectors.find((each) => each.kind === kind);
  if (!detector) throw new Error(`There is no detector ${kind}`);
  const given = {
    sql: pool,
    settings: await readCatalogue(sql),
    watchedMs: Infinity,
    preview: false,
    open: [],
  };
  let [memory, passes] = [{}, 0];
  await measure(`${kind}: ${what}`, async () => {
    // did-not-run reads more on one pass in ten, which it tells by the time. These passes take none.
    if (passes++ % 10 === 0) memory = {};
    const pass = createPass({ ...given, now: Date.now(), explained: [], memory });
    return (await observationsOf(detector, pass)).length;
  });
}

/** Has a node run these, and then leaves its row, so that the detectors see a healthy system. */
async function run(jobs: { task: string; payload?: object }[], settled: () => Promise<void>): Promise<void> {
  const node = await engine.startNode();
  await box.enqueueMany(jobs);
  await settled();
  await node.kill();
  await sql`update signalbox.node set lease_until = now() + interval '1 day'`;
}

const tenants = (task: string, count: number, bad: boolean): { task: string; payload: object }[] =>
  Array.from({ length: count }, (_, tenant) => ({ task, payload: { tenant, bad } }));

try {
  await sql`select signalbox.make_history_partitions(now() - day * interval '1 day') from generate_series(1, 7) as day`;
  const jobs = Array.from({ length: TASKS * 4 }, (_, n) => ({ task: `task-${n % TASKS}` }));
  await run([...jobs, ...tenants("poisoned", 1, true), ...tenants("poisoned", KEYS, false)], async () => {
    await engine.statesAre("poisoned", { scheduled: 1, ready: 1 });
    await engine.statesAre(`task-${TASKS - 1}`, {});
  });
  await box.enqueueMany(tenants("poisoned", KEYS, false));
  await measureDetector("did-not-run", `${TASKS} tasks on time`);
  await measure(
    `The expectations of GET /tasks, for ${TASKS}`,
    async () => (await readTaskExpectations(pool)).size,
  );
  await measureDetector("blocked-key", `1 of ${KEYS} keys blocked`);

  const failing = [...tenants("broken", FAILING_KEYS, true), ...tenants("broken", FAILING_KEYS, false)];
  await run(failing, () => engine.statesAre("broken", { scheduled: FAILING_KEYS, ready: FAILING_KEYS }));
  await measureDetector("blocked-key", `and a task that fails for ${FAILING_KEYS} keys`);

  // As if their jobs had been run three days ago.
  const age = (name: string): Promise<unknown> => sql`
    update signalbox.expectation set counts_from = now() - interval '3 days', met_at = null, searched_to = now() where name like ${name}`;
  await age("task-1");
  await measureDetector("did-not-run", "1 overdue");
  await age("%");
  await measureDetector("did-not-run", `all ${TASKS} overdue`);
  printTable(["Case", "Found", "CPU, ms", "% of a core, once in 2 s"], rows);
} finally {
  await pool.end();
  await engine.stop();
}
