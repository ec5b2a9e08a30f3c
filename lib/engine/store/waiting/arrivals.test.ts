import { expect, test } from "vitest";
import { enqueueJobs } from "..";
import { createTestDatabase } from "../../../test-support/database";
import { countArrivals } from "./arrivals";

test("a lane's arrivals are those of every priority that fell due in the span", async ({
  onTestFinished,
}) => {
  const { sql, drop } = await createTestDatabase();
  onTestFinished(drop);
  const ago = (minutes: number) => new Date(Date.now() - minutes * 60_000);
  const jobs = ["mine", "other"].flatMap((task) =>
    [-5, 0, 7].flatMap((priority) =>
      [9, 6, 5, 1].map((minutes) => ({ task, payload: {}, priority, runAt: ago(minutes) })),
    ),
  );
  await enqueueJobs(sql, jobs);
  expect(await countArrivals(sql, [{ queue: "default", task: "mine" }], ago(7), ago(2))).toBe(6);
});
