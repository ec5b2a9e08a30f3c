import { Cron } from "croner";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { createTestDatabase } from "../../../test-support/database";
import { expireDeliveries } from "../deliveries/expire-deliveries";
import { deleteSubscription, updateSubscription, upsertSubscription } from "../saving/save-subscription";
import { backfill } from "./backfill";

// No node runs here. The range is the first week of March 2021, from a Monday.

let database, sql;
beforeAll(async () => ({ sql } = database = await createTestDatabase()));
beforeEach(
  () =>
    sql`truncate signalbox.subscription, signalbox.delivery, signalbox.live_job, signalbox.expired_deliveries cascade`,
);
afterAll(() => database.drop());

const day = (number, time = "00:00") => new Date(`2021-03-${String(number).padStart(2, "0")}T${time}Z`);
const WEEK = { from: day(1), to: day(8) };
const preview = (id, more = {}) => backfill(sql, id, { ...WEEK, dryRun: true, ...more });
const edit = (id, patch) => updateSubscription(sql, id, patch, "ops");
const pending = async () =>
  (await sql`select due_at from signalbox.delivery where state = 'pending' order by 1`).map(
    (row) => row.due_at,
  );

async function subscribe(cron = "0 8 * * *") {
  const destination = { type: "file", path: "r" } as const;
  return (await upsertSubscription(sql, { name: "s", cron, task: "report", destination })).id;
}

async function record(id, days, state = "delivered", time = "08:00") {
  await sql`
    insert into signalbox.delivery (subscription_id, name, due_at, late_at, finished_at, origin, state, job_id)
    select ${id}, 's', at, at, at, 'schedule', ${state}, 0
    from unnest(${days.map((number) => day(number, time).toISOString())}::timestamptz[]) at`;
}

test("days whose records have expired are not offered as never run, and go again only when asked", async () => {
  const id = await subscribe();
  await record(id, [3, 4, 5]);
  await expireDeliveries(sql, 86_400_000);
  expect(await preview(id)).toMatchObject({ total: 7, created: 4, expired: 3, resent: 0 });
  await edit(id, { cron: "0 9 * * *" });
  expect(await backfill(sql, id, WEEK)).toMatchObject({ created: 4, expired: 3, resent: 0 });
  expect(await pending()).toEqual([1, 2, 6, 7].map((number) => day(number, "09:00")));
  expect(await backfill(sql, id, { ...WEEK, resend: true })).toMatchObject({
    created: 0,
    kept: 4,
    resent: 3,
  });
  expect(await pending()).toHaveLength(7);
});

test.each([
  [{ cron: "0 9 * * *" }, { total: 7, moved: 7, created: 0 }],
  [{ cron: "0 23 * * *" }, { total: 7, moved: 7, created: 0 }],
  [{ cron: "0 0 * * *" }, { total: 7, moved: 7, created: 0 }],
  [{ timezone: "Asia/Tokyo" }, { total: 7, moved: 7, created: 0 }],
  [{ cron: "0 12 * * FRI" }, { total: 1, moved: 1, created: 0 }],
  [{ cron: "0 8,20 * * *" }, { total: 14, kept: 7, created: 7 }],
])("a week that was delivered at 08:00, after the edit %j", async (patch, expected) => {
  const id = await subscribe();
  await record(id, [1, 2, 3, 4, 5, 6, 7, 8]);
  await edit(id, patch);
  expect(await preview(id)).toMatchObject(expected);
});

test("after an edit of the time, a day that failed is rerun and one that was left out runs", async () => {
  const id = await subscribe();
  await record(id, [1, 2, 5, 6, 7]);
  await record(id, [3], "failed");
  await edit(id, { cron: "0 9 * * *" });
  // The run at 08:00 is before this range.
  expect(await preview(id, { from: day(1, "08:30"), to: day(2) })).toMatchObject({ total: 1, moved: 1 });
  expect(await backfill(sql, id, WEEK)).toMatchObject({ moved: 5, rerun: 1, created: 1 });
  expect(await pending()).toEqual([day(3, "08:00"), day(4, "09:00")]);
  expect(await preview(id)).toMatchObject({ rerun: 0, created: 0 });
});

test("what a deleted subscription of the same name delivered is no first copy", async () => {
  await record(await subscribe(), [1, 2, 3]);
  await deleteSubscription(sql, { name: "s" });
  const id = await subscribe();
  expect(await preview(id)).toMatchObject({ moved: 3, created: 4 });
  await expireDeliveries(sql, 86_400_000);
  expect(await preview(id)).toMatchObject({ expired: 3, created: 4 });
});

test("a backfill touches no more than its plan, and is refused if the schedule has changed", async () => {
  const id = await subscribe();
  await record(id, [1], "failed");
  await record(id, [2], "pending");
  const { plan, ...counts } = await preview(id);
  expect(counts).toMatchObject({ created: 5, rerun: 1, kept: 1 });
  await sql`update signalbox.delivery set state = 'failed'`;

  await edit(id, { cron: "0 * * * *" });
  await expect(backfill(sql, id, { ...WEEK, plan })).rejects.toMatchObject({ code: "conflict" });
  await edit(id, { cron: "0 8 * * *" });
  await expect(backfill(sql, id, { ...WEEK, plan, resend: true })).rejects.toMatchObject({
    code: "conflict",
  });
  expect(await backfill(sql, id, { ...WEEK, to: day(10), plan })).toMatchObject({
    created: 5,
    rerun: 1,
    later: 3,
  });
  expect(await pending()).toEqual([1, 3, 4, 5, 6, 7].map((number) => day(number, "08:00")));
});

test.each([
  ["* * * * * *", 60],
  ["* * * * *", 60],
  ["0 * * * *", 168],
  ["0 8 * * *", 7],
])("a preview of %s with no start suggests one that holds %d", async (cron, total) => {
  const id = await subscribe(cron);
  expect(await preview(id, { from: undefined })).toMatchObject({ total });
  await expect(backfill(sql, id, { to: WEEK.to })).rejects.toThrow("from: is needed");
});

test("a range past the limit is refused without working out its times in the zone", async () => {
  const id = await subscribe("* * * * *");
  const found = vi.spyOn(Cron.prototype, "nextRun");
  onTestFinished(() => found.mockRestore());
  await expect(preview(id)).rejects.toThrow("limit of 10000");
  expect(found.mock.contexts.filter(({ options }) => options.timezone)).toHaveLength(0);
  found.mockRestore();
  expect(await preview(id, { to: new Date(+WEEK.from + 10_000 * 60_000) })).toMatchObject({
    created: 10_000,
  });
});
