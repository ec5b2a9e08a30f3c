import { readFileSync } from "node:fs";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { transaction } from "../../../../db/connection";
import { SECRET, startReportDesk } from "../../../test-support/report-desk";
import { until } from "../../../test-support/until";
import { startDeliveries } from "./start-deliveries";

let engine, api, hooks, mail, webhook, subscribe, ended, run, rerun, stop;
beforeAll(async () => {
  ({ engine, api, hooks, mail, webhook, subscribe, ended, run, rerun, stop } = await startReportDesk());
});
afterAll(() => stop());

const renders = async ({ id }) => (await engine.sql`select from render where delivery = ${id}`).length;
const list = async (query) => (await api.get(`/deliveries?${new URLSearchParams(query)}`)).items;

test("a config's schedule runs as a recurring job, with a record and nothing to send", async () => {
  const delivery = await until(
    "it has run",
    async () => (await list({ subscription: "Tick", state: "delivered" }))[0],
  );
  expect(delivery).toMatchObject({ report: null, sentTo: null });
  expect(await api.get(`/jobs/${delivery.jobId}`)).toMatchObject({
    name: "Tick",
    result: { tick: true, dueAt: delivery.dueAt },
  });
  expect(await api.post(`/subscriptions/${delivery.subscriptionId}/pause`)).toMatchObject({
    declared: true,
    paused: true,
  });
  expect((await api.request("DELETE", `/subscriptions/${delivery.subscriptionId}`)).status).toBe(409);
});

test("each occurrence is rendered and arrives signed, and stays on record when its subscription has gone", async () => {
  const subscription = {
    name: "signed",
    cron: "* * * * * *",
    task: "report",
    params: { n: 1 },
    destination: webhook("/signed", SECRET),
  };
  const id = await engine.box.subscriptions.upsert(subscription);
  await until("two have arrived", () => hooks.accepted("/signed").length >= 2);
  expect(await engine.box.subscriptions.upsert({ ...subscription, paused: true })).toBe(id);
  await until(
    "none is under way",
    async () => (await list({ subscription: id, state: "pending" })).length === 0,
  );
  expect([
    await engine.box.subscriptions.remove("signed"),
    await engine.box.subscriptions.remove("signed"),
  ]).toEqual([true, false]);

  const deliveries = await list({ subscription: "signed" });
  const verified = hooks
    .accepted("/signed")
    .map(({ body, headers }) => new Webhook(SECRET).verify(body, headers));
  expect(verified.sort((a, b) => b.id - a.id)).toMatchObject(
    deliveries.map(({ id, dueAt }) => ({ n: 1, id, dueAt })),
  );
  expect(deliveries[0]).toMatchObject({
    state: "delivered",
    subscriptionDeleted: true,
    cause: null,
    error: null,
  });
});

