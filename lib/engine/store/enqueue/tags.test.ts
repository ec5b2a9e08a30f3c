import { afterAll, beforeAll, expect, test } from "vitest";
import { enqueueJobs, readJob } from "..";
import { createTestDatabase } from "../../../test-support/database";

let db;
beforeAll(async () => void (db = await createTestDatabase()));
afterAll(() => db.drop());

const many = (count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`t${n}`, "v"]));
const WAYS = {
  "the library": async (tags) => (await enqueueJobs(db.sql, [{ task: "t", tags }]))[0],
  "a batch": async (tags) => (await enqueueJobs(db.sql, [{ task: "t" }, { task: "t", tags }]))[1],
  "a batch with keys": async (tags) =>
    (
      await enqueueJobs(db.sql, [
        { task: "t", key: "k" },
        { task: "t", tags },
      ])
    )[1],
  SQL: async (tags) =>
    (await db.sql`select signalbox.enqueue('t', '{}', ${JSON.stringify({ tags })}::text::jsonb) as id`)[0].id,
};

test.each(Object.keys(WAYS))(
  "tags by %s come back as text, and bad ones are refused with the cause",
  async (way) => {
    const stored = async (tags) => (await readJob(db.sql, await WAYS[way](tags))).tags;
    const odd = { "<b>ü": "a:b\n'\"", order: 77123, paid: true, long: "😀".repeat(200) };
    expect(await stored(odd)).toEqual({ ...odd, order: "77123", paid: "true" });
    expect([await stored(many(20)), await stored({}), await stored(undefined)]).toEqual([many(20), {}, {}]);
    for (const [tags, message] of [
      [many(21), "tags: 21 tags are past the limit of 20 on a job"],
      [["order:1"], "tags: expected an object of names and values"],
      [{ "a:b": "c" }, 'tags: the name "a:b" must have 1 to 64 characters, and no colon'],
      ...["", "x".repeat(201), null, {}].map((a) => [
        { a },
        'tags: the value of "a" must be a string of 1 to 200 characters',
      ]),
    ])
      await expect(stored(tags)).rejects.toThrow(message);
  },
);
