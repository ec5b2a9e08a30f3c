import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { stopJobs } from "../../../engine/store/outcome/stop-jobs";
import { createTestDatabase } from "../../../test-support/database";
import { findJobs } from "../../../test-support/jobs";
import { rerunDelivery } from "../deliveries/rerun-deliveries";
import { backfill } from "../scheduling/backfill";
import { runNow } from "../scheduling/run-by-hand";
import { updateSubscription, upsertSubscription } from "./save-subscription";

const DAY = 86_400_000;

test("the migration notes what made each unsent report, and which records may have expired", async () => {
  const { sql, drop } = await createTestDatabase();
  onTestFinished(drop);
  const destination = { type: "file", path: "r" } as const;
  const { id } = await upsertSubscription(sql, { name: "s", cron: "0 0 * * *", task: "report", destination });
  const older = await runNow(sql, id);
  await stopJobs(sql, [older.jobId], "cancel", "ops");
  await updateSubscription(sql, id, { params: { v: 2 } }, "ops");
  const newer = await runNow(sql, id);
  await stopJobs(sql, [newer.jobId], "cancel", "ops");
  await sql`insert into signalbox.report select id, 'r', 'text/plain', '' from signalbox.delivery`;
  await sql`update signalbox.subscription set created_at = now() - interval '1 year'`;

  const migration = readFileSync(
    new URL("../../../../db/migrations/0017_subscription_sends.sql", import.meta.url),
    "utf8",
  );
  for (const statement of migration.split("--> statement-breakpoint"))
    if (/^(update|insert)/m.test(statement))
      await sql.unsafe(statement.replace("signalbox.job ", "signalbox.live_job "));

  for (const delivery of [older, newer]) await rerunDelivery(sql, delivery.id);
  const jobs = await findJobs(sql, { state: "live" });
  expect(jobs.map(({ task }) => task)).toEqual(["report", "signalbox.send"]);
  const week = (daysAgo) => ({
    from: new Date(Date.now() - daysAgo * DAY),
    to: new Date(Date.now() - (daysAgo - 7) * DAY),
    dryRun: true,
  });
  expect(await backfill(sql, id, week(60))).toMatchObject({ created: 0, expired: 7 });
  expect(await backfill(sql, id, week(10))).toMatchObject({ created: 7, expired: 0 });
});

test("a report that a node of the release before renders after the migration is made again for new params", async () => {
  const { sql, drop } = await createTestDatabase();
  onTestFinished(drop);
  const destination = { type: "file", path: "r" } as const;
  const { id } = await upsertSubscription(sql, { name: "s", cron: "0 0 * * *", task: "report", destination });
  const delivery = await runNow(sql, id);
  await sql`insert into signalbox.report select id, 'r', 'text/plain', '' from signalbox.delivery`;
  await updateSubscription(sql, id, { paused: true }, "ops");
  await updateSubscription(sql, id, { params: { v: 2 }, paused: false }, "ops");
  const jobs = await findJobs(sql, { state: "live", deliveryId: delivery.id });
  expect(jobs).toMatchObject([{ task: "report" }]);
});
