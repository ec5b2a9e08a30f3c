import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readBacklog, summarise } from "../../engine/store/waiting/backlog";
import { readPulse } from "../../server/stream/read-pulse";
import { createTestDatabase, type TestDatabase } from "../../test-support/database";
import { analyzeJobs } from "../../test-support/jobs";
import { countJobs } from "./count-jobs";
import { groupFailures } from "./group-failures";
import { listJobs } from "./list-jobs";
import { jobFilterSchema, jobListQuerySchema, jobSummarySchema } from "./model/jobs";

// Ids 1 to 30,000 have finished, and 30,001 to 45,000 wait. Many share a time, to the microsecond.
let db: TestDatabase;

beforeAll(async () => {
  db = await createTestDatabase();
  await db.sql`select signalbox.make_history_partitions(now() - interval '1 day')`;
  await db.sql`
    insert into signalbox.job_history (id, finished_at, run_at, created_at, priority, attempts, retention, state,
      task, queue, node, rule, parent_id, payload, error)
    select n, at, at, at, 0, 1, case when state = 'failed' then 'failed' else 'completed' end, state,
      'task-' || n % 3, case when n % 9000 = 1 then 'rare' else 'default' end, 'node-' || n % 2,
      case when n <= 3 then 'Notify' end, case when n = 9 then 8 end,
      case n when 6 then '{"city": "İSTANBUL"}' when 4 then '{"note": "a\\u0000b", "to": "Say \\"Hi\\" 100%"}' else '{"n": ' || n || '}' end::json,
      case when state = 'failed' then json_build_object('name', 'Error', 'message', 'Refused ' || n % 200) end
    from generate_series(1, 30000) n,
      lateral (select now() - interval '1 hour' + n / 4 * interval '100 microseconds' as at,
        case when n % 100 = 0 then 'failed' when n = 5 then 'cancelled' else 'completed' end as state) made`;
  await db.sql`
    insert into signalbox.live_job (id, task, queue, state, priority, run_at, payload)
    select n, 'task-' || n % 3, 'default', case when n % 50 = 0 then 'scheduled' else 'ready' end, n % 2,
      now() + case when n % 50 = 0 then interval '1 hour' else interval '-1 hour' end - n / 4 * interval '100 microseconds',
      case n when 45000 then to_json(repeat('😀', 200000)) else '{}' end
    from generate_series(30001, 45000) n`;
  await db.sql`update signalbox.live_job set first_task = 'handed-off', task = 'call', queue = 'async' where id = 30001`;
  await analyzeJobs(db.sql);
});
afterAll(() => db.drop());

const list = (query, sql = db.sql) => listJobs(sql, jobListQuerySchema.parse(query));

async function allIds(query) {
  const ids = [];
  for (let cursor; cursor !== null;) {
    const page = await list({ ...query, cursor });
    expect(page.items.length).toBeLessThanOrEqual(query.limit ?? 100);
    ids.push(...page.items.map((job) => Number(job.id)));
    cursor = page.nextCursor;
  }
  return ids;
}

const idsOf = async (query) => (await query).map((row) => Number(row.id));

describe("paging gives each job once, in order", () => {
  test("newest, over live and finished jobs", async () => {
    const ids = Array.from({ length: 20 }, (_, index) => 30_010 - index);
    expect(await allIds({ ids: ids.map(String), limit: 3 })).toEqual(ids);
  });

  test("due, over lanes and states", async () => {
    expect(await allIds({ order: "due", task: "task-1", limit: 999 })).toEqual(
      await idsOf(db.sql`select id from signalbox.live_job where task = 'task-1' order by run_at, id`),
    );
  });

  test("finished, over several states", async () => {
    expect(await allIds({ order: "finished", state: "failed,cancelled", limit: 77 })).toEqual(
      await idsOf(
        db.sql`select id from signalbox.job_history where state <> 'completed' order by finished_at desc, id desc`,
      ),
    );
  });

  test("a search, over many windows", async () => {
    expect(await allIds({ queue: "rare", limit: 3 })).toEqual([27_001, 18_001, 9001, 1]);
  });

  test("a search whose budget runs out in every request", async () => {
    const query = { order: "finished", q: "999}", limit: 7, budget: "1ms" };
    expect(await list({ ...query, q: "absent" })).toMatchObject({
      items: [],
      nextCursor: expect.any(String),
      searchedTo: expect.stringMatching(/Z$/),
    });
    expect(await allIds(query)).toEqual(Array.from({ length: 30 }, (_, n) => 29_999 - n * 1000));
    expect(await allIds({ order: "due", q: "task-2", limit: 1000, budget: "1ms" })).toEqual(
      await idsOf(db.sql`select id from signalbox.live_job where task = 'task-2' order by run_at, id`),
    );
  });
});

