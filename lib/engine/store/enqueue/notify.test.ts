import { afterAll, beforeAll, expect, test } from "vitest";
import { connect, type Sql } from "../../../../db/connection";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";
import { until } from "../../../test-support/until";
import { enqueueJobs } from "./enqueue";

const WRITERS = 50;
type Writer = Awaited<ReturnType<Sql["reserve"]>>;

let db: TestDatabase;
let pool: Sql;
let writers: Writer[];
let heard: string[] = [];
beforeAll(async () => {
  db = await createTestDatabase();
  pool = connect(db.url, { name: "writers", max: WRITERS });
  writers = await Promise.all(Array.from({ length: WRITERS }, () => pool.reserve()));
  // Less the time at which a job is due.
  await db.sql.listen("signalbox", (topic) => heard.push(topic.replace(/, "\d{4}-[^"]+"]$/, "]")));
});
afterAll(async () => {
  await pool.end({ timeout: 0 });
  await db.drop();
});

/** Notifications arrive in the order of their commits, so all that came before the mark are in once it is. */
async function notifications(): Promise<string[]> {
  await db.sql`select pg_notify('signalbox', 'mark')`;
  await until("the mark arrives", () => heard.includes("mark"));
  const topics = heard.slice(0, -1);
  heard = [];
  return topics;
}

const all = (statement: string): Promise<unknown> => Promise.all(writers.map((sql) => sql.unsafe(statement)));

/** Opens a transaction on every writer, in one burst. Returns how many spans of 20 ms their starts fall in. */
function beginTogether(): Promise<number> {
  return until("the writers begin together", async () => {
    await all("rollback; begin");
    const starts = await Promise.all(
      writers.map((sql) => sql`select (date_part('epoch', now()) * 50)::bigint as span`),
    );
    const spans = new Set(starts.map(([row]) => row.span)).size;
    return spans <= WRITERS / 5 && spans;
  });
}

const LONE_JOB = 'jobs ["default", "t", 0]';
const later = new Date(Date.now() + 3_600_000);
const WAYS: [way: string, topic: string, enqueue: (sql: Writer) => Promise<unknown>][] = [
  ["SQL", LONE_JOB, (sql) => sql`select signalbox.enqueue('t')`],
  ["a batch", "jobs", (sql) => enqueueJobs(sql, [{ task: "t" }, { task: "u" }])],
  ["a job for later", "scheduled", (sql) => enqueueJobs(sql, [{ task: "t", runAt: later }])],
];

test.each(WAYS)(
  "of 50 writers that enqueue together by %s, one to each 20 ms takes the commit lock",
  async (_, topic, enqueue) => {
    const spans = await beginTogether();
    await Promise.all(writers.map(enqueue));
    await all("commit");
    expect(await notifications()).toEqual(Array(spans).fill(topic));
  },
);

test.each(WAYS)("a lone writer notifies each time, by %s", async (_, topic, enqueue) => {
  for (let job = 0; job < 5; job++) await enqueue(writers[0]);
  expect(await notifications()).toEqual(Array(5).fill(topic));
});

test("a transaction that stays open does not silence later writers", async () => {
  const [slow, quick] = writers;
  await slow`begin`;
  await slow`select signalbox.enqueue('t'), pg_sleep(0.02)`;
  await quick`select signalbox.enqueue('t')`;
  expect(await notifications()).toEqual([LONE_JOB]);
  await slow`rollback`;
});

test("a transaction names its first job's lane, and says when there are more", async () => {
  await writers[0]`select signalbox.enqueue(task) from unnest('{t,u,v}'::text[]) as task`;
  expect(await notifications()).toEqual([LONE_JOB, "jobs"]);
});
