import { afterAll, beforeAll, expect, test } from "vitest";
import { createTestDatabase, type TestDatabase } from "../../test-support/database";
import { listAudit } from "./list-audit";
import { auditQuerySchema } from "./model";
import { writeAudit } from "./write-audit";

let db: TestDatabase;
beforeAll(async () => {
  db = await createTestDatabase();
  await writeAudit(db.sql, {
    actor: "admin",
    action: "job.kill",
    target: "7",
    detail: { name: "Nightly\0" },
  });
  await writeAudit(db.sql, { actor: "on-call", action: "queue.pause", target: "mail" });
  await writeAudit(db.sql, { actor: "admin", action: "queue.resume", target: "mail" });
  await db.sql`update signalbox.audit set at = '2030-01-01Z'::timestamptz + id * interval '1 hour'`;
});
afterAll(() => db.drop());

test.each([
  [{}, ["3", "2", "1"]],
  [{ actor: "on-call" }, ["2"]],
  [{ action: "queue" }, ["3", "2"]],
  [{ action: "queue.pause" }, ["2"]],
  [{ action: "que" }, []],
  [{ target: "7" }, ["1"]],
  [{ q: "NIGHTLY" }, ["1"]],
  [{ from: "2030-01-01T02:00:00Z", to: "2030-01-01T03:00:00Z" }, ["2"]],
])("filter %j, a row to a page", async (filter, expected) => {
  const ids = [];
  for (let cursor; cursor !== null;) {
    const page = await listAudit(db.sql, auditQuerySchema.parse({ ...filter, limit: 1, cursor }));
    ids.push(...page.items.map((entry) => entry.id));
    cursor = page.nextCursor;
  }
  expect(ids).toEqual(expected);
});
