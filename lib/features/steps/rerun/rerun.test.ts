import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createApiClient } from "../../../test-support/api-client";
import { openStepsDesk, type StepsDesk } from "../../../test-support/steps-desk";
import { until } from "../../../test-support/until";

const CONFIG = `
const tasks = {
  async diamond(p, { step }) {
    const one = (name) => step(name, ({ key }) => (note({ tag: p.tag + name }, key), act(p, name)));
    await one("top");
    await Promise.all([one("left"), one("right")]);
    await one("bottom");
  },
  async nightly(p, { step }) {
    const parts = await Promise.all(["a", "b"].map((name) => step.job(name, "part", { ...p, name })));
    return await step("sum", () => act(p, "sum", parts));
  },
  async part(p, { step }) {
    await step("read", () => act(p, "read " + p.name));
    return await step("write", () => act(p, "write " + p.name, p.name));
  },
  async fallback(p, { step }) {
    await step("card", () => act(p, "card")).catch(() => step("invoice", () => act(p, "invoice")));
    await step("ship", () => act(p, "ship"));
  },
  async batch(p, { step }) {
    let failed = 0;
    for (const name of ["a", "b", "c"]) await step(name, () => act(p, name)).catch(() => (failed += 1));
    if (failed > 0) throw new Error("Some have failed");
  },
  async asks(p, ctx) {
    if (ctx.resumed) throw new Error("Nobody answered");
    await ctx.step("charge", () => act(p, "charge"));
    return ctx.waitFor(await ctx.step("ask", async () => act(p, "ask", await ctx.callback())), { timeout: 1 });
  },
  async wide(p, { step }) {
    const squares = await Promise.all(Array.from({ length: p.count }, (_, at) => step.job("n" + at, "square", at)));
    return squares.reduce((sum, each) => sum + each);
  },
  square: (number) => number ** 2,
  keyed: (p, { step }) => step("only", () => act(p, "only " + p.version)),
};
export default {
  lease: "6s",
  pools: { default: { workers: 3, burst: 0 } },
  tasks: [
    ...Object.entries(tasks).map(([name, run]) => ({ name, run, retries: 0 })),
    { name: "replaced", backoff: "1h", run: async (p, ctx) => (await tasks.keyed(p, ctx), act(p, "after")) },
  ],
};`;

let desk: StepsDesk;
beforeAll(async () => void (desk = await openStepsDesk(CONFIG)));
afterAll(() => desk.stop());

async function ended(task, payload = {}) {
  const started = await desk.start(task, payload);
  await desk.job(started.id);
  return started;
}

/** The rerun, and what it has done. */
async function rerun({ id, did }, body = {}) {
  const before = did().length;
  const job = await desk.job((await desk.api.post(`/jobs/${id}/rerun`, body)).id);
  return { ...job, did, ran: did().slice(before) };
}

const keysOf = ({ tag }, name) => new Set(desk.project.read(`did-${tag}${name}`).trim().split("\n")).size;

