// What keys cost: a debounced enqueue, a rule's `key` on one UPDATE of many rows, and a rate limit for each key while
// many keys wait.
import { setTimeout as sleep } from "node:timers/promises";
import { installRules } from "../lib/features/rules/triggers/install-rules";
import type { EnqueueOptions } from "../lib/model/jobs/task";
import { createEngine } from "../lib/test-support/engine";
import { countJobs } from "../lib/test-support/jobs";
import { median, repeat, timed } from "./support/measure";
import { printTable, setting, whole } from "./support/report";

const ROWS = setting("ROWS", 100_000);
const KEYS = setting("KEYS", 10_000);
const IDLE_MS = 2000;
const SINGLES = 1000;

const engine = await createEngine(`export default {
  tasks: [{ name: "rated", io: true, concurrencyKey: "key", rateLimit: { max: 1, per: "1h", perKey: true }, run() {} }],
};`);
const { sql, box } = engine;

const clear = (): Promise<unknown> =>
  sql`truncate signalbox.live_job, signalbox.job_key, signalbox.keyed_write`;

/** Enqueues a second: of new keys in a batch, of the same again, and of some of them one after another. */
async function enqueueRates(options: EnqueueOptions, keys: number): Promise<string[]> {
  const jobs = Array.from({ length: keys }, (_, n) => ({ ...options, task: "reindex", key: `doc-${n}` }));
  async function inBatches(): Promise<void> {
    for (let at = 0; at < keys; at += 5000) await box.enqueueMany(jobs.slice(at, at + 5000));
  }
  const [firstMs, againMs] = [await timed(inBatches), await timed(inBatches)];
  const singlesMs = await timed(async () => {
    for (let n = 0; n < SINGLES; n++)
      await box.enqueue("reindex", {}, { ...options, key: `doc-${n % keys}` });
  });
  await clear();
  return [keys / firstMs, keys / againMs, SINGLES / singlesMs].map((perMs) => whole(perMs * 1000));
}

async function ruleCost(key: string, rows: number): Promise<string> {
  const rule = { name: "r", table: "public.doc", when: "async", task: "reindex", key } as const;
  await sql`drop table if exists doc`;
  await sql`create table doc as select n as id, 0 as version from generate_series(1, ${rows}::int) n`;
  await installRules(sql, [{ ...rule, on: ["update"], debounce: { wait: 3_600_000 } }]);
  const ms = await timed(() => sql`update doc set version = 1`);
  await clear();
  return ((ms * 1000) / rows).toFixed(0);
}

async function indexReads(): Promise<number> {
  const [{ reads }] = await sql<[{ reads: number }]>`
    select pg_stat_get_numscans('signalbox.job_key_ready'::regclass)::int as reads`;
  return reads;
}

let fresh = 0;
async function whileWaiting(from: number, keys: number): Promise<string[]> {
  const jobs = Array.from({ length: keys - from }, (_, n) => ({ task: "rated", payload: { key: from + n } }));
  const ms = await timed(async () => {
    for (let at = 0; at < jobs.length; at += 5000) {
      const some = jobs.slice(at, at + 5000);
      await box.enqueueMany([...some, ...some]);
    }
    while ((await countJobs(sql, { state: "live" })) > keys) await sleep(50);
  });
  await sleep(IDLE_MS);
  const before = await indexReads();
  await sleep(IDLE_MS);
  const idle = (((await indexReads()) - before) * 1000) / IDLE_MS;
  const waits = await repeat(9, async () => {
    const job = await engine.run("rated", { key: `new-${(fresh += 1)}` });
    return Date.parse(job.attempts[0]?.startedAt ?? "") - Date.parse(job.createdAt);
  });
  return [whole(keys), whole((jobs.length / ms) * 1000), whole(idle), whole(median(waits))];
}

try {
  const rates: string[][] = [];
  for (const keys of [Math.ceil(KEYS / 10), KEYS])
    rates.push(
      [
        `Replaced, ${whole(keys)} keys`,
        ...(await enqueueRates({ keyMode: "replace", runAt: "2999-01-01T00:00:00Z" }, keys)),
      ],
      [
        `Debounced, ${whole(keys)} keys`,
        ...(await enqueueRates({ debounce: { wait: "1h", max: "2h" } }, keys)),
      ],
    );
  printTable(["Enqueues a second", "New keys, in batches", "The same again", "One after another"], rates);

  const sizes = [ROWS / 10, ROWS].map(Math.ceil);
  const costs: string[][] = [];
  for (const [title, key] of [
    ["A key to each row", "new.id"],
    ["One key for all", "1"],
  ] as const) {
    const row: string[] = [title];
    for (const rows of sizes) row.push(await ruleCost(key, rows));
    costs.push(row);
  }
  printTable(["µs a row, with its commit", ...sizes.map((rows) => `${whole(rows)} rows`)], costs);

  await engine.startNode();
  printTable(
    ["Keys at their limit", "First starts a second", "Keys looked at a second, idle", "A new key's wait, ms"],
    [await whileWaiting(0, KEYS / 100), await whileWaiting(KEYS / 100, KEYS)],
  );
} finally {
  await engine.stop();
}
