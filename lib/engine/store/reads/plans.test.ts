import { afterEach, beforeEach, expect, test } from "vitest";
import { readJobPage, readJobs } from ".";
import { indexedRead } from "../../../../db/indexed-read";
import { createTestDatabase } from "../../../test-support/database";
import { countRowsRead } from "../../../test-support/rows-read";

const RUNS = 3000;
const JOBS_IN_RUN = 8;
/** Each run's ids start this far past the last one's, so a block has 64 runs. */
const ID_STEP = 256;

let db, sql;
beforeEach(async () => {
  ({ sql } = db = await createTestDatabase());
  const tables = await sql`
    select relid::text as name from pg_partition_tree('signalbox.job_run') where isleaf`;
  for (const { name } of tables) await sql.unsafe(`alter table ${name} set (autovacuum_enabled = off)`);
});
afterEach(() => db.drop());

/** Batches with one run each, 100 ms apart, of a task and of the rule with its name. */
async function addRuns(from, to, task) {
  const size = sql`array[${JOBS_IN_RUN}::int]`;
  await sql`
    insert into signalbox.job_batch (id, claimed_at, priority, ids, created_at, run_at, tags, traces, offsets, payloads)
    select n, now(), 0, array(select n * ${ID_STEP}::int8 + generate_series(1, ${JOBS_IN_RUN}::int)),
      array_fill(now(), ${size}), array_fill(now(), ${size}), array_fill(null::jsonb, ${size}), '{}',
      array(select 3 * generate_series(0, ${JOBS_IN_RUN}::int)), repeat('{},', ${JOBS_IN_RUN}::int)::bytea
    from generate_series(${from}::int, ${to}::int) n`;
  await sql`
    insert into signalbox.job_run (batch_id, claimed_at, queue, task, rule, first_id, last_id, block, node, worker, tick,
      first_place, started, finished, results)
    select id, claimed_at, 'default', ${task}, ${task}, ids[1], ids[cardinality(ids)], signalbox.id_block(ids[1]), 'n', 'w',
      date_trunc('second', now()) - interval '1 h' + id * interval '100 ms', 1, array_fill(1, ${size}), array_fill(2, ${size}), '{}'
    from signalbox.job_batch where id >= ${from}`;
}

async function lookups(tx) {
  const [{ count }] = await tx`
    select sum(idx_scan + seq_scan)::int as count from pg_stat_xact_user_tables where relname ~ '^job_batch_[0-9]'`;
  return count;
}

const page = (filter, order) => async (tx) =>
  (await readJobPage(tx, filter, { order, limit: 50, budgetMs: 5000 }, tx`id`)).rows;

async function expectFewRunsOpened(task, statistics) {
  const since = new Date(Date.now() - 3 * 3600_000);
  const some = (query) => (tx) =>
    indexedRead(tx, (each) =>
      readJobs(each, { state: "finished", finishedSince: since, limit: 50, ...query }, ["id"]),
    );
  const reads = {
    newest: page({}, "newest"),
    "newest of a task": page({ task }, "newest"),
    "newest of a rule": page({ rule: task }, "newest"),
    "newest since": page({ from: since }, "newest"),
    "newest between": page({ from: since, to: new Date() }, "newest"),
    finished: page({}, "finished"),
    "finished of a task": page({ task }, "finished"),
    "finished of a rule": page({ rule: task }, "finished"),
    "latest of a task": some({ task, order: "finished desc" }),
    "first since": some({ order: "finished" }),
    "by ids": some({ id: Array.from({ length: 50 }, (_, n) => String((n + 1) * ID_STEP + 1)) }),
  };
  for (const [name, read] of Object.entries(reads)) {
    const what = `${name}, with ${statistics} statistics`;
    const { reply: opened, read: rows } = await countRowsRead(sql, async (tx) => {
      const before = await lookups(tx);
      expect(await read(tx), what).toHaveLength(50);
      return (await lookups(tx)) - before;
    });
    expect(opened, what).toBeLessThan(300);
    // No index has the runs of a task or a time by id, so only good statistics keep them from being listed.
    if (statistics === "fresh" || !name.startsWith("newest ")) expect(rows, what).toBeLessThan(1000);
  }
}

test("a page opens few runs, whatever the statistics say", async () => {
  await addRuns(1, RUNS, "a");
  await expectFewRunsOpened("a", "no");
  await sql`analyze signalbox.job_run, signalbox.job_batch`;
  await expectFewRunsOpened("a", "fresh");
  await addRuns(RUNS + 1, 2 * RUNS, "b");
  await expectFewRunsOpened("b", "stale");
});

test("the newest jobs of a rare task or rule are sorted, and not sought along all ids", async () => {
  await addRuns(1, 1, "rare");
  await addRuns(2, RUNS, "common");
  await sql`
    insert into signalbox.job_history
      (id, state, retention, finished_at, run_at, created_at, priority, attempts, task, rule, queue, payload)
    select 1e6 + n, 'completed', 'completed', now(), now(), now(), 0, 1, name, name, 'default', '{}'
    from generate_series(1, 5000) n, lateral (select case when n = 1 then 'rare' else 'common' end) as named (name)`;
  await sql`analyze signalbox.job_run, signalbox.job_history`;
  for (const filter of [{ task: "rare" }, { rule: "rare" }]) {
    const { reply, read } = await countRowsRead(sql, page(filter, "newest"));
    expect(reply).toHaveLength(JOBS_IN_RUN + 1);
    expect(read).toBeLessThan(100);
  }
});
