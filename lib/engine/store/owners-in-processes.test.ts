import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { makePartitions } from ".";
import { packageRoot } from "../../../db/package-root";
import { runNow, upsertSubscription } from "../../features/subscriptions";
import { runCli } from "../../test-support/cli";
import { createEngine, type Engine } from "../../test-support/engine";
import { startLocalConsole, type LocalConsole } from "../../test-support/local-console";
import { spawnProcess } from "../../test-support/processes";
import { SYNC_SCHEMA, syncConfig } from "../../test-support/sync-project";
import { until } from "../../test-support/until";

let engine: Engine;
let server: LocalConsole;

beforeAll(async () => {
  engine = await createEngine(syncConfig());
  await engine.sql.unsafe(SYNC_SCHEMA);
  [server] = await Promise.all([startLocalConsole(engine.url), engine.startNode()]);
});
afterAll(async () => {
  await server.stop();
  await engine.stop();
});

/** No node has the task, unless another is given, so the job waits. */
async function startDelivery(name: string, task = "unknown", sql = engine.sql) {
  const destination = { type: "file", path: "report" } as const;
  const { id } = await upsertSubscription(sql, { name, cron: "0 0 1 1 *", task, destination });
  return runNow(sql, id);
}

const readDelivery = async (id: string, sql = engine.sql) =>
  (await sql`select state, cause, error from signalbox.delivery where id = ${id}`)[0];

function inLibrary(file: string, id: string) {
  const script = `import(${JSON.stringify(join(packageRoot(), "dist", file))}).then(async ({ createClient }) => {
    const box = createClient();
    await box.cancel("${id}");
    await box.close();
  })`;
  return spawnProcess(process.execPath, ["-e", script], { env: { DATABASE_URL: engine.url } }).exited;
}

test.each([
  ["a console", (id) => server.api.post(`/jobs/${id}/cancel`)],
  ["a command", (id) => runCli(["jobs", "cancel", id], { databaseUrl: engine.url })],
  ["the library", (id) => inLibrary("index.js", id)],
])("a delivery ends with its job when %s cancels that", async (name, cancel) => {
  const { id, jobId } = await startDelivery(name);
  await cancel(jobId);
  expect(await readDelivery(id)).toMatchObject({ state: "failed", cause: "cancelled" });
});

test("a delivery ends with its job when a node kills that", async () => {
  const { id, jobId } = await startDelivery("a node", "hog");
  await engine.job(jobId, "running");
  await engine.kill(jobId);
  expect(await readDelivery(id)).toEqual({
    state: "failed",
    cause: "killed",
    error: "Its job was killed by test",
  });
});

/** What a process of 0.1.0 does, which leaves the rest to the triggers that it knows. */
async function endAsEarlierRelease(sql, id: string): Promise<void> {
  await makePartitions(sql);
  await sql`
    with finished as (delete from signalbox.job where id = ${id} returning *)
    insert into signalbox.job_history
      (id, finished_at, run_at, created_at, priority, attempts, retention, state, task, queue, payload, stop_by, delivery_id)
    select id, now(), run_at, created_at, priority, 1, case when delivery_id is null then 'failed' else 'deliveries' end,
      'killed', task, queue, payload, 'ana', delivery_id
    from finished`;
}

test("a delivery whose job an earlier release has ended is not left pending", async () => {
  const { id, jobId } = await startDelivery("earlier");
  await endAsEarlierRelease(engine.sql, jobId);
  await expect
    .poll(() => readDelivery(id), { timeout: 70_000 })
    .toEqual({ state: "failed", cause: "killed", error: "Its job was killed by ana" });
});

test("a new node looks again soon for such jobs, however slow its first look was", async () => {
  const { sql, startNode, stop } = await createEngine("export default { tasks: [] }");
  onTestFinished(stop);
  const [first, second] = [
    await startDelivery("a", "unknown", sql),
    await startDelivery("b", "unknown", sql),
  ];
  const ended = ({ id }) =>
    expect.poll(() => readDelivery(id, sql), { timeout: 20_000 }).toMatchObject({ cause: "killed" });
  await endAsEarlierRelease(sql, first.jobId);
  await sql.begin(async (tx) => {
    await tx`lock table signalbox.sync_write`;
    await startNode();
    await until("the look has lasted 2 s", async () => {
      const waits = await tx`
        select from pg_locks
        where relation = 'signalbox.sync_write'::regclass and waitstart < clock_timestamp() - interval '2 s'
          and pg_backend_pid() = any (pg_blocking_pids(pid))`;
      return waits.length > 0;
    });
  });
  await ended(first);
  await endAsEarlierRelease(sql, second.jobId);
  await ended(second);
});

test("the caller of a write that an earlier release has ended hears of it, and nothing is written", async () => {
  const write = engine.box.write({ table: "ticket", op: "insert", values: { title: "gate" } });
  const refused = expect(write).rejects.toMatchObject({ code: "killed" });
  const { id } = await until("it runs", async () => {
    return (
      await engine.sql`select id from signalbox.job where task = 'signalbox.write' and state = 'running'`
    )[0];
  });
  await endAsEarlierRelease(engine.sql, id);
  await refused;
  engine.project.write({ open: "" });
  await engine.sql.begin((tx) => tx`lock table ticket, note`);
  await engine.drain();
  expect(await engine.sql`select from ticket union all select from signalbox.sync_write`).toEqual([]);
});

test("a write that had committed when an earlier release killed it counts as completed", async () => {
  const id = await engine.sql.begin(async (tx) => {
    const [job] =
      await tx`select id from signalbox.request_write('ticket', 'insert', null, '{}', 'gone', null, 5000)`;
    await tx`update signalbox.sync_write set result = '{"record":{}}' where job_id = ${job.id}`;
    await endAsEarlierRelease(tx, job.id);
    return job.id;
  });
  expect((await engine.job(id, "completed")).result).toEqual({ record: {} });
});
