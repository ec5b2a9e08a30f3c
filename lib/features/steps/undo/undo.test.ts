import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { findingsApi } from "../../../test-support/findings-api";
import { openStepsDesk, type StepsDesk } from "../../../test-support/steps-desk";
import { until } from "../../../test-support/until";

const CONFIG = `
const quickly = { backoff: 1, retries: 0 };
async function order(p, { step, job }) {
  try {
    const charge = await step("charge", ({ key }) => act(p, "charge", key), {
      ...quickly,
      async undo(result) {
        if (p.crashes && first(p, "crash")) process.kill(process.pid, "SIGKILL");
        await act(p, result === charge ? "refund" : "refund of another charge");
      },
    });
    await step.sql("reserve", (tx) => tx\`insert into held values (\${p.tag}) returning tag\`, {
      undo: ([{ tag }], tx) => tx\`delete from held where tag = \${tag}\`.then(() => act(p, "release")),
    });
    await step("mail", () => act(p, "mail", job.id));
    if (p.child) await step.job("label", "label", p, { undo: (label) => act(p, "void " + label) });
    if (p.sleeps) await step.sleep("nap", "1h");
    await step("ship", () => act(p, "ship"));
  } finally {
    if (p.cleansUp) note(p, "finally");
  }
}
const tasks = {
  order,
  reported: order,
  async label(p, { step }) {
    await step("buy", () => act(p, "buy"), { undo: () => act(p, "return") });
    if (p.childSleeps) await step.sleep("nap", "1h");
    return await step("print", () => act(p, "print", "L1"));
  },
  async changes(p, { step }) {
    const isDeployed = existsSync("freed-" + p.tag + "deploy") && !existsSync("freed-" + p.tag + "rollback");
    if (isDeployed) await step("check", () => act(p, "check"));
    await step("book", () => act(p, "book"), { undo: () => act(p, "unbook") });
    await step.sleep("nap", "1h");
  },
  async exits(p, { step }) {
    await step("charge", () => "x".repeat(2 ** 20 - 2));
    await step("book", () => "y".repeat(9), { undo: (seat) => note(p, "unbook " + seat) });
    note(p, "after");
    process.exit(1);
  },
  async names(p, { step }) {
    const seat = await step("book", () => "7A", { undo: () => note(p, "unbook " + seat) });
    const row = await step.sql("hold", () => p.tag, {
      undo: (_, tx) => tx\`insert into held values (\${p.tag})\`.then(() => note(p, row === p.tag)),
    });
    throw new Error("full");
  },
  async assigns(p, { step }) {
    let seat;
    seat = await step("book", () => "7A", { undo: p.hasKey ? (_, { key }) => note(p, seat.length) : () => note(p, seat?.length) });
    throw new Error("full");
  },
  async approves(p, ctx) {
    if (ctx.resumed) {
      await ctx.step("pack", () => {}, { undo: () => note(p, "unpack") });
      throw new Error("refused");
    }
    await ctx.step("book", () => {}, { undo: () => note(p, "unbook") });
    return ctx.waitFor(await ctx.callback(), { timeout: 1 });
  },
  async sibling(p, { step }) {
    await step("book", () => {}, { undo: () => note(p, "unbook") });
    await Promise.all([step.job("label", "label", p), step("ship", () => act(p, "ship"))]);
  },
  async both(p, { step }) {
    await Promise.all([
      step.job("label", "label", p, { undo: (label) => act(p, "void " + label) }),
      step("ship", () => act(p, "ship")),
    ]);
  },
};
export default {
  lease: "6s",
  pools: { default: { workers: 4, burst: 0 } },
  tasks: Object.entries(tasks).map(([name, run]) => ({ name, run, backoff: 1, retries: 1 })),
};`;

let desk: StepsDesk;
beforeAll(async () => {
  desk = await openStepsDesk(CONFIG);
  await desk.sql`create table held (tag text)`;
});
afterAll(() => desk.stop());

const held = async ({ tag }) => (await desk.sql`select from held where tag = ${tag}`).length;
const resultOf = async (id, name) => (await desk.steps(id)).find((step) => step.name === name).result;