describe("a send that fails", () => {
  test("is retried and rerun with one id and one rendering, to the mended address", async () => {
    hooks.answers.set("/down", 503);
    const subscription = await subscribe("down", webhook("/down", SECRET));
    const failed = await run(subscription);
    expect(failed).toMatchObject({
      state: "failed",
      cause: "http-503",
      error: expect.stringContaining("Not today"),
    });
    expect(hooks.requests("/down")).toHaveLength(3);

    await api.patch(`/subscriptions/${subscription.id}`, { destination: webhook("/mended") });
    const presses = await Promise.all(
      [1, 2, 3].map(() => api.request("POST", `/deliveries/${failed.id}/rerun`)),
    );
    expect(presses.map(({ status }) => status).sort()).toEqual([200, 409, 409]);
    expect(await ended(failed.id)).toMatchObject({
      state: "delivered",
      dueAt: failed.dueAt,
      reruns: 1,
      cause: null,
    });
    expect((await api.request("POST", `/deliveries/${failed.id}/rerun`)).status).toBe(409);

    const [arrived, ...others] = hooks.requests("/mended");
    expect([others, await renders(failed)]).toEqual([[], 1]);
    expect(new Webhook(SECRET).verify(arrived.body, arrived.headers)).toMatchObject({ dueAt: failed.dueAt });
    expect(
      new Set([arrived, ...hooks.requests("/down")].map(({ headers }) => headers["webhook-id"])).size,
    ).toBe(1);
    const download = await api.request("GET", `/deliveries/${failed.id}/report`);
    expect(download.body).toEqual(JSON.parse(arrived.body));
    expect(download.headers.get("content-disposition")).toContain('attachment; filename="down.json"');
  });

  test("with a 4xx is not retried, and is rendered again only when asked", async () => {
    hooks.answers.set("/gone", 410);
    const failed = await run(await subscribe("gone"));
    expect([failed.cause, hooks.requests("/gone").length]).toEqual(["http-410", 1]);
    hooks.answers.delete("/gone");
    expect(await rerun(failed, { render: true })).toMatchObject({ state: "delivered" });
    const [before, after] = hooks.requests("/gone").map(({ body }) => JSON.parse(body));
    expect([after.render > before.render, after.dueAt]).toEqual([true, failed.dueAt]);
  });

  test("waits as Retry-After says, shows why, and turns late; cancelling its job fails it, rerunning the job reruns it", async () => {
    hooks.answers.set("/busy", (response) => response.writeHead(429, { "retry-after": "3600" }).end());
    const { id: subscription } = await subscribe("busy", undefined, { deadline: "1s" });
    const { id, jobId } = await api.post(`/subscriptions/${subscription}/run-now`);
    const job = await engine.job(jobId, "scheduled");
    expect(Date.parse(job.runAt) - hooks.requests("/busy")[0].at).toBeCloseTo(3_600_000, -5);
    const late = await until("it is late", async () => (await list({ subscription, late: "true" }))[0]);
    expect(late).toMatchObject({ id, state: "pending", cause: "http-429" });

    await api.post(`/jobs/${jobId}/cancel`);
    expect(await ended(id)).toMatchObject({ state: "failed", cause: "cancelled" });
    hooks.answers.delete("/busy");
    const followed = await api.post(`/jobs/${jobId}/rerun`);
    expect(await ended(id)).toMatchObject({ state: "delivered", jobId: followed.id, late: false });
  });
});

test("a report that was accepted is not sent again when its job runs again", async () => {
  const delivered = await run(await subscribe("once"));
  // As a rescue leaves things when a node dies between the receiver's answer and the job's outcome.
  const [{ jobId }] = await transaction(engine.sql, async (tx) => {
    await tx`update signalbox.delivery set state = 'pending' where id = ${delivered.id}`;
    return startDeliveries(tx, [delivered.id]);
  });
  expect(await ended(delivered.id)).toMatchObject({ state: "delivered", jobId });
  expect(hooks.requests("/once")).toHaveLength(1);
});

test("a task that throws or is killed fails its delivery, and a rerun renders with the present params", async () => {
  const subscription = await subscribe("render", undefined, { params: { fail: "no such \0 table" } });
  const failed = await run(subscription);
  expect(failed).toMatchObject({
    cause: "render-failed",
    error: expect.stringContaining("no such"),
    report: null,
  });

  await api.patch(`/subscriptions/${subscription.id}`, { params: { hang: true } });
  const { jobId } = await api.post(`/deliveries/${failed.id}/rerun`);
  await engine.job(jobId, "running");
  await api.post(`/jobs/${jobId}/kill`);
  expect(await ended(failed.id)).toMatchObject({ state: "failed", cause: "killed" });

  await api.delete(`/subscriptions/${subscription.id}`);
  expect((await api.request("POST", `/deliveries/${failed.id}/rerun`)).body.error.message).toContain(
    "has been deleted",
  );
});

