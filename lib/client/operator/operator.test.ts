import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { features } from "../../features";
import { operatedFeatures } from "../../features/operated";
import { loadParts } from "../../runtime/feature";
import { routeNamed } from "../../server/call-locally";
import { loadRoutes } from "../../server/routes";
import { createTestDatabase } from "../../test-support/database";
import { createEngine, type Engine } from "../../test-support/engine";
import { countStates } from "../../test-support/jobs";
import { startLocalConsole } from "../../test-support/local-console";
import { until } from "../../test-support/until";
import { createClient } from "../create-client";
import { OPERATOR_ROUTES } from "./route-names";
import type { Operator } from "./types";

let engine: Engine;
let ada: Operator;

beforeAll(async () => {
  engine = await createEngine(`export default { redact: ["card"], tasks: [
    { name: "echo", run: (payload) => payload },
    { name: "mail", queue: "mail", run() {} },
    { name: "hang", run: () => new Promise(() => setInterval(() => {}, 1000)) },
    { name: "fail", retries: 0, run() { throw new Error("Nobody called https://ops.example/api/v1/callbacks/${"x9".repeat(21)}y"); } },
  ] };`);
  await engine.startNode();
  ada = engine.box.operator({ actor: "ada@example.com" });
});
afterAll(() => engine.stop());

const auditOf = (target: string) =>
  engine.sql`select actor, action from signalbox.audit where target = ${target} order by id`;

test("a kill and a rerun are audited under the actor", async () => {
  const id = await engine.box.enqueue("hang");
  await engine.job(id, "running");
  await ada.call("POST /jobs/:id/kill", { params: { id } });
  await engine.job(id, "killed");
  const rerun = await ada.call("POST /jobs/:id/rerun", { params: { id } });
  await engine.job(rerun.id, "running");
  await engine.box.operator({ actor: "admin" }).call("POST /jobs/:id/kill", { params: rerun });

  expect(await auditOf(id)).toEqual([
    { actor: "ada@example.com", action: "job.kill" },
    { actor: "ada@example.com", action: "job.rerun" },
  ]);
  expect(await auditOf(rerun.id)).toEqual([{ actor: "user:admin", action: "job.kill" }]);
});

test("a paused queue holds its jobs until it is resumed", async () => {
  const params = { name: "mail" };
  expect(await ada.call("PATCH /queues/:name", { params, body: { paused: true } })).toMatchObject({
    paused: true,
    pausedChange: { by: "ada@example.com" },
  });
  await engine.obeyed((await engine.sql`select name from signalbox.node`).map(({ name }) => name));
  const id = await engine.box.enqueue("mail");
  expect((await ada.call("GET /jobs/:id", { params: { id } })).state).toBe("ready");
  await ada.call("PATCH /queues/:name", { params, body: { paused: false } });
  await engine.job(id, "completed");
  expect((await auditOf("mail")).map(({ action }) => action)).toEqual(["queue.pause", "queue.resume"]);
});

test("replies are those of HTTP, with secrets redacted and not to be searched for", async () => {
  const { id } = await engine.run("echo", { order: "A-77123", card: "4111-1111", password: "hunter2" });
  const [finding] = await engine.sql`
    insert into signalbox.finding (cause, kind, severity, subject, summary, evidence, remedies, explains, applied, opened_at, seen_at, closed_at)
    values ('old', 'failing-task', 'critical', '{"type":"task","name":"old"}', 'It failed', '{"facts":[],"links":[]}',
      '[]', '[]', '[]', now() - interval '2 days', now() - interval '1 day', now() - interval '1 day') returning id`;
  const { api, stop } = await startLocalConsole(engine.url);
  onTestFinished(stop);

  const job = await ada.call("GET /jobs/:id", { params: { id } });
  expect(job).toEqual(await api.get(`/jobs/${id}`));
  expect(JSON.stringify(job)).toContain("A-77123");
  expect(JSON.stringify(job)).not.toMatch(/4111-1111|hunter2/);
  const found = await ada.call("GET /jobs", { query: { q: "a-77123", state: ["completed", "failed"] } });
  expect(found.items).toMatchObject([{ id }]);
  expect(found.items).toEqual((await api.get("/jobs?q=a-77123")).items);
  expect((await ada.call("GET /jobs", { query: { q: "hunter2" } })).items).toEqual([]);

  const closed = await ada.call("GET /findings", { query: { state: "closed" } });
  expect(closed.items).toContainEqual(await api.get(`/findings/${finding.id}`));
});

