import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { connect, type Sql } from "../../../../db/connection";
import { migrate } from "../../../../db/migrator";
import { runCli } from "../../../test-support/cli";
import { createTestDatabase, createTestRole, type TestDatabase } from "../../../test-support/database";
import { findJobs, removeJobs } from "../../../test-support/jobs";
import { createProject } from "../../../test-support/project";
import { ruleSchema } from "../model/config";
import { readRuleProblems } from "../rule-problems";
import { installRules } from "./install-rules";
import { repairRule } from "./repair-rule";
import { TriggerKeeper } from "./trigger-keeper";

// The engine's role owns none of the watched tables, and has only the TRIGGER privilege on them.

let database: TestDatabase;
let role: { name: string; url: string };
let app: Sql;
let engine: Sql;
let keeper: TriggerKeeper;

const RULE = { name: "Watch", table: "shop.item", on: ["insert", "delete"], task: "t" };
const install = (more = {}) => installRules(engine, [ruleSchema.parse({ ...RULE, ...more })]);
const newKeeper = () => new TriggerKeeper(engine, { warn() {} });
const problems = async () => (await readRuleProblems(engine, ["Watch"])).get("Watch")!;
const fired = async () =>
  (await findJobs(app, { state: "live" })).map(({ payload }) => (payload.new ?? payload.old).n);
const triggers = async () =>
  (
    await app`select tgrelid::regclass::text as t from pg_trigger where tgname ~ '^signalbox_rule' order by 1`
  ).map(({ t }) => t);

const RENAME = `create table shop.next (n int); alter table shop.item rename to old; alter table shop.next rename to item`;

beforeAll(async () => {
  database = await createTestDatabase({ empty: true });
  app = database.sql;
  role = await createTestRole(database);
  await app.unsafe(`
    grant create on database ${new URL(database.url).pathname.slice(1)} to ${role.name};
    alter default privileges grant trigger on tables to ${role.name};
    alter default privileges grant usage on schemas to ${role.name}`);
  engine = connect(role.url, { name: "engine", max: 3 });
  await migrate(engine);
  await engine`
    insert into signalbox.node (name, host, pid, version, status, state, lease_until, code_version, declares)
    values ('one', 'here', 1, '0', '{}', 'running', now() + interval '1 day', 'v1', '{"rules": ["Watch"], "tasks": []}')`;
});
afterAll(async () => {
  await engine.end();
  await database.drop();
});
beforeEach(async () => {
  await removeJobs(app);
  await app.unsafe(`
    drop schema if exists shop, shop_old cascade; delete from signalbox.rule;
    update signalbox.node set lease_until = now() + interval '1 day';
    create schema shop; create table shop.item (n int)`);
  await install();
  keeper = newKeeper();
  await keeper.pass();
});

test.each([
  ["another table is renamed into its place", RENAME, ["shop.item"]],
  [
    "its table is dropped and made again",
    "drop table shop.item; create table shop.item (n int)",
    ["shop.item"],
  ],
  [
    "its schema is swapped",
    `create schema next; create table next.item (n int); alter schema shop rename to shop_old; alter schema next rename to shop`,
    ["shop.item"],
  ],
  [
    "its table becomes a partition of a new one",
    `alter table shop.item rename to old; create table shop.item (n int) partition by range (n);
     create table shop.rest partition of shop.item default;
     alter table shop.item attach partition shop.old for values from (100) to (200)`,
    ["shop.item", "shop.old", "shop.rest"],
  ],
  ["its trigger is disabled", "alter table shop.item disable trigger user", ["shop.item"]],
])("when %s, the trigger is put back and the gap is told", async (_, statements, tables) => {
  await app.unsafe(statements);
  const [{ at }] = await app`insert into shop.item values (1) returning clock_timestamp() as at`;
  expect(await problems()).toMatchObject([{ kind: expect.stringMatching(/^trigger-(missing|disabled)$/) }]);

  await Promise.all([keeper.pass(), keeper.pass()]);
  await app`insert into shop.item values (2), (102)`;
  expect(await fired()).toEqual([2, 102]);
  expect(await triggers()).toEqual(tables);
  expect(await problems()).toMatchObject([
    {
      kind: "writes-missed",
      message: expect.stringMatching(/Writes to shop.item between .* UTC did not fire it/),
    },
  ]);
  expect(
    await app`select from signalbox.rule_gap where ${at} between since - interval '1 ms' and ended_at`,
  ).toHaveLength(1);

  await repairRule(engine, "Watch", async () => {});
  expect(await problems()).toEqual([]);
});

