// @module-tag slow
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { transaction } from "../../../db/connection";
import { dropExpiredHistory, lockJobs } from "../../engine/store";
import { makePartitions } from "../../engine/store/history/partitions";
import { findJobs } from "../../test-support/jobs";
import { createProject } from "../../test-support/project";
import { openStepsDesk, type StepsDesk } from "../../test-support/steps-desk";
import { until } from "../../test-support/until";
import { askUndo } from "./undo/start-undo";

const CONFIG = `
const tasks = {
  async order(p, { step }) {
    await step("charge", () => act(p, "charge"), { undo: () => act(p, "refund") });
    await step("ship", () => act(p, "ship"));
    if (p.sleeps) await step.sleep("nap", "1h");
  },
  async holds(_, { step }) {
    await step.sql("hold", (tx) => tx\`update orders set held = true\`, { undo: (_, tx) => tx\`update orders set held = false\` });
    throw new Error("No stock");
  },
  async sells(row, { step }) {
    const p = row.new?.p ?? row;
    await step("charge", () => act(p, "charge"), { undo: () => act(p, "refund") });
    await step.job("ship", "ships", p);
  },
  ships: (p) => act(p, "ship"),
  async late(p, { step }) {
    await act(p, "start");
    await step("charge", () => act(p, "charge"), { undo: () => act(p, "refund") });
    await step.sleep("nap", "1h");
  },
  stamps: (_, { step }) => step.sql("stamp", () => {}),
  seats: (_, { step }) => step.sql("seat", (tx) => tx\`insert into seat values (1)\`),
  tells: (p, ctx) => Promise.all(Array.from({ length: 30 }, (_, at) => ctx.step.sql("tell-" + at, async (_tx, { attempt }) => {
    await ctx.send(p.tag);
    await ctx.enqueue("told");
    if (attempt === 1) throw new Error("Rolled back");
  }, { retries: 1, backoff: 1 }))),
  told() {},
  async asks(p, { step }) {
    const ask = async () => (await act(p, "look up"), step("ask", () => act(p, "ask")));
    await Promise.all([step.receive("answer", { key: p.tag }), ask()]);
  },
  async counts(p, { step }) {
    for (let at = 0; !existsSync("freed-" + p.tag + "end"); at++) await step("s" + at, () => (note(p, at), delay(100)));
  },
  async report(p, { step, delivery }) {
    const rows = await step("query", () => act(p, "query", [delivery.dueAt]));
    await step.sleep("settle", 20);
    return rows;
  },
};
export default {
  lease: "6s",
  shutdownGrace: "6s",
  pools: { default: { workers: 4, burst: 0 } },
  deliveries: { file: { root: "reports" } },
  rules: [{ name: "Hold", table: "public.orders", on: ["update"], task: "holds" },
    { name: "Sell", table: "public.sale", on: ["insert"], task: "sells" },
    { name: "Stamp", table: "public.stamp", on: ["insert"], when: "before", task: "stamps" }],
  tasks: Object.entries(tasks).map(([name, run]) => ({ name, run, retries: 0 })),
};`;

let desk: StepsDesk;
beforeAll(async () => {
  const schema = `create table orders (id int primary key, held boolean); insert into orders values (1);
    create table sale (id serial primary key, p jsonb); create table stamp (id int primary key);
    create table seat (n int unique deferrable initially deferred)`;
  desk = await openStepsDesk(CONFIG, schema);
});
afterAll(() => desk.stop());

async function expire(id) {
  const longAgo = new Date("2020-01-01T12:00Z");
  await makePartitions(desk.sql, [longAgo.getTime()]);
  await desk.sql`update signalbox.job_history set finished_at = ${longAgo} where id = ${id}`;
  await dropExpiredHistory(desk.sql, { completed: 864e5, failed: 864e5, deliveries: 864e5 });
}

const stepsLeft = async (id) =>
  (
    await desk.sql`
  select from signalbox.step where job_id = ${id} union all select from signalbox.step_job where job_id = ${id}`
  ).length;

test("the writes of an undo do not fire its job's rule again", async () => {
  await desk.sql`update orders set held = null`;
  const [{ id }] = await until("it has failed", async () => {
    const jobs = await findJobs(desk.sql, { task: "holds", state: "failed" });
    return jobs.length > 0 && jobs;
  });
  expect((await desk.undone(id)).state).toBe("completed");
  expect(await findJobs(desk.sql, { task: "holds" })).toHaveLength(1);
});

