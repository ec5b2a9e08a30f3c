import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { createTestDatabase } from "../../../test-support/database";
import { analyzeJobs, findJobs, removeJobs } from "../../../test-support/jobs";
import { ruleSchema } from "../model/config";
import { reconcileRules, trimRuleRecords } from "../node";
import { readRuleProblems } from "../rule-problems";
import { installRules } from "../triggers/install-rules";
import { activateRule } from "./activate-rule";
import { clearRuleJobs, switchRuleOff } from "./deactivate-rule";
import { pruneRules, removeRule } from "./remove-rule";
import { readRuleImpact } from "./rule-impact";

let database, sql;
beforeAll(async () => {
  database = await createTestDatabase();
  sql = database.sql;
});
afterAll(() => database.drop());
beforeEach(async () => {
  await sql.unsafe(`
    drop table if exists incident; create table incident (id int);
    truncate signalbox.rule, signalbox.rule_error cascade`);
  await removeJobs(sql);
  const rule = { name: "Notify", table: "incident", on: ["insert"], condition: "1 / new.id >= 0", task: "t" };
  await installRules(sql, [ruleSchema.parse(rule)]);
});

const write = (rows, on = sql) => on`insert into incident select generate_series(1, ${rows}::int)`;
async function states() {
  const counts = {};
  for (const state of (await findJobs(sql)).map((job) => (job.held ? "held" : job.state)))
    counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}
const activate = (rerun = false) => activateRule(sql, "Notify", { rerun }, "on-call");
async function deactivate(asked) {
  const options = { kill: false, purge: false, hold: false, ...asked };
  return clearRuleJobs(sql, await switchRuleOff(sql, "Notify", options, "on-call"));
}
const problems = async () => (await readRuleProblems(sql, ["Notify"])).get("Notify").map(({ kind }) => kind);

test("deactivating takes no lock on the table, and leaves waiting jobs alone", async () => {
  await write(2);
  await sql.begin(async (other) => {
    await other`lock table incident`;
    expect(await deactivate({})).toMatchObject({ state: "inactive", killed: 0, cancelled: 0 });
  });
  await write(5);
  await reconcileRules(sql);
  expect(await states()).toEqual({ ready: 2 });
});

test("activating reruns what the deactivation purged, once, however many press", async () => {
  await write(3);
  await deactivate({ purge: true });
  await activate();
  // Statistics from before a purge once made the plan for counting it quadratic.
  await analyzeJobs(sql);
  await write(10_500);
  expect(await deactivate({ purge: true })).toMatchObject({ cancelled: 10_500 });
  expect(await readRuleImpact(sql, "Notify")).toMatchObject({ waiting: 0, cancelled: 10_500 });

  const replies = await Promise.all([activate(true), activate(true)]);
  expect(replies.map((reply) => reply.rerun).sort()).toEqual([0, 10_500]);
  expect(await states()).toEqual({ cancelled: 10_503, ready: 10_500 });
  expect(new Set((await findJobs(sql, { state: "live" })).map((job) => job.name))).toEqual(
    new Set(["ASYNC: Notify"]),
  );
});

test("a deactivation counts the jobs that a node's chore stopped before it could", async () => {
  await write(3);
  const options = { kill: true, purge: true, hold: false };
  const deactivation = await switchRuleOff(sql, "Notify", options, "on-call");
  await reconcileRules(sql);
  expect(await clearRuleJobs(sql, deactivation)).toMatchObject({ cancelled: 3 });
});

test("a held rule fires, and its jobs wait until it is activated", async () => {
  await write(2);
  expect(await deactivate({ hold: true })).toMatchObject({ state: "held", held: 2 });
  await write(3);
  await deactivate({});
  await reconcileRules(sql);
  expect(await states()).toEqual({ held: 5 });
  expect(await activate()).toMatchObject({ released: 5 });
  expect(await states()).toEqual({ ready: 5 });
});

test.each([
  ["a purge", {}, () => deactivate({ purge: true }), { cancelled: 1 }],
  ["a hold", {}, () => deactivate({ hold: true }), { held: 1 }],
  ["an activation", { held: true }, () => activate(), { ready: 1 }],
])("a write that commits long after %s is brought into line", async (_, { held }, act, expected) => {
  if (held) await deactivate({ hold: true });
  await sql.begin(async (writer) => {
    await write(1, writer);
    await act();
  });
  await reconcileRules(sql);
  expect(await states()).toEqual(expected);
});

test("a trigger that is disabled or gone, and a failing condition, are flagged", async () => {
  expect(await problems()).toEqual(["undeclared"]);
  await sql.unsafe("insert into incident values (0); alter table incident disable trigger user");
  expect(await problems()).toEqual(["trigger-disabled", "undeclared", "condition-failing"]);
  await sql`drop table incident`;
  expect(await problems()).toContain("trigger-missing");
  expect(await removeRule(sql, "Notify", "on-call")).toMatchObject({ removed: true, cancelled: 0 });
  await expect(activate()).rejects.toMatchObject({ code: "not_found" });
});

test("pruning spares the config's rules, and cancels the held jobs of one that it removes", async () => {
  await deactivate({ hold: true });
  await write(2);
  expect(await pruneRules(sql, ["Notify"], "migrate")).toEqual({ removed: [], kept: [] });
  expect(await pruneRules(sql, [], "migrate")).toEqual({ removed: ["Notify"], kept: [] });
  await write(1);
  expect(await states()).toEqual({ cancelled: 2 });
});

test("only the latest errors of a rule are kept", async () => {
  await sql`
    insert into signalbox.rule_error
    select 'Notify', now() - n * interval '1 min', 'P0001', n::text from generate_series(1, 50) n`;
  await trimRuleRecords(sql);
  expect(await sql`select max(message::int) as oldest from signalbox.rule_error`).toEqual([{ oldest: 20 }]);
});
