// @module-tag slow
import { afterEach, expect, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { findJobs, untilNoJobIsLive } from "../../../test-support/jobs";
import { descendantsOf, untilGone } from "../../../test-support/processes";
import { startTcpProxy } from "../../../test-support/tcp-proxy";
import { until } from "../../../test-support/until";
import { stopJobs } from "../../store/outcome/stop-jobs";

const CONFIG = `
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
const untilOpen = async () => { while (!existsSync("open")) await delay(20); };
export default {
  lease: "2s",
  shutdownGrace: "1s",
  pools: { default: { workers: 4 } },
  tasks: [
    { name: "quick", retries: 0, run: () => delay(1) },
    { name: "gated", retries: 0, run: untilOpen },
    { name: "spin-gated", retries: 0, run() { while (!existsSync("open")); } },
    { name: "lock", retries: 0, run: (_, ctx) => ctx.sql.begin(async (tx) => {
      await tx\`select pg_advisory_xact_lock(7)\`;
      if (!existsSync("open")) await tx\`select pg_sleep(3600)\`;
    }) },
    { name: "spin", run() { appendFileSync("runs", "x"); for (const end = Date.now() + 5000; Date.now() < end; ); } },
    { name: "poison", retries: 0, async run() { await delay(400); process.kill(process.ppid, "SIGKILL"); await delay(60_000); } },
  ],
};`;

let engine, proxy;
afterEach(async () => {
  await engine.stop();
  await proxy?.close();
  proxy = undefined;
});

const open = () => engine.project.write({ open: "" });
const start = async (task) => (await engine.job(await engine.box.enqueue(task), "running")).id;
const story = (job) => job.attempts.map((each) => `${each.node} ${each.outcome}`);

test("after kill -9 of a node its jobs finish elsewhere, and none of its workers lives on", async () => {
  engine = await createEngine(CONFIG);
  const first = await engine.startNode({ name: "a" });
  const held = [await start("gated"), await start("spin-gated"), await start("lock")];
  const quick = await engine.box.enqueueMany(Array(3000).fill({ task: "quick" }));
  await engine.job(quick[100]);
  const workers = descendantsOf(first.pid);
  expect(workers.length).toBeGreaterThanOrEqual(4);

  await first.kill();
  await untilGone(workers);
  open();
  await engine.startNode({ name: "b" });
  for (const id of held) expect(story(await engine.job(id))).toEqual(["a lost", "b completed"]);
  await untilNoJobIsLive(engine.sql);
  const ids = (await findJobs(engine.sql, { state: "completed" })).map(({ id }) => id);
  expect([ids.length, new Set(ids).size]).toEqual([3003, 3003]);
});

test("a kill that races its node's death is honoured by the rescue", async () => {
  engine = await createEngine(CONFIG);
  const first = await engine.startNode({ name: "a" });
  const id = await start("gated");
  await engine.startNode({ name: "b" });
  first.signal("SIGSTOP");
  await stopJobs(engine.sql, [id], "kill", "operator");
  await first.kill();
  const job = await engine.job(id);
  expect(job).toMatchObject({ state: "killed", stopBy: "operator" });
  expect(story(job)).toEqual(["a lost"]);
});

test("a handler that spins for longer than the lease runs once", async () => {
  engine = await createEngine(CONFIG);
  await Promise.all([engine.startNode(), engine.startNode()]);
  const job = await engine.run("spin");
  expect(job).toMatchObject({ state: "completed", attempts: [{ outcome: "completed" }] });
  const names = await engine.sql`select distinct name from signalbox.node`;
  expect(names).toHaveLength(2);
});

test("the workers of a frozen node end, and its stale outcome is refused when it thaws", async () => {
  engine = await createEngine(CONFIG);
  const first = await engine.startNode({ name: "a" });
  const id = await start("gated");
  const workers = descendantsOf(first.pid);
  const second = await engine.startNode({ name: "b" });
  first.signal("SIGSTOP");
  await untilGone(workers);
  await until("it runs on b", async () => story(await engine.box.getJob(id)).includes("b null"));

  first.signal("SIGCONT");
  await until("a is back", async () => (await engine.status("a")).state === "running");
  open();
  expect(story(await engine.job(id))).toEqual(["a lost", "b completed"]);
  await second.stop();
  expect(story(await engine.run("quick"))).toEqual(["a completed"]);
});

test.each(["cut", "silence"])("an outage longer than the lease (%s) spends no retries", async (fault) => {
  engine = await createEngine(CONFIG);
  proxy = await startTcpProxy(engine.url);
  const nodes = await Promise.all(
    ["a", "b"].map((name) => engine.startNode({ name, databaseUrl: proxy.url })),
  );
  const ids = [await start("gated"), await start("gated"), await start("spin-gated")];
  const busy = await until("three workers are busy", async () => {
    const workers = (await Promise.all(["a", "b"].map(engine.status))).flatMap((status) => status.workers);
    const pids = workers.filter((worker) => worker.state === "busy").map((worker) => worker.pid);
    return pids.length === 3 && pids;
  });

  proxy[fault]();
  await untilGone(busy);
  await until(
    "every lease has ended",
    async () => (await engine.sql`select from signalbox.node where lease_until > now()`).length === 0,
  );
  open();
  proxy.restore();
  for (const id of ids)
    expect(await engine.job(id)).toMatchObject({ state: "completed", attempts: { length: 2 } });
  for (const node of nodes) expect(node.output()).not.toMatch(/\n\s+at /);
});

test("a job that loses its connection in a query leaves no lock for its retry to wait on", async () => {
  engine = await createEngine(
    CONFIG.replace('lease: "2s"', 'lease: "1m"').replace('"lock", retries: 0', '"lock", backoff: "1ms"'),
  );
  proxy = await startTcpProxy(engine.url);
  await engine.startNode({ name: "a", databaseUrl: proxy.url });
  const id = await start("lock");
  await until(
    "its query runs",
    async () =>
      (
        await engine.sql`
    select from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'`
      ).length,
  );
  open();
  proxy.cut();
  proxy.restore();
  expect(story(await engine.job(id))).toEqual(["a failed", "a completed"]);
});

test("an idle worker sits out an outage, comes back with fresh connections, and is watched again", async () => {
  // A lease long enough for a busy node to stand its watchdogs down in time.
  engine = await createEngine(`export default {
    lease: "8s",
    pools: { default: { workers: 1, burst: 0 }, foreground: { workers: 1 } },
    rules: [{ name: "Stamp", table: "public.note", on: ["insert"], when: "before", task: "stamp" }],
    tasks: [
      { name: "query", retries: 0, run: async (_, ctx) => (await ctx.sql\`select \${process.pid}::int as pid\`)[0].pid },
      { name: "stamp", run: () => ({ pid: process.pid }) },
    ],
  };`);
  await engine.sql`create table note (id serial primary key, pid int)`;
  proxy = await startTcpProxy(engine.url);
  const node = await engine.startNode({ databaseUrl: proxy.url });
  const pids = async () => [
    (await engine.box.write({ table: "note", op: "insert", values: { pid: 0 } })).record.pid,
    (await engine.run("query")).result,
  ];
  const leased = async () =>
    (await engine.sql`select from signalbox.node where lease_until > now()`).length > 0;
  const before = await pids();

  proxy.silence();
  await until("the lease has ended", async () => !(await leased()));
  proxy.restore();
  await until("it is renewed", leased);
  expect(await pids()).toEqual(before);

  node.signal("SIGSTOP");
  await untilGone(before);
  await node.kill();
});

test("a job that ends its nodes is found, and fails alone", async () => {
  engine = await createEngine(CONFIG);
  const [innocent, poison] = await engine.box.enqueueMany([{ task: "gated" }, { task: "poison" }]);
  const failed = async () => (await engine.box.getJob(poison)).state === "failed";
  for (let deaths = 0; !(await failed()); deaths++) {
    expect(deaths).toBeLessThan(5);
    // From the third round they run one at a time, and the innocent one must be able to finish.
    if (deaths === 2) open();
    let dead = false;
    void (await engine.startNode()).exited.then(() => (dead = true));
    await until("the node dies or the job fails", async () => dead || (await failed()));
  }
  open();
  expect((await engine.box.getJob(poison)).error.message).toMatch(/may be what ends its nodes/);
  expect((await engine.job(innocent)).state).toBe("completed");
});

test("a shutdown lets a job finish within the grace, and hands back one that does not, unspent", async () => {
  engine = await createEngine(CONFIG);
  const first = await engine.startNode({ name: "a" });
  const [long, short] = [await start("lock"), await start("gated")];
  const workers = descendantsOf(first.pid);
  const stopped = first.stop();
  await until("it is stopping", async () => (await engine.status("a")).state === "stopping");
  open();
  expect(await stopped).toEqual({ code: 0, signal: null });
  await untilGone(workers);

  expect(story(await engine.box.getJob(short))).toEqual(["a completed"]);
  expect(await engine.box.getJob(long)).toMatchObject({
    state: "ready",
    attempts: [{ outcome: "interrupted" }],
  });
  expect(await engine.sql`select from signalbox.node`).toHaveLength(0);
  await engine.startNode({ name: "b" });
  expect((await engine.job(long)).attempts.at(-1)).toMatchObject({ number: 1, outcome: "completed" });
});

test.each([5, -5])("a node whose clock is %i minutes off keeps the database's time", async (minutes) => {
  engine = await createEngine(CONFIG);
  engine.project.write({
    "skew.cjs": `const Real = Date, now = () => Real.now() + ${minutes} * 60_000;
      globalThis.Date = new Proxy(Real, {
        construct: (_, values, target) => Reflect.construct(Real, values.length ? values : [now()], target),
        get: (_, key) => (key === "now" ? now : Real[key]) });`,
  });
  await engine.startNode({
    name: "off",
    env: { NODE_OPTIONS: `--require ${engine.project.path("skew.cjs")}` },
  });
  const later = await engine.box.enqueue("quick", {}, { runAt: new Date(Date.now() + 240_000) });
  const before = Date.now();
  const job = await engine.run("quick");
  for (const time of [job.attempts[0].startedAt, job.finishedAt]) {
    expect(Date.parse(time)).toBeGreaterThan(before - 1000);
    expect(Date.parse(time)).toBeLessThan(Date.now() + 1000);
  }
  expect((await engine.box.getJob(later)).state).toBe("scheduled");
  expect(
    await engine.sql`select from signalbox.node where lease_until between now() and now() + '2 s'`,
  ).toHaveLength(1);
});
