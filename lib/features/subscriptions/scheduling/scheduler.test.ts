import { Cron } from "croner";
import postgres from "postgres";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { transaction } from "../../../../db/connection";
import { stopJobs } from "../../../engine/store/outcome/stop-jobs";
import { createTestDatabase } from "../../../test-support/database";
import { countJobs, findJobs, removeJobs } from "../../../test-support/jobs";
import { expireDeliveries } from "../deliveries/expire-deliveries";
import { scheduleSchema } from "../model/config";
import { publishSchedules } from "../saving/declared-schedules";
import { deleteSubscription, updateSubscription, upsertSubscription } from "../saving/save-subscription";
import { backfill } from "./backfill";
import { planOccurrences } from "./plan-occurrences";
import { recordAllDue } from "./record-occurrences";
import { runNow } from "./run-by-hand";
import { runSchedules } from "./scheduler";

// No node runs here, so each test decides when the scheduler does. Time passes by moving `next_due_at` back.

let database, sql;
beforeAll(async () => {
  database = await createTestDatabase();
  sql = database.sql;
});
beforeEach(async () => {
  await sql`truncate signalbox.subscription, signalbox.delivery cascade`;
  await removeJobs(sql);
});
afterAll(() => database.drop());

const DAY = 86_400_000;
// Half a day from now, so that no occurrence falls due, or is within its grace, while a test runs.
const DAILY = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;

async function subscribe(name, settings = {}, behindMs = 0) {
  const { id } = await upsertSubscription(sql, {
    name,
    cron: DAILY,
    task: "report",
    destination: { type: "file", path: "r" },
    ...settings,
  });
  await sql`update signalbox.subscription set next_due_at = next_due_at - ${behindMs}::bigint * interval '1 ms' where id = ${id}`;
  return id;
}
const dueNow = (id) =>
  sql`update signalbox.subscription set next_due_at = date_trunc('milliseconds', now()) where id = ${id}`;
const deliveries = (id) =>
  sql`select * from signalbox.delivery where subscription_id = ${id} order by due_at`;
const states = async (id) => (await deliveries(id)).map(({ state }) => state);
const row = async (id) => (await sql`select * from signalbox.subscription where id = ${id}`)[0];

describe("the grace", () => {
  const everyMinute = (after) => new Date(after.getTime() + 60_000);
  const fates = (settings, now) =>
    planOccurrences(
      { nextDueAt: new Date(0), catchUp: "latest", ...settings },
      everyMinute,
      new Date(now),
      100,
    ).occurrences.map(({ state, inBacklog }) => (inBacklog ? "in backlog" : state));

  test("an occurrence is overdue only past one minute", () => {
    expect(fates({ catchUp: "none" }, 60_000)).toEqual(["pending", "pending"]);
    expect(fates({ catchUp: "none" }, 60_001)).toEqual(["missed", "pending"]);
  });

  test("one within it runs beside the newest overdue one, or behind all of them", () => {
    expect(fates({ catchUp: "latest" }, 130_000)).toEqual(["missed", "pending", "pending"]);
    expect(fates({ catchUp: "all" }, 130_000)).toEqual(["in backlog", "in backlog", "in backlog"]);
    expect(fates({ catchUp: "all" }, 10_000)).toEqual(["pending"]);
  });
});

test("an occurrence, its job and the schedule's advance happen together or not at all", async () => {
  const id = await subscribe("s", {}, DAY);
  const before = await row(id);
  const crash = transaction(sql, async (tx) => {
    await recordAllDue(tx, [id]);
    throw new Error("crash");
  });
  await expect(crash).rejects.toThrow("crash");
  expect([await row(id), await states(id), await findJobs(sql)]).toEqual([before, [], []]);

  await Promise.all([runSchedules(sql), runSchedules(sql), runSchedules(sql)]);
  expect(await deliveries(id)).toMatchObject([{ due_at: before.next_due_at, state: "pending" }]);
  expect(await findJobs(sql)).toMatchObject([{ name: "s" }]);
  expect((await row(id)).next_due_at - before.next_due_at).toBe(DAY);
});