describe.concurrent("a rerun", () => {
  test("keeps the finished steps, says so first, and keeps the failed one's key", async () => {
    const job = await ended("diamond", { broken: ["left"] });
    expect(await desk.api.get(`/jobs/${job.id}/rerun`)).toMatchObject({
      message: expect.stringContaining("It keeps 2 steps (top and right). It runs 1 step (left) again."),
      steps: { kept: { names: ["top", "right"] }, again: { names: ["left"] } },
    });
    job.free("left");
    const again = await rerun(job);
    expect([again.state, again.ran, keysOf(job, "left")]).toEqual(["completed", ["left", "bottom"], 1]);
    expect((await desk.steps(again.id)).map(({ keptFrom }) => keptFrom)).toEqual([
      job.id,
      null,
      job.id,
      null,
    ]);
  });

  test("from a step runs that and the later ones under new keys, but none beside it, however often", async () => {
    const job = await ended("diamond");
    const second = await rerun(job, { fromStep: "left" });
    expect([second.ran, keysOf(job, "left"), keysOf(job, "bottom")]).toEqual([["left", "bottom"], 2, 2]);
    const third = await rerun(second, { fromStep: "right" });
    expect(third.ran).toEqual(["right", "bottom"]);
    expect((await rerun(third, { fromStep: "top" })).ran).toEqual(["top", "left", "right", "bottom"]);
  });

  test("that is fresh runs every step, and one of an older job goes on from the latest", async () => {
    const job = await ended("diamond", { broken: ["left", "bottom"] });
    job.free("left");
    expect((await rerun(job)).ran).toEqual(["left", "bottom"]);
    expect((await rerun(job)).ran).toEqual(["bottom"]);
    expect((await rerun(job, { fresh: true })).ran).toEqual(["top", "left", "right", "bottom"]);
  });

  test("from a step that the job lacks is refused", async () => {
    const { id } = await ended("diamond");
    await expect(desk.api.post(`/jobs/${id}/rerun`, { fromStep: "lefft" })).rejects.toThrow(
      /400.*no step .*lefft.*Did you mean .*left/,
    );
    await expect(desk.api.post(`/jobs/${id}/rerun`, { fromStep: "left", fresh: true })).rejects.toThrow(
      "cannot go with fromStep",
    );
    expect((await desk.box.getJob(id)).rerunId).toBeNull();
  });

  test("of all that match goes from the step, and skips the jobs without it", async () => {
    const jobs = await Promise.all([
      ended("diamond", { broken: ["bottom"] }),
      ended("diamond", { broken: ["top"] }),
    ]);
    jobs[0].free("bottom");
    const body = {
      target: "jobs",
      action: "rerun",
      filter: { ids: jobs.map(({ id }) => id) },
      options: { fromStep: "right" },
    };
    expect(await desk.api.post("/bulk", { ...body, dryRun: true })).toMatchObject({ fitting: 1 });
    await desk.api.post("/bulk", body);
    await desk.job(await until("it is rerun", async () => (await desk.box.getJob(jobs[0].id)).rerunId));
    expect([jobs[0].did().slice(4), jobs[1].did()]).toEqual([["right", "bottom"], ["top"]]);
  });

  test("does not retry a step whose failure the handler has dealt with", async () => {
    const job = await ended("fallback", { broken: ["card", "ship"] });
    job.free("card");
    job.free("ship");
    expect((await rerun(job)).ran).toEqual(["ship"]);
  });

  test("retries the caught failures of a job that has failed by an error of its own", async () => {
    const job = await ended("batch", { broken: ["a"] });
    job.free("a");
    expect(await rerun(job)).toMatchObject({ state: "completed", ran: ["a"] });
  });

  test("repeats a step that gave out a callback, whose URL no viewer sees", async () => {
    const job = await ended("asks");
    expect(await rerun(job)).toMatchObject({ error: { message: "Nobody answered" }, ran: ["ask"] });
    const { token } = await desk.api.post("/tokens", { name: "viewer", role: "viewer" });
    const { items } = await createApiClient(desk.consoleUrl, token).get(`/jobs/${job.id}/steps`);
    expect(items[1].result).toEqual({
      token: "[redacted]",
      url: expect.stringMatching(/callbacks\/\[redacted]$/),
    });
  });

  test("resumes a failed child at its own failed step, and takes over one that still runs", async () => {
    const job = await ended("nightly", { broken: ["write a"], gated: ["write b"] });
    await until("b writes", () => job.did().includes("write b"));
    job.free("write a");
    const { id } = await desk.api.post(`/jobs/${job.id}/rerun`, {});
    await desk.stepIs(id, "a", "completed");
    job.free("write b");
    expect((await desk.job(id)).result).toEqual(["a", "b"]);
    expect(job.did().sort()).toEqual(["read a", "read b", "sum", "write a", "write a", "write b"]);
  });

  test("takes the result of a child that an operator has rerun", async () => {
    const job = await ended("nightly", { broken: ["write a"] });
    await desk.stepIs(job.id, "b", "completed");
    job.free("write a");
    await rerun({ ...job, id: (await desk.stepIs(job.id, "a", "failed")).jobId });
    expect(await rerun(job)).toMatchObject({ result: ["a", "b"], ran: ["sum"] });
  });

  test("is one job, whoever presses at once", async () => {
    const job = await ended("diamond", { broken: ["left"], gated: ["bottom"] });
    job.free("left");
    const ids = await Promise.all(
      [0, 1, 2].map(async () => (await desk.api.post(`/jobs/${job.id}/rerun`, {})).id),
    );
    job.free("bottom");
    await desk.job(ids[0]);
    expect([new Set(ids).size, job.did().slice(3)]).toEqual([1, ["left", "bottom"]]);
  });
});

test("a job gathers the results of 1,200 children, and lists its steps by pages", async () => {
  const { id } = await ended("wide", { count: 1200 });
  expect((await desk.box.getJob(id)).result).toBe((1199 * 1200 * 2399) / 6);
  const { nextCursor } = await desk.api.get(`/jobs/${id}/steps`);
  const { items } = await desk.api.get(`/jobs/${id}/steps?cursor=${nextCursor}`);
  expect([items.length, items[0].name]).toEqual([200, "n1000"]);
});

test("an enqueue does not replace the payload of a job that has finished a step", async () => {
  const enqueue = (version) =>
    desk.box.enqueue("replaced", { tag: "r", version, broken: ["after"] }, { key: "k", keyMode: "replace" });
  const id = await enqueue(1);
  await until(
    "it waits for its retry",
    async () => (await desk.box.getJob(id)).waitingFor?.reason === "backoff",
  );
  expect(await enqueue(2)).not.toBe(id);
});
