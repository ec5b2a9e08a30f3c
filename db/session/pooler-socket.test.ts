// @module-tag slow
import { expect, onTestFinished, test } from "vitest";
import { createTestDatabase } from "../../lib/test-support/database";
import { startPgBouncer } from "../../lib/test-support/pgbouncer";
import { connect } from "../connection";
import { withParams } from "./address";

test("PgBouncer outlives hundreds of queries that are cancelled just as they end", async () => {
  const db = await createTestDatabase();
  onTestFinished(db.drop);
  const pooler = await startPgBouncer(db.url, 4);
  onTestFinished(pooler.stop);
  const url = withParams(pooler.url, { pgbouncer: "true" });
  const [hasty, patient] = [
    connect(url, { name: "test", max: 12, queryTimeoutMs: 30 }),
    connect(url, { name: "test", max: 1 }),
  ];
  onTestFinished(
    async () => void (await Promise.all([hasty, patient].map((sql) => sql.end({ timeout: 0 })))),
  );

  const faults = [];
  await Promise.all(
    Array.from({ length: 12 }, async () => {
      for (let n = 0; n < 40; n++)
        await hasty`select pg_sleep(${n / 1000})`.catch(({ code }) => faults.push(code));
    }),
  );
  expect(faults).toContain("QUERY_TIMEOUT");
  expect(faults).not.toContain("ECONNREFUSED");
  expect(await patient`select 1 as up`).toEqual([{ up: 1 }]);
});
