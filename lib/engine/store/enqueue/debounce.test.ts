import { afterAll, beforeAll, expect, test } from "vitest";
import { createClient } from "../../../index";
import { addNode, claimJobs } from "../../../test-support/claims";
import { runCli } from "../../../test-support/cli";
import { createTestDatabase } from "../../../test-support/database";
import { findJobs } from "../../../test-support/jobs";
import { until } from "../../../test-support/until";
import { promoteDue } from "../claim/promote";
import { settle } from "../outcome/settle";
import { runNow } from "../update-jobs";

let database, sql, box;
beforeAll(async () => {
  database = await createTestDatabase();
  sql = database.sql;
  box = createClient({ databaseUrl: database.url });
  await addNode(sql);
});
afterAll(async () => {
  await box.close();
  await database.drop();
});

const HOUR = 3_600_000;
const viaSql = async (task, payload, options) =>
  (
    await sql`select signalbox.enqueue(${task}, ${JSON.stringify(payload)}::text::jsonb, ${JSON.stringify(options)}::text::jsonb) as id`
  )[0].id;
const viaLibrary = (task, payload, options) => box.enqueue(task, payload, options);
const dueOf = async (id) => Date.parse((await box.getJob(id)).runAt);
const hourly = { key: "k", debounce: { wait: "1h", max: "90m" } };
const passTime = (task, minutes) => sql`
  with moved as (update signalbox.live_job set run_at = run_at - ${minutes} * interval '1 min' where task = ${task})
  update signalbox.job_key set burst_began_at = burst_began_at - ${minutes} * interval '1 min',
    burst_due_at = burst_due_at - ${minutes} * interval '1 min' where task = ${task}`;
const expectDueIn = async (id, ms) =>
  expect(Math.abs((await dueOf(id)) - Date.now() - ms)).toBeLessThan(120_000);
async function start(task) {
  await until(
    "it is ready",
    async () => (await promoteDue(sql)) && (await findJobs(sql, { task, state: "ready" })).length > 0,
  );
  return (await claimJobs(sql, { nodeId: "1", claim: "1" }, [{ task, count: 1 }]))[0];
}

test.each([
  ["library", viaLibrary],
  ["sql", viaSql],
])(
  "each enqueue by %s gives the job the newest payload and puts it off, up to max",
  async (task, enqueue) => {
    const id = await enqueue(task, { n: 1 }, hourly);
    await expectDueIn(id, HOUR);
    await passTime(task, 20);
    expect(await enqueue(task, { n: 2 }, hourly)).toBe(id);
    await expectDueIn(id, HOUR);
    await passTime(task, 40);
    expect(await enqueue(task, { n: 3 }, hourly)).toBe(id);
    await expectDueIn(id, HOUR / 2);
    expect(await box.getJob(id)).toMatchObject({
      payload: { n: 3 },
      waitingFor: {
        reason: "debounced",
        message: expect.stringMatching(/debounced, and due in .* The first was 1 h/),
      },
    });
    await passTime(task, 40);
    await enqueue(task, { n: 4 }, hourly);
    expect(await box.getJob(id)).toMatchObject({ payload: { n: 4 }, state: "ready" });
  },
);

test("enqueues while the job runs make one successor, with a burst of its own", async () => {
  const first = await box.enqueue("busy", 0, hourly);
  await passTime("busy", 100);
  await start("busy");
  const ids = await Promise.all([1, 2, 3, 4, 5].map((n) => box.enqueue("busy", n, hourly)));
  const last = await box.enqueue("busy", "last", hourly);
  expect(new Set([...ids, last]).size).toBe(1);
  expect((await findJobs(sql, { task: "busy" })).map(({ id, payload }) => [id, payload])).toEqual([
    [first, 0],
    [last, "last"],
  ]);
  await expectDueIn(last, HOUR);
});

