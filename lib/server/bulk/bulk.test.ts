import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { finishJobs } from "../../engine/store/outcome/finish-jobs";
import { stopJobs } from "../../engine/store/outcome/stop-jobs";
import { spawnConsole, type ConsoleProcess } from "../../test-support/cli";
import { createTestDatabase, type TestDatabase } from "../../test-support/database";
import { countJobs, removeJobs } from "../../test-support/jobs";
import { until } from "../../test-support/until";
import { bulkPreviewSchema, bulkSchema } from "./model/api";

let db: TestDatabase;
let box: ConsoleProcess;

beforeAll(async () => {
  db = await createTestDatabase();
  box = await spawnConsole({ databaseUrl: db.url });
});
beforeEach(async () => void (await db.sql`delete from signalbox.audit; delete from signalbox.bulk`.simple()));
afterAll(async () => {
  await box.stop();
  await db.drop();
});

async function addWaiting(task, count) {
  const rows = await db.sql`select signalbox.enqueue(${task}) as id from generate_series(1, ${count}::int)`;
  return rows.map((row) => row.id);
}
async function addCancelled(task, count) {
  return (await stopJobs(db.sql, await addWaiting(task, count), "cancel", "test")).ended;
}
async function waiting(task) {
  return countJobs(db.sql, { task, state: "live" });
}
const start = (action, filter, more = {}, on = box) =>
  on.api.post("/bulk", { target: "jobs", action, filter, ...more });
const reaching = (id, reached) =>
  until(`bulk action ${id} has got there`, async () => {
    const bulk = await box.api.get(`/bulk/${id}`);
    return reached(bulk) && bulk;
  });
const ended = ({ id }) => reaching(id, (bulk) => bulk.state !== "running");

test("a dry run counts what fits, and changes nothing", async () => {
  await addWaiting("preview", 12);
  await addCancelled("preview", 3);
  const preview = await start("cancel", { task: "preview" }, { dryRun: true });
  expect(bulkPreviewSchema.parse(preview)).toMatchObject({ total: 15, fitting: 12, skipped: 3 });
  expect(await waiting("preview")).toBe(12);
  expect((await box.api.get("/bulk")).items).toEqual([]);
  expect((await box.api.get("/audit")).items).toEqual([]);
});

test("it acts on what matched at the start, in batches, and skips what it does not fit", async () => {
  await addWaiting("many", 1200);
  await addCancelled("many", 5);
  await addWaiting("other", 1);
  const bulk = await start("cancel", { task: "many" });
  await addWaiting("many", 2);

  expect(bulkSchema.parse(await ended(bulk))).toMatchObject({
    state: "done",
    total: 1205,
    done: 1200,
    skipped: 5,
  });
  expect([await waiting("many"), await waiting("other")]).toEqual([2, 1]);
  expect((await box.api.get("/audit?action=bulk")).items).toMatchObject([
    { action: "bulk.cancel", target: bulk.id, detail: { filter: { task: "many" }, total: 1205 } },
  ]);
});

test("an empty selection matches nothing", async () => {
  await addWaiting("selected", 1);
  expect(await start("cancel", { ids: [] })).toMatchObject({ state: "done", total: 0 });
});

test("a kill runs until its jobs have ended, and one that finished first counts as skipped", async () => {
  const [killed, finished] = await addWaiting("claimed", 2);
  await db.sql`update signalbox.live_job set state = 'running', claim = 1 where task = 'claimed'`;
  const { id } = await start("kill", { task: "claimed" });
  const end = (jobId, state) => finishJobs(db.sql, [{ jobId, claim: "1", state, attempt: null }]);

  expect(await reaching(id, (bulk) => bulk.done === 2)).toMatchObject({ state: "running" });
  await end(finished, "completed");
  expect(await reaching(id, (bulk) => bulk.skipped === 1)).toMatchObject({ state: "running" });
  await end(killed, "killed");
  expect(await ended({ id })).toMatchObject({ state: "done", total: 2, done: 1, skipped: 1 });
});

test("rows that expire during a rerun count as skipped", async () => {
  const ids = await addCancelled("expiring", 600);
  const bulk = await db.sql.begin(async (tx) => {
    // The second batch waits for these rows, and then finds them gone.
    await removeJobs(tx, { state: "finished", id: ids.slice(550) });
    return start("rerun", { task: "expiring" });
  });
  expect(await ended(bulk)).toMatchObject({ state: "done", total: 600, done: 550, skipped: 50 });
  expect(await waiting("expiring")).toBe(550);
});

test("two at once, on two consoles, act once", async () => {
  const other = await spawnConsole({ databaseUrl: db.url });
  await addCancelled("twice", 1100);
  const filter = { task: "twice", state: "cancelled" };
  const started = await Promise.all([start("rerun", filter), start("rerun", filter, {}, other)]);
  const [a, b] = await Promise.all(started.map(ended));
  await other.stop();
  expect([a.done + b.done, a.skipped + b.skipped, await waiting("twice")]).toEqual([1100, 1100, 1100]);
});

test("a paced action can be stopped, and its figures are final", async () => {
  await addWaiting("paced", 500);
  const { id } = await start("cancel", { task: "paced" }, { perSecond: 4 });
  await reaching(id, (bulk) => bulk.done > 0);
  const stopped = await box.api.post(`/bulk/${id}/stop`);
  expect(stopped.state).toBe("stopped");

  // The runner has been round since.
  await ended(await start("cancel", { ids: await addWaiting("after", 1) }));
  expect(await waiting("paced")).toBe(500 - stopped.done);
  expect(await box.api.post(`/bulk/${id}/stop`)).toEqual(stopped);
});

test("a batch that keeps failing stops its action with the cause", async () => {
  await addWaiting("refused", 1);
  await db.sql`alter table signalbox.job_history add constraint refusal check (task <> 'refused')`;
  const bulk = await ended(await start("cancel", { task: "refused" }));
  expect(bulk).toMatchObject({ state: "stopped", done: 0, error: expect.stringContaining("refusal") });
});

test("it survives kill -9 of its console", async () => {
  await addWaiting("restart", 40);
  const { id } = await start("cancel", { task: "restart" }, { perSecond: 4 });
  await reaching(id, (bulk) => bulk.done > 0);
  await box.kill();
  expect(await waiting("restart")).toBeGreaterThan(0);

  await db.sql`update signalbox.bulk set per_second = null`;
  box = await spawnConsole({ databaseUrl: db.url });
  expect(await ended({ id })).toMatchObject({ state: "done", total: 40, done: 40, skipped: 0 });
});