test("a long outage of a fast schedule is worked off in batches, and others go in the first", async () => {
  const fast = await subscribe("fast", { cron: "*/10 * * * * *", catchUp: "all" }, DAY / 2);
  const other = await subscribe("other");
  await dueNow(other);
  expect(await runSchedules(sql)).toBe(0);
  expect(await states(other)).toEqual(["pending"]);
  expect((await states(fast)).length).toBeLessThanOrEqual(2000);

  while ((await runSchedules(sql)) === 0);
  const times = (await deliveries(fast)).map((each) => each.due_at);
  expect(times.length).toBeGreaterThanOrEqual(4320);
  expect(new Set(times.slice(1).map((at, index) => at - times[index]))).toEqual(new Set([10_000]));
  expect(await countJobs(sql, { name: "fast", state: "live" })).toBe(1);
});

test("catchUp latest runs one occurrence of a backlog that takes several batches", async () => {
  const id = await subscribe("s", {}, 2500 * DAY);
  while ((await runSchedules(sql)) === 0);
  expect(await states(id)).toEqual([...Array(2499).fill("missed"), "pending"]);
});

test("a schedule that cannot be read stops alone, says why, and starts again when saved", async () => {
  const [broken, sound] = [await subscribe("broken", {}, DAY), await subscribe("sound", {}, DAY)];
  await sql`update signalbox.subscription set timezone = 'Gone/Zone' where id = ${broken}`;
  await runSchedules(sql);
  expect(await states(sound)).toEqual(["pending"]);
  expect(await deliveries(broken)).toMatchObject([{ state: "failed", cause: "bad-schedule" }]);
  expect(await row(broken)).toMatchObject({
    next_due_at: null,
    problem: expect.stringContaining("Gone/Zone"),
  });

  await expect(updateSubscription(sql, broken, { paused: false }, "test")).rejects.toMatchObject({
    code: "invalid",
  });
  await updateSubscription(sql, broken, { timezone: "UTC" }, "test");
  expect(await row(broken)).toMatchObject({ next_due_at: expect.any(Date), problem: null });
});

test("an overlap is skipped only while the previous run is unfinished", async () => {
  const id = await subscribe("s", { skipOverlap: true });
  const fallDue = () => dueNow(id).then(() => runSchedules(sql));
  await fallDue();
  await fallDue();
  await stopJobs(sql, [(await deliveries(id))[0].job_id], "cancel", "ops");
  await fallDue();
  expect(await deliveries(id)).toMatchObject([
    { state: "failed", cause: "cancelled", error: "Its job was cancelled by ops" },
    { state: "skipped", cause: "overlap", job_id: null },
    { state: "pending" },
  ]);
});

test("a spread delays each job by its own stable offset, and its deadline with it", async () => {
  for (let index = 0; index < 10; index++) await dueNow(await subscribe(`s${index}`, { spread: "1h" }));
  await runSchedules(sql);
  const rows = await sql`
    select d.due_at, d.late_at, d.job_id, s.offset_ms from signalbox.delivery d
    join signalbox.subscription s on s.id = d.subscription_id order by s.name`;
  expect(new Set(rows.map((each) => each.offset_ms)).size).toBe(10);
  for (const { due_at, late_at, job_id, offset_ms } of rows) {
    const [{ runAt }] = await findJobs(sql, { id: job_id });
    expect([runAt - due_at, late_at - runAt, offset_ms < 3_600_000]).toEqual([offset_ms, 900_000, true]);
  }
  await deleteSubscription(sql, { name: "s0" });
  expect((await row(await subscribe("s0", { spread: "1h" }))).offset_ms).toBe(rows[0].offset_ms);
});

test.each([
  ["a new schedule", (id) => updateSubscription(sql, id, { cron: "0 0 1 1 *" }, "test")],
  ["a pause", (id) => updateSubscription(sql, id, { paused: true }, "test")],
  ["a delete", () => deleteSubscription(sql, { name: "s" })],
])("%s first records what fell due while no node ran", async (_, change) => {
  const id = await subscribe("s", { catchUp: "none" }, 3 * DAY);
  await change(id);
  await runSchedules(sql);
  expect(await states(id)).toEqual(["missed", "missed", "missed"]);
});

