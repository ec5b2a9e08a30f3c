import * as graphile17 from "graphile-worker-17";
import * as graphile18 from "graphile-worker-18";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { countJobs, findJobs } from "../../test-support/jobs";
import { byCode, createMovingDesk, pasted } from "../../test-support/moving-desk";
import { until } from "../../test-support/until";
import { parseConfig } from "../parse-config";

const LATER = new Date("2100-01-02T03:04:05.678Z");
const CRONTAB = `
# Twice, under two names
0 4 * * 1 greet ?id=weekly&fill=2d&max=3 {n: 'a', list: [1,],}
*/10   * * * * greet
0 0 * * * other
`;

async function start(graphile, schema?: string) {
  const desk = await createMovingDesk("graphile-worker", ...(schema ? ["--schema", schema] : []));
  const pgPool = new pg.Pool({ connectionString: desk.url, max: 4 });
  pgPool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  const options = { pgPool, schema, noHandleSignals: true, logger: new graphile.Logger(() => () => {}) };
  const utils = await graphile.makeWorkerUtils(options);
  onTestFinished(async () => {
    await utils.release();
    await pgPool.end();
    await desk.stop();
  });
  await utils.migrate();
  const left = async () =>
    (await desk.sql`select count(*)::int from ${desk.sql(schema ?? "graphile_worker")}.jobs`)[0].count;
  return { desk, utils, options, left };
}

const nested = (depth: number) => JSON.parse(`${'{"a":'.repeat(depth)}"[[{"${"}".repeat(depth)}`);

describe.each([
  ["0.17", graphile17, undefined],
  ["0.18", graphile18, "Old Jobs"],
])("graphile-worker %s", (_version, graphile, schema) => {
  test("every waiting job moves as the dry run said, and runs once", { tags: "slow" }, async () => {
    const { desk, utils, options, left } = await start(graphile, schema);
    desk.project.write({ crontab: CRONTAB });
    await utils.addJob("fail", {}, { maxAttempts: 1 });
    await utils.addJob("fail", {}, { maxAttempts: 13 });
    await graphile.runOnce({ ...options, taskList: { fail: () => Promise.reject(new Error("once")) } });
    await desk.box.enqueue("greet", { n: "new" }, { key: "taken" });
    const usual = { maxAttempts: 3 };
    await utils.addJob("greet", { n: "a" }, { ...usual, jobKey: "k", priority: 3, runAt: LATER });
    await utils.addJob("greet", { n: "b", text: "\0" }, { ...usual, flags: ["heavy"] });
    await utils.addJob("greet", { n: "old" }, { ...usual, jobKey: "taken" });
    await utils.addJob("greet", { n: "deep", inner: nested(63) }, usual);
    await utils.addJob("greet", nested(65), usual);
    await utils.addJob("other", {}, { queueName: "mixed" });
    await utils.addJob("greet", {}, { queueName: "mixed" });
    for (const n of [1, 2, 3])
      await utils.addJob(
        n === 2 ? "mail" : "greet",
        { n, ms: 30 },
        { ...usual, queueName: "serial", priority: -n },
      );
    for (const n of ["x", "y"]) await utils.addJob("alone", { n }, { ...usual, queueName: "own" });

    const before = await left();
    const plan = await desk.report("--dry-run");
    expect([await left(), await countJobs(desk.sql)]).toEqual([before, 1]);
    expect(byCode(plan.stays)).toEqual({
      "fail exhausted": 1,
      "greet series": 1,
      "greet too-deep": 1,
      "other unknown-task": 1,
    });
    expect(byCode(plan.differences)).toEqual({
      "fail retries": 1,
      "greet chained": 2,
      "mail chained": 1,
      "greet flags": 1,
      "greet key-in-use": 1,
    });
    expect(
      parseConfig({ tasks: [{ name: "greet", run() {} }], schedules: pasted(plan.schedules) }).schedules,
    ).toMatchObject([
      { name: "weekly", cron: "0 4 * * 1", catchUp: "all", payload: { n: "a", list: [1] } },
      { name: "greet", cron: "*/10 * * * *", catchUp: "none" },
    ]);
    expect(plan.schedules.join()).toContain("No equivalent on a schedule: fill=2d, max=3");

    expect(await desk.report("--yes")).toEqual({ ...plan, dryRun: false, at: expect.any(String) });
    expect(await left()).toBe(4);
    const keyed = await desk.box.getJob(await desk.box.enqueue("greet", { n: "duplicate" }, { key: "k" }));
    expect(keyed).toMatchObject({ payload: { n: "a" }, priority: 3, runAt: LATER.toISOString() });

    // A second import adds to the series.
    await utils.addJob("mail", { n: 4, ms: 30 }, { queueName: "serial", priority: -9 });
    await utils.addJob("greet", { n: "unasked" });
    const second = await desk.cli("--yes", "--task", "mail");
    expect(second.stdout).toMatch(/^Moved 1 job from graphile-worker[^]*greet +3 +Not named by --task/);

    const runs = await desk.runAll();
    expect(runs.filter((run) => /\+\D/.test(run)).sort()).toEqual([
      "+a",
      "+b",
      "+deep",
      "+new",
      "+old",
      "+x",
      "+y",
    ]);
    expect(runs.filter((run) => /\d/.test(run))).toEqual(["+3", "-3", "+2", "-2", "+1", "-1", "+4", "-4"]);
    expect(await findJobs(desk.sql, { task: "fail" })).toMatchObject([{ state: "failed", attempts: 12 }]);
  });

  test("a job that an old worker runs stays, and so does the rest of its serial queue", async () => {
    const { desk, utils, options, left } = await start(graphile, schema);
    for (const n of [1, 2]) await utils.addJob("greet", { n }, { queueName: "serial" });
    const ran: number[] = [];
    let finish;
    const gate = new Promise((resolve) => (finish = resolve));
    const working = graphile.runOnce({ ...options, taskList: { greet: ({ n }) => (ran.push(n), gate) } });
    await until("the old worker runs", () => ran.length > 0);
    await utils.addJob("greet", { n: 3 });
    const report = await desk.report("--yes").finally(finish);
    await working;
    expect(byCode(report.stays)).toEqual({ "greet running": 1, "greet series": 1 });
    expect(await findJobs(desk.sql)).toMatchObject([{ payload: { n: 3 } }]);
    await graphile.runOnce({ ...options, taskList: { greet: ({ n }) => void ran.push(n) } });
    await expect.poll(left).toBe(0);
    expect(ran).toEqual([1, 2]);
  });
});

test("a bad crontab and an unknown version are refused", async () => {
  const { desk, utils, left } = await start(graphile18);
  await utils.addJob("greet", {});
  desk.project.write({ bad: "# fine\n0 4 * * greet" });
  expect((await desk.cli("--yes", "--crontab", "bad")).output).toContain(
    "the crontab bad, line 2: expected five fields",
  );
  await desk.sql`insert into graphile_worker.migrations (id) values (21)`;
  expect(await desk.cli("--yes")).toMatchObject({
    code: 1,
    output: expect.stringContaining("version 21, which is unknown"),
  });
  expect(await left()).toBe(1);
});
