import fc from "fast-check";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import * as store from ".";
import { transaction } from "../../../db/connection";
import { readInstallation } from "../../../db/uninstall";
import { addNode, claimJobs, payloadOf } from "../../test-support/claims";
import { createTestDatabase } from "../../test-support/database";
import { countStates } from "../../test-support/jobs";
import { unpackRuns } from "./history/unpack-runs";
import { JOB_FIELDS } from "./reads/job-fields";

const COUNT = 40;
const DAY_MS = 86_400_000;

let db, sql;
beforeAll(async () => {
  ({ sql } = db = await createTestDatabase());
});
afterAll(() => db.drop());
beforeEach(async () => {
  await sql`
    truncate signalbox.live_job, signalbox.job_history, signalbox.job_batch, signalbox.job_claim, signalbox.job_run,
      signalbox.node, signalbox.attempt, signalbox.callback`;
  await addNode(sql);
});

let claims = 0;
const claim = (count = COUNT, batched = true, task = "t") =>
  claimJobs(sql, { nodeId: "1", claim: String(++claims) }, [{ task, count, batched }]);

const PAYLOADS = [{ z: 1, a: "\u0000\ud800" }, "Zürich \x1e 東京", [], null, { "7": 1, "2": "\n" }];
const enqueue = (count = COUNT, task = "t") =>
  store.enqueueJobs(
    sql,
    Array.from({ length: count }, (_, n) => ({
      task,
      queue: "default",
      priority: 0,
      payload: PAYLOADS[n % PAYLOADS.length],
      ...(n % 7 === 3 && { tags: { n }, traceparent: `00-${"a".repeat(32)}-${"b".repeat(16)}-01` }),
    })),
  );

async function claimed(count = COUNT, task = "t") {
  await enqueue(count, task);
  const jobs = await claim(count, true, task);
  expect(jobs.filter((job) => job.batch)).toHaveLength(count);
  return jobs;
}

function attemptOf(job, finishedAt = Date.now()) {
  const result = job.place % 3 ? undefined : JSON.stringify({ text: 'a "b" \\ \u0000', place: job.place });
  return {
    outcome: "completed",
    node: "n",
    release: "r1",
    worker: "w",
    startedAt: finishedAt - 1.5,
    finishedAt,
    result,
  };
}

function runsOf(jobs, timeOf = () => Date.now()) {
  return jobs.map((job) => {
    const attempt = attemptOf(job, timeOf(job));
    const run = new store.Run(job.batch, job.claim, attempt);
    run.add(job.id, job.place, attempt);
    return run;
  });
}

/** As a node does. */
async function complete(jobs, timeOf?) {
  const refused = await store.finishRuns(sql, runsOf(jobs, timeOf));
  await store.settle(
    sql,
    refused.flatMap((run) => run.toOutcomes()),
  );
}

const everything = async () => [...(await store.readJobs(sql, { state: "any", order: "id" }, JOB_FIELDS))];
const ownRows = async () =>
  Number(
    (
      await sql`select (select count(*) from signalbox.live_job) + count(*) as n from signalbox.job_history`
    )[0].n,
  );

test("a job reads the same in a batch and in a run as in a row of its own", async () => {
  await enqueue();
  const ready = await everything();
  const jobs = await claim();
  expect(jobs.map(payloadOf)).toEqual(ready.map((job) => job.payload));
  expect(jobs.map((job) => job.trace !== null)).toEqual(ready.map((job) => job.tags !== null));
  const claimOf = {
    state: "prefetched",
    node: "n",
    release: "r1",
    nodeId: "1",
    claim: jobs[0].claim,
    claimedAt: expect.any(Date),
  };
  expect(await everything()).toEqual(ready.map((job) => ({ ...job, ...claimOf })));

  await complete(jobs.filter((_, at) => at % 4 !== 1));
  const [batched, detail] = [await everything(), await store.readJob(sql, jobs[2].id)];
  expect([await ownRows(), await countStates(sql)]).toEqual([0, { completed: 30, prefetched: 10 }]);
  expect(detail).toMatchObject({
    result: { place: 3 },
    attempts: [{ number: 1, release: "r1", worker: "w", outcome: "completed" }],
  });

  const ids = jobs.map(({ id }) => id);
  await transaction(sql, async (tx) => {
    await store.lockJobs(tx, { id: ids }, ["id"]);
    await unpackRuns(tx, ids);
  });
  expect(await ownRows()).toBe(COUNT);
  expect([await everything(), await store.readJob(sql, jobs[2].id)]).toEqual([batched, detail]);
  expect(await sql`select from signalbox.job_claim`).toHaveLength(0);
});

