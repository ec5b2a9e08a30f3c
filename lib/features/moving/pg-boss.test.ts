import PgBoss10 from "pg-boss-10";
import { PgBoss as PgBoss12 } from "pg-boss-12";
import { describe, expect, onTestFinished, test } from "vitest";
import { countJobs, findJobs } from "../../test-support/jobs";
import { byCode, createMovingDesk, pasted } from "../../test-support/moving-desk";
import { until } from "../../test-support/until";
import { parseConfig } from "../parse-config";

const LATER = new Date("2100-01-02T03:04:05.678Z");

async function start(PgBoss, queues: Record<string, object>, schema?: string) {
  const desk = await createMovingDesk("pg-boss", ...(schema ? ["--schema", schema] : []));
  const boss = new PgBoss({
    connectionString: desk.url,
    schedule: false,
    supervise: false,
    max: 3,
    ...(schema && { schema }),
  });
  boss.on("error", () => {});
  onTestFinished(() => boss.stop({ graceful: false }).then(desk.stop));
  await boss.start();
  for (const [name, options] of Object.entries(queues)) await boss.createQueue(name, options);
  const left = async () =>
    (await desk.sql`select count(*)::int from ${desk.sql(schema ?? "pgboss")}.job`)[0].count;
  return { desk, boss, left };
}

describe.each([
  ["10", PgBoss10, undefined],
  ["12", PgBoss12, "old_jobs"],
])("pg-boss %s", (_version, PgBoss, schema) => {
  test("every waiting job moves as the dry run said, and runs once", { tags: "slow" }, async () => {
    const queues = { dead: {}, greet: {}, mail: { policy: "singleton" }, fail: {}, other: {} };
    const { desk, boss, left } = await start(PgBoss, queues, schema);
    const taken = await desk.box.enqueue("greet", { n: "new" }, { key: "taken" });
    // One is running, one is out of attempts, and one has spent two of its five attempts.
    await boss.send("greet", { n: "running" });
    await boss.fetch("greet");
    for (const [retryLimit, failures] of [
      [0, 1],
      [4, 2],
    ]) {
      const id = await boss.send("fail", {}, { retryLimit });
      for (let count = 0; count < failures; count++) {
        await until("it is fetched", async () => (await boss.fetch("fail")).length);
        await boss.fail("fail", id);
      }
    }
    const first = await boss.send("greet", { n: "a" }, { singletonKey: "k", priority: 3 });
    await boss.send("greet", { n: "b" }, { singletonKey: "k", priority: -2, startAfter: LATER });
    await boss.send("greet", { n: "c" }, { deadLetter: "dead", expireInSeconds: 7200 });
    await boss.send("greet", { n: "d" }, { singletonKey: "taken" });
    await boss.send("greet", { n: "e" }, { singletonKey: "x".repeat(201) });
    await boss.send("greet", { text: "x".repeat(2 ** 20) });
    await boss.send("other", {});
    for (const n of [1, 2, 3]) await boss.send("mail", { n, ms: 30 }, { singletonKey: "one", priority: n });
    await boss.schedule("greet", "0 9 * * 1", { n: 'it\'s "\u2028"' }, { tz: "Europe/Paris", priority: 4 });
    await boss.schedule("other", "0 9 * * *");
    await boss.subscribe("signed-up", "mail");

    const before = await left();
    const plan = await desk.report("--dry-run");
    expect([await left(), await countJobs(desk.sql)]).toEqual([before, 1]);
    expect(plan.moves).toEqual([
      { task: "fail", jobs: 1, keys: 0 },
      { task: "greet", jobs: 5, keys: 1 },
      { task: "mail", jobs: 3, keys: 1 },
    ]);
    expect(byCode(plan.stays)).toEqual({
      "fail exhausted": 1,
      "greet running": 1,
      "greet too-large": 1,
      "other unknown-task": 1,
    });
    expect(byCode(plan.differences)).toEqual({
      "fail retries": 1,
      "greet dead-letter": 1,
      "greet timeout": 1,
      "greet key-shared": 1,
      "greet key-in-use": 1,
      "greet key-too-long": 1,
      "mail key-shared": 2,
      "mail chained": 3,
    });
    expect(plan.remarks[0]).toContain('publish("signed-up")');
    expect(plan.schedules.filter((line) => line.includes("// No"))).toEqual([
      "  // No equivalent on a schedule: priority",
    ]);
    expect(plan.schedules.join()).toContain('Left out: the config has no task "other"');
    const config = parseConfig({ tasks: [{ name: "greet", run() {} }], schedules: pasted(plan.schedules) });
    expect(config.schedules).toMatchObject([
      { cron: "0 9 * * 1", timezone: "Europe/Paris", payload: { n: 'it\'s "\u2028"' } },
    ]);

    expect(await desk.report("--yes")).toEqual({ ...plan, dryRun: false, at: expect.any(String) });
    expect(await left()).toBe(4);
    const jobs = await findJobs(desk.sql, { task: "greet" });
    expect(jobs.map(({ payload, key, priority }) => [payload.n, key, priority])).toEqual([
      ["new", "taken", 0],
      ["a", "k", -3],
      ["c", null, 0],
      ["d", null, 0],
      ["e", null, 0],
      ["b", null, 2],
    ]);
    expect(await desk.box.getJob(jobs[5].id)).toMatchObject({
      runAt: LATER.toISOString(),
      tags: { singletonKey: "k" },
    });
    expect((await desk.box.getJob(jobs[1].id)).tags).toEqual({ "pg-boss": first });
    expect(await desk.box.enqueue("greet", { n: "duplicate" }, { key: "k" })).toBe(jobs[1].id);
    expect(await desk.box.enqueue("greet", { n: "duplicate" }, { key: "taken" })).toBe(taken);
    const [audit] = await desk.sql`select detail from signalbox.audit where action = 'job.import'`;
    expect(audit.detail.message).toBe("Moved 9 jobs from pg-boss, and left 4 jobs there");

    const runs = await desk.runAll();
    expect(runs.filter((run) => /\+\D/.test(run)).sort()).toEqual(["+a", "+b", "+c", "+d", "+e", "+new"]);
    expect(runs.filter((run) => /\d/.test(run))).toEqual(["+3", "-3", "+2", "-2", "+1", "-1"]);
    expect(await findJobs(desk.sql, { task: "fail" })).toMatchObject([{ state: "failed", attempts: 3 }]);
  });

  test("beside a worker that still runs, each job is in just one of the two", async () => {
    const { desk, boss } = await start(PgBoss, { greet: {} }, schema);
    const add = (from: number) => {
      const jobs = Array.from({ length: 500 }, (_, n) => ({ name: "greet", data: { n: from + n } }));
      return PgBoss === PgBoss10 ? boss.insert(jobs) : boss.insert("greet", jobs);
    };
    const ran: number[] = [];
    let [added, importing] = [0, true];
    const work = async () => {
      // A backlog is kept up, however long the import takes to start.
      for (; importing;) {
        if (added - ran.length < 500) await add((added += 500) - 500);
        const jobs = await boss.fetch("greet", { batchSize: 2 });
        ran.push(...jobs.map(({ data }) => data.n));
        if (jobs.length > 0)
          await boss.complete(
            "greet",
            jobs.map(({ id }) => id),
          );
      }
    };
    const working = work();
    await until("the old worker runs", () => ran.length > 0);
    const { moves } = await desk.report("--yes").finally(() => (importing = false));
    await working;
    const rest = await boss.fetch("greet", { batchSize: 1000 });
    const moved = await findJobs(desk.sql);
    expect(moved).toHaveLength(moves[0].jobs);
    const all = [...ran, ...rest.map(({ data }) => data.n), ...moved.map(({ payload }) => payload.n)];
    expect(all.sort((a, b) => a - b)).toEqual(Array.from({ length: added }, (_, n) => n));
  });
});

