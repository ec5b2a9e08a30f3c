import { afterEach, beforeEach, expect, test } from "vitest";
import { dropExpiredHistory, indexWords, makePartitions } from "../../../engine/store";
import { createTestDatabase } from "../../../test-support/database";
import { findJobs } from "../list-jobs";
import { wordCollector } from "./words";

const SEGMENT = 128;
const DAY_MS = 86_400_000;

let db, sql;
beforeEach(async () => void ({ sql } = db = await createTestDatabase()));
afterEach(() => db.drop());

/** Returns whether there may be more to do, and how much text the step has taken in. */
async function step(settledId) {
  let length = 0;
  const collector = (keys) => () => {
    const words = wordCollector(keys)();
    function add(job) {
      length += (job.payload ?? "").length + (job.error ?? "").length;
      words.add(job);
    }
    return { ...words, add };
  };
  return { more: await indexWords(sql, { settledId, collector }), length };
}

/** Finished jobs with the next ids. `payload` and `error` are SQL, which may use the `id`. */
const add = (count, { daysAgo = 0, payload = sql`'{}'`, error = sql`null` } = {}) => sql`
  insert into signalbox.job_history
    (id, finished_at, run_at, created_at, priority, attempts, retention, state, task, queue, payload, error)
  select id, now() - ${daysAgo}::int * interval '24 h', now(), now(), 0, 1, 'completed', 'completed', 't', 'default',
    ${payload}::json, ${error}::json
  from (select nextval('signalbox.job_id_seq') as id from generate_series(1, ${count}::int)) as ids`;

const search = async (q) =>
  (await findJobs(sql, { q, order: "newest", limit: 50 })).items.map(({ id }) => id);

test("a step takes in little text, and large payloads are all indexed, when new and when changed", async () => {
  const last = 16 * SEGMENT - 1;
  await add(last, { payload: sql`to_json('old' || id || 'x ' || repeat('w', 5000))` });
  async function expectIndexed(prefix) {
    for (let more = true, length; more;) {
      ({ more, length } = await step(last));
      expect(length).toBeLessThan(3e6);
    }
    const rows = await sql`select words, unread from signalbox.job_words order by segment`;
    const words = rows.flatMap(({ words }) => words.split(" ")).filter((word) => /\dX$/.test(word));
    expect(rows.length).toBeGreaterThan(8);
    expect(rows.flatMap(({ unread }) => unread)).toEqual([]);
    expect(words).toEqual(
      Array.from({ length: rows.length * SEGMENT - 1 }, (_, at) => `${prefix.toUpperCase()}${at + 1}X`),
    );
    for (const id of ["300", "2000"]) expect(await search(`${prefix}${id}x`)).toEqual([id]);
  }
  await expectIndexed("old");

  await sql`update signalbox.job_history set payload = replace(payload::text, 'old', 'new')::json`;
  await sql`insert into signalbox.stale_words (segment) select generate_series(15, 0, -1)`;
  await expectIndexed("new");
  expect(await sql`select from signalbox.stale_words`).toHaveLength(0);
});

test("an error that is too long to index is read by every search", async () => {
  await add(1, { error: sql`json_build_object('name', 'E', 'message', repeat('x ', 20000) || 'needle')` });
  await add(10 * SEGMENT);
  expect((await step(10 * SEGMENT)).length).toBeLessThan(10_000);
  expect(await search("needle")).toEqual(["1"]);
});

test("an index that is behind drops the words of expired jobs before it adds others", async () => {
  const segments = async () =>
    (await sql`select segment::int from signalbox.job_words order by 1`).map(({ segment }) => segment);
  await makePartitions(sql, [Date.now() - 9 * DAY_MS]);
  await add(80 * SEGMENT - 1, { daysAgo: 9 });
  while ((await step(80 * SEGMENT - 1)).more);
  await add(80 * SEGMENT);
  await dropExpiredHistory(sql, { completed: DAY_MS, failed: DAY_MS, deliveries: DAY_MS });
  while ((await step(160 * SEGMENT - 1)).more) expect((await segments()).length).toBeLessThanOrEqual(80);
  expect(await segments()).toEqual(Array.from({ length: 80 }, (_, at) => 80 + at));
});
