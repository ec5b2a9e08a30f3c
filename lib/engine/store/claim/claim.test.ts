import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { byIndex } from "../../../../db/by-index";
import { addNode, claimJobs, payloadOf } from "../../../test-support/claims";
import { createTestDatabase } from "../../../test-support/database";
import { countJobs } from "../../../test-support/jobs";
import { updateJobs } from "../update-jobs";
import { announcedLane, arrivalsSince, positionPast, recount, scanLanes } from "./lanes";
import { promoteDue } from "./promote";

let db;
beforeAll(async () => {
  db = await createTestDatabase();
  await addNode(db.sql);
});
afterAll(() => db.drop());
beforeEach(() => db.sql`truncate signalbox.live_job, signalbox.job_claim, signalbox.rate_use`);

const add = (name, priority, runAt) => db.sql`
  insert into signalbox.live_job (task, queue, state, payload, priority, run_at)
  values ('t', 'default', 'ready', to_json(${name}::text), ${priority}, ${runAt}::text::timestamptz)`;
const look = async () => (await scanLanes(db.sql)).lanes[0];
const arrivals = async (snapshot) => (await byIndex(db.sql, arrivalsSince(db.sql, snapshot)))[0];
let claims = 0;
const claim = (lanes, limits?) => claimJobs(db.sql, { nodeId: "1", claim: String(++claims) }, lanes, limits);
const claimFrom = async ({ head }, count = 10) => (await claim([{ task: "t", head, count }])).map(payloadOf);
const addMany = (count, task, key = "''", payload = "'{}'") =>
  db.sql.unsafe(`
  insert into signalbox.live_job (task, queue, state, payload, concurrency_key)
  select '${task}', 'default', 'ready', ${payload}, ${key} from generate_series(1, ${count}) as n`);

test("a claim from a lane's head takes the head, to the microsecond, and all behind it", async () => {
  await add("older but less urgent", 1, "2020-01-01Z");
  await add("head", 0, "2024-01-01 00:00:00.000999Z");
  await add("same time", 0, "2024-01-01 00:00:00.000999Z");
  const lane = await look();
  expect(await recount(db.sql, [{ ...lane, countUpTo: 10 }])).toEqual([{ head: lane.head, ready: 3 }]);
  expect(await claimFrom(lane)).toEqual(["head", "same time", "older but less urgent"]);
});

test("a job that came in ahead of the head is found by the next look", async () => {
  await add("head", 0, "2024-01-01Z");
  const lane = await look();
  await add("urgent", -1, "2025-01-01Z");
  expect(await claimFrom(lane)).toEqual(["head"]);
  expect(await claimFrom(await look())).toEqual(["urgent"]);
});

test("a claim can go on from just past the last job taken, among jobs that are due in the same microsecond", async () => {
  for (const name of ["a", "b", "c"]) await add(name, 0, "2024-01-01 00:00:00.000007Z");
  await add("d", 0, "2024-01-01 00:00:00.000008Z");
  const [, second] = await claim([{ task: "t", count: 2 }]);
  await db.sql`update signalbox.live_job set state = 'ready', node_id = null, claim = null`;
  expect(await claimFrom({ head: positionPast(second) })).toEqual(["c", "d"]);
});

test("a look finds each job that has become ready since the last, however long its transaction was open", async () => {
  await add("seen", 0, "2024-01-01Z");
  let last;
  await db.sql.begin(async (tx) => {
    await tx`select signalbox.enqueue('late', '{}', '{"runAt": "2001-01-01T00:00:00Z"}')`;
    await db.sql`select signalbox.enqueue('other')`;
    last = await scanLanes(db.sql);
    expect(last.lanes.map((lane) => lane.task)).toEqual(["other", "t"]);
    last = await arrivals(last.snapshot);
    expect(last.lanes).toEqual([]);
  });
  last = await arrivals(last.snapshot);
  expect(last).toMatchObject({
    complete: true,
    lanes: [{ task: "late", ready: 1, head: { dueUs: 978307200e6 } }],
  });

  await updateJobs(db.sql, { task: "t" }, { priority: -5 });
  last = await arrivals(last.snapshot);
  expect(last.lanes).toMatchObject([{ task: "t", head: { priority: -5 } }]);
  expect((await arrivals(last.snapshot)).lanes).toEqual([]);
});

