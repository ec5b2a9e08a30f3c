import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { createEngine } from "../../test-support/engine";
import { RECORDING } from "../../test-support/handler-records";
import { removeJobs, untilNoJobIsLive } from "../../test-support/jobs";
import { startLocalConsole } from "../../test-support/local-console";

// Fan-outs whose parent is a rule's job, or a schedule's.

const CONFIG = `${RECORDING}
export default {
  pools: { default: { workers: 1, burst: 0, jobsPerWorker: 10 } },
  tasks: [
    { name: "roll-out", run: ({ new: row }, ctx) =>
        ctx.fanOut({ targets: [1, 2, 3], stages: row.stages, maxParallel: 2, onSettled: "touch" }) },
    { name: "inner", run: (_, ctx) => ctx.fanOut({ targets: [1], stages: ["touch"] }) },
    { name: "touch", async run(_, ctx) { await ctx.sql\`update release set touches = touches + 1\`; } },
    { name: "gate", run: gated(50) },
    { name: "nightly", run: (_, ctx) => ctx.fanOut({ targets: [1, 2, 3], stages: ["patch"] }) },
    { name: "patch", retries: 0, run({ target }) { if (target === 2 && !existsSync("mended")) throw new Error("down"); } },
  ],
  schedules: [{ name: "Nightly", cron: "0 0 1 1 *", timezone: "UTC", task: "nightly", payload: {} }],
  rules: [{ name: "Roll out", table: "release", on: ["insert", "update"], task: "roll-out" }],
};`;

let engine, server, api, sql;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  ({ sql } = engine);
  await sql`create table release (stages text[], touches integer not null default 0)`;
  [server] = await Promise.all([startLocalConsole(engine.url), engine.startNode()]);
  ({ api } = server);
});
beforeEach(() => Promise.all([sql`truncate release`, removeJobs(sql, { state: "finished" })]));
afterAll(async () => {
  await server.stop();
  await engine.stop();
});

const touches = async () => (await sql`select touches from release`)[0].touches;
const parents = async () => (await api.get("/jobs?task=roll-out")).items.map((job) => job.state);

test("the writes of a rule's work items and onSettled do not fire it again", async () => {
  await sql`insert into release (stages) values ('{touch,inner}')`;
  await engine.drain();
  expect(await touches()).toBe(7);
  expect(await parents()).toEqual(["completed"]);
});

test("deactivating a rule kills its running items and holds the rest", async () => {
  await sql`insert into release (stages) values ('{gate}')`;
  await engine.statesAre("gate", { running: 2 });
  await api.post("/rules/Roll%20out/deactivate", { kill: true, hold: true });
  await engine.statesAre("gate", { scheduled: 1 });
  await api.post("/rules/Roll%20out/activate", {});
  await engine.drain();
  expect(await parents()).toEqual(["failed"]);
  expect(await touches()).toBe(1);
});

test("a purge ends the items through their parent, which alone is offered for a rerun", async () => {
  await sql`insert into release (stages) values ('{gate}')`;
  await engine.statesAre("gate", { running: 2 });
  await api.post("/rules/Roll%20out/deactivate", { kill: true, purge: true });
  await untilNoJobIsLive(sql);
  expect(await parents()).toEqual(["cancelled"]);
  expect(await api.get("/rules/Roll%20out/impact")).toMatchObject({ killed: 0, cancelled: 1 });
  await api.post("/rules/Roll%20out/activate", {});
});

test("the failed targets of a schedule's job can be rerun, once", async () => {
  const [schedule] = await sql`select id from signalbox.subscription where name = 'Nightly'`;
  const { jobId } = await api.post(`/subscriptions/${schedule.id}/run-now`);
  expect(await engine.job(jobId)).toMatchObject({ state: "failed", result: { failed: 1 } });
  engine.project.write({ mended: "" });
  const { id } = await api.post(`/jobs/${jobId}/rerun-failed`);
  expect(await engine.job(id)).toMatchObject({ state: "completed", result: { total: 1, completed: 1 } });
  expect(await api.post(`/jobs/${jobId}/rerun-failed`)).toMatchObject({ id });
});
