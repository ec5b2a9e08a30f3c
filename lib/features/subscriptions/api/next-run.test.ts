import { expect, onTestFinished, test } from "vitest";
import { createTestDatabase } from "../../../test-support/database";
import { subscriptionListQuerySchema } from "../model/subscriptions";
import { listSubscriptions } from "./list-subscriptions";

const COUNT = 2000;

test("at a peak that the statistics have not seen, the order by next run reads each delivery a few times at most", async () => {
  const { sql, drop } = await createTestDatabase();
  onTestFinished(drop);
  await sql`alter table signalbox.delivery set (autovacuum_enabled = false)`;
  await sql`
    insert into signalbox.subscription
      (name, cron, timezone, task, params, catch_up, skip_overlap, spread_ms, offset_ms, deadline_ms, next_due_at)
    select 's' || n, '0 8 * * *', 'UTC', 'report', '{}', 'latest', false, 7200000, 7200000 - n, 1000, now() + interval '1 day'
    from generate_series(1, ${COUNT}::integer) n`;
  const fallDue = (ago: string, state: string) => sql`
    insert into signalbox.delivery (subscription_id, name, due_at, late_at, origin, state)
    select id, name, now() - ${ago}::text::interval, now(), 'schedule', ${state}::text
    from signalbox.subscription where name <> ${`s${COUNT}`}::text`;
  await fallDue("1 day", "delivered");
  await sql`analyze signalbox.delivery, signalbox.subscription`;
  await fallDue("1 minute", "pending");

  await sql.begin(async (tx) => {
    const reads = async (): Promise<number> => {
      const [{ rows }] = await tx<[{ rows: number }]>`
        select sum(pg_stat_get_xact_tuples_returned(oid))::float8 as rows from pg_class
        where relnamespace = 'signalbox'::regnamespace and relname like 'delivery%'`;
      return rows;
    };
    const before = await reads();
    const page = await listSubscriptions(
      tx,
      subscriptionListQuerySchema.parse({ order: "next", limit: "2" }),
    );
    expect(page.items.map(({ name }) => name)).toEqual([`s${COUNT - 1}`, `s${COUNT - 2}`]);
    expect((await reads()) - before).toBeLessThan(5 * COUNT);
  });
});