test("the old table fires nothing, and a long read of it does not hold up the new one's trigger", async () => {
  await app.unsafe(`${RENAME}; insert into shop.old values (1)`);
  await app.begin(async (reader) => {
    await reader`select from shop.old`;
    await keeper.pass();
    await app.unsafe("delete from shop.old; insert into shop.item values (2)");
    expect(await triggers()).toEqual(["shop.item", "shop.old"]);
  });
  expect(await fired()).toEqual([2]);
  await newKeeper().pass();
  expect(await triggers()).toEqual(["shop.item"]);
});

test("a partition that is swapped in fires with no gap, and one that is disabled is enabled", async () => {
  await app.unsafe(`drop table shop.item; create table shop.item (n int) partition by list (n);
    create table shop.one partition of shop.item default`);
  await repairRule(engine, "Watch", async () => {});
  await app.unsafe(`create table shop.two (n int); alter table shop.item detach partition shop.one;
    alter table shop.item attach partition shop.two default;
    insert into shop.one values (1); insert into shop.item values (2)`);
  await keeper.pass();
  expect(await problems()).toEqual([]);

  await app`alter table shop.two disable trigger user`;
  await keeper.pass();
  await app`insert into shop.item values (3)`;
  expect(await fired()).toEqual([2, 3]);
  expect(await problems()).toMatchObject([{ message: expect.stringContaining("was disabled") }]);
});

test("without the privilege on the new table it says so, and the grant is all that it takes", async () => {
  await app.unsafe(`${RENAME}; revoke trigger on shop.item from ${role.name}`);
  await keeper.pass();
  expect(await problems()).toMatchObject([
    {
      kind: "trigger-missing",
      message: expect.stringMatching(/is on shop.old.*needs the TRIGGER privilege on shop.item/),
    },
  ]);
  await app.unsafe(`grant trigger on shop.item to ${role.name}`);
  await newKeeper().pass();
  await app`insert into shop.item values (1)`;
  expect(await fired()).toEqual([1]);
  expect(await problems()).toMatchObject([{ kind: "writes-missed" }]);
});

test("a swap while no node ran is told after the next start", async () => {
  await app.unsafe(RENAME);
  await install();
  expect(await triggers()).toEqual(["shop.item"]);
  expect(await problems()).toMatchObject([{ message: expect.stringContaining("for some time before") }]);
});

test("a table that is only renamed, behind a view or not, goes on firing and is flagged", async () => {
  await app.unsafe("alter table shop.item rename to article; insert into shop.article values (1)");
  await app.unsafe("create view shop.item as select * from shop.article; insert into shop.item values (2)");
  await keeper.pass();
  expect(await fired()).toEqual([1, 2]);
  expect(await problems()).toMatchObject([
    { kind: "table-changed", message: expect.stringContaining("now named shop.article") },
  ]);
});

test("a new table that lacks a selected column gets the trigger, and the column once it is added", async () => {
  await app`alter table shop.item add email text`;
  await install({ select: ["n", "email"] });
  await app.unsafe(RENAME);
  await keeper.pass();
  expect((await problems()).at(-1)?.message).toContain("Its payloads lack email");
  await app.unsafe(`insert into shop.item values (1);
    alter table shop.item add email text, add secret text; insert into shop.item values (2, 'a', 'b')`);
  const jobs = await findJobs(app, { state: "live" });
  expect(jobs.map(({ payload }) => payload.new)).toEqual([{ n: 1 }, { n: 2, email: "a" }]);
});

test("a rule that is off has no gap and may stay disabled, and one that no node declares is left alone", async () => {
  await app.unsafe(
    "update signalbox.rule set state = 'inactive'; alter table shop.item disable trigger user",
  );
  await keeper.pass();
  expect(await problems()).toMatchObject([{ kind: "trigger-disabled" }]);
  await app.unsafe(RENAME);
  await keeper.pass();
  expect(await problems()).toEqual([]);

  await app.unsafe(
    "update signalbox.node set lease_until = now(); drop table shop.item; create table shop.item (n int)",
  );
  await keeper.pass();
  expect(await triggers()).toEqual([]);
});

test("check refuses a select that names no column of the table", async () => {
  const rules = [{ ...RULE, select: ["nn"] }];
  const project = createProject(
    `export default { tasks: [{ name: "t", run() {} }], rules: ${JSON.stringify(rules)} }`,
  );
  const { code, stdout } = await runCli(["check"], { databaseUrl: role.url, project });
  expect(code).toBe(1);
  expect(stdout).toContain('select: shop.item has no column "nn"');
});