test("a backfill runs what lacks a delivery, in order, and a pause ends it with a record", async () => {
  const id = await subscribe("s", { catchUp: "latest" }, 2 * DAY);
  await runSchedules(sql);
  const range = { from: new Date(Date.now() - 5 * DAY), to: new Date(Date.now() + 5 * DAY) };
  const expected = { total: 5, created: 3, rerun: 1, kept: 1 };
  expect(await backfill(sql, id, { ...range, dryRun: true })).toMatchObject(expected);
  expect(await states(id)).toEqual(["missed", "pending"]);
  expect(await backfill(sql, id, range)).toMatchObject(expected);
  expect(await backfill(sql, id, range)).toMatchObject({ total: 5, created: 0, rerun: 0, kept: 5 });

  const started = async () => (await deliveries(id)).map(({ job_id }) => job_id !== null);
  expect(await started()).toEqual([true, false, false, true, true]);
  await stopJobs(sql, [(await deliveries(id))[0].job_id], "cancel", "ops");
  await Promise.all([runSchedules(sql), runSchedules(sql)]);
  expect(await started()).toEqual([true, true, false, true, true]);
  await updateSubscription(sql, id, { paused: true }, "test");
  expect((await deliveries(id))[2]).toMatchObject({ state: "missed", cause: "subscription-paused" });
  // The two that are not part of the backlog go on.
  const resumed = await updateSubscription(sql, id, { paused: false }, "test");
  expect(resumed.steered).toMatchObject({ resumedDeliveries: 2, missedDeliveries: 2 });
  expect(await states(id)).toEqual(["failed", "missed", "missed", "pending", "pending"]);
});

test("a backfill past its limit stores nothing", async () => {
  const id = await subscribe("s", { cron: "* * * * *", paused: true });
  await expect(backfill(sql, id, { from: new Date(0), to: new Date() })).rejects.toThrow("limit of 10000");
  expect(await states(id)).toEqual([]);
});

test("a long backfill works out few occurrences between statements, so its transaction never looks idle", async () => {
  const id = await subscribe("s", { cron: "* * * * *", paused: true });
  const found = vi.spyOn(Cron.prototype, "nextRun");
  const counts = [];
  const watched = postgres(database.url, {
    debug() {
      // Those with no zone are the quick count.
      counts.push(found.mock.contexts.filter(({ options }) => options.timezone).length);
      found.mockClear();
    },
  });
  onTestFinished(() => (found.mockRestore(), watched.end()));
  const range = { from: new Date(0), to: new Date(DAY), dryRun: true };
  expect(await backfill(watched, id, range)).toMatchObject({ total: 1440, created: 1440 });
  expect(counts.reduce((sum, count) => sum + count)).toBeGreaterThanOrEqual(1440);
  expect(Math.max(...counts)).toBeLessThanOrEqual(300);
});

test("a config's schedule runs only on nodes that have it, and keeps its pause", async () => {
  const schedules = [scheduleSchema.parse({ name: "Nightly", cron: DAILY, task: "tidy", payload: { n: 1 } })];
  await publishSchedules(sql, schedules);
  const [{ id }] = await sql`select id from signalbox.subscription`;
  expect(await subscribe("Nightly")).not.toBe(id);
  await dueNow(id);
  await runSchedules(sql, []);
  await publishSchedules(sql, schedules);
  expect(await states(id)).toEqual([]);
  await runSchedules(sql, ["Nightly"]);
  expect(await findJobs(sql, { state: "live" })).toMatchObject([{ task: "tidy", payload: { n: 1 } }]);

  await expect(updateSubscription(sql, id, { cron: "* * * * *" }, "ops")).rejects.toMatchObject({
    code: "conflict",
  });
  await updateSubscription(sql, id, { paused: true }, "ops");
  await publishSchedules(sql, schedules);
  expect(await row(id)).toMatchObject({ paused_by: "ops", next_due_at: null });
});

test("retention takes ended deliveries with their reports, and never a pending one", async () => {
  const id = await subscribe("s");
  const [old, recent, pending] = [await runNow(sql, id), await runNow(sql, id), await runNow(sql, id)];
  await sql`insert into signalbox.report select id, 'r', 'text/plain', '' from signalbox.delivery`;
  await stopJobs(sql, [old.jobId, recent.jobId], "cancel", "ops");
  await sql`update signalbox.delivery set finished_at = finished_at - interval '2 days' where id <> ${recent.id}`;
  await expireDeliveries(sql, DAY);
  expect((await deliveries(id)).map((each) => each.id)).toEqual([recent.id, pending.id]);
  expect(await sql`select from signalbox.report`).toHaveLength(2);
});
