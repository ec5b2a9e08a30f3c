import { afterEach, beforeEach, expect, test } from "vitest";
import { transaction } from "../../db/connection";
import { createTestDatabase } from "../test-support/database";
import { createIncidentTable } from "./incidents";
import { saveSubscriptions } from "./subscriptions";
import { stepTraffic } from "./traffic";

let database, sql;
beforeEach(async () => {
  database = await createTestDatabase();
  sql = database.sql;
  await transaction(sql, createIncidentTable);
});
afterEach(() => database.drop());

test("the incident table stops growing", async () => {
  await sql`
    insert into incident (title, category, priority, caller) select 't', 'c', 1, 'c' from generate_series(1, 600)`;
  await stepTraffic(sql);
  expect(await sql`select from incident`).toHaveLength(500);
});

test("no incident is opened while a backlog stands", async () => {
  await sql`select signalbox.enqueue('waiting') from generate_series(1, 1001)`;
  const before = await sql`select max(id) from incident`;
  await stepTraffic(sql);
  expect(await sql`select max(id) from incident`).toEqual(before);
});

test("a later start points the subscriptions at the new receiver, and skips the time that it was off", async () => {
  await saveSubscriptions(sql, "http://127.0.0.1:1001");
  await sql`update signalbox.subscription set next_due_at = now() - interval '3 days'`;
  const [{ now }] = await sql`select now()`;
  await saveSubscriptions(sql, "http://127.0.0.1:1002");

  const rows = await sql`select target, next_due_at from signalbox.subscription`;
  expect(rows.map((row) => row.target)).toContain("http://127.0.0.1:1002/hooks/finance");
  expect(rows.map((row) => row.next_due_at >= now)).toEqual(Array(5).fill(true));
  expect(await sql`select from signalbox.delivery`).toHaveLength(0);
});
