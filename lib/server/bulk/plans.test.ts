import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { publishCatalogue } from "../../config/catalogue";
import { configData, parseConfig } from "../../features/parse-config";
import { ruleSchema } from "../../features/rules/model/config";
import { installRules } from "../../features/rules/triggers/install-rules";
import { createTestDatabase } from "../../test-support/database";
import { findJobs, removeJobs } from "../../test-support/jobs";
import { startLocalConsole } from "../../test-support/local-console";
import { until } from "../../test-support/until";

// No node runs, so jobs stay as these tests leave them.

let database, sql, local, api;
beforeAll(async () => {
  database = await createTestDatabase();
  ({ sql } = database);
  await publishCatalogue(sql, configData(parseConfig({ tasks: [{ name: "report", run() {} }] })), "1");
  local = await startLocalConsole(database.url);
  ({ api } = local);
});
beforeEach(() => removeJobs(sql));
afterAll(async () => {
  await local.stop();
  await database.drop();
});

const enqueue = async (count, options = {}) =>
  (await api.post("/jobs/batch", { jobs: Array(count).fill({ task: "report", ...options }) })).ids;
const preview = (request) => api.post("/bulk", { ...request, dryRun: true });
async function carryOut(request, plan) {
  const { id } = await api.post("/bulk", { ...request, plan });
  return until("it has ended", async () => {
    const bulk = await api.get(`/bulk/${id}`);
    return bulk.state !== "running" && bulk;
  });
}
const audited = async (action) => (await api.get(`/audit?action=${action}`)).items[0].detail;
const live = async () => (await findJobs(sql, { state: "live" })).map((job) => job.id);
async function failed(job) {
  const { id } = await api.post("/jobs", { task: "report", ...job });
  await api.post(`/jobs/${id}/cancel`);
  await sql`update signalbox.job_history set state = 'failed', retention = 'failed', error = '{"name":"Error","message":"down"}' where id = ${id}`;
  return id;
}
const CANCEL = { target: "jobs", action: "cancel", filter: { state: "ready" } };
const RERUN = { target: "jobs", action: "rerun", filter: { state: "failed" } };

test("a cancel takes the rows of its preview, and neither new ones nor older ones that match since", async () => {
  const [older] = await enqueue(1, { runAt: "2100-01-01T00:00:00Z" });
  const [taken] = await enqueue(120);
  const { plan, fitting } = await preview(CANCEL);
  expect(fitting).toBe(120);
  const newer = await enqueue(30);
  await api.post(`/jobs/${older}/run-now`);
  await api.post(`/jobs/${taken}/cancel`);

  const bulk = await carryOut(CANCEL, plan);
  expect(bulk).toMatchObject({ total: 120, done: 119, skipped: 1, later: 31 });
  expect(bulk.message).toMatch(
    /^Cancelled 119 triggers\. Skipped 1 job .* 31 more came after the preview, and are left alone\.$/,
  );
  expect(await live()).toEqual([older, ...newer]);
  expect(await audited("bulk.cancel")).toEqual({
    ...CANCEL,
    message: bulk.message,
    total: 120,
    done: 119,
    skipped: 1,
  });

  expect(await carryOut(CANCEL)).toMatchObject({ done: 31, later: 0 });
});

test("a plan of another action, or a broken one, is refused and nothing is done", async () => {
  await enqueue(2);
  const { plan } = await preview({ ...CANCEL, filter: { task: "report" } });
  expect((await api.request("POST", "/bulk", { ...CANCEL, plan })).status).toBe(409);
  expect((await api.request("POST", "/bulk", { ...CANCEL, plan: plan.slice(0, 9) })).status).toBe(400);
  expect(await live()).toHaveLength(2);
});

test("an enqueue with a key in use says that nothing was added, and so does its audit row", async () => {
  const job = { task: "report", key: "k" };
  const { id, added } = await api.post("/jobs", { ...job, payload: 1 });
  expect(added).toBe(true);
  expect(await api.post("/jobs", { ...job, payload: 2 })).toEqual({ id, added: false, replaced: false });
  expect(await audited("job.enqueue")).toMatchObject({ added: 0, replaced: 0 });
  expect(await api.post("/jobs", { ...job, keyMode: "replace" })).toEqual({
    id,
    added: false,
    replaced: true,
  });
  const jobs = [job, { task: "report" }, { ...job, key: "new" }, { ...job, key: "new" }];
  expect(await api.post("/jobs/batch", { jobs })).toMatchObject({ added: 2, replaced: 0 });
});

