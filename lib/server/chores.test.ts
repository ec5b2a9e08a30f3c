import { expect, onTestFinished, test } from "vitest";
import { createLog } from "../runtime/logger";
import { createTestDatabase } from "../test-support/database";
import { until } from "../test-support/until";
import { listActions } from "./audit/list-audit";
import { writeAudit } from "./audit/write-audit";
import { startChores } from "./chores";

test("old traffic leaves the audit log, and what operators did stays", async () => {
  const db = await createTestDatabase();
  for (const action of ["job.enqueue", "job.kill", "session.refuse"])
    await writeAudit(db.sql, { actor: "a", action });
  await db.sql`update signalbox.audit set at = now() - interval '31 days'`;
  await writeAudit(db.sql, { actor: "a", action: "record.write" });

  const chores = startChores(db.sql, createLog("test"));
  onTestFinished(() => chores.stop().then(() => db.drop()));
  await until("the old rows are gone", async () => (await listActions(db.sql)).length < 4);
  expect(await listActions(db.sql)).toEqual([{ name: "job.kill" }, { name: "record.write" }]);
});