test("a job that is not plain keeps its row, and so do too few that are", async () => {
  const job = { task: "t", queue: "default", priority: 0 };
  await store.enqueueJobs(sql, [
    { ...job, key: "k" },
    { ...job, payload: "x".repeat(5e5) },
    ...Array(15).fill(job),
  ]);
  expect((await claim()).map(({ batch }) => batch)).toEqual(Array(17).fill(undefined));
});

test("an outcome is stored once, and not after its job has been rescued", async () => {
  const jobs = await claimed();
  await complete(jobs.slice(0, 10));
  await complete(jobs.slice(5, 15));
  const [lease] = await store.readLeases(sql, "2", 1000);
  expect((await store.rescueNode(sql, lease)).jobIds).toEqual(jobs.slice(15).map(({ id }) => id));
  expect(await store.readLostClaims(sql, jobs.slice(-1))).toEqual(new Set([jobs.at(-1).id]));
  await complete(jobs);
  expect(await countStates(sql)).toEqual({ completed: 15, ready: 25 });
});

test("a run is not stored under another claim that has its batch's id, as after a failover", async () => {
  await Promise.all([enqueue(COUNT, "a"), enqueue(COUNT, "b")]);
  // The claim and its draw from the sequence never reach the replica.
  let lost;
  const losing = transaction(sql, async (tx) => {
    lost = await claimJobs(tx, { nodeId: "1", claim: String(++claims) }, [{ task: "a", count: COUNT }]);
    throw new Error("lost");
  });
  await expect(losing).rejects.toThrow("lost");
  await sql`select setval('signalbox.job_batch_id_seq', ${lost[0].batch}::bigint, false)`;
  const jobs = await claim(COUNT, true, "b");
  expect(jobs[0].batch).toBe(lost[0].batch);

  await complete(lost);
  expect(await countStates(sql)).toEqual({ ready: COUNT, prefetched: COUNT });
  const now = Date.now();
  await complete([...lost.slice(10), ...jobs.slice(0, 10)], () => now);
  expect(await countStates(sql, { task: "b" })).toEqual({ completed: 10, prefetched: 30 });
});

test("a cancel reaches a job in a batch. Its neighbours complete, and so does it if it had started", async () => {
  const jobs = await claimed();
  const ids = [jobs[3].id, jobs[30].id];
  expect(await store.stopJobs(sql, ids, "cancel", "ada")).toEqual({ ended: [], requested: ids });
  expect(await store.readLostClaims(sql, jobs)).toEqual(new Set());
  await complete(jobs.slice(0, 20));
  const back = jobs
    .slice(20)
    .map(({ id, claim, batch }) => ({ jobId: id, claim, batch, attempt: null, next: { kind: "release" } }));
  await store.settle(sql, back);
  expect(await countStates(sql)).toEqual({ completed: 20, cancelled: 1, ready: 19 });
});

test("a lock finds a job that a claim takes into a batch while it waits", async () => {
  const [id] = await enqueue();
  let locking;
  await transaction(sql, async (tx) => {
    await claimJobs(tx, { nodeId: "1", claim: "9" }, [{ task: "t", count: COUNT }]);
    locking = transaction(sql, (other) => store.lockJobs(other, { id }, ["state"]));
    await expect
      .poll(
        () => sql`select from pg_locks where not granted and pid in (
      select pid from pg_stat_activity where datname = current_database())`,
      )
      .toHaveLength(1);
  });
  expect([...(await locking)]).toEqual([{ id, state: "prefetched" }]);
});

test("what passes over locked jobs does not wait for a batch that an operator holds", async () => {
  const [[held, neighbour], [free, other]] = [await claimed(COUNT, "a"), await claimed(COUNT, "b")];
  const mark = (tx, jobs) =>
    store.markRunning(
      tx,
      jobs.map(({ id, claim, batch }) => ({
        jobId: id,
        claim,
        batch,
        worker: "w",
        backend: "b",
        startedAt: Date.now(),
      })),
    );
  await transaction(sql, async (operator) => {
    await store.lockJobs(operator, { id: held.id }, ["id"]);
    await transaction(sql, async (tx) => {
      await tx`set local lock_timeout = '1ms'`;
      expect(await mark(tx, [neighbour, free])).toEqual(new Set([free.id]));
      const locked = await store.lockJobs(tx, { id: [neighbour.id, other.id], skipLocked: true }, ["id"]);
      expect([...locked]).toEqual([{ id: other.id }]);
    });
  });
  expect(await mark(sql, [neighbour])).toEqual(new Set([neighbour.id]));
});

