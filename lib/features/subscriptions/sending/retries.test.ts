import { afterAll, beforeAll, expect, test } from "vitest";
import { transaction } from "../../../../db/connection";
import { runCli } from "../../../test-support/cli";
import { findingsApi } from "../../../test-support/findings-api";
import { startReportDesk } from "../../../test-support/report-desk";
import { until } from "../../../test-support/until";
import { startDeliveries } from "../deliveries/start-deliveries";

// With an hour between tries, nothing is sent again until a test asks for it.
let engine, api, hooks, mail, webhook, subscribe, ended, run, rerun, stop;
beforeAll(async () => {
  ({ engine, api, hooks, mail, webhook, subscribe, ended, run, rerun, stop } = await startReportDesk(
    { retries: undefined, backoff: "1h" },
    { schedules: [], findings: { interval: 100, closeAfter: 0 } },
  ));
});
afterAll(() => stop());

const list = async (query) => (await api.get(`/deliveries?limit=1000&${new URLSearchParams(query)}`)).items;
const start = async ({ id }) => (await api.post(`/subscriptions/${id}/run-now`)).id;
const waiting = (id) =>
  until(`delivery ${id} waits for a retry`, async () => {
    const delivery = await api.get(`/deliveries/${id}`);
    return Date.parse(delivery.nextTryAt) > Date.now() + 60_000 && delivery;
  });
const retry = (id) => api.post(`/deliveries/${id}/retry`);
const audited = async (action, target) => (await api.get(`/audit?action=${action}&target=${target}`)).items;
const endTheDay = (id) => engine.sql`update signalbox.delivery set retry_until = now() where id = ${id}`;

test("a 503 is retried for a day however many tries that takes, and a rerun has a day of its own", async () => {
  hooks.answers.set("/day", 503);
  const id = await start(await subscribe("day"));
  const first = await waiting(id);
  expect(Date.parse(first.retryUntil) - hooks.requests("/day")[0].at).toBeCloseTo(86_400_000, -5);
  for (let tries = 0; tries < 7; tries++) await retry(id).then(() => waiting(id));
  expect(await waiting(id)).toMatchObject({ cause: "http-503", retryUntil: first.retryUntil });

  await endTheDay(id);
  await retry(id);
  expect(await ended(id)).toMatchObject({
    state: "failed",
    cause: "http-503",
    error: expect.stringMatching(/503.*retried for a day/),
    retryUntil: null,
  });
  expect(hooks.requests("/day")).toHaveLength(9);

  await api.post(`/deliveries/${id}/rerun`);
  await waiting(id);
  hooks.answers.delete("/day");
  await retry(id);
  expect(await ended(id)).toMatchObject({ state: "delivered", cause: null, nextTryAt: null });
  expect(new Set(hooks.requests("/day").map(({ headers }) => headers["webhook-id"])).size).toBe(1);
  expect(await audited("delivery.retry", id)).toHaveLength(9);
  expect((await api.request("POST", `/deliveries/${id}/retry`)).status).toBe(409);
});

test("a day of tries leaves the first and the last on the job's record", async () => {
  hooks.answers.set("/long", 503);
  const id = await start(await subscribe("long"));
  for (let tries = 0; tries < 13; tries++) await waiting(id).then(() => retry(id));
  const { attempts } = await engine.box.getJob((await waiting(id)).jobId);
  const sends = attempts.filter(({ outcome }) => outcome === "failed").map(({ number }) => number);
  expect([hooks.requests("/long").length, sends]).toEqual([14, [1, 2, 3, 4, 5, 6, 7, 8, 13, 14]]);
  await api.post(`/deliveries/${id}/give-up`);
});

test("a short Retry-After is followed at first, and does not set the pace of a long outage", async () => {
  hooks.answers.set("/soon", (response) => response.writeHead(503, { "retry-after": "1" }).end());
  const id = await start(await subscribe("soon"));
  await until("it has been retried", () => hooks.requests("/soon").length > 1);
  await engine.sql`update signalbox.delivery set retry_until = retry_until - interval '1 hour' where id = ${id}`;
  const { nextTryAt, cause } = await waiting(id);
  expect([cause, Date.parse(nextTryAt) < Date.now() + 15 * 60_000]).toEqual(["http-503", true]);
  await api.post(`/deliveries/${id}/give-up`);
});

test("a send whose last try, after its day, recorded nothing is not tried again", async () => {
  hooks.answers.set("/crash", 503);
  const id = await start(await subscribe("crash"));
  await waiting(id);
  // As a try leaves things that began after the day was over, and crashed its worker.
  await engine.sql`update signalbox.delivery set retry_until = now() - interval '1 hour' where id = ${id}`;
  await retry(id);
  expect(await ended(id)).toMatchObject({ state: "failed", cause: "send-failed" });
  expect(hooks.requests("/crash")).toHaveLength(1);
});

test("SMTP 451 is retried, without the address that got 550", async () => {
  mail.refusals.set("grey@example.com", 451).set("gone@example.com", 550);
  const to = "grey@example.com, gone@example.com, ann@example.com";
  const id = await start(await subscribe("grey", { type: "email", to }));
  expect((await waiting(id)).retryUntil).not.toBeNull();
  mail.refusals.delete("grey@example.com");
  await retry(id);
  expect(await ended(id)).toMatchObject({
    cause: "recipients-refused",
    accepted: ["ann@example.com", "grey@example.com"],
    refused: [{ address: "gone@example.com" }],
  });
  expect(mail.asked.filter((address) => /^(ann|gone)@/.test(address))).toHaveLength(2);
});

