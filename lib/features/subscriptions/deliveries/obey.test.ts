import { afterAll, beforeAll, expect, test } from "vitest";
import { runCli } from "../../../test-support/cli";
import { countJobs, makeDue } from "../../../test-support/jobs";
import { startReportDesk } from "../../../test-support/report-desk";
import { until } from "../../../test-support/until";

// What a pause and an edit do to the deliveries that are under way. A retry waits an hour, unless a test hastens it.

let desk, api, sql, hooks;
beforeAll(async () => {
  desk = await startReportDesk({ retries: undefined, backoff: "1h" }, { schedules: [] });
  ({ api, hooks } = desk);
  ({ sql } = desk.engine);
});
afterAll(() => desk.stop());

const read = (id) => api.get(`/deliveries/${id}`);
const edit = ({ id }, body) => api.patch(`/subscriptions/${id}`, body);
const act = ({ id }, verb) => api.post(`/subscriptions/${id}/${verb}`);
const bodies = (path) => hooks.accepted(path).map(({ body }) => JSON.parse(body.toString()));
const hasten = ({ jobId }) => makeDue(sql, { id: jobId });
const lastAudit = async (action) => (await api.get(`/audit?action=${action}`)).items[0];

/** A subscription whose occurrence has just fallen due, and waits for its place in the spread. */
async function dueWithSpread(name, more = {}) {
  const subscription = await desk.subscribe(name, undefined, { spread: "1d", params: { v: 1 }, ...more });
  await sql`update signalbox.subscription set next_due_at = date_trunc('second', now()) where id = ${subscription.id}`;
  const delivery = await until(
    "it has a job",
    async () => (await api.get(`/deliveries?subscription=${name}`)).items[0],
  );
  return { subscription, delivery };
}

async function retrying(name) {
  hooks.answers.set(`/${name}`, 503);
  const subscription = await desk.subscribe(name, undefined, { params: { v: 1 } });
  const { id } = await act(subscription, "run-now");
  await until("it waits for a retry", async () => (await read(id)).nextTryAt);
  hooks.answers.delete(`/${name}`);
  return { subscription, delivery: await read(id) };
}

/** Keeps every render from finishing until `work` has. */
function duringRender(subscription, work) {
  return sql.begin(async (tx) => {
    await tx`lock table render`;
    const started = await act(subscription, "run-now");
    await until(
      "it renders",
      async () =>
        (await sql`select from pg_locks where relation = 'render'::regclass and not granted`).length,
    );
    await work();
    return started;
  });
}

test("a pause within the spread sends nothing, and a resume sends the new params to the new URL in its place", async () => {
  const { subscription, delivery } = await dueWithSpread("spread");
  const { runAt } = await api.get(`/jobs/${delivery.jobId}`);
  expect((await api.get(`/subscriptions/${subscription.id}`)).nextRunAt).toBe(runAt);

  expect(await act(subscription, "pause")).toMatchObject({ nextRunAt: null, stoppedDeliveries: 1 });
  expect((await lastAudit("subscription.pause")).detail).toEqual({ name: "spread", stoppedDeliveries: 1 });
  expect(await read(delivery.id)).toMatchObject({ state: "missed", cause: "subscription-paused" });
  await edit(subscription, { params: { v: 2 }, destination: { url: `${hooks.url}/moved` } });
  expect(await countJobs(sql, { state: "live", deliveryId: delivery.id })).toBe(0);

  expect(await act(subscription, "resume")).toMatchObject({ nextRunAt: runAt, resumedDeliveries: 1 });
  await hasten(await read(delivery.id));
  expect((await desk.ended(delivery.id)).state).toBe("delivered");
  expect([bodies("/spread"), bodies("/moved")]).toMatchObject([[], [{ v: 2 }]]);
});

test("a run that waits in the spread takes new params, and follows a new spread", async () => {
  const { subscription, delivery } = await dueWithSpread("edited");
  await edit(subscription, { params: { v: 2 } });
  expect((await api.get(`/jobs/${(await read(delivery.id)).jobId}`)).payload).toEqual({ v: 2 });
  await edit(subscription, { spread: 0 });
  expect((await desk.ended(delivery.id)).state).toBe("delivered");
  expect(bodies("/edited")).toMatchObject([{ v: 2 }]);
});

