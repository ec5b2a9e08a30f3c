import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { runCli } from "../../lib/test-support/cli";
import { createTestDatabase } from "../../lib/test-support/database";
import { createEngine } from "../../lib/test-support/engine";
import { findTool } from "../../lib/test-support/postgres-tools";
import { createProject } from "../../lib/test-support/project";
import { EXERCISE_SCHEMA, exerciseConfig } from "../support/exercise";

test("migrate --sql changes nothing, and prints what psql can apply once", async () => {
  const { url: databaseUrl, sql, drop } = await createTestDatabase({ empty: true });
  onTestFinished(drop);
  const { stdout: script } = await runCli(["migrate", "--sql"], { databaseUrl });
  expect(await sql`select from pg_namespace where nspname = 'signalbox'`).toHaveLength(0);
  expect((await runCli(["migrate", "--empty"])).stdout).toBe(script);

  // From a file, since psql stops reading at its first error.
  const file = createProject({ "migrate.sql": script }).path("migrate.sql");
  const apply = () =>
    execFileSync(findTool("psql"), ["-Xq", "-v", "ON_ERROR_STOP=1", "-f", file, databaseUrl], {
      stdio: "pipe",
    });
  apply();
  expect(apply).toThrow(/already exists/);
  expect(await sql`select signalbox.enqueue('greet', '{}') as id`).toEqual([{ id: "1" }]);
  expect(await runCli(["migrate", "--sql"], { databaseUrl })).toEqual({
    code: 0,
    stdout: "",
    output: "The schema is up to date\n",
  });
});

test("uninstall removes the triggers and the schema, and nothing of the application's", async () => {
  const engine = await createEngine(exerciseConfig());
  onTestFinished(engine.stop);
  const { sql, url: databaseUrl } = engine;
  await sql.unsafe(EXERCISE_SCHEMA);
  const uninstall = async (...flags: string[]) => {
    const { code, output } = await runCli(["uninstall", ...flags], { databaseUrl });
    return `${code} ${output}`;
  };
  const node = await engine.startNode({ name: "busy" });
  await sql`insert into ticket (id) values (1)`;
  expect(await uninstall("--yes")).toMatch(/^1 .*Still running: busy/);
  await node.stop();
  await sql`create view my_jobs as select id from signalbox.live_job`;
  expect(await uninstall("--yes")).toMatch(/^1 .*These are yours.*my_jobs/);
  await sql`drop view my_jobs`;
  expect(await uninstall()).toMatch(/^1 .*triggers on ticket\n.*--yes/);

  expect(await uninstall("--yes")).toMatch(/^0 .*\nSignalbox is uninstalled\n$/);
  expect(
    await sql`select from pg_trigger union all select from pg_namespace where nspname = 'signalbox'`,
  ).toHaveLength(0);
  await sql`insert into ticket (id) values (2)`;
  expect(await sql`select id from ticket order by id`).toEqual([{ id: 1 }, { id: 2 }]);
  expect(await uninstall("--yes")).toMatch(/^0 Signalbox is not installed/);
});
