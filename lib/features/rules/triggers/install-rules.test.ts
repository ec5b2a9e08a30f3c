import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { connect } from "../../../../db/connection";
import { createTestDatabase } from "../../../test-support/database";
import { countJobs, findJobs, removeJobs } from "../../../test-support/jobs";
import { ruleSchema } from "../model/config";
import { installRules } from "./install-rules";

let database, sql;
beforeAll(async () => {
  database = await createTestDatabase();
  sql = database.sql;
});
afterAll(() => database.drop());
beforeEach(() => removeJobs(sql));
beforeEach(() =>
  sql.unsafe(`
    drop table if exists incident, "Order Lines" cascade; delete from signalbox.rule;
    create table incident (id int, priority int); create table "Order Lines" (id int);
    create view urgent as select * from incident`),
);

const rule = (fields = {}) =>
  ruleSchema.parse({ name: "Notify", table: "public.incident", on: ["insert"], task: "t", ...fields });
const triggers = async () =>
  (
    await sql`select tgrelid::regclass::text as "table" from pg_trigger where tgname like 'signalbox_rule%'`
  ).map((trigger) => trigger.table);

test.each([
  [{ table: "incidents" }, 'table: there is no table incidents. Did you mean "public.incident"?'],
  [{ table: "public.Order Lines" }, 'public."Order Lines"'],
  [{ table: "urgent" }, "table: public.urgent is not a table"],
  [{ table: "signalbox.live_job" }, "table: a rule cannot watch the schema signalbox"],
  [{ on: ["update"], columns: ["priorty"] }, 'has no column "priorty". Did you mean "priority"?'],
  [{ condition: "new.priority = = 1" }, "condition: syntax error"],
  [{ condition: "new.urgency = 1" }, "condition: column new.urgency does not exist"],
  [{ condition: "priority = 1" }, "Write new.column or old.column"],
  [{ condition: "new.priority" }, "must be type boolean"],
  [{ condition: "true); select (true" }, "condition: cannot insert multiple commands"],
  [{ condition: "new.priority = $1" }, "condition: "],
])("%j is refused by name, and the rule before it is not installed", async (fields, message) => {
  const failure = await installRules(sql, [rule(), rule({ name: "Broken", ...fields })]).catch(
    (error) => error,
  );
  expect(failure.code).toBe("invalid");
  expect(failure.message).toContain('Rule "Broken"');
  expect(failure.message).toContain(message);
  expect(await triggers()).toEqual([]);
  expect(await sql`select from signalbox.rule`).toHaveLength(0);
});

test("a schema that anyone may create objects in is off a condition's path", async () => {
  await sql.unsafe(`create schema commons; grant create on schema commons to public;
    create table commons.note (id int); create function commons.yes() returns boolean return true`);
  const note = (condition) => [rule({ table: "commons.note", condition })];
  await expect(installRules(sql, note("yes()"))).rejects.toThrow("Names in commons must be qualified");
  await installRules(sql, note("commons.yes()"));
  await sql.unsafe("insert into commons.note values (1); drop schema commons cascade");
  expect(await countJobs(sql)).toBe(1);
});

test("five processes install at once, and a start with no change runs no DDL", async () => {
  const rules = [rule({ condition: "new.id > 0" }), rule({ name: "Lines", table: 'public."Order Lines"' })];
  const pools = Array.from({ length: 5 }, () => connect(database.url, { name: "node", max: 1 }));
  await Promise.all(pools.map((pool) => installRules(pool, rules).finally(() => pool.end())));
  const versions = () => sql`
    select t.xmin::text as trigger, p.xmin::text as function from pg_trigger t join pg_proc p on p.oid = t.tgfoid
    where tgname like 'signalbox_rule%' order by tgname`;
  const before = await versions();
  expect(before).toHaveLength(2);

  await installRules(sql, rules);
  expect(await versions()).toEqual(before);
});

test("a new condition takes no lock on the table, and keeps the operator's switch", async () => {
  await installRules(sql, [rule()]);
  await sql`update signalbox.rule set state = 'held', changed_by = 'on-call'`;
  await sql.begin(async (writer) => {
    await writer`insert into incident values (1, 1)`;
    await installRules(sql, [rule({ condition: "new.priority = 1" })], { patienceMs: 0 });
  });
  await sql`insert into incident values (2, 2)`;

  expect(await countJobs(sql)).toBe(1);
  expect(await sql`select state, changed_by from signalbox.rule`).toEqual([
    { state: "held", changed_by: "on-call" },
  ]);
});

test("a busy table is tried again, and other writers get through meanwhile", async () => {
  let installing;
  await sql.begin(async (writer) => {
    await writer`insert into incident values (1, 1)`;
    await expect(installRules(sql, [rule()], { patienceMs: 0 })).rejects.toThrow(
      'rule "Notify" cannot be changed while another transaction uses public.incident',
    );
    await new Promise((onWait) => (installing = installRules(sql, [rule()], { onWait })));
    await sql`insert into incident values (2, 2)`;
  });
  await installing;
  expect(await triggers()).toEqual(["incident"]);
});

test("a rule follows its operations and its table, and a dropped trigger comes back", async () => {
  await installRules(sql, [rule()]);
  await installRules(sql, [rule({ on: ["delete"] })]);
  await sql.unsafe("insert into incident values (1, 1); delete from incident");
  expect(await findJobs(sql)).toMatchObject([{ payload: { op: "delete" } }]);

  const moved = [rule({ table: '"Order Lines"' })];
  await installRules(sql, moved);
  expect(await triggers()).toEqual(['"Order Lines"']);

  await sql.unsafe('drop table "Order Lines"; create table "Order Lines" (id int)');
  await installRules(sql, moved);
  expect(await triggers()).toEqual(['"Order Lines"']);
});