test("a pause stops the retries, and a resume sends the same report under the same id", async () => {
  const { subscription, delivery } = await retrying("retried");
  const cli = async (verb) =>
    (await runCli(["subscriptions", verb, "retried"], { databaseUrl: desk.engine.url })).output;
  expect(await cli("pause")).toContain("Stopped 1 waiting delivery");
  expect(await read(delivery.id)).toMatchObject({
    state: "missed",
    nextTryAt: null,
    retryUntil: null,
    error: expect.stringMatching(/paused by .*503/),
  });
  await edit(subscription, { deadline: "1h" });
  expect(await cli("resume")).toContain("Restarted 1 delivery");
  expect((await desk.ended(delivery.id)).state).toBe("delivered");
  const [first, second] = hooks.requests("/retried");
  expect([second.body, second.headers["webhook-id"]]).toEqual([first.body, first.headers["webhook-id"]]);
});

test("after a long pause an old report stays unsent, and can be rerun", async () => {
  const { subscription, delivery } = await retrying("stale");
  await act(subscription, "pause");
  await sql`update signalbox.delivery set resume_until = resume_until - interval '2 days' where id = ${delivery.id}`;
  expect(await act(subscription, "resume")).toMatchObject({ resumedDeliveries: 0 });
  expect((await desk.rerun(delivery)).state).toBe("delivered");
});

test("a pause during the render keeps the report back, and what an operator starts while paused goes", async () => {
  const subscription = await desk.subscribe("rendering");
  const { id } = await duringRender(subscription, () => act(subscription, "pause"));
  const stopped = await desk.ended(id);
  await desk.engine.job(stopped.jobId);
  expect(await read(id)).toMatchObject({ state: "missed", cause: "subscription-paused" });
  expect(hooks.requests("/rendering")).toEqual([]);
  expect((await desk.rerun(stopped)).state).toBe("delivered");
  expect((await desk.run(subscription)).state).toBe("delivered");
});

test.each([
  [503, "missed"],
  [200, "delivered"],
])("a send that is under way at a pause, and gets %d, ends as %s", async (status, state) => {
  const subscription = await desk.subscribe(`sending${status}`);
  const held = [];
  hooks.answers.set(`/sending${status}`, (response) => held.push(response));
  const { id } = await act(subscription, "run-now");
  const response = await until("it is being sent", () => held[0]);
  await act(subscription, "pause");
  response.writeHead(status).end();
  expect((await desk.ended(id)).state).toBe(state);
});

test("a retry, a rerun and a render under way all render again once the params have changed", async () => {
  const { subscription, delivery } = await retrying("outdated");
  await edit(subscription, { params: { v: 2 } });
  await api.post(`/deliveries/${delivery.id}/retry`);
  expect((await desk.ended(delivery.id)).state).toBe("delivered");

  hooks.answers.set("/outdated", 403);
  const failed = await desk.run(subscription);
  hooks.answers.delete("/outdated");
  await edit(subscription, { params: { v: 3 } });
  await desk.rerun(failed);

  await desk.ended((await duringRender(subscription, () => edit(subscription, { params: { v: 4 } }))).id);
  expect(bodies("/outdated").map(({ v }) => v)).toEqual([2, 3, 4]);
});

test.each([
  ["undefined", []],
  ["null", [null]],
  ["no-body", [{ filename: "sales.csv", body: null }]],
])("a task that returns %s is skipped, with its cause", async (name, returns) => {
  const { id, jobId } = await desk.run(await desk.subscribe(name, undefined, { params: { returns } }));
  await desk.engine.job(jobId, "completed");
  expect(await read(id)).toMatchObject({
    state: "skipped",
    cause: "nothing-returned",
    report: null,
    late: false,
  });
  expect(hooks.requests(`/${name}`)).toEqual([]);
});

test("an empty list is a report", async () => {
  await desk.run(await desk.subscribe("empty", undefined, { params: { returns: [[]] } }));
  expect(bodies("/empty")).toEqual([[]]);
});

test("the order by next run counts the spread, and ends with those that are paused", async () => {
  await desk.subscribe("order paused", desk.webhook("/o"), { paused: true });
  for (const name of ["a", "b", "c"])
    await desk.subscribe(`order ${name}`, desk.webhook("/o"), { spread: "1d" });
  await desk.subscribe("order halted", desk.webhook("/o"), { paused: true });
  const items = [];
  for (let cursor = ""; cursor !== undefined;) {
    const page = await api.get(`/subscriptions?q=order&order=next&limit=1${cursor}`);
    items.push(...page.items);
    cursor = page.nextCursor ? `&cursor=${page.nextCursor}` : undefined;
  }
  const times = items.map(({ nextRunAt }) => nextRunAt);
  expect(times).toEqual([...times.filter(Boolean).sort(), null, null]);
  expect(new Set(items.map(({ id }) => id)).size).toBe(5);
});