test("a viewer changes nothing, and is not shown a callback's token", async () => {
  const params = { id: (await engine.run("fail")).id };
  const viewer = engine.box.operator({ actor: "grace", role: "viewer" });
  await expect(viewer.call("POST /jobs/:id/rerun", { params })).rejects.toMatchObject({ code: "forbidden" });
  expect(JSON.stringify(await viewer.call("GET /jobs/:id", { params }))).not.toContain("/x9");
  expect(JSON.stringify(await ada.call("GET /jobs/:id", { params }))).toContain("/x9");
});

test("a bulk action keeps to its plan, and is carried out with no console", async () => {
  const { url, sql, drop } = await createTestDatabase();
  const box = createClient({ databaseUrl: url });
  onTestFinished(() => box.close().then(drop));
  const { call } = box.operator({ actor: "ada" });
  const body = { target: "jobs", action: "cancel", filter: { task: "later" } } as const;

  for (const round of [1, 2]) {
    await box.enqueueMany(Array.from({ length: 1200 }, () => ({ task: "later" })));
    const preview = await call("POST /bulk", { body: { ...body, dryRun: true } });
    await box.enqueue("later");
    const { id } = await call("POST /bulk", { body: { ...body, plan: preview.plan } });
    await until(
      "it is done",
      async () => (await sql`select from signalbox.bulk where state = 'done'`).length === round,
    );
    expect(await call("GET /bulk/:id", { params: { id } })).toMatchObject({ actor: "ada", later: 1 });
    expect(await countStates(sql)).toEqual({ cancelled: 1201 * round - 1, ready: 1 });
  }
});

test("there is no operator without an actor", () => {
  for (const options of [undefined, {}, { actor: null }, { actor: " " }, { actor: "a\0" }])
    expect(() => engine.box.operator(options)).toThrow(/^actor: /);
  expect(() => engine.box.operator({ actor: "ada", role: "admin" })).toThrow(/^role: /);
});

test.each([
  ["GET /job", {}, "not_found", 'Did you mean "GET /jobs"?'],
  ["POST /callbacks/:token", { params: { token: "x" } }, "not_found", "The client has no route"],
  ["GET /jobs", { state: "failed" }, "invalid", 'unknown key "state"'],
  ["GET /jobs", { query: { stat: "failed" } }, "invalid", 'Did you mean "state"?'],
  ["GET /jobs/:id", {}, "invalid", "id: "],
  ["GET /jobs/:id", { params: { id: "999999" } }, "not_found", "999999"],
  ["POST /jobs", { body: { task: "echo", payload: 1n } }, "invalid", "body: cannot be written as JSON"],
])("%s refuses %o", async (name, input, code, message) => {
  await expect(ada.call(name, input)).rejects.toMatchObject({
    code,
    message: expect.stringContaining(message),
  });
});

test("a close lets a call finish", async () => {
  const box = createClient({ databaseUrl: engine.url });
  const [tasks] = await Promise.all([box.operator({ actor: "ada" }).call("GET /tasks"), box.close()]);
  expect(tasks.items).toHaveLength(4);
});

test("the client has every feature's parts for its routes, as a console does", async () => {
  for (const part of ["reruns", "jobSteps", "syncWrites", "bulkTarget", "leftovers", "holds"] as const)
    expect(await loadParts(operatedFeatures, part), part).toEqual(await loadParts(features, part));
  const served = await loadRoutes(features);
  expect(OPERATOR_ROUTES.filter((name) => !routeNamed(served, name))).toEqual([]);
});
