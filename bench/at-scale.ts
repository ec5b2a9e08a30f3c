// With 2 million jobs waiting and 5 million in history: the drain, the console's reads, and its pages in a browser.
import { chromium } from "@playwright/test";
import { setTimeout as sleep } from "node:timers/promises";
import { VIEWS } from "../components/shell/views";
import { CHROMIUM_FLAGS, findChromium } from "../e2e/support/chromium";
import { signIn } from "../e2e/support/deployment";
import { selectJobs } from "../lib/engine/store";
import { spawnConsole, type ConsoleProcess } from "../lib/test-support/cli";
import { createEngine, type Engine } from "../lib/test-support/engine";
import { hasLiveJobs } from "../lib/test-support/jobs";
import { until } from "../lib/test-support/until";
import { consoleReads } from "./support/console-reads";
import { addWaiting, CONFIG, seedLarge } from "./support/large-database";
import { median, repeat, spread, timed } from "./support/measure";
import { percentileOf, printTable, setting, whole } from "./support/report";

const HISTORY = setting("HISTORY", 5_000_000);
const WAITING = setting("WAITING", 2_000_000);
/** The backlog of the small database. */
const JOBS = setting("JOBS", 200_000);
const RUNS = setting("RUNS", 3);
const READS = setting("READS", 20);
const PARTS = (process.env.PARTS ?? "drain,reads,pages").split(",");

const hold = (engine: Engine, held: boolean): Promise<void> =>
  engine.set("node", "bench", "runState", held ? "paused" : undefined);

/** Jobs a second, from the resuming of the node until `end`. The backlog is then made up again. */
async function drain(engine: Engine, end: () => Promise<unknown>): Promise<{ rate: number; ms: number }> {
  const { sql } = engine;
  const [{ from }] = await sql<[{ from: Date }]>`select now() as from`;
  const stored = async (): Promise<{ count: number; ms: number }> => {
    const [row] = await sql<[{ count: number; ms: number }]>`
      select count(*)::int, date_part('epoch', now() - ${from}) * 1000 as ms
      from (${selectJobs(sql, { state: "completed", finishedSince: from })}) j where attempts = 1`;
    return row;
  };
  await hold(engine, false);
  await end();
  const [{ count, ms }] = await Promise.all([stored(), hold(engine, true)]);
  await until("the node has stopped", async () => (await engine.status("bench")).state === "paused");
  await until(
    "no job is claimed",
    async () => !(await selectJobs(sql, { state: "live", claimed: true, limit: 1 })).length,
  );
  await addWaiting(sql, (await stored()).count);
  return { rate: (count / ms) * 1000, ms };
}

/** The large database drains for as long as the small one has just taken to empty. The first round is a warm-up. */
async function drains(large: Engine, small: Engine): Promise<void> {
  await addWaiting(small.sql, JOBS);
  async function emptied(): Promise<void> {
    while (await hasLiveJobs(small.sql)) await sleep(10);
  }
  const rounds: [number, number][] = [];
  for (let run = 0; run <= RUNS; run++) {
    const { rate, ms } = await drain(small, emptied);
    if (Math.round((rate * ms) / 1000) !== JOBS)
      throw new Error("Not every job completed at its first attempt");
    rounds.push([rate, (await drain(large, () => sleep(ms))).rate]);
  }
  rounds.shift();
  const ratio = median(rounds.map(([few, many]) => many / few)).toFixed(2);
  printTable(
    ["Drain", "Jobs a second", "Ratio"],
    [
      [`${whole(JOBS)} waiting`, spread(rounds.map(([few]) => few)), "1.00"],
      [
        `${whole(WAITING)} waiting, ${whole(HISTORY)} in history`,
        spread(rounds.map(([, many]) => many)),
        ratio,
      ],
    ],
  );
}

async function reads({ sql }: Engine, { api }: ConsoleProcess): Promise<void> {
  const [{ id }] = await sql<
    [{ id: string }]
  >`select id from (${selectJobs(sql, { state: "live", order: "id desc", limit: 1 })}) j`;
  const rows: string[][] = [];
  for (const [group, paths] of Object.entries(consoleReads(id))) {
    const results: { path: string; p95: number }[] = [];
    for (const path of paths) {
      const p95 = percentileOf(await repeat(READS, () => timed(() => api.get(path))), 0.95);
      if (p95 >= 200 || process.env.VERBOSE) console.log(`${whole(p95)} ms: ${path}`);
      results.push({ path, p95 });
    }
    const p95s = results.map(({ p95 }) => p95);
    const worst = results.find(({ p95 }) => p95 === Math.max(...p95s));
    const name = worst?.path.replace(/(limit|budget|state)=[^&]*&/g, "");
    rows.push([group, whole(paths.length), whole(median(p95s)), whole(worst?.p95 ?? NaN), `\`${name}\``]);
  }
  printTable(["Reads", "Requests", "Median p95, ms", "Worst p95, ms", "The worst"], rows);
}

/** From the start of a page's load until it has its heading and nothing is loading, then whole searches. */
async function pages(server: ConsoleProcess): Promise<void> {
  const browser = await chromium.launch({ executablePath: findChromium(), args: CHROMIUM_FLAGS });
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    await signIn(page, server);
    async function open(path: string): Promise<number> {
      await page.goto(server.url + path, { waitUntil: "commit" });
      const shown = await page.waitForFunction(
        () =>
          document.querySelector("main h1") &&
          !document.querySelector('main [aria-label="Loading"]') &&
          performance.now(),
      );
      if (await page.getByText("This could not be loaded").count())
        throw new Error(`${path} could not be loaded`);
      return Number(await shown.jsonValue());
    }
    await open("/");
    const rows: string[][] = [];
    for (const path of [...VIEWS.map((view) => view.path), "/jobs/77", "/history?q=nowhere"])
      rows.push([`\`${path}\``, spread(await repeat(RUNS, () => open(path)))]);
    for (const path of ["/history?q=nowhere", "/history?queue=rare-queue", "/triggers?q=nowhere"]) {
      const ms = await timed(async () => {
        await open(path);
        await page.getByText("Still searching").waitFor({ state: "detached", timeout: 300_000 });
      });
      rows.push([`\`${path}\`, until every job has been read`, whole(ms)]);
    }
    printTable(["Page", "Usable after, ms"], rows);
  } finally {
    await browser.close();
  }
}

const [large, small] = [await createEngine(CONFIG), await createEngine(CONFIG)];
try {
  for (const engine of [large, small]) {
    await engine.sql`create table ticket (id int)`;
    await hold(engine, true);
  }
  const seedMs = await timed(() => seedLarge(large.sql, { history: HISTORY, waiting: WAITING }));
  console.log(`Seeded in ${whole(seedMs / 1000)} s`);
  await large.startNode({ name: "bench" });
  if (PARTS.includes("drain")) {
    const node = await small.startNode({ name: "bench" });
    await drains(large, small);
    await node.stop();
  }
  const server = await spawnConsole({ databaseUrl: large.url });
  try {
    if (PARTS.includes("reads")) await reads(large, server);
    if (PARTS.includes("pages")) await pages(server);
  } finally {
    await server.stop();
  }
} finally {
  await Promise.all([large.stop(), small.stop()]);
}
