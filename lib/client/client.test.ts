import { expect, onTestFinished, test } from "vitest";
import { createTestDatabase } from "../test-support/database";
import { findJobs } from "../test-support/jobs";
import { createClient } from "./create-client";

test("a close lets a client's very first call finish", async () => {
  const { url, sql, drop } = await createTestDatabase();
  onTestFinished(drop);
  const box = createClient({ databaseUrl: url });
  const [id] = await Promise.all([box.enqueue("greet"), box.close()]);
  expect(await findJobs(sql)).toMatchObject([{ id }]);
});
