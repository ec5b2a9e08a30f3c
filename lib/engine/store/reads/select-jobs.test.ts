import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { indexedRead } from "../../../../db/indexed-read";
import { addNode } from "../../../test-support/claims";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";
import { countRowsRead } from "../../../test-support/rows-read";
import { liveWhere } from "./own-rows";
import { countJobs, countJobsBy, hasJobs, readJobs, selectJobs, type JobQuery } from "./select-jobs";
import { jobActivity } from "./store-state";

// Jobs 1 to 4 have finished, 11 to 15 are live, and 5,000 more of the rule Notify are ready.
let db: TestDatabase;

beforeAll(async () => {
  db = await createTestDatabase();
  for (const id of ["1", "2"]) await addNode(db.sql, id);
  await db.sql`
    insert into signalbox.job_history
      (id, state, retention, delivery_id, rerun_id, finished_at, run_at, created_at, priority, attempts, task, queue, payload)
    select *, now() + id * interval '1 microsecond', now(), now(), 0, 1, 'greet', 'default', '{}' from (values
      (1, 'completed', 'completed', null, null), (2, 'failed', 'failed', null, 11),
      (3, 'failed', 'deliveries', 7, null), (4, 'cancelled', 'completed', null, null)) made (id)`;
  await db.sql`
    insert into signalbox.live_job (id, state, node_id, stop, held, rule, run_at, task, queue, payload, claim)
    select *, 'greet', 'default', '{}', node_id from (values
      (11, 'running', 1, null, false, 'Notify', now()), (12, 'prefetched', 2, 'cancel', false, null, now()),
      (13, 'scheduled', null, null, true, 'Notify', now() - interval '1 hour'),
      (14, 'scheduled', null, null, false, null, now() + interval '1 hour'),
      (15, 'parked', null, null, false, null, now())) made (id, state, node_id)`;
  await db.sql`
    insert into signalbox.live_job (id, state, rule, task, queue, payload)
    select n, 'ready', 'Notify', 'notify', 'default', '{}' from generate_series(101, 5100) n`;
});
afterAll(() => db.drop());

const idsOf = async (query: JobQuery) =>
  (await readJobs(db.sql, { task: "greet", order: "id", ...query }, ["id"])).map(({ id }) => Number(id));

test.each<[JobQuery, number[]]>([
  [{ state: "any" }, [1, 2, 3, 4, 11, 12, 13, 14, 15]],
  [{ state: ["failed", "running"] }, [2, 3, 11]],
  [{ state: [] }, []],
  [{ state: "any", id: [] }, []],
  [{ state: "any", id: ["1", "14"] }, [1, 14]],
  [{ state: "any", claimed: true }, [11, 12]],
  [{ state: "live", claimed: false, held: false }, [14, 15]],
  [{ state: "live", stopping: true }, [12]],
  [{ state: "live", nodeId: "1" }, [11]],
  [{ state: "scheduled", due: true }, [13]],
  [{ state: "scheduled", order: "due", limit: 1 }, [13]],
  [{ state: "failed", delivery: false }, [2]],
  [{ state: "any", delivery: true }, [3]],
  [{ state: "any", rerun: false }, [1, 3, 4]],
  [{ state: "finished", order: "finished desc", limit: 2 }, [4, 3]],
  [{ state: "finished", held: true }, []],
])("%j", async (query, ids) => {
  expect(await idsOf(query)).toEqual(ids);
});

test("live and finished jobs have the same fields", async () => {
  const query = { state: "any", id: ["2", "13"], order: "id" } as const;
  expect(await readJobs(db.sql, query, ["held", "rerunId", "finishedAt"])).toEqual([
    { held: false, rerunId: "11", finishedAt: expect.any(Date) },
    { held: true, rerunId: null, finishedAt: null },
  ]);
});

test("a time given as text keeps its microseconds", async () => {
  const [{ at }] = await db.sql`select finished_at::text as at from signalbox.job_history where id = 3`;
  expect(await idsOf({ state: "any", finishedSince: at })).toEqual([3, 4]);
  expect(await idsOf({ state: "any", finishedBefore: at })).toEqual([1, 2]);
});

test("counts", async () => {
  expect(await countJobs(db.sql, { state: "live", rule: "Notify" })).toBe(5002);
  expect(await countJobs(db.sql, { state: "live", rule: "Notify", limit: 10 })).toBe(10);
  expect(await countJobsBy(db.sql, { state: "scheduled" }, ["task"])).toEqual([{ task: "greet", count: 2 }]);
  expect(await hasJobs(db.sql, { state: "killed" })).toBe(false);
  expect(await db.sql`select busy from (${jobActivity(db.sql)}) activity`).toEqual([{ busy: true }]);
});

test("a filter can refer to a job of the statement around it", async () => {
  const { sql } = db;
  const rerun = selectJobs(sql, { state: "live", id: sql`j.rerun_id`, where: sql`j.rule = 'Notify'` });
  const rows = await sql`
    select j.id, rerun.state from (${selectJobs(sql, { state: "failed" })}) j, lateral (${rerun}) rerun`;
  expect(rows).toEqual([{ id: "2", state: "running" }]);
});

test("a write finds the jobs that a read does", async () => {
  const where = liveWhere(db.sql, { rule: "Notify", where: db.sql`j.task = 'greet'` });
  expect(await db.sql`select id from signalbox.live_job j where ${where} order by id`).toEqual([
    { id: "11" },
    { id: "13" },
  ]);
});

test.each<JobQuery>([
  { state: "running", rule: "Notify" },
  { state: "ready", rule: "Notify", id: "101" },
])("%j does not read the rule's backlog", async (query) => {
  const { reply, read } = await countRowsRead(db.sql, (tx) =>
    indexedRead(tx, (each) => countJobs(each, query)),
  );
  expect(reply).toBe(1);
  expect(read).toBeLessThan(10);
});

test("finished jobs are found by their ids, whatever else is asked of them", async () => {
  const { sql, drop } = await createTestDatabase();
  onTestFinished(drop);
  await sql`
    insert into signalbox.job_history
      (id, state, retention, finished_at, run_at, created_at, priority, attempts, task, queue, rule, payload)
    select n, 'killed', 'failed', now(), now(), now(), 0, 1, 'notify', 'default', 'Notify', '{}'
    from generate_series(1, 3000) n`;
  const ids = ["2996", "2997", "2998", "2999", "3000"];
  const filters: JobQuery[] = [
    { state: "killed" },
    { state: ["failed", "killed"], delivery: false },
    { state: "finished", task: "notify" },
    { state: "finished", rule: "Notify" },
  ];
  for (const filter of filters) {
    const one = selectJobs(sql, { ...filter, id: sql`wanted.id`, limit: 1 });
    const { reply, read } = await countRowsRead(sql, async (tx) => [
      await countJobs(tx, { ...filter, id: ids }),
      (await tx`select from unnest(${ids}::int8[]) as wanted (id), lateral (${one}) j`).length,
    ]);
    expect(reply).toEqual([5, 5]);
    expect(read, JSON.stringify(filter)).toBeLessThan(50);
  }
});