describe.concurrent("an undo", () => {
  test("runs after the last retry, in reverse order, and a rerun repeats just what was undone", async () => {
    const order = await desk.start("order", { broken: ["ship"], child: true });
    expect((await desk.undone(order.id)).state).toBe("completed");
    expect(order.did()).toEqual([
      "charge",
      "mail",
      "buy",
      "print",
      "ship",
      "ship",
      "void L1",
      "release",
      "refund",
    ]);
    expect(await held(order)).toBe(0);
    expect(await desk.states(order.id)).toEqual({
      charge: "undone",
      reserve: "undone",
      mail: "completed",
      label: "undone",
      ship: "failed",
      "undo:label": "completed",
      "undo:reserve": "completed",
      "undo:charge": "completed",
    });
    expect((await desk.api.get(`/jobs/${order.id}/rerun`)).steps.kept.names).toEqual(["mail"]);

    order.free("ship");
    const rerun = await desk.api.post(`/jobs/${order.id}/rerun`, {});
    expect((await desk.job(rerun.id)).state).toBe("completed");
    expect(order.did().slice(9)).toEqual(["charge", "buy", "print", "ship"]);
    expect(await held(order)).toBe(1);
    expect(await resultOf(rerun.id, "charge")).not.toBe(await resultOf(order.id, "charge"));
    expect((await desk.api.request("POST", `/jobs/${order.id}/undo`)).body.error.message).toContain(
      "has taken its steps over",
    );
  });

  test("survives a crash, and its replay runs no step and no clean-up", async () => {
    const order = await desk.start("order", { broken: ["ship"], crashes: true, cleansUp: true });
    expect((await desk.undone(order.id)).state).toBe("completed");
    expect(order.did()).toEqual([
      "charge",
      "mail",
      "ship",
      "finally",
      "ship",
      "finally",
      "release",
      "refund",
    ]);
  });

  test("holds a rerun back until it has ended", async () => {
    const order = await desk.start("order", { broken: ["ship"], gated: ["refund"] });
    await desk.stepIs(order.id, "undo:charge", "running");
    order.free("ship");
    expect((await desk.api.get(`/jobs/${order.id}/rerun`)).message).toContain("It waits for the undo");
    const rerun = await desk.api.post(`/jobs/${order.id}/rerun`, {});
    expect((await desk.job(rerun.id, "parked")).waitingFor.reason).toBe("undo");
    order.free("refund");
    expect((await desk.job(rerun.id)).state).toBe("completed");
    expect(order.did().slice(4)).toEqual(["release", "refund", "charge", "ship"]);
  });

  test(
    "that fails is retried, raises a finding, and is cured by its remedy",
    { tags: ["slow"] },
    async () => {
      const findings = findingsApi(desk.api);
      const order = await desk.start("reported", { broken: ["ship", "refund"] });
      const undo = await desk.undone(order.id);
      expect(undo.state).toBe("failed");
      expect(order.did().slice(4)).toEqual(["release", "refund", "refund", "refund", "refund"]);
      expect((await desk.api.request("POST", `/jobs/${undo.id}/rerun`, {})).status).toBe(409);
      const finding = await findings.raised("undo-failed", /reported/);
      expect(finding.summary).toMatch(
        /is left half undone: the undo of step charge has failed with "Error: .* is broken" at .*signalbox.config.ts:\d+/,
      );
      order.free("refund");
      await findings.apply(finding, "retry-undo");
      await findings.closed(finding);
      await desk.stepIs(order.id, "charge", "undone");
      expect(order.did().slice(9)).toEqual(["refund"]);
    },
  );

  test(
    "that new code no longer reaches raises a finding, and runs no new step",
    { tags: ["slow"] },
    async () => {
      const findings = findingsApi(desk.api);
      const job = await desk.start("changes");
      await desk.job(job.id, "parked");
      job.free("deploy");
      await desk.api.post(`/jobs/${job.id}/kill`, { undo: true });
      const finding = await findings.raised("undo-failed", /changes/);
      expect(finding.summary).toContain("the code no longer reaches the undo of step book");
      await findings.apply(finding, "settle-undo");
      await findings.closed(finding);
      expect(job.did()).toEqual(["book"]);

      job.free("rollback");
      await desk.job((await desk.api.post(`/jobs/${job.id}/undo`)).id);
      expect(job.did()).toEqual(["book", "unbook"]);
    },
  );

  test.for(["kill", "cancel"])(
    "follows a %s only if asked, which stops the children either way",
    async (action) => {
      const [kept, undone] = await Promise.all(
        [0, 1].map(() => desk.start("order", { child: true, childSleeps: true })),
      );
      for (const { id } of [kept, undone]) {
        const { jobId } = await desk.stepIs(id, "label", "waiting");
        await desk.job(jobId, "parked");
        expect((await desk.job(id, "parked")).waitingFor).toMatchObject({
          reason: "child-job",
          cause: { kind: "job", name: jobId },
        });
        expect(await desk.api.get(`/jobs/${id}/undo`)).toMatchObject({
          possible: true,
          steps: ["reserve", "charge"],
          children: 1,
        });
        await desk.api.post(`/jobs/${id}/${action}`, { undo: id === undone.id });
        expect((await desk.job(jobId)).state).toBe("killed");
      }
      await desk.undone(undone.id);
      expect(undone.did()).toEqual(["charge", "mail", "buy", "return", "release", "refund"]);
      expect([kept.did(), await held(kept)]).toEqual([["charge", "mail", "buy"], 1]);
      expect((await desk.api.get(`/jobs/${kept.id}/undo`)).jobId).toBeNull();
    },
  );

  test("follows the kill of a running step, in a bulk action too", async () => {
    const order = await desk.start("order", { gated: ["ship"] });
    await desk.stepIs(order.id, "ship", "running");
    await desk.job(order.id, "running");
    await desk.api.post("/bulk", {
      target: "jobs",
      action: "kill",
      filter: { ids: [order.id] },
      options: { undo: true },
    });
    await desk.undone(order.id);
    expect(order.did()).toEqual(["charge", "mail", "ship", "release", "refund"]);
    expect((await desk.states(order.id)).ship).toBe("cancelled");
  });

  test("of a failed child comes before its parent's", async () => {
    const order = await desk.start("order", { child: true, broken: ["print"] });
    await desk.undone(order.id);
    expect(order.did()).toEqual(["charge", "mail", "buy", "print", "print", "return", "release", "refund"]);
    expect((await desk.job(order.id)).error).toMatchObject({
      name: "JobFailedError",
      step: "label",
      cause: { message: "print is broken" },
    });
  });

  test("does not run the code after the last step that it needs", async () => {
    const job = await desk.start("exits");
    await desk.undone(job.id);
    expect(job.did()).toEqual(["after", "after", "unbook yyyyyyyyy"]);
  });

  test("finds the steps on both sides of a callback", async () => {
    const job = await desk.start("approves");
    await desk.undone(job.id);
    expect(job.did()).toEqual(["unpack", "unbook"]);
  });

  test("that names its step's constant finds that set", async () => {
    const job = await desk.start("names");
    expect((await desk.undone(job.id)).attempts).toMatchObject([{ outcome: "completed" }]);
    expect([job.did(), await held(job)]).toEqual([["true", "unbook 7A"], 1]);
  });

  test.for([false, true])(
    "that reads its step's variable finds that set (with parameters: %s)",
    async (hasKey) => {
      const job = await desk.start("assigns", { hasKey });
      await desk.undone(job.id);
      expect(job.did()).toEqual(["2"]);
    },
  );

  test("does not wait for a child that has no undo", async () => {
    const job = await desk.start("sibling", { broken: ["ship"], childSleeps: true });
    await desk.undone(job.id);
    expect([job.did().includes("unbook"), (await desk.states(job.id)).label]).toEqual([true, "waiting"]);
  });

  test("waits for a child that is still running, and undoes that too", async () => {
    const job = await desk.start("both", { broken: ["ship"], gated: ["print"] });
    expect((await desk.job(job.id)).state).toBe("failed");
    const { jobId } = await desk.api.get(`/jobs/${job.id}/undo`);
    expect((await desk.job(jobId, "parked")).waitingFor.message).toContain("The undo starts once child job");
    await until("the child prints", () => job.did().includes("print"));
    job.free("print");
    await desk.undone(job.id);
    expect(job.did().at(-1)).toBe("void L1");
  });
});
