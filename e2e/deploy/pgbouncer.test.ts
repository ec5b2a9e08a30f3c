// @module-tag slow
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../db/connection";
import { createTestDatabase } from "../../lib/test-support/database";
import { startPgBouncer } from "../../lib/test-support/pgbouncer";
import { EXERCISE_SCHEMA } from "../support/exercise";
import { exerciseAt } from "../support/exercise-at";

test("every feature works behind PgBouncer in transaction mode, with a plain URL", async () => {
  const db = await createTestDatabase({ empty: true });
  onTestFinished(db.drop);
  await db.sql.unsafe(EXERCISE_SCHEMA);
  const { url, stop } = await startPgBouncer(db.url);
  onTestFinished(stop);
  await exerciseAt(url, db.sql);

  // The pooler does what makes this hard: one client's statements go to several server connections.
  const client = connect(`${url}?pgbouncer=true`, { name: "test", max: 1 });
  const pids = new Set();
  for (let turn = 0; turn < 4; turn++)
    pids.add((await client.unsafe("select pg_backend_pid() as pid"))[0].pid);
  await client.end();
  expect(pids.size).toBeGreaterThan(1);
});