test("a partly refused mail is recorded, and a rerun reaches only those who lack it", async () => {
  mail.refusals.set("typo@example.com", 550);
  const to = ["ann@example.com", "typo@example.com"];
  const subscription = await subscribe(
    "Sales\r\nX-Extra: 1",
    { type: "email", to, subject: "{name} of {date}" },
    { params: { csv: "a,b\n" } },
  );
  const failed = await run(subscription);
  expect(failed).toMatchObject({
    state: "failed",
    cause: "recipients-refused",
    accepted: [to[0]],
    refused: [{ address: to[1], code: 550 }],
  });

  await api.patch(`/subscriptions/${subscription.id}`, {
    destination: { type: "email", to: "ann@example.com, bo@example.com" },
  });
  expect(await rerun(failed)).toMatchObject({
    state: "delivered",
    accepted: [to[0], "bo@example.com"],
    refused: [],
  });
  const [first, second, ...others] = [...mail.mailTo("ann@example.com"), ...mail.mailTo("bo@example.com")];
  expect([second.recipients, second.messageId, others]).toEqual([["bo@example.com"], first.messageId, []]);
  expect(first.subject).toBe(`Sales X-Extra: 1 of ${failed.dueAt.slice(0, 10)}`);
  expect(first.headers.map(({ key }) => key)).not.toContain("x-extra");
  expect(Buffer.from(second.attachments[0].content).toString()).toBe("a,b\n");
});

test("a passing refusal is retried for that recipient alone", async () => {
  mail.refusals.set("full@example.com", 452);
  const failed = await run(
    await subscribe("full", { type: "email", to: "cy@example.com; full@example.com" }),
  );
  expect((await api.get(`/jobs/${failed.jobId}`)).attempts.map(({ outcome }) => outcome)).toEqual([
    "continued",
    "failed",
    "failed",
    "failed",
  ]);
  expect(mail.mailTo("cy@example.com")).toHaveLength(1);
});

test("a backfill writes files under the root, named by due date in the subscription's zone", async () => {
  const settings = { timezone: "Pacific/Auckland", params: { csv: "x" } };
  const { id } = await subscribe("../up", { type: "file", path: "{name}/{date}/" }, settings);
  await api.post(`/subscriptions/${id}/backfill`, {
    from: "2020-06-01T00:00:00Z",
    to: "2022-06-01T00:00:00Z",
  });
  const deliveries = await Promise.all((await list({ subscription: id })).map((each) => ended(each.id)));
  expect(deliveries.map(({ sentTo }) => sentTo)).toEqual([
    ".._up/2022-01-01/sales.csv",
    ".._up/2021-01-01/sales.csv",
  ]);
  expect(readFileSync(engine.project.path("out/.._up/2021-01-01/sales.csv"), "utf8")).toBe("x");
});

test("the Overview stops counting a failed delivery when its subscription is deleted", async () => {
  const failed = async () => (await api.get("/overview")).failedDeliveries.count;
  const before = await failed();
  hooks.answers.set("/retired", 410);
  const subscription = await subscribe("retired");
  await run(subscription);
  expect(await failed()).toBe(before + 1);
  await api.request("DELETE", `/subscriptions/${subscription.id}`);
  expect(await failed()).toBe(before);
  expect(await list({ subscription: "retired" })).toMatchObject([{ state: "failed" }]);
});

test("a subscription whose name is a number is found by that name, and by its id", async () => {
  const subscription = await subscribe("2030");
  const { id } = await run(subscription);
  const found = () => Promise.all(["2030", subscription.id].map((each) => list({ subscription: each })));
  expect(await found()).toMatchObject([[{ id }], [{ id }]]);
  await api.request("DELETE", `/subscriptions/${subscription.id}`);
  expect(await found()).toMatchObject([[{ id }], [{ id }]]);
});

test("a task's own error named DeliveryError has a cause too", async () => {
  const params = { fail: "No such outgoing", as: { name: "DeliveryError" } };
  expect(await run(await subscribe("parcels", undefined, { params }))).toMatchObject({
    cause: "render-failed",
    error: "No such outgoing",
  });
});
