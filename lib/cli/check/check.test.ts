import { afterEach, beforeEach, expect, test } from "vitest";
import { runCli } from "../../test-support/cli";
import { createTestDatabase, createTestRole, type TestDatabase } from "../../test-support/database";
import { createProject } from "../../test-support/project";

let db: TestDatabase;
beforeEach(async () => {
  db = await createTestDatabase({ empty: true });
  await db.sql`create table ticket (id int primary key, priority int)`;
});
afterEach(() => db.drop());

const rule = { name: "R", table: "ticket", on: ["update"], task: "notify" };

async function check(config: object | string, { url = db.url, args = [] as string[] } = {}) {
  const project = createProject(
    typeof config === "string"
      ? config
      : `export default { tasks: [{ name: "notify", run() {} }], ...${JSON.stringify(config)} }`,
  );
  const { code, stdout } = await runCli(["check", "--json", ...args], { databaseUrl: url, project });
  const { ok, items } = JSON.parse(stdout) as { ok: boolean; items: { level: string; message: string }[] };
  expect(code).toBe(ok ? 0 : 1);
  const at = (wanted: string) => items.filter(({ level }) => level === wanted).map(({ message }) => message);
  return { problems: at("problem"), warnings: at("warning"), fine: at("ok"), project };
}

test("a sound config passes on an empty database, which is left empty", async () => {
  const { problems, project } = await check({ rules: [{ ...rule, condition: "new.priority = 1" }] });
  expect(problems).toEqual([]);
  const { output } = await runCli(["check"], { databaseUrl: db.url, project });
  expect(output).toMatch(/migrations will be applied[^]*\nFound no problem\n$/);
  expect(await db.sql`select from pg_namespace where nspname = 'signalbox'`).toHaveLength(0);
});

test("every faulty rule is named in one run", async () => {
  const rules = [
    { ...rule, name: "A", table: "tiket" },
    { ...rule, name: "B", columns: ["priorty"] },
    { ...rule, name: "C", condition: "new.priority = = 1" },
    { ...rule, name: "D", condition: "new.owner is null" },
  ];
  expect((await check({ rules })).problems).toEqual([
    expect.stringMatching(/"A".*no table tiket.*public.ticket/),
    expect.stringMatching(/"B".*no column "priorty".*"priority"/),
    expect.stringMatching(/"C".*condition: syntax error/),
    expect.stringMatching(/"D".*new.owner does not exist/),
  ]);
});

test.each([
  ["code that does not compile", "export default {", /signalbox.config.ts:1:/],
  ["a missing task", { rules: [{ ...rule, task: "notfy" }] }, /no task is named "notfy".*"notify"/],
  ["a bad schedule", { schedules: [{ name: "S", cron: "61 * * * *", task: "notify" }] }, /schedules.0..cron/],
])("%s is a problem, and the database is still checked", async (_, config, message) => {
  const { problems, fine } = await check(config);
  expect(problems).toEqual([expect.stringMatching(message)]);
  expect(fine).toContainEqual(expect.stringMatching(/^PostgreSQL \d+/));
});

test("a database that cannot be used is a problem", async () => {
  expect((await check({}, { url: `${db.url}_absent` })).problems).toEqual([
    expect.stringMatching(/does not exist/),
  ]);
});

test("missing privileges are named, with their cure, and so is a limit of connections", async () => {
  const { name, url } = await createTestRole(db);
  await db.sql.unsafe(`alter role ${name} connection limit 40`);
  const config = { rules: [rule, { ...rule, name: "Sync", when: "before" }] };
  expect((await check(config, { url })).problems).toEqual([
    expect.stringContaining(`create schema signalbox authorization ${name}`),
    expect.stringMatching(/"R".*TRIGGER privilege on public.ticket/),
    expect.stringMatching(/"Sync".*SELECT, UPDATE on public.ticket/),
    expect.stringMatching(
      /1 node and 1 console need up to 45 connections.*allows 40 .the connection limit of the role/,
    ),
  ]);
  await db.sql.unsafe(`create schema signalbox authorization ${name}; grant all on ticket to ${name}`);
  expect((await check({ ...config, connections: 7 }, { url })).problems).toEqual([]);

  // Those privileges are enough to install a rule, and to move it to another table.
  await db.sql.unsafe(`create table note (id int); grant trigger on note to ${name}`);
  for (const table of ["ticket", "note"]) {
    const { project } = await check({ rules: [{ ...rule, table }] }, { url });
    expect(await runCli(["migrate"], { databaseUrl: url, project })).toMatchObject({ code: 0 });
  }
  expect(
    await db.sql`select tgrelid::regclass::text as on from pg_trigger where tgrelid in ('ticket'::regclass, 'note'::regclass)`,
  ).toEqual([{ on: "note" }]);
});

test("the connections of a whole fleet are counted", async () => {
  const { problems } = await check({}, { args: ["--nodes", "100", "--consoles", "2"] });
  expect(problems).toEqual([expect.stringMatching(/need up to 2214 connections.*max_connections/)]);
});

test("stored work that the config has no task for is a problem, and an unset secret a warning", async () => {
  const used = await createTestDatabase();
  await used.sql`select signalbox.enqueue(task, '{}') from unnest(array['notify', 'notifi', 'notifi']) task`;
  const alerts = { channels: [{ name: "Chat", type: "slack", url: { env: "UNSET_SLACK_URL" } }] };
  const { problems, warnings } = await check({ alerts }, { url: used.url }).finally(used.drop);
  expect(problems).toEqual([expect.stringMatching(/no task "notifi".*2 unfinished jobs.*"notify"/)]);
  expect(warnings).toContainEqual(expect.stringContaining("UNSET_SLACK_URL is not set"));
});