test("a rerun whose key is in use is refused, and runs its own payload once the key is free", async () => {
  const id = await failed({ key: "k", payload: { n: 1 } });
  const holder = await api.post("/jobs", { task: "report", key: "k", payload: { n: 2 } });
  const refusal = new RegExp(`ob ${holder.id} has its key`);
  expect(await api.get(`/jobs/${id}/rerun`)).toEqual({
    possible: false,
    message: expect.stringMatching(refusal),
  });
  for (const body of [{}, { payload: { n: 2 } }])
    expect((await api.request("POST", `/jobs/${id}/rerun`, body)).body.error.message).toMatch(refusal);
  expect(await preview(RERUN)).toMatchObject({ fitting: 0, skips: [{ reason: "Key in use", count: 1 }] });
  expect((await api.get("/jobs/failures")).items).toMatchObject([{ open: 0, unfit: "Key in use" }]);
  expect((await api.get(`/jobs/${id}`)).rerunId).toBeNull();

  await api.post(`/jobs/${holder.id}/cancel`);
  expect((await api.get(`/jobs/${id}/rerun`)).possible).toBe(true);
  const rerun = await api.post(`/jobs/${id}/rerun`);
  expect((await api.get(`/jobs/${rerun.id}`)).payload).toEqual({ n: 1 });
});

test("of failed jobs that share a key, the preview counts one, and the others stay open", async () => {
  for (const n of [1, 2, 3]) await failed({ key: "k", payload: n });
  await failed({});
  expect((await api.get("/jobs/failures")).items).toMatchObject([{ count: 4, open: 2 }]);
  const { plan, fitting } = await preview(RERUN);
  expect(fitting).toBe(2);
  expect(await carryOut(RERUN, plan)).toMatchObject({ done: 2, skipped: 0 });
  expect(await findJobs(sql, { state: "live", key: "k" })).toMatchObject([{ payload: 1 }]);
  expect((await api.get("/jobs?state=failed&rerun=false")).items).toHaveLength(2);
});

async function failedDelivery(name) {
  const destination = { type: "webhook", url: "https://receiver.invalid/" };
  const subscription = await api.post("/subscriptions", {
    name,
    cron: "0 0 1 1 *",
    task: "report",
    destination,
  });
  const { id, jobId } = await api.post(`/subscriptions/${subscription.id}/run-now`);
  await api.post(`/jobs/${jobId}/cancel`);
  await sql`update signalbox.job_history set state = 'failed', error = '{"name":"Error","message":"down"}' where id = ${jobId}`;
  return { id, jobId, subscription };
}

test("no rerun is offered for the jobs of a deleted subscription", async () => {
  const { jobId, subscription } = await failedDelivery("Gone");
  expect((await api.get("/jobs/failures")).items).toMatchObject([{ open: 1 }]);
  await api.delete(`/subscriptions/${subscription.id}`);
  expect((await api.get("/jobs/failures")).items).toMatchObject([{ open: 0, unfit: "Subscription deleted" }]);
  expect(await preview(RERUN)).toMatchObject({ fitting: 0, skips: [{ reason: "Subscription deleted" }] });
  expect((await api.get(`/jobs/${jobId}/rerun`)).message).toMatch(/subscription has been deleted/);
  const { causes } = await api.get(`/deliveries/summary?subscription=${subscription.id}`);
  expect(causes).toMatchObject([{ subscriptionsDeleted: true }]);
});

test("a skipped delivery is rerun when it is ticked, and not as part of everything", async () => {
  const { id, subscription } = await failedDelivery("Skipped");
  await sql`update signalbox.delivery set state = 'skipped', cause = 'overlap' where id = ${id}`;
  const request = { target: "deliveries", action: "rerun", filter: { ids: [id] } };
  expect(await preview({ ...request, filter: { subscription: subscription.id } })).toMatchObject({
    fitting: 0,
  });
  expect(await carryOut(request, (await preview(request)).plan)).toMatchObject({ done: 1 });
});

test("removing a rule that holds more than was confirmed switches it off, and keeps those", async () => {
  await sql`create table old (n int)`;
  await installRules(sql, [ruleSchema.parse({ name: "Old", table: "old", on: ["insert"], task: "report" })]);
  await api.post("/rules/Old/deactivate", { hold: true });
  const write = (rows) => sql`insert into old select generate_series(1, ${rows}::int)`;
  const planned = async () => ({ plan: (await api.get("/rules/Old/impact")).plan });
  await write(2);
  const first = await planned();
  await write(3);
  expect(await api.post("/rules/Old/remove", first)).toMatchObject({
    removed: false,
    cancelled: 2,
    later: 3,
  });
  const second = await planned();
  await write(4);
  expect(await api.post("/rules/Old/remove", second)).toMatchObject({
    removed: true,
    cancelled: 3,
    later: 0,
  });
  expect(await live()).toEqual([]);
});
