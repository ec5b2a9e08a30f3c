// Searches for rare values among 5 million jobs that a node has run, and what their index took to build.
import { createHash } from "node:crypto";
import { readIndexProgress } from "../lib/engine/store";
import { spawnConsole } from "../lib/test-support/cli";
import { createEngine } from "../lib/test-support/engine";
import { hasLiveJobs } from "../lib/test-support/jobs";
import { until } from "../lib/test-support/until";
import { repeat, spread, timed } from "./support/measure";
import { printTable, setting, whole } from "./support/report";

const JOBS = setting("JOBS", 5_000_000);
const CHUNK = 100_000;
const RARE = 77_123;
const CONFIG = `export default { tasks: Array.from({ length: 20 }, (_, n) => ({ name: "task-" + n, run() {} })) };`;
const SEARCHES = {
  "A tag": `tag=order:${RARE}`,
  "A key": "q=invoice-0042",
  "A whole word": `q=${createHash("md5").update(String(RARE)).digest("hex")}`,
  "Part of a word": `q=-${RARE}"`,
  "An address that 1 job in 50,000 has": "q=user123@example.com",
  "A word that no job has": "q=nowhere",
};

const engine = await createEngine(CONFIG);
const { sql } = engine;
await engine.startNode();
const server = await spawnConsole({ databaseUrl: engine.url });
try {
  await engine.box.enqueue("task-0", {}, { key: "invoice-0042" });
  for (let from = 1; from <= JOBS; from += CHUNK) {
    await sql`
      insert into signalbox.live_job (task, queue, state, tags, payload)
      select 'task-' || n % 20, 'default', 'ready', jsonb_build_object('order', n::text),
        ('{"order":"ORD-' || n || '","customer":"user' || n % 50000 || '@example.com","reference":"' || md5(n::text) || '"}')::json
      from generate_series(${from}::integer, ${Math.min(from + CHUNK - 1, JOBS)}::integer) as n`;
  }
  await until("all have run", async () => !(await hasLiveJobs(sql)), 3_600_000);
  const { unindexed } = await readIndexProgress(sql);
  const indexMs = await timed(() =>
    until("all are indexed", async () => (await readIndexProgress(sql)).unindexed < 2000, 3_600_000),
  );
  const [{ mb }] = await sql<
    [{ mb: number }]
  >`select pg_total_relation_size('signalbox.job_words') / 1e6::float8 as mb`;
  console.log(
    `After the drain, ${whole(unindexed)} jobs took ${whole(indexMs / 1000)} s to index. The index has ${whole(mb)} MB.`,
  );

  const rows: string[][] = [];
  for (const [name, filter] of Object.entries(SEARCHES)) {
    let found = 0;
    /** Until its page of 50 is full, or it has said that there are no more. */
    async function search(order: string): Promise<void> {
      found = 0;
      for (let cursor: string | null = ""; cursor !== null && found < 50;) {
        const page: { items: unknown[]; nextCursor: string | null } = await server.api.get(
          `/jobs?${encodeURI(filter)}&order=${order}&limit=50${cursor && `&cursor=${cursor}`}`,
        );
        [found, cursor] = [found + page.items.length, page.nextCursor];
      }
    }
    const times = [];
    for (const order of ["newest", "finished"])
      times.push(spread(await repeat(5, () => timed(() => search(order)))));
    rows.push([name, whole(found), ...times]);
  }
  printTable([`Among ${whole(JOBS)}`, "Found", "Newest first, ms", "As History, ms"], rows);
} finally {
  await server.stop();
  await engine.stop();
}
