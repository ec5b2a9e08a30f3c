import { afterAll, beforeAll, expect, test } from "vitest";
import { countJobs, findJobs } from "../../../test-support/jobs";
import { startReportDesk, type ReportDesk } from "../../../test-support/report-desk";
import { until } from "../../../test-support/until";
import { importFile } from "../api/import-file";
import { tellSteered } from "../model/receipts";

// The retries are counted here, so no day of retries keeps a delivery in time.

let desk: ReportDesk;
beforeAll(async () => {
  desk = await startReportDesk({ retries: 5, backoff: "1h" }, { schedules: [] });
});
afterAll(() => desk.stop());

const act = (id: string, verb: string, body?: object) => desk.api.post(`/subscriptions/${id}/${verb}`, body);

test("a short pause loses no report, even one that was late already", async () => {
  const { api, hooks, engine } = desk;
  hooks.answers.set("/late", 503);
  const { id } = await desk.subscribe("late");
  const delivery = await act(id, "run-now");
  await until("it waits for a retry", async () => (await api.get(`/deliveries/${delivery.id}`)).nextTryAt);
  await engine.sql`update signalbox.delivery set late_at = now() - interval '1 minute' where id = ${delivery.id}`;
  hooks.answers.delete("/late");

  await act(id, "pause");
  expect(await act(id, "resume")).toMatchObject({ resumedDeliveries: 1, missedDeliveries: 0 });
  expect((await desk.ended(delivery.id)).state).toBe("delivered");
  expect(hooks.accepted("/late")).toHaveLength(1);
});

test("a resume says once what it leaves missed", async () => {
  const { api, engine } = desk;
  const { id } = await desk.subscribe("backlog", undefined, { task: "report" });
  await engine.set("task", "report", "paused", true);
  await engine.obeyed((await api.get("/nodes")).items.map(({ name }: { name: string }) => name));
  await act(id, "backfill", { from: "2020-01-01T00:00:00Z", to: "2022-06-01T00:00:00Z" });
  expect(await act(id, "pause")).toMatchObject({ stoppedDeliveries: 3 });

  const resumed = await act(id, "resume");
  expect(tellSteered(resumed)).toMatch(/^3 deliveries that the pause stopped will not be sent unless rerun/);
  const [audited] = (await api.get("/audit?action=subscription.resume")).items;
  expect(audited.detail).toEqual({ name: "backlog", missedDeliveries: 3 });
  await act(id, "pause");
  expect(await act(id, "resume")).toMatchObject({ missedDeliveries: 0 });
  await engine.set("task", "report", "paused", undefined);
});

test("an import that pauses and resumes says what it did to the deliveries", async () => {
  const { api, hooks, engine } = desk;
  hooks.answers.set("/imported", 503);
  const delivery = await act((await desk.subscribe("imported")).id, "run-now");
  await until("it waits for a retry", async () => (await api.get(`/deliveries/${delivery.id}`)).nextTryAt);
  const setPaused = (paused: boolean) =>
    importFile(engine.sql, Buffer.from(`name,paused\nimported,${paused}\n`), { actor: "ops" });

  expect(await setPaused(true)).toMatchObject({ stoppedDeliveries: 1 });
  await engine.sql`update signalbox.delivery set resume_until = now() where id = ${delivery.id}`;
  expect(await setPaused(false)).toMatchObject({ resumedDeliveries: 0, missedDeliveries: 1 });
  const [audited] = (await api.get("/audit?action=subscription.import")).items;
  expect(audited.detail.message).toMatch(/1 delivery that the pause stopped will not be sent unless rerun/);
});

test("a run that is resumed under a new spread is late by its new start", async () => {
  const { sql } = desk.engine;
  const { id } = await desk.subscribe("spread", undefined, { spread: "1h" });
  await sql`update signalbox.subscription set next_due_at = date_trunc('second', now()) where id = ${id}`;
  await until("it has a job", () => countJobs(sql, { state: "live", name: "spread" }));
  await act(id, "pause");
  await desk.api.patch(`/subscriptions/${id}`, { spread: "1d" });
  await act(id, "resume");
  const [delivery] = await sql`select job_id, late_at from signalbox.delivery where subscription_id = ${id}`;
  const [job] = await findJobs(sql, { id: delivery.job_id });
  expect(delivery.late_at - job.runAt).toBe(15 * 60_000);
});

test("a paced rerun that began before the pause sends nothing during it, and the resume takes that up", async () => {
  const { api, hooks, engine } = desk;
  hooks.answers.set("/paced", 403);
  const subscription = await desk.subscribe("paced");
  const failed = [await desk.run(subscription), await desk.run(subscription)];
  hooks.answers.delete("/paced");
  const filter = { subscription: "paced" };
  const bulk = await api.post("/bulk", { target: "deliveries", action: "rerun", filter, perSecond: 0.01 });
  await until("the first has arrived", () => hooks.accepted("/paced").length === 1);

  await act(subscription.id, "pause");
  await engine.sql`update signalbox.bulk set per_second = 1000, next_at = now()`;
  await until("the rerun is done", async () => (await api.get(`/bulk/${bulk.id}`)).state === "done");
  const states = async (): Promise<string[]> =>
    (await Promise.all(failed.map(({ id }) => desk.ended(id)))).map(({ state }) => state).sort();
  expect(await states()).toEqual(["delivered", "missed"]);
  await act(subscription.id, "resume");
  expect(await states()).toEqual(["delivered", "delivered"]);
});
