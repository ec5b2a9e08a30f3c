import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { indexedRead } from "../../../../db/indexed-read";
import { enqueueJobs, finishJobs, indexWords, readIndexProgress, SettledIds } from "../../../engine/store";
import { narrowSearch } from "../../../engine/store/search/narrow-search";
import { createTestDatabase } from "../../../test-support/database";
import { countJobs } from "../count-jobs";
import { toListFilter } from "../list-filter";
import { findJobs } from "../list-jobs";
import { soughtWords, wordCollector } from "./words";

let db, sql;
beforeAll(async () => void ({ sql } = db = await createTestDatabase()));
afterAll(() => db.drop());

const settled = new SettledIds();
const pad = (count = 1200) =>
  enqueueJobs(
    sql,
    Array.from({ length: count }, (_, n) => ({ task: "pad", payload: { n } })),
  );

async function index() {
  while (await indexWords(sql, { settledId: await settled.read(sql), collector: wordCollector }));
}

/** A job that the index has passed, and that a search does not meet in its first window. */
async function bury(job, text?) {
  const [id] = await enqueueJobs(sql, [{ task: "t", ...job }], [text]);
  await pad();
  await index();
  return id;
}

const search = async (filter) =>
  (await findJobs(sql, { ...filter, order: "newest", limit: 50 })).items.map(({ id }) => id);

async function isRead(id, filter) {
  const { idRanges } = (await indexedRead(sql, (tx) => narrowSearch(tx, toListFilter(tx, filter), 10_000)))
    .filter;
  return (await sql`select ${id}::int8 <@ ${idRanges}::text::int8multirange as read`)[0].read;
}

test("a search reads only the jobs that the index cannot rule out, and finds any part of a word", async () => {
  const id = await bury(
    { key: "invoice-88412", tags: { order: 77123 } },
    String.raw`{"city":"Z\u00fcrich","who":"Иванов","ip":"10.0.3.17"}`,
  );
  for (const filter of [
    ...["VOICE-884", "zürich", "иванов", "0.3.17", '"ip": "10', id].map((q) => ({ q })),
    { tag: "order:77123" },
  ])
    expect(await search(filter), JSON.stringify(filter)).toContain(id);
  for (const filter of [{ q: "invoice-88413" }, { q: "Петров" }, { tag: "order:7712" }])
    expect([await isRead(id, filter), await search(filter)]).toEqual([false, []]);
  expect((await countJobs(sql, { q: "Zürich" })).total).toEqual({ count: 1, capped: false });
  expect((await readIndexProgress(sql)).unindexed).toBeLessThan(1200);
});

test("no secret is indexed or found, in a payload or in a tag", async () => {
  const id = await bury({
    payload: { user: "grace", password: "hunter2xyz" },
    tags: { apiToken: "sesame42" },
  });
  expect(await search({ q: "grace" })).toEqual([id]);
  const [unindexed] = await enqueueJobs(sql, [{ task: "t", tags: { apiToken: "sesame42" } }]);
  for (const filter of [{ q: "hunter2xyz" }, { tag: "apiToken:sesame42" }])
    expect(await search(filter), unindexed).toEqual([]);
  expect(await sql`select from signalbox.job_words where words || tags ~* 'hunter2|sesame'`).toHaveLength(0);
});

test("a key that the config reveals is found at once, and indexed again", async () => {
  const id = await bury({ payload: { sessionToken: "plainvalue9" } });
  expect(await search({ q: "plainvalue9" })).toEqual([]);
  const settings = { redact: [], reveal: ["sessionToken"], revealPattern: "sessionToken" };
  await sql`insert into signalbox.catalogue (kind, name, code_version, settings) values ('engine', 'engine', '', ${JSON.stringify(settings)}::text::jsonb)`;
  expect(await search({ q: "plainvalue9" })).toEqual([id]);
  await index();
  expect([await search({ q: "plainvalue9" }), await isRead(id, { q: "nowhere1" })]).toEqual([[id], false]);
  await sql`delete from signalbox.catalogue`;
});

test("what a job gains after it was indexed is found, before and after the index catches up", async () => {
  const [replaced, failed] = [await bury({ key: "k", payload: "before1" }), await bury({})];
  await enqueueJobs(sql, [
    { task: "t", key: "k", keyMode: "replace", payload: "after1", tags: { now: "yes" } },
  ]);
  await finishJobs(sql, [
    {
      jobId: failed,
      claim: null,
      state: "failed",
      attempt: null,
      error: { name: "E", message: 'Say\n"ouch7"' },
    },
  ]);
  for (const catchUp of [() => {}, index]) {
    await catchUp();
    expect(
      await Promise.all(
        [{ q: "after1" }, { tag: "now:yes" }, { q: "before1" }, { q: '"ouch7"' }].map(search),
      ),
    ).toEqual([[replaced], [replaced], [], [failed]]);
  }
  expect(await isRead(replaced, { q: "before1" })).toBe(false);
});

test("a job whose transaction commits long after later ones is found", async () => {
  const id = await sql.begin(async (tx) => {
    const [late] = await enqueueJobs(tx, [{ task: "t", payload: "latecomer" }]);
    await pad(2500);
    await index();
    await index();
    return late;
  });
  await index();
  expect([await search({ q: "latecomer" }), await isRead(id, { q: "nowhere2" })]).toEqual([[id], false]);
});

test("a payload that is too large to index is read by every search", async () => {
  const id = await bury({ payload: `${"x ".repeat(20_000)}needle3` });
  expect(await search({ q: "needle3" })).toEqual([id]);
});

test("any stretch of a text, in any case and spelling, has only words that are parts of that text's", () => {
  const letters = fc.string({
    unit: fc.constantFrom(...'aIiİıßẞσςΣéǰЖ東1._-@ "\\/\n:😀', "e\u0301"),
    maxLength: 14,
  });
  const cases = fc.constantFrom("toString", "toUpperCase", "toLowerCase");
  const property = fc.property(
    letters,
    letters,
    letters,
    cases,
    fc.boolean(),
    (before, part, after, recase, escaped) => {
      const json = JSON.stringify(before + part + after);
      const payload = escaped
        ? json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
        : json;
      const segment = wordCollector({ redact: [], reveal: [] })();
      segment.add({ shown: "", payload, error: null, tags: null });
      for (const word of soughtWords(part[recase]())) expect([...segment.words].join(" ")).toContain(word);
    },
  );
  fc.assert(property, { seed: 11, numRuns: 3000 });
});