test("run now stands, and a job that waits for a retry begins a new burst", async () => {
  const id = await box.enqueue("hurried", 1, hourly);
  await runNow(sql, [id]);
  await box.enqueue("hurried", 2, hourly);
  expect(await box.getJob(id)).toMatchObject({ state: "ready", payload: 2 });

  await passTime("hurried", 80);
  await start("hurried");
  await settle(sql, [{ jobId: id, claim: "1", attempt: null, next: { kind: "retry", delayMs: 5 * HOUR } }]);
  expect((await box.getJob(id)).waitingFor.reason).toBe("backoff");
  expect(await box.enqueue("hurried", 3, hourly)).toBe(id);
  await expectDueIn(id, HOUR);
  expect((await box.getJob(id)).waitingFor.reason).toBe("debounced");
});

test("a batch keeps the last of each key, and a rollback leaves the job as it was", async () => {
  const jobs = Array.from({ length: 9000 }, (_, n) => ({
    ...hourly,
    task: "batch",
    payload: n,
    key: `k${n % 3}`,
  }));
  const ids = await box.enqueueMany([...jobs, { task: "batch", payload: "plain" }]);
  await expect(
    sql.begin(async (tx) => {
      await box.enqueue("batch", "undone", { ...hourly, key: "k0", tx });
      throw new Error("no");
    }),
  ).rejects.toThrow("no");
  expect([ids.length, new Set(ids).size]).toEqual([9001, 4]);
  const payloads = await Promise.all([0, 1, 2, 9000].map(async (at) => (await box.getJob(ids[at])).payload));
  expect(payloads).toEqual([8997, 8998, 8999, "plain"]);
});

test.each([
  [{ debounce: { wait: "1s" } }, /debounce: needs a key/],
  [{ ...hourly, runAt: "2030-01-31T08:30:00Z" }, /debounce: cannot go with runAt/],
  [{ ...hourly, keyMode: "keep" }, /debounce: cannot go with keyMode "keep"/],
  [{ key: "k", debounce: { wait: "2s", max: 1000 } }, /max: cannot be less than wait/],
  [{ key: "k", debounce: { wait: "soon" } }, /wait: expected a duration/],
  [{ key: "k", debounce: { wait: 0 } }, /wait: expected a duration/],
  [{ key: "k", debounce: { wait: "1s", max: "31d" } }, /max: expected a duration/],
  [{ key: "k", debounce: {} }, /wait: expected a duration/],
  [{ key: "k", debounce: { wait: "1s", most: "2s" } }, /unknown key/],
  [{ key: "k", debounce: "5s" }, /debounce: .*expected (an )?object/],
])("%j is refused", async (options, message) => {
  for (const enqueue of [viaLibrary, viaSql])
    await expect(enqueue("refused", {}, options)).rejects.toThrow(message);
});

test("the command line names the flag that it refuses", async () => {
  const line = "enqueue typed --key k --debounce 5s --debounce-max 1s";
  const { output } = await runCli(line.split(" "), { databaseUrl: database.url });
  expect(output).toContain("--debounce-max: cannot be less than wait");
});

test("the command line debounces through the API, and keeps a payload's long numbers", async () => {
  await sql`
    insert into signalbox.catalogue (kind, name, settings, code_version) values ('task', 'typed', '{"queue": "default"}', '')`;
  const enqueue = (payload) =>
    runCli(["enqueue", "typed", payload, ..."--key k --debounce 1h --debounce-max 2h".split(" ")], {
      databaseUrl: database.url,
    });
  expect((await enqueue("{}")).stdout).toMatch(/^Enqueued job \d+/);
  expect((await enqueue('{"n":\n12345678901234567890}')).stdout).toMatch(/now has this payload/);
  const [job] = await sql`select id, payload ->> 'n' as n from signalbox.live_job where task = 'typed'`;
  expect(job.n).toBe("12345678901234567890");
  await expectDueIn(job.id, HOUR);
});