test("operators and a node that act on one batch at once leave each job once", async () => {
  const jobs = await claimed(400);
  const parts = (count) =>
    Array.from({ length: count }, (_, part) => jobs.filter((_, at) => at % count === part));
  await Promise.all([
    ...parts(7)
      .slice(0, 3)
      .map((part) =>
        store.stopJobs(
          sql,
          part.map(({ id }) => id),
          "kill",
          "ada",
        ),
      ),
    ...parts(5).map((part) => complete(part)),
  ]);
  expect(await countStates(sql)).toEqual({ completed: 400 });
  expect(await sql`select from signalbox.job_claim`).toHaveLength(0);
});

test("a double click reruns a job of a run once, with its tags", async () => {
  const jobs = await claimed();
  await complete(jobs);
  const { id } = jobs[3];
  const reruns = await Promise.all([1, 2, 3].map(async () => (await store.rerunJobs(sql, [id])).get(id)));
  expect(reruns.filter(({ created }) => created)).toHaveLength(1);
  expect(await countStates(sql)).toEqual({ completed: COUNT, ready: 1 });
  expect((await store.readJob(sql, id)).rerunId).toBe(reruns[0].id);
  expect(await store.readJob(sql, reruns[0].id)).toMatchObject({ rerunOf: id, tags: { n: "3" } });
});

test("pages of history hold each job once and in order, across runs and rows", async () => {
  const jobs = [...(await claimed(60, "a")), ...(await claimed(60, "b"))];
  const start = Math.floor(Date.now() / 100) * 100;
  const timeOf = ({ id }) => start + ((Number(id) * 37) % 90) * 5;
  await store.stopJobs(
    sql,
    jobs.slice(50, 55).map(({ id }) => id),
    "kill",
    "ada",
  );
  await complete(jobs, timeOf);
  const ms = fc.option(
    fc.nat(90).map((n) => new Date(start + n * 5)),
    { nil: undefined },
  );
  const filter = fc.record({ task: fc.constantFrom("a", undefined), from: ms, to: ms });
  const property = fc.asyncProperty(
    filter,
    fc.constantFrom("finished", "newest"),
    fc.integer({ min: 7, max: 50 }),
    async (wanted, order, limit) => {
      const { task, from, to } = wanted;
      const expected = jobs
        .filter((job) => (task ?? job.task) === job.task && !(timeOf(job) < from) && !(timeOf(job) >= to))
        .sort((a, b) => (order === "finished" && timeOf(b) - timeOf(a)) || b.id - a.id);
      const found = [];
      for (let page = { next: { after: null } }; page.next;) {
        page = await store.readJobPage(
          sql,
          wanted,
          { order, limit, after: page.next.after, budgetMs: 5000 },
          sql`id`,
        );
        found.push(...page.rows.map(({ id }) => id));
      }
      expect(found).toEqual(expected.map(({ id }) => id));
    },
  );
  await fc.assert(property, { seed: 2, numRuns: 25 });
});

test("an uninstall counts the unfinished jobs that are in batches", async () => {
  const jobs = await claimed();
  await complete(jobs.slice(10, 15));
  await enqueue(2);
  expect((await readInstallation(sql)).unfinishedJobs).toBe(COUNT - 5 + 2);
});

test("a day's batches go with its runs, once no job of theirs is claimed or within retention", async () => {
  const jobs = await claimed();
  await store.makePartitions(sql, [Date.now() - 9 * DAY_MS]);
  for (const table of ["job_batch", "job_claim"])
    await sql`update signalbox.${sql(table)} set claimed_at = claimed_at - interval '216 h'`;
  await sql`
    insert into signalbox.attempt (job_id, number, task, outcome, node, started_at, finished_at)
    values (${jobs[0].id}, 1, 't', 'interrupted', 'n', now(), now())`;
  const expire = (days) =>
    store.dropExpiredHistory(sql, { completed: days * DAY_MS, failed: 30 * DAY_MS, deliveries: 30 * DAY_MS });
  await expire(1);
  expect(await countStates(sql)).toEqual({ prefetched: COUNT });

  await complete(jobs, () => Date.now() - 2 * DAY_MS);
  await expire(3);
  expect(await countStates(sql)).toEqual({ completed: COUNT });
  await expire(1);
  expect(await countStates(sql)).toEqual({});
  expect(await sql`select from signalbox.job_batch union all select from signalbox.attempt`).toHaveLength(0);
});
