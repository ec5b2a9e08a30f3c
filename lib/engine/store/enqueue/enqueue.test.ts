import { drizzle as drizzlePg } from "drizzle-orm/node-postgres";
import { drizzle } from "drizzle-orm/postgres-js";
import pg from "pg";
import postgres from "postgres";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import * as z from "zod";
import { createClient, defineTask } from "../../../index";
import { createTestDatabase } from "../../../test-support/database";
import { until } from "../../../test-support/until";
import { promoteDue } from "../claim/promote";

let database, sql, box;
beforeAll(async () => {
  database = await createTestDatabase();
  sql = database.sql;
  box = createClient({ databaseUrl: database.url });
});
afterAll(async () => {
  await box.close();
  await database.drop();
});

const countOf = async (task) => (await sql`select from signalbox.live_job where task = ${task}`).length;
const nested = (depth) => JSON.parse("[".repeat(depth) + "]".repeat(depth));
const viaSql = (task, payload, options = {}) =>
  sql`select signalbox.enqueue(${task}, ${JSON.stringify(payload)}::text::jsonb, ${JSON.stringify(options)}::text::jsonb) as id`.then(
    ([row]) => row.id,
  );

test("SQL sees a payload as an object, and it comes back unchanged", async () => {
  const id = await box.enqueue("plain", { n: 1 });
  expect(await sql`select json_typeof(payload) as type from signalbox.live_job where id = ${id}`).toEqual([
    { type: "object" },
  ]);

  const payloads = [
    { z: 1, a: "line\nbreak \u0000 \ud800 💥 \\n" },
    '{"a":1}',
    "",
    0,
    false,
    null,
    [],
    nested(64),
  ];
  const ids = await box.enqueueMany(payloads.map((payload) => ({ task: "plain", payload })));
  const singly = await Promise.all(payloads.map((payload) => box.enqueue("plain", payload)));
  for (const list of [ids, singly]) {
    const jobs = await Promise.all(list.map((each) => box.getJob(each)));
    expect(jobs.map((job) => JSON.stringify(job.payload))).toEqual(
      payloads.map((each) => JSON.stringify(each)),
    );
  }
});

test("options are stored, from the library and from SQL", async () => {
  const options = { queue: "mail", priority: -5, runAt: "2099-01-31T08:30:00.000Z" };
  for (const id of [await box.enqueue("later", {}, options), await viaSql("later", {}, options)]) {
    expect(await box.getJob(id)).toMatchObject({
      ...options,
      state: "scheduled",
      waitingFor: { reason: "not-due" },
    });
  }
});

describe("a job in the caller's transaction exists only if that commits", () => {
  class Undo extends Error {}
  const withPg = (wrap) => async (work) => {
    const client = new pg.Client(database.url);
    await client.connect();
    try {
      await client.query("begin");
      await work(wrap(client));
      await client.query("commit");
    } finally {
      await client.end();
    }
  };
  const withPool = (open, close) => async (work) => {
    const pool = open();
    await pool.transaction(work).finally(() => close(pool.$client));
  };
  const drivers = {
    "postgres.js": (work) => sql.begin(work),
    "Drizzle on postgres.js": withPool(
      () => drizzle(postgres(database.url)),
      (client) => client.end(),
    ),
    "Drizzle on node-postgres": withPool(
      () => drizzlePg(database.url),
      (client) => client.end(),
    ),
    "node-postgres": withPg((client) => client),
    "a query function": withPg((client) => async (text, values) => (await client.query(text, values)).rows),
  };
  test.each(Object.entries(drivers))("%s", async (task, inTransaction) => {
    const undone = inTransaction(async (tx) => {
      await box.enqueue(task, {}, { tx });
      throw new Undo();
    });
    await expect(undone).rejects.toThrow(Undo);
    expect(await countOf(task)).toBe(0);

    let id;
    await inTransaction(async (tx) => {
      [id] = await box.enqueueMany([{ task, payload: { text: "it's $1" } }, { task }], { tx });
      expect(await countOf(task)).toBe(0);
    });
    expect(await countOf(task)).toBe(2);
    expect((await box.getJob(id)).payload).toEqual({ text: "it's $1" });
  });
});