test.each([
  [{ rule: "Notify" }, [3, 2, 1]],
  [{ rule: "Notify", node: "node-0" }, [2]],
  [{ rule: "Notify", task: "task-0" }, [3]],
  [{ parent: "8" }, [9]],
  [{ state: "cancelled" }, [5]],
  [{ state: "running" }, []],
  [{ q: 'say "hi" 100%' }, [4]],
  [{ q: "%" }, [4]],
  [{ q: "İstanbul" }, [6]],
  [{ q: "ERROR refused 100", ids: "100,200" }, [100]],
  [{ task: "handed-off", order: "due" }, [30_001]],
  [{ q: "refused 100", ids: "100,200,300" }, [300, 100]],
  [{ error: "Refused 0", ids: "100,200,300" }, [200]],
  [{ q: "2999", limit: 1, state: "completed", task: "task-2" }, [2999, 29_999, 29_996, 29_993, 29_990]],
])("filter %j", async (filter, ids) => {
  expect(await allIds(filter)).toEqual(ids);
});

test("from and to go by when a job finished, or was enqueued", async () => {
  const halfHourAgo = new Date(Date.now() - 1_800_000).toISOString();
  expect(await allIds({ ids: "1,30001", from: halfHourAgo })).toEqual([30_001]);
  expect(await allIds({ ids: "1,30001", to: halfHourAgo })).toEqual([1]);
});

test("a list holds a preview of the payload, and why each job waits", async () => {
  const [largest, ready] = (await list({ limit: 2 })).items;
  expect(jobSummarySchema.strict().parse(largest)).toMatchObject({
    payloadPreview: `"${"😀".repeat(199)}…`,
    waitingFor: { reason: "not-due" },
  });
  expect(ready).toMatchObject({ payloadPreview: "{}", waitingFor: { reason: "no-node" } });
});

test("counts stop at a cap, and say so", async () => {
  const count = (filter) => countJobs(db.sql, jobFilterSchema.parse(filter));
  expect((await count({})).states).toMatchObject({
    completed: { count: 10_000, capped: true },
    ready: { count: 10_000, capped: true },
    scheduled: { count: 300, capped: false },
    failed: { count: 300, capped: false },
    killed: { count: 0, capped: false },
  });
  expect((await count({ state: "failed", q: "refused 100" })).total).toEqual({ count: 150, capped: false });
  expect(summarise(await readBacklog(db.sql))).toMatchObject({ ready: 14_700, capped: false });
});

test("failures are grouped by task and error", async () => {
  expect(await groupFailures(db.sql, [], { task: "task-0" })).toMatchObject({
    capped: false,
    items: [
      { task: "task-0", message: "Refused 0", count: 50, open: 50, lastJobId: "30000" },
      { task: "task-0", message: "Refused 100", count: 50, open: 50, lastJobId: "29700" },
    ],
  });
});

test.each([
  ["the newest", (sql) => list({}, sql)],
  ["the earliest due", (sql) => list({ order: "due" }, sql)],
  ["the latest finished", (sql) => list({ order: "finished" }, sql)],
  ["the failed", (sql) => list({ state: "failed" }, sql)],
  ["a rare state", (sql) => list({ order: "finished", state: "cancelled,killed" }, sql)],
  ["the running", (sql) => list({ state: "running" }, sql)],
  ["the stream's pulse", readPulse],
])("reading %s touches few rows", async (_what, read) => {
  const rowsRead = async (tx) => {
    const [{ sum }] = await tx`select sum(seq_tup_read + idx_tup_fetch)::int from pg_stat_xact_user_tables`;
    return sum;
  };
  await db.sql.begin(async (tx) => {
    const before = await rowsRead(tx);
    await read(tx);
    expect((await rowsRead(tx)) - before).toBeLessThan(2000);
  });
});