test("flows, paused queues, held keys and locked jobs stay, and say why", async () => {
  const { desk, boss } = await start(PgBoss12, { greet: {}, mail: { policy: "key_strict_fifo" }, alone: {} });
  await boss.flow([
    { ref: "parent", name: "greet", data: {} },
    { ref: "child", name: "greet", data: {}, dependsOn: ["parent"] },
  ]);
  const locked = await boss.send("greet", {});
  const head = await boss.send("mail", {}, { singletonKey: "held", retryLimit: 0 });
  await boss.fetch("mail");
  await boss.fail("mail", head);
  await boss.send("mail", {}, { singletonKey: "held" });
  for (const n of [1, 2]) await boss.send("mail", { n }, { singletonKey: "free", priority: n });
  await boss.send("alone", {});
  await boss.pauseQueue("alone");
  await boss.schedule("greet", "FREQ=DAILY;BYHOUR=9", {}, { key: "rule" });
  await boss.schedule("greet", "*/5 * * * * *", {}, { key: "seconds" });

  const report = await desk.sql.begin(async (tx) => {
    await tx`select from pgboss.job where id = ${locked} for update`;
    return desk.report("--yes");
  });
  expect(byCode(report.stays)).toEqual({
    "alone paused": 1,
    "greet busy": 1,
    "greet flow": 2,
    "mail exhausted": 1,
    "mail series": 1,
  });
  expect((await findJobs(desk.sql)).map(({ payload }) => payload.n)).toEqual([1, 2]);
  expect(pasted(report.schedules)).toEqual([]);
  expect(report.schedules.join()).toMatch(/recurrence rule.*once a minute at most/);
});

test(
  "nothing moves without --yes, from an unknown version, or if any part fails",
  { tags: "slow" },
  async () => {
    const { desk, boss, left } = await start(PgBoss10, { greet: {} });
    await boss.send("greet", {}, { singletonKey: "k" });
    const refused = async (flags: string[], message: RegExp) => {
      expect(await desk.cli(...flags)).toMatchObject({ code: 1, output: expect.stringMatching(message) });
      expect([await left(), await countJobs(desk.sql)]).toEqual([1, 0]);
    };
    await refused([], /Would move 1 job from pg-boss[^]*Add --yes/);
    await refused(["--yes", "--schema", "nowhere"], /no tables of pg-boss in a schema "nowhere"/);
    await refused(["--yes", "--task", "gret"], /Did you mean "greet"/);
    await desk.sql`
    create function keep() returns trigger language plpgsql as 'begin return null; end';
    create trigger keep before delete on pgboss.job for each row execute function keep()`.simple();
    await refused(["--yes"], /gave up 0 of 1 jobs/);
    await desk.sql`update pgboss.version set version = 49`;
    await refused(["--yes"], /version 49, which is unknown/);
  },
);
