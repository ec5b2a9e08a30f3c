// @module-tag slow
import { existsSync, readFileSync, rmSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { createClient } from "../../client/create-client";
import { createEngine } from "../../test-support/engine";
import { findJobs } from "../../test-support/jobs";
import { SYNC_SCHEMA, syncConfig } from "../../test-support/sync-project";
import { startTcpProxy } from "../../test-support/tcp-proxy";
import { until } from "../../test-support/until";
import { requestWrite } from "./caller/request-write";
import { shareOf } from "./share-semaphores";

let engine, box, sql, proxy, node;
beforeAll(async () => {
  engine = await createEngine(
    syncConfig({ lease: "3s", shutdownGrace: "100ms", pools: { foreground: { workers: 2 } } }),
  );
  ({ box, sql } = engine);
  await sql.unsafe(SYNC_SCHEMA);
  proxy = await startTcpProxy(engine.url);
  node = await engine.startNode({ name: "one", databaseUrl: proxy.url });
});
afterEach(async () => {
  await engine.drain();
  await sql`truncate ticket, note`;
  rmSync(engine.project.path("starts"), { force: true });
});
afterAll(async () => {
  await engine.stop();
  await proxy.close();
});

const request = (title) => ({ table: "ticket", op: "insert", values: { title }, actor: "desk" }) as const;
const write = (title, client = box) => client.write(request(title)).catch((error) => error);
const titles = async () => (await sql`select title from ticket order by id`).map((row) => row.title);
const starts = () => readFileSync(engine.project.path("starts"), "utf8").trim().split("\n");
const inRule = () =>
  until("a write is in the rule", async () => (await findJobs(sql, { state: "live", rule: "Guard" }))[0]);
const sleepers = async () =>
  (await sql`select from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'`)
    .length;
const restart = async () => (node = await engine.startNode({ databaseUrl: proxy.url }));

/** The same actor's next write runs after it, so a retry would have shown by then. */
async function expectNotRetried(written, title, cause) {
  const error = await written;
  expect(error).toMatchObject({ code: "unavailable", message: expect.stringMatching(cause) });
  await write("next");
  expect([starts(), await titles()]).toEqual([[title, "next"], ["next"]]);
  expect(await box.getJob(error.id)).toMatchObject({ state: "failed", attempts: [{}] });
}

test("a write is not retried after its worker has crashed", async () => {
  await expectNotRetried(write("crash"), "crash", /not retried: The worker process ended/);
});

test("a write is not retried after a shutdown", async () => {
  const written = write("sleep");
  await inRule();
  await node.stop();
  await restart();
  await expectNotRetried(written, "sleep", /shut down/);
});

test("a write is not retried after its node is lost", async () => {
  const written = write("query");
  await inRule();
  await node.kill();
  await restart();
  await expectNotRetried(written, "query", /was lost/);
});

test("a write is not retried after an outage", async () => {
  const written = write("query");
  await inRule();
  proxy.cut();
  await node.waitForOutput(/lease could not be renewed/);
  proxy.restore();
  await expectNotRetried(written, "query", /lost its connection|could not renew/);
});

test("a write that loses its connection in a query leaves no locks, though the lease holds", async () => {
  const written = write("query");
  await until("its query runs", sleepers);
  proxy.cut();
  proxy.restore();
  await expectNotRetried(written, "query", /lost its connection|could not renew/);
  await until("its query has ended", async () => (await sleepers()) === 0);
});

test("a write whose commit was never acknowledged is recorded as completed", async () => {
  await sql`
    create function stall() returns trigger language plpgsql as 'begin perform pg_advisory_xact_lock(7); return null; end';
    create constraint trigger stall after insert on ticket initially deferred for each row execute function stall()`.simple();
  const blocker = await sql.reserve();
  await blocker`select pg_advisory_lock(7)`;
  const written = write("committed");
  await until("the commit waits", async () => {
    const waiting =
      await sql`select from pg_stat_activity where datname = current_database() and wait_event = 'advisory' and query = 'commit'`;
    return waiting.length > 0;
  });
  proxy.silence();
  await blocker`select pg_advisory_unlock(7)`;
  blocker.release();
  const { id, record } = await written;
  await node.kill();
  proxy.cut();
  proxy.restore();
  await restart();
  expect(await engine.job(id)).toMatchObject({ state: "completed", error: null, result: { record } });
  expect([starts(), await titles()]).toEqual([["committed"], ["committed"]]);
  await sql`drop trigger stall on ticket`;
});

test("a write cannot commit once its job has been recorded as ended", async () => {
  const written = write("gate");
  const { id } = await inRule();
  await sql`delete from signalbox.sync_write where job_id = ${id}`;
  await engine.drain();
  await written;
  expect((await box.getJob(id)).error.message).toContain("cannot commit");
  expect(await titles()).toEqual([]);
});

test("a worker that is handed a write past its deadline does not start it", async () => {
  const { id } = await requestWrite(sql, request("late"), "nobody", 0);
  expect((await engine.job(id)).state).not.toBe("completed");
  expect(existsSync(engine.project.path("starts"))).toBe(false);
});

test("a caller that hears no notification still gets its outcome", async () => {
  const callerProxy = await startTcpProxy(engine.url);
  const client = createClient({ databaseUrl: callerProxy.url });
  await write("first", client);
  await until("it listens", () => callerProxy.silenceMatching(/write replies/) > 0);
  expect((await write("second", client)).record.title).toBe("second");
  await client.close();
  await callerProxy.close();
});

test("with no node, a write is refused at its deadline and does not run when one comes", async () => {
  await node.stop();
  await expect(box.write({ ...request("unserved"), timeout: "300ms" })).rejects.toMatchObject({
    status: 503,
    message: expect.stringContaining("No node is running"),
  });
  await restart();
  await write("next");
  expect(starts()).toEqual(["next"]);
});

test("the nodes' shares add up to the pool, less what another still holds past its own", () => {
  for (let total = 0; total <= 20; total++) {
    for (let nodes = 1; nodes <= 6; nodes++) {
      const shares = Array.from({ length: nodes }, (_, rank) =>
        shareOf(total, { nodes, rank, heldElsewhere: 0 }),
      );
      expect(shares.reduce((sum, share) => sum + share)).toBe(total);
    }
  }
  expect(shareOf(16, { nodes: 2, rank: 1, heldElsewhere: 13 })).toBe(3);
  expect(shareOf(16, { nodes: 1, rank: null, heldElsewhere: 0 })).toBe(0);
});
