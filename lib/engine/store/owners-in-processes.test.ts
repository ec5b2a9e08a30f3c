import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { finishJobs } from ".";
import { packageRoot } from "../../../db/package-root";
import { runNow, upsertSubscription } from "../../features/subscriptions";
import { runCli } from "../../test-support/cli";
import { createEngine, type Engine } from "../../test-support/engine";
import { startLocalConsole, type LocalConsole } from "../../test-support/local-console";
import { spawnProcess } from "../../test-support/processes";
import { SYNC_SCHEMA, syncConfig } from "../../test-support/sync-project";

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

test("a write that had committed when it was killed counts as completed", async () => {
  const id = await engine.sql.begin(async (tx) => {
    const [job] =
      await tx`select id from signalbox.queue_write('ticket', 'insert', null, '{}', 'gone', null, 5000)`;
    await tx`update signalbox.sync_write set result = '{"record":{}}' where job_id = ${job.id}`;
    await finishJobs(tx, [{ jobId: job.id, claim: null, state: "killed", attempt: null, stopBy: "ana" }]);
    return job.id;
  });
  expect((await engine.job(id, "completed")).result).toEqual({ record: {} });
});
