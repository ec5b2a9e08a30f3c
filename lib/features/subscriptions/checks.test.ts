import { expect, onTestFinished, test } from "vitest";
import { runCli } from "../../test-support/cli";
import { createTestDatabase } from "../../test-support/database";
import { createProject } from "../../test-support/project";
import { upsertSubscription } from "./saving/save-subscription";

test("check names the stored schedules that would now be refused, which can still be saved and keep their runs", async () => {
  const { sql, url, drop } = await createTestDatabase();
  onTestFinished(drop);
  const base = {
    cron: "0 12 * * *",
    timezone: "UTC",
    task: "report",
    destination: { type: "file", path: "a" },
  } as const;
  for (const name of ["Aws", "Halifax", "Sound"]) await upsertSubscription(sql, { ...base, name });
  await sql`update signalbox.subscription set cron = '0 12 * * ? *' where name = 'Aws'`;
  await sql`update signalbox.subscription set timezone = 'AST' where name = 'Halifax'`;

  const project = createProject(`export default { tasks: [{ name: "report", run() {} }] }`);
  const { code, stdout } = await runCli(["check", "--json"], { databaseUrl: url, project });
  const { items } = JSON.parse(stdout) as { items: { area: string; message: string }[] };
  expect(code).toBe(0);
  expect(items.filter(({ area }) => area === "schedules").map(({ message }) => message)).toEqual([
    expect.stringMatching(/"Aws".*AWS.*Use "0 12 \* \* \*".*At 12 minutes past the hour/),
    expect.stringMatching(/"Halifax".*"America\/Halifax".*At 12:00, on the clocks of America\/Anchorage/),
  ]);

  const aws = { ...base, cron: "0 12 * * ? *" };
  await expect(upsertSubscription(sql, { ...aws, name: "Sound" })).rejects.toThrow(/cron: .*AWS/);
  for (const paused of [true, false]) await upsertSubscription(sql, { ...aws, name: "Aws", paused });
  const [next] = await sql<
    { at: Date }[]
  >`select next_due_at as at from signalbox.subscription where name = 'Aws'`;
  expect(next?.at.getUTCMinutes()).toBe(12);
});