describe("keys", () => {
  const start = (id) =>
    sql`update signalbox.live_job set state = 'running', claim = 1, node_id = 1 where id = ${id}`;

  test("duplicates at once all get one job, until it finishes", async () => {
    const ids = await Promise.all(
      Array.from({ length: 20 }, (_, n) => (n % 2 ? viaSql : box.enqueue)("once", { n }, { key: "k" })),
    );
    expect(new Set(ids).size).toBe(1);
    expect(await box.enqueue("other task", {}, { key: "k" })).not.toBe(ids[0]);
    await box.cancel(ids[0]);
    expect(await box.enqueue("once", {}, { key: "k" })).not.toBe(ids[0]);
  });

  test("batches with the same keys in opposite orders do not deadlock", async () => {
    const jobs = Array.from({ length: 300 }, (_, n) => ({ task: "crossed", key: `k${n}` }));
    const [forward, backward] = await Promise.all([
      box.enqueueMany(jobs),
      box.enqueueMany(jobs.toReversed()),
    ]);
    expect(backward.toReversed()).toEqual(forward);
    expect(await countOf("crossed")).toBe(300);
  });

  test("a replace that loses the race with a claim keeps no lock on the running job", async () => {
    const id = await box.enqueue("raced", {}, { key: "k" });
    const claimer = await sql.reserve();
    await claimer`begin`;
    await claimer`update signalbox.live_job set state = 'prefetched', claim = 1, node_id = 1 where id = ${id}`;
    await sql.begin(async (tx) => {
      const successor = box.enqueue("raced", {}, { key: "k", keyMode: "replace", tx });
      await until(
        "it waits",
        async () =>
          (
            await sql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`
          ).length,
      );
      await claimer`commit`.finally(() => claimer.release());
      expect(await successor).not.toBe(id);
      expect(await sql`select from signalbox.live_job where id = ${id} for update skip locked`).toHaveLength(
        1,
      );
    });
  });

  test("replace updates a waiting job, and queues one successor behind a running one", async () => {
    const replace = (n, runAt?) => box.enqueue("sync", { n }, { key: "k", keyMode: "replace", runAt });
    const first = await replace(1, "2099-01-01T00:00:00Z");
    expect(await replace(2)).toBe(first);
    expect(await box.getJob(first)).toMatchObject({ state: "ready", payload: { n: 2 } });

    await start(first);
    const second = await replace(3);
    expect(second).not.toBe(first);
    expect(await replace(4)).toBe(second);
    await promoteDue(sql);
    expect(await box.getJob(second)).toMatchObject({
      payload: { n: 4 },
      waitingFor: { reason: "key-limit" },
    });

    await box.cancel(second);
    const third = await replace(5);
    await promoteDue(sql);
    expect((await box.getJob(third)).state).toBe("scheduled");
    await sql`delete from signalbox.live_job where id = ${first}`;
    await promoteDue(sql);
    expect((await box.getJob(third)).state).toBe("ready");
  });
});

describe("bad input is refused with its field, and nothing is stored", () => {
  const loop = {};
  Object.assign(loop, { loop });
  const big = "é".repeat(2 ** 19);
  test.each([
    [{ payload: big }, /jobs\[1\]\.payload is 1048578 bytes, past the limit of 1 MiB/],
    [{ payload: nested(65) }, /payload is nested deeper than the limit of 64/],
    [{ payload: loop }, /refers to itself/],
    [{ payload: { a: [1n] } }, /payload\.a\.0 is a BigInt/],
    [{ payload: { a: NaN } }, /payload\.a is NaN/],
    [{ payload: { a: new Map() } }, /payload\.a is a Map/],
    [{ task: "x".repeat(201) }, /task: is longer than the limit of 200/],
    [{ key: "a\0" }, /key: cannot hold a NUL/],
    [{ priority: 1.5 }, /priority: expected a whole number/],
    [{ runAt: "tomorrow" }, /runAt: expected a time in ISO 8601/],
    [{ runAt: new Date(NaN) }, /runAt: expected a time/],
    [{ keyMode: "replace" }, /keyMode: needs a key/],
    [{ runat: 1 }, /Did you mean "runAt"/],
  ])("library %#", async (fault, message) => {
    await expect(box.enqueueMany([{ task: "bad" }, { task: "bad", ...fault }])).rejects.toThrow(message);
    expect(await countOf("bad")).toBe(0);
  });

  test.each([
    [["bad", big], /past the limit of 1 MiB/],
    [["bad", nested(65)], /nested deeper/],
    [["", {}], /task: expected a name/],
    [["bad", {}, []], /options: expected a JSON object/],
    [["bad", {}, { priority: "high" }], /options\.priority: expected a whole number/],
    [["bad", {}, { runAt: "infinity" }], /options\.runAt: expected a time/],
    [["bad", {}, { key: 7 }], /options\.key: expected a string/],
    [["bad", {}, { key: "k", keyMode: "merge" }], /options\.keyMode: expected "keep" or "replace"/],
    [["bad", {}, { run_at: 1 }], /options\.run_at: unknown key/],
  ])("SQL %#", async (call, message) => {
    await expect(viaSql(...call)).rejects.toThrow(message);
    expect(await countOf("bad")).toBe(0);
  });

  test("a batch past its limit, a payload against its schema, and an id", async () => {
    expect(await viaSql("deep", nested(64))).toMatch(/^\d+$/);
    await expect(box.enqueueMany(Array(10_001).fill({ task: "bad" }))).rejects.toThrow(/limit of 10000/);
    const task = defineTask({
      name: "bad",
      payload: z.object({ user: z.object({ id: z.number() }) }),
      run() {},
    });
    await expect(box.enqueue(task, { user: { id: "7" } })).rejects.toThrow(/payload\.user\.id: .*number/);
    await expect(box.getJob("seven")).rejects.toThrow(/id: expected an id/);
    await expect(box.cancel("999999")).rejects.toThrow(/no job 999999/);
    expect(await countOf("bad")).toBe(0);
  });
});

test("the client says when the database is not migrated", async () => {
  const empty = await createTestDatabase({ empty: true });
  const early = createClient({ databaseUrl: empty.url });
  await expect(early.enqueue("task")).rejects.toThrow(/run "signalbox migrate"/);
  await early.close();
  await empty.drop();
});
