import { afterEach, beforeEach, expect, test } from "vitest";
import { createTestDatabase } from "../../../test-support/database";
import { enqueueJobs } from "../enqueue/enqueue";
import { finishJobs } from "../outcome/finish-jobs";
import { makePartitions } from "./partitions";
import { dropExpiredHistory, pruneKeys } from "./retention";

const DAY = 86_400_000;
const retention = { completed: 7 * DAY, failed: 30 * DAY, deliveries: 30 * DAY };
let database, sql;
beforeEach(async () => ({ sql } = database = await createTestDatabase()) && undefined);
afterEach(() => database.drop());

async function finished(state, daysAgo) {
  const [jobId] = await enqueueJobs(sql, [{ task: `${state} ${daysAgo}`, key: "k" }]);
  const at = Date.now() - daysAgo * DAY;
  await sql`
    insert into signalbox.attempt (job_id, number, task, outcome, node, started_at, finished_at)
    values (${jobId}, 1, ${`${state} ${daysAgo}`}, 'failed', 'n', now(), now())`;
  await makePartitions(sql, [at]);
  const attempt = { outcome: state, node: "n", release: "r1", worker: "w", startedAt: at, finishedAt: at };
  await finishJobs(sql, [{ jobId, claim: null, state, attempt }]);
}
const tasksIn = async (table) =>
  (await sql`select task from signalbox.${sql(table)} order by 1`).map((row) => row.task);

test("successes stay 7 days and failures 30, with their attempts, however many nodes clean up", async () => {
  for (const [state, days] of [
    ["completed", 6.9],
    ["completed", 9],
    ["failed", 29.9],
    ["killed", 9],
    ["failed", 32],
  ]) {
    await finished(state, days);
  }
  await Promise.all([dropExpiredHistory(sql, retention), dropExpiredHistory(sql, retention)]);
  await dropExpiredHistory(sql, retention);
  const kept = ["completed 6.9", "failed 29.9", "killed 9"];
  expect(await tasksIn("job_history")).toEqual(kept);
  expect(await tasksIn("attempt")).toEqual(kept);
});

test("only the keys of finished jobs are pruned", async () => {
  await finished("completed", 0);
  await enqueueJobs(sql, [{ task: "waiting", key: "k" }]);
  await pruneKeys(sql);
  expect(await tasksIn("job_key")).toEqual(["waiting"]);
});