test("a look says when only a scan can tell: after a flood, and on another server", async () => {
  const { snapshot } = await scanLanes(db.sql);
  await addMany(20_000, "t");
  expect((await arrivals(snapshot)).complete).toBe(false);
  expect((await arrivals("9000000000:9000000000:")).complete).toBe(false);
});

test.each(["", "{", "null", '["q","t",0]', '["q","t",1e12,"2024-01-01T00:00:00Z"]', '["q","t",0,"soon"]'])(
  "a notification's detail %j names no lane",
  (detail) => expect(announcedLane(detail)).toBeUndefined(),
);

test("lanes that share a limit get its room between them, and jobs in batches hold their places", async () => {
  await Promise.all(["a", "b", "free"].map((task) => addMany(100, task)));
  const limits = [{ kind: "queue", name: "default", max: 70 }];
  const lanes = ["a", "b"].map((task) => ({ task, count: 40, limits: [0] }));
  const first = await claim(lanes, limits);
  expect([first.length, first.filter((job) => job.task === "b").length]).toEqual([70, 30]);
  expect(first.every((job) => job.batch)).toBe(true);
  expect((await claim([...lanes, { task: "free", count: 5 }], limits)).map((job) => job.task)).toEqual(
    Array(5).fill("free"),
  );
});

test("keys take turns, each within its limit", async () => {
  await addMany(30, "t", "'k' || n % 3", "to_json('k' || n % 3)");
  const keyed = (limit, after, count) => claim([{ task: "t", count, keys: { limit, after, look: 2 } }]);
  expect((await keyed(1, "k1", 2)).map(payloadOf).sort()).toEqual(["k0", "k2"]);
  expect((await keyed(1, "k0", 9)).map(payloadOf)).toEqual(["k1"]);
  expect((await keyed(3, "", 20)).map(payloadOf).sort()).toEqual(["k0", "k0", "k1", "k1", "k2", "k2"]);
});

test("a claim stops at 4 MiB of payloads, however many lanes it asks for", async () => {
  const large =
    "to_json((select string_agg(md5(n || '-' || part), '') from generate_series(1, 30000) as part))";
  for (const task of ["a", "b", "c"]) await addMany(3, task, "''", large);
  const jobs = await claim(["a", "b", "c"].map((task) => ({ task, count: 3 })));
  expect(jobs.map((job) => job.task).join("")).toBe("aaabb");
});

test("one promotion reaches an urgent job, and another lane's, in the middle of a glut", async () => {
  await db.sql`
    insert into signalbox.live_job (task, queue, state, payload, priority, run_at)
    select case n when 7000 then 'other' else 't' end, 'default', 'scheduled', '{}', -(n = 6000)::integer, now()
    from generate_series(1, 10000) as n`;
  expect((await promoteDue(db.sql)).glut).toBe(true);
  expect(await countJobs(db.sql, { state: "ready" })).toBeLessThan(2000);
  expect([
    ...(await db.sql`select state from signalbox.live_job where priority = -1 or task = 'other'`),
  ]).toEqual([{ state: "ready" }, { state: "ready" }]);
});

test("no count of a key's claimed jobs can go by the index of claims, which holds every key's", async () => {
  const plan = await db.sql.begin(async (tx) => {
    await tx`drop index signalbox.job_key_claimed`;
    const rows = await byIndex(tx, tx`explain select claimed from signalbox.key_usage('t', 'k')`);
    await tx`rollback and chain`;
    return JSON.stringify(rows);
  });
  expect(plan).toContain("live_job");
  expect(plan).not.toContain("job_by_claim");
});