describe("a rule that is stopped", () => {
  async function sell(tag, how) {
    await desk.sql`insert into sale (p) values (${JSON.stringify({ tag, ...how })}::text::jsonb)`;
    const did = () => desk.project.read(`did-${tag}`).trim().split("\n");
    await until("it is at its gate", () => did().includes(how.gated[0]));
    const { id } = (await findJobs(desk.sql, { task: "sells" })).findLast(
      ({ payload }) => payload.new?.p.tag === tag,
    );
    return { id, did, free: () => desk.project.write({ [`freed-${tag}${how.gated[0]}`]: "" }) };
  }
  async function killChild({ id }, options) {
    const { jobId } = await desk.stepIs(id, "ship", "waiting");
    await Promise.all([desk.job(id, "parked"), desk.job(jobId, "running")]);
    await desk.api.post("/rules/Sell/deactivate", { kill: true, ...options });
    await desk.job(jobId, "killed");
  }

  test("under a hold has the parent wait for the rerun of its killed child", async () => {
    const sale = await sell("held", { gated: ["ship"] });
    await killChild(sale, { hold: true });
    sale.free();
    await desk.api.post("/rules/Sell/activate", { rerun: true });
    expect([(await desk.job(sale.id)).state, sale.did()]).toEqual(["completed", ["charge", "ship", "ship"]]);
  });

  test("with no hold has the undone parent rerun for its killed child", async () => {
    const sale = await sell("off", { gated: ["ship"] });
    await killChild(sale, {});
    await desk.undone(sale.id);
    sale.free();
    await desk.api.post("/rules/Sell/activate", { rerun: true });
    await desk.job((await desk.box.getJob(sale.id)).rerunId, "completed");
    expect(sale.did()).toEqual(["charge", "ship", "refund", "charge", "ship"]);
  });

  test("lets an undo finish", async () => {
    const sale = await sell("undoing", { broken: ["ship"], gated: ["refund"] });
    await desk.job((await desk.api.get(`/jobs/${sale.id}/undo`)).jobId, "running");
    expect(await desk.api.get("/rules/Sell/impact")).toMatchObject({ running: 0 });
    await desk.api.post("/rules/Sell/deactivate", { kill: true, purge: true });
    sale.free();
    expect((await desk.undone(sale.id)).state).toBe("completed");
  });
});

test("a sync rule is told that it cannot have steps", async () => {
  await expect(desk.box.write({ table: "stamp", op: "insert", values: { id: 1 } })).rejects.toThrow(
    "cannot use ctx.step",
  );
});

test("a bulk rerun skips the child of an undone job, and its group of failures says why", async () => {
  const order = await desk.start("sells", { broken: ["ship"] });
  await desk.undone(order.id);
  const { jobId } = await desk.stepIs(order.id, "ship", "failed");
  const preview = await desk.api.post("/bulk", {
    target: "jobs",
    action: "rerun",
    filter: { ids: [jobId] },
    dryRun: true,
  });
  expect([preview.fitting, JSON.stringify(preview.skips)]).toEqual([
    0,
    expect.stringContaining("failed parents"),
  ]);
  expect(JSON.stringify(await desk.api.get("/jobs/failures?task=ships"))).toContain("failed parents");
});

test("a rerun straight after a kill goes on with the child that the kill has yet to reach", async () => {
  const order = await desk.start("sells", { gated: ["ship"] });
  await desk.job((await desk.stepIs(order.id, "ship", "waiting")).jobId, "running");
  await desk.job(order.id, "parked");
  await desk.api.post(`/jobs/${order.id}/kill`, {});
  const { id } = await desk.api.post(`/jobs/${order.id}/rerun`, {});
  await until("it ships again", () => order.did().length === 3);
  order.free("ship");
  expect([(await desk.job(id)).state, order.did()]).toEqual(["completed", ["charge", "ship", "ship"]]);
});

test("an undo that was asked for before the first step covers the steps that finish before the stop", async () => {
  const job = await desk.start("late", { gated: ["start"] });
  await desk.job(job.id, "running");
  await transaction(desk.sql, async (tx) => {
    await lockJobs(tx, { id: job.id }, ["id"]);
    await askUndo(tx, [job.id], "test");
  });
  job.free("start");
  await desk.job(job.id, "parked");
  await desk.kill(job.id);
  await desk.undone(job.id);
  expect(job.did().slice(-1)).toEqual(["refund"]);
});

test("a step.sql whose commit waits holds up no other job's steps", async () => {
  const id = await desk.sql.begin(async (tx) => {
    await tx`insert into seat values (1)`;
    const waiting = await desk.box.enqueue("seats");
    await desk.job(waiting, "running");
    const other = await desk.start("order", { gated: ["ship"] });
    await desk.stepIs(other.id, "ship", "running");
    other.free("ship");
    expect((await desk.job(other.id)).state).toBe("completed");
    await tx`delete from seat`;
    return waiting;
  });
  expect((await desk.job(id)).state).toBe("completed");
});