test("a receiver that answers 302 gets one copy, also if the job runs again", async () => {
  hooks.answers.set("/thanks", (response) => response.writeHead(302, { location: "/done" }).end());
  const failed = await run(await subscribe("thanks"));
  expect(failed).toMatchObject({ state: "failed", cause: "redirect" });
  // As a rescue leaves things when a node dies between the answer and the job's outcome.
  await transaction(engine.sql, async (tx) => {
    await tx`update signalbox.delivery set state = 'pending' where id = ${failed.id}`;
    return startDeliveries(tx, [failed.id]);
  });
  expect(await ended(failed.id)).toMatchObject({ cause: "redirect", error: failed.error });
  expect(hooks.requests("/thanks")).toHaveLength(1);
});

test("the finding is raised at the deadline while the retries go on, and offers to retry or give up", async () => {
  const findings = findingsApi(api);
  hooks.answers.set("/late", 503);
  const subscription = await subscribe("late", undefined, { deadline: "1s" });
  const id = await start(subscription);
  await waiting(id);
  const finding = await findings.raised("missed-deliveries", /^1 delivery of late .*being retried.*503/);
  expect(await api.get(`/deliveries/${id}`)).toMatchObject({ state: "pending", late: true });
  hooks.answers.delete("/late");
  await findings.apply(finding, "retry-deliveries");
  expect((await ended(id)).state).toBe("delivered");
  await findings.closed(finding);

  hooks.answers.set("/late", 503);
  const range = { from: "2020-06-01T00:00:00Z", to: "2022-06-01T00:00:00Z" };
  await api.post(`/subscriptions/${subscription.id}/backfill`, range);
  const again = await findings.raised("missed-deliveries", /^2 deliveries of late /);
  await findings.apply(again, "give-up-deliveries");
  await findings.closed(again);
  await until(
    "both have ended",
    async () => (await list({ subscription: "late", cause: "given-up" })).length === 2,
  );
  expect((await findings.open()).filter(({ cause }) => cause.includes("given-up"))).toEqual([]);
});

test("of two operators who give up at once one does, and the delivery can still be rerun", async () => {
  hooks.answers.set("/hopeless", 503);
  const id = await start(await subscribe("hopeless"));
  await waiting(id);
  const presses = await Promise.all([1, 2].map(() => api.request("POST", `/deliveries/${id}/give-up`)));
  expect(presses.map(({ status }) => status).sort()).toEqual([200, 409]);
  const [entry, ...others] = await audited("delivery.give-up", id);
  expect([entry.detail.cause, others]).toEqual(["http-503", []]);
  expect(await ended(id)).toMatchObject({
    state: "failed",
    cause: "given-up",
    error: expect.stringContaining(`Given up by ${entry.actor}. The receiver answered 503`),
  });
  hooks.answers.delete("/hopeless");
  expect((await rerun({ id })).state).toBe("delivered");
});

test("giving up cuts off a send that is under way", async () => {
  hooks.answers.set("/mute", () => {});
  const id = await start(await subscribe("mute"));
  await until("it is being sent", () => hooks.requests("/mute").length === 1);
  expect((await api.request("POST", `/deliveries/${id}/retry`)).status).toBe(409);
  await api.post(`/deliveries/${id}/give-up`);
  expect(await ended(id)).toMatchObject({ state: "failed", cause: "given-up" });
});

test("waiting to resend is no overlap", async () => {
  hooks.answers.set("/often", 503);
  const subscription = await subscribe("often", undefined, { skipOverlap: true });
  await waiting(await start(subscription));
  await engine.sql`update signalbox.subscription set next_due_at = date_trunc('second', now()) where id = ${subscription.id}`;
  const next = await until("the next has a record", async () =>
    (await list({ subscription: "often" })).find(({ origin }) => origin === "schedule"),
  );
  expect(next.state).toBe("pending");
  await waiting(next.id);
});

test("a backlog goes on past those that wait to resend, and the command line retries and gives up in bulk", async () => {
  hooks.answers.set("/dead", 503);
  const { id } = await subscribe("dead", webhook("/dead"), { cron: "0 0 * * *", paused: true });
  await api.post(`/subscriptions/${id}/backfill`, {
    from: "2020-01-01T00:00:00Z",
    to: "2020-01-13T00:00:00Z",
  });
  await until("all have been tried", () => hooks.requests("/dead").length === 12, 60_000);
  const all = await Promise.all((await list({ subscription: id })).map((each) => waiting(each.id)));
  const order = hooks.requests("/dead").map(({ headers }) => headers["signalbox-due-at"]);
  expect(order).toEqual(all.map(({ dueAt }) => dueAt).reverse());

  const cli = async (...words) =>
    (await runCli(["deliveries", ...words], { databaseUrl: engine.url })).output;
  expect(await cli("give-up", all[0].id)).toContain(`Gave up delivery ${all[0].id}`);
  const scope = ["--subscription", "dead", "--yes"];
  expect(await cli("give-up", ...scope, "--to", "2020-01-04T00:00:00Z")).toContain("Gave up 3 deliveries.");
  hooks.answers.delete("/dead");
  expect(await cli("retry", ...scope)).toContain("Retried 8 deliveries.");
  await Promise.all(all.map((each) => ended(each.id)));
  expect(hooks.accepted("/dead")).toHaveLength(8);
  expect((await api.get("/audit?action=bulk.retry")).items[0].detail.filter).toEqual({
    subscription: "dead",
  });
});
