// @module-tag slow
import { readFileSync } from "node:fs";
import pg from "pg";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { startTcpProxy } from "../../../test-support/tcp-proxy";
import { until } from "../../../test-support/until";

const CONFIG = `
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
export default {
  pools: { default: { workers: 2 } },
  tasks: [
    { name: "quick", run() {} },
    { name: "gated", async run({ gate }, ctx) { appendFileSync("runs", ctx.job.id + "\\n"); while (!existsSync(gate)) await delay(20); } },
  ],
};`;

let engine, sql, proxy, node;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  sql = engine.sql;
  proxy = await startTcpProxy(engine.url);
  node = await engine.startNode({ name: "one", databaseUrl: proxy.url });
});
afterAll(async () => {
  await engine.stop();
  await proxy.close();
});

const start = async (gate) => (await engine.job(await engine.box.enqueue("gated", { gate }), "running")).id;
const listeners = () =>
  sql`select pid from pg_stat_activity where datname = current_database() and query ilike 'listen%'`;

test("when the LISTEN connection goes silent, polling carries on and a probe replaces it", async () => {
  const [old] = await until("it listens", async () => (await listeners()).length && listeners());
  expect(proxy.silenceMatching(/listen signalbox/)).toBe(1);
  expect((await engine.run("quick")).state).toBe("completed");
  expect(await engine.kill(await start("never"))).toBe("killed");
  await until("it listens anew", async () => (await listeners()).some((row) => row.pid !== old.pid));
});

test("when a batch of outcomes deadlocks, the write is retried and the handler is not", async () => {
  const id = await start("deadlock");
  // The write takes the job's row and then waits for the history; the rival holds the history and wants the row.
  await sql.begin(async (rival) => {
    await rival`set local deadlock_timeout = '1min'`;
    const [{ name }] =
      await rival`select 'job_history_completed_' || to_char(now() at time zone 'UTC', 'YYYYMMDD') as name`;
    await rival`lock table signalbox.${rival(name)} in share mode`;
    engine.project.write({ deadlock: "" });
    await until(
      "the write waits",
      async () =>
        (
          await sql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`
        ).length,
    );
    await rival`select from signalbox.live_job where id = ${id} for update`;
  });
  expect(await engine.job(id)).toMatchObject({ state: "completed", attempts: [{ outcome: "completed" }] });
  expect(node.output()).toContain("deadlock detected");
  expect(
    readFileSync(engine.project.path("runs"), "utf8")
      .split("\n")
      .filter((line) => line === id),
  ).toHaveLength(1);
});

test("a missing history partition is made on demand", async () => {
  const [{ name }] =
    await sql`select 'job_history_completed_' || to_char(now() at time zone 'UTC', 'YYYYMMDD') as name`;
  await sql`drop table signalbox.${sql(name)}`;
  expect((await engine.run("quick")).state).toBe("completed");
});

test("a claim whose answer never reached the node is released", async () => {
  const [{ id }] = await sql`
    insert into signalbox.live_job (task, queue, payload, state, node_id, claim, claimed_at)
    select 'quick', 'default', '{}', 'prefetched', id, 42, now() from signalbox.node returning id`;
  // No claim has failed, so nothing wakes the sweep, and after a slow pass it rests for up to a minute.
  await until("it has run", async () => (await engine.box.getJob(id)).state === "completed", 120_000);
  expect((await engine.job(id)).attempts).toMatchObject([{ outcome: "completed" }]);
});

test("an outcome that the database refuses fails its job alone", async () => {
  await sql`alter table signalbox.job_history add constraint refusal check (state <> 'completed' or payload::text <> '"refused"')`;
  onTestFinished(async () => void (await sql`alter table signalbox.job_history drop constraint refusal`));
  const ids = await engine.box.enqueueMany(
    ["a", "refused", "b", "refused", "c"].map((payload) => ({ task: "quick", payload })),
  );
  const jobs = await Promise.all(ids.map((id) => engine.job(id)));
  expect(jobs.map((job) => job.state)).toEqual(["completed", "failed", "completed", "failed", "completed"]);
  expect(jobs[1].error.message).toMatch(/refused this attempt's outcome: .*check constraint/);
});

test("the planner's statistics follow a sudden backlog", async () => {
  await sql`alter table signalbox.live_job set (autovacuum_enabled = false); analyze signalbox.live_job`.simple();
  await sql`insert into signalbox.live_job (task, queue, state, payload) select 'other', 'default', 'ready', '{}' from generate_series(1, 30000)`;
  await until(
    "they have",
    async () =>
      (await sql`select from pg_class where oid = 'signalbox.live_job'::regclass and reltuples > 20000`)
        .length,
  );
});

test("a transaction that fell silent between the messages of a statement is ended, and frees its job", async () => {
  const id = await engine.box.enqueue("quick", {}, { runAt: "2999-01-01T00:00:00Z" });
  const other = new pg.Client({ connectionString: engine.url, application_name: "signalbox node" });
  await other.on("error", () => {}).connect();
  await other.query(
    `begin; set local idle_in_transaction_session_timeout = '1s'; select from signalbox.live_job where id = ${id} for update`,
  );
  other.connection.parse({ text: "select 1" });
  await sql`update signalbox.live_job set run_at = now() where id = ${id}`;
  expect((await engine.job(id)).state).toBe("completed");
  await other.end();
});
