import { afterEach, beforeEach, expect, test } from "vitest";
import { publishCatalogue } from "../../config/catalogue";
import { selectJobs } from "../../engine/store";
import { createTestDatabase, type TestDatabase } from "../../test-support/database";
import { startLocalConsole, type LocalConsole } from "../../test-support/local-console";
import { until } from "../../test-support/until";
import { configData, parseConfig } from "../parse-config";

// With no node, a delivery's job waits, and cancelling it fails the delivery.

let db: TestDatabase;
let box: LocalConsole;

beforeEach(async () => {
  db = await createTestDatabase();
  await publishCatalogue(
    db.sql,
    configData(parseConfig({ tasks: [{ name: "report", run() {} }], redact: ["secret"] })),
    "1",
  );
  box = await startLocalConsole(db.url);
});
afterEach(async () => {
  await box.stop();
  await db.drop();
});

async function failedDelivery(name) {
  const destination = { type: "webhook", url: "https://receiver.invalid/" };
  const fields = { name, cron: "0 0 29 2 *", timezone: "UTC", task: "report", destination };
  const { id } = await box.api.post("/subscriptions", fields);
  await box.api.post(`/subscriptions/${id}/run-now`);
  const delivery = async () => (await box.api.get(`/deliveries?subscription=${id}`)).items[0];
  const { jobId } = await delivery();
  await box.api.post(`/jobs/${jobId}/cancel`);
  return { subscriptionId: id, jobId, delivery };
}

test("rerunning a delivery's job reruns the delivery, once for a double click", async () => {
  const { jobId, delivery } = await failedDelivery("Single");
  expect((await box.api.get("/overview")).failedDeliveries).toEqual({ count: 1, capped: false });

  const [first, second] = await Promise.all([1, 2].map(() => box.api.post(`/jobs/${jobId}/rerun`)));
  expect(second).toEqual(first);
  expect(await delivery()).toMatchObject({ state: "pending", jobId: first.id });
  expect((await box.api.get("/overview")).failedDeliveries.count).toBe(0);
});

test("so does a bulk rerun of jobs, and a second one skips it", async () => {
  const { jobId, delivery } = await failedDelivery("Bulk");
  const request = { target: "jobs", action: "rerun", filter: { ids: [jobId] } };
  const { id } = await box.api.post("/bulk", request);
  await until("it is rerun", async () => (await box.api.get(`/bulk/${id}`)).done === 1);
  expect((await delivery()).state).toBe("pending");
  expect(await box.api.post("/bulk", request)).toMatchObject({ state: "done", done: 0, skipped: 1 });
});

test("an edited payload keeps its digits and its redacted values, and is audited without them", async () => {
  const { id } = await box.api.post("/jobs", { task: "report", payload: { to: "nobody", secret: "s3" } });
  const rerun = (payload) => box.api.request("POST", `/jobs/${id}/rerun`, `{ "payload": ${payload} }`);
  expect((await rerun("{}")).body.error.message).toContain("only a finished job");
  await box.api.post(`/jobs/${id}/cancel`);

  const edit = '{ "to": 9007199254740993, "secret": "[redacted]" }';
  const [first, second] = await Promise.all([rerun(edit), rerun(edit)]);
  expect(second.body).toEqual(first.body);
  expect(
    await db.sql`select payload::text from (${selectJobs(db.sql, { state: "live" })}) j where rerun_of = ${id}`,
  ).toEqual([{ payload: '{"to":9007199254740993,"secret":"s3"}' }]);
  expect((await rerun('{ "to": "another" }')).status).toBe(409);
  const [entry] = (await box.api.get("/audit?action=job.rerun")).items;
  expect(entry.detail).toEqual({
    name: "report",
    rerunId: first.body.id,
    payloadEdited: true,
    editedKeys: ["to"],
  });

  const { jobId } = await failedDelivery("Edited");
  const refused = await box.api.request("POST", `/jobs/${jobId}/rerun`, { payload: {} });
  expect(refused.body.error.message).toContain("subscription's params");
});

test("the overview lists a paused subscription", async () => {
  const { subscriptionId: id } = await failedDelivery("Paused");
  await box.api.post(`/subscriptions/${id}/pause`);
  expect((await box.api.get("/overview")).switchedOff).toEqual([
    { kind: "subscription", id, name: "Paused", state: "paused", by: "admin", since: expect.any(String) },
  ]);
});

test.each(["kill", "cancel", "rerun"])(
  "a bulk %s by node, in a state that has none, matches nothing",
  async (action) => {
    const request = { target: "jobs", action, filter: { node: "web-1", state: "ready" }, dryRun: true };
    expect(await box.api.post("/bulk", request)).toMatchObject({ total: 0 });
  },
);