test("ctx.send and ctx.enqueue inside a step.sql commit with it", async () => {
  const { id, tag } = await desk.start("tells");
  expect((await desk.job(id)).state).toBe("completed");
  expect((await desk.api.get(`/messages?key=${tag}`)).items).toHaveLength(30);
  expect(await findJobs(desk.sql, { task: "told" })).toHaveLength(30);
});

test("a report is rendered in steps, and delivered", async () => {
  const destination = { type: "file", path: "report.json" };
  const id = await desk.box.subscriptions.upsert({
    name: "Report",
    cron: "0 0 29 2 *",
    task: "report",
    params: { tag: "report" },
    destination,
  });
  await desk.api.post(`/subscriptions/${id}/run-now`);
  const report = await until("it is delivered", () => desk.project.read("reports/report.json"));
  expect([JSON.parse(report), desk.project.read("did-report")]).toEqual([
    [expect.stringMatching(/Z$/)],
    "query\n",
  ]);
});

describe("retention", () => {
  test("takes a job's steps with it. Once its rerun has gone, only a fresh rerun is possible", async () => {
    const order = await desk.start("order", { broken: ["ship"] });
    await desk.undone(order.id);
    order.free("ship");
    const rerun = await desk.job((await desk.api.post(`/jobs/${order.id}/rerun`, {})).id);
    await expire(rerun.id);
    expect([await stepsLeft(rerun.id), await stepsLeft(order.id)]).toEqual([0, 4]);
    expect((await desk.api.get(`/jobs/${order.id}/rerun`)).possible).toBe(false);
    await expect(desk.api.post(`/jobs/${order.id}/rerun`, {})).rejects.toThrow("Only a fresh rerun");
    expect((await desk.job((await desk.api.post(`/jobs/${order.id}/rerun`, { fresh: true })).id)).state).toBe(
      "completed",
    );
  });

  test("leaves the steps of a job whose undo is under way, until the undo's job goes", async () => {
    const order = await desk.start("order", { sleeps: true, gated: ["refund"] });
    await desk.job(order.id, "parked");
    await desk.api.post(`/jobs/${order.id}/cancel`, { undo: true });
    await until("it refunds", () => order.did().includes("refund"));
    const { jobId } = await desk.api.get(`/jobs/${order.id}/undo`);
    const rerun = await desk.api.post(`/jobs/${order.id}/rerun`, {});
    await expire(order.id);
    order.free("refund");
    await desk.stepIs(rerun.id, "nap", "waiting");
    await expire(jobId);
    expect(await stepsLeft(order.id)).toBe(0);
  });
});

test("a node of another application leaves an undo to one that has the task", async () => {
  const project = createProject(`export default { lease: "6s", tasks: [{ name: "other", run() {} }] };`);
  const other = await desk.startNode({ name: "other", project });
  const orders = await Promise.all(
    Array.from({ length: 12 }, () => desk.start("order", { broken: ["ship"] })),
  );
  const undos = await Promise.all(orders.map(({ id }) => desk.undone(id)));
  await other.stop();
  expect(undos.flatMap(({ attempts }) => attempts.filter(({ error }) => error))).toEqual([]);
});

test("a shutdown cuts no step short, and strands no job that parked beside other code", async () => {
  const [counts, asks] = [await desk.start("counts"), await desk.start("asks", { gated: ["look up"] })];
  await desk.job(asks.id, "parked");
  await desk.stepIs(counts.id, "s1", "completed");
  await desk.node.stop();
  asks.free("look up");
  expect((await desk.box.getJob(counts.id)).attempts.map(({ outcome }) => outcome)).toEqual(["continued"]);

  await desk.box.send(asks.tag);
  for (const { id } of [counts, asks]) expect((await desk.box.getJob(id)).waitingFor.reason).toBe("no-node");
  await desk.sql`delete from signalbox.message where key = ${asks.tag}`;

  const rechecks =
    await desk.sql`update signalbox.step_wake set at = now() where recheck and job_id = ${asks.id}`;
  expect(rechecks.count).toBe(1);
  const before = counts.did().length;
  desk.node = await desk.startNode();
  await until("it counts on", () => counts.did().length > before);
  counts.free("end");
  await desk.job(counts.id);
  expect(counts.did()).toEqual(counts.did().map((_, at) => String(at)));
  await desk.stepIs(asks.id, "ask", "completed");
});
