// @module-tag slow
import { afterAll, beforeAll, expect, test } from "vitest";
import { indexedRead } from "../../../db/indexed-read";
import { readBacklog, summarise } from "../../engine/store/waiting/backlog";
import { readPulse } from "../../server/stream/read-pulse";
import { createTestDatabase, type TestDatabase } from "../../test-support/database";
import { countRowsRead } from "../../test-support/rows-read";
import { countJobs } from "./count-jobs";
import { groupFailures } from "./group-failures";
import { listJobs } from "./list-jobs";
import { jobFilterSchema, jobListQuerySchema } from "./model/jobs";

// 2,400,000 jobs have finished and 500,000 are ready. 100,000 are scheduled, all for the same moment.
let db: TestDatabase;

/** Building the indexes afterwards takes half as long as filling them row by row. */
async function load(table: string, insert: PromiseLike<unknown>): Promise<void> {
  const indexes = await db.sql`
    select indexname as name, indexdef as definition from pg_indexes
    where schemaname = 'signalbox' and tablename = ${table} and indexname !~ '_pkey$'`;
  for (const { name } of indexes) await db.sql`drop index signalbox.${db.sql(name)}`;
  await insert;
  for (const { definition } of indexes) await db.sql.unsafe(definition.replace(" ONLY ", " "));
  // Some columns are left without statistics, which no read may depend on.
  await db.sql`analyze signalbox.${db.sql(table)} (id, state, task, queue, rule, parent_id, run_at)`;
}

beforeAll(async () => {
  db = await createTestDatabase();
  await db.sql`select signalbox.make_history_partitions(now() - interval '1 day')`;
  const finished = db.sql`
    insert into signalbox.job_history (id, finished_at, run_at, created_at, priority, attempts, retention, state,
      task, queue, rule, parent_id, payload, error)
    select n, now() - (2400000 - n) * interval '30 ms', now(), now(), 0, 1, state, state,
      case when n <= 3 then 'rare' else 'common' end, 'default', case when n <= 3 then 'Rare' end,
      case when n = 2 then 1 end, '{}', case when state = 'failed' then '{"name": "Error", "message": "No"}'::json end
    from (select generate_series(1, 2400000) as n) numbers,
      lateral (select case when n % 100 = 0 then 'failed' else 'completed' end as state) ended`;
  const waiting = db.sql`
    insert into signalbox.live_job (id, task, queue, state, run_at, rule, payload)
    select n, case when n % 2 = 0 then 'even' else 'odd' end, 'default', case when later then 'scheduled' else 'ready' end,
      now() + case when later then interval '1 day' else interval '0' end, case when n = 2900000 then 'Rare' end, '{}'
    from (select generate_series(2400001, 3000000) as n) numbers, lateral (select n > 2900000 as later) timing`;
  await Promise.all([load("job_history", finished), load("live_job", waiting)]);
}, 600_000);
afterAll(() => db.drop());

const list = (query) =>
  countRowsRead(db.sql, (sql) => listJobs(sql, jobListQuerySchema.parse({ limit: 50, ...query })));

test.each([
  [{}, 50],
  [{ order: "due" }, 50],
  [{ order: "due", state: "scheduled" }, 50],
  [{ order: "due", task: "odd" }, 50],
  [{ order: "finished" }, 50],
  [{ order: "finished", state: "failed" }, 50],
  [{ order: "finished", state: "killed,cancelled" }, 0],
  [{ order: "finished", task: "rare" }, 3],
  [{ order: "finished", q: "common" }, 50],
  [{ state: "running" }, 0],
  [{ rule: "Rare" }, 4],
  [{ parent: "1" }, 1],
])("the list %j opens on a few rows", async (query, length) => {
  const { reply, read } = await list(query);
  expect(reply.items).toHaveLength(length);
  expect(read).toBeLessThan(3000);
});

test.each(["newest", "due", "finished"])(
  "a search by %s stops with its budget, and says where",
  async (order) => {
    const { reply, read } = await list({ order, q: "absent", budget: "1ms" });
    expect(reply).toEqual({ items: [], nextCursor: expect.any(String), searchedTo: expect.any(String) });
    expect(read).toBeGreaterThan(1000);
    expect(read).toBeLessThan(15_000);
  },
);

test.each([{}, { task: "odd" }, { queue: "absent" }, { q: "absent" }])(
  "counts of %j are capped",
  async (filter) => {
    const { reply, read } = await countRowsRead(db.sql, (sql) =>
      countJobs(sql, jobFilterSchema.parse(filter)),
    );
    expect(reply.total.capped).toBe(true);
    expect(read).toBeLessThan(45_000);
  },
);

test("no count of a lane can go by the index of arrivals, which holds every lane's jobs", async () => {
  const plan = await db.sql.begin(async (tx) => {
    await tx`drop index signalbox.job_ready`;
    const rows = await indexedRead(
      tx,
      (sql) => sql`explain select from signalbox.live_job where state = 'ready' and task = 'odd' limit 10001`,
    );
    await tx`rollback and chain`;
    return JSON.stringify(rows);
  });
  expect(plan).toContain("live_job");
  expect(plan).not.toContain("job_readied");
});

test("the backlog is estimated, a little low", async () => {
  const { reply, read } = await countRowsRead(db.sql, readBacklog);
  const { ready, capped } = summarise(reply);
  expect(capped).toBe(true);
  expect(ready).toBeGreaterThan(350_000);
  expect(ready).toBeLessThan(550_000);
  expect(read).toBeLessThan(80_000);
});

test("only the latest failures are grouped, and the stream's pulse reads next to nothing", async () => {
  const { reply, read } = await countRowsRead(db.sql, (sql) =>
    indexedRead(sql, (tx) => groupFailures(tx, [], {})),
  );
  expect(reply).toMatchObject({ capped: true, items: [{ count: 5000, lastJobId: "2400000" }] });
  expect(read).toBeLessThan(6000);
  expect((await countRowsRead(db.sql, readPulse)).read).toBeLessThan(100);
});
