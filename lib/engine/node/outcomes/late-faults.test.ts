import { existsSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { until } from "../../../test-support/until";

const CONFIG = `
import { existsSync, writeFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
const gate = async (name) => { while (!existsSync(name)) await delay(10); };
const FAULTS = {
  rejection: async () => { throw new Error("too late"); },
  exception: () => void setTimeout(() => { throw new Error("too late"); }),
  exit: () => process.exit(3), // exits
  kill: () => process.kill(process.pid, "SIGKILL"),
  spin() { for (;;); }, // spins
  repeat: () => void setInterval(FAULTS.rejection, 1),
  print: () => console.log("too late"),
};
export default {
  shutdownGrace: 0,
  pools: { default: { workers: 1, burst: 0 }, shared: { workers: 1, jobsPerWorker: 10 } },
  queues: { shared: { pool: "shared" } },
  tasks: [
    { name: "leaves", retries: 0, run({ kind }, ctx) { gate("fault-" + ctx.job.id).then(FAULTS[kind]); } },
    { name: "own", retries: 0, run: ({ kind }) => new Promise(() => FAULTS[kind]()) },
    { name: "hasty", retries: 0, async run(_, ctx) { await ctx.sql\`select\`; setImmediate(FAULTS.exit); } },
    ...[["waits", "1h"], ["brief", "3s"]].map(([name, timeout]) => ({ name, timeout, retries: 0, async run(_, ctx) {
      writeFileSync("started-" + ctx.job.id, "");
      await gate("open-" + ctx.job.id);
    } })),
  ],
};`;

let engine, box, node;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  ({ box } = engine);
  node = await engine.startNode({ name: "one" });
});
afterAll(() => engine.stop());

const outcomes = (job) => job.attempts.map((each) => each.outcome);
const faultsOf = (id, count = 1) =>
  until("the fault shows", async () => {
    const { lateFaults } = await box.getJob(id);
    return lateFaults.length >= count && lateFaults;
  });

describe.each(["default", "shared"])("in the pool %s", (queue) => {
  const leave = async (kind) => (await engine.job(await box.enqueue("leaves", { kind }, { queue }))).id;
  const setOff = (id) => engine.project.write({ [`fault-${id}`]: "" });
  async function startBystander(task = "waits") {
    const id = await box.enqueue(task, {}, { queue });
    await until("it has started", () => existsSync(engine.project.path(`started-${id}`)));
    return id;
  }
  const finish = (id) => (engine.project.write({ [`open-${id}`]: "" }), engine.job(id));
  const wasEnded = (id) => until("it was ended", async () => (await box.getJob(id)).attempts[0]?.outcome);

  test.each([
    ["rejection", /too late/, ["completed"]],
    ["exception", /too late/, ["interrupted", "completed"]],
    ["exit", /code 3/, ["interrupted", "completed"]],
    ["kill", /SIGKILL/, ["interrupted", "completed"]],
    ["spin", /spinning/, ["interrupted", "completed"]],
  ])("a finished job's %s is its own, and costs the next job no retry", async (kind, message, expected) => {
    const culprit = await leave(kind);
    const bystander = await startBystander(kind === "spin" ? "brief" : "waits");
    setOff(culprit);
    const [fault] = await faultsOf(culprit);
    expect(fault).toMatchObject({
      kind: kind === "kill" ? "exit" : kind,
      attempt: 1,
      node: "one",
      error: { message: expect.stringMatching(message) },
    });
    expect(fault.error.stack).toContain("signalbox.config.ts");
    if (expected.length > 1) await wasEnded(bystander);
    const job = await finish(bystander);
    expect([outcomes(job), job.attempts.at(-1).number, job.lateFaults]).toEqual([expected, 1, []]);
    expect((await box.getJob(culprit)).state).toBe("completed");
  });

  test.each(["rejection", "exception", "exit"])(
    "a late %s in an idle worker is on its job and in the log",
    async (kind) => {
      const culprit = await leave(kind);
      setOff(culprit);
      expect(await faultsOf(culprit)).toMatchObject([{ kind }]);
      await node.waitForOutput(new RegExp(`Job ${culprit} \\(leaves\\) had ended when .*(too late|code 3)`));
    },
  );

  test("faults without end are cut short with their worker", async () => {
    const culprit = await leave("repeat");
    setOff(culprit);
    await node.waitForOutput(new RegExp(`being replaced: job ${culprit} has left`));
    await leave("print");
    expect(await faultsOf(culprit, 5)).toHaveLength(5);
  });

  test("an exit just after a handler returns leaves its job completed", async () => {
    const job = await engine.job(await box.enqueue("hasty", {}, { queue }));
    expect(outcomes(job)).toEqual(["completed"]);
    await faultsOf(job.id);
  });

  test.runIf(queue === "default")("what a finished job prints is not in the next job's log", async () => {
    const [culprit, bystander] = [await leave("print"), await startBystander()];
    setOff(culprit);
    await node.waitForOutput(/^too late$/m);
    expect((await finish(bystander)).attempts[0].logs).toEqual([]);
  });

  test.runIf(queue === "shared")(
    "jobs that time out together behind a late spin spend no retry",
    async () => {
      const culprit = await leave("spin");
      const ids = await box.enqueueMany(Array(3).fill({ task: "brief", queue }));
      for (const id of ids)
        await until("it has started", () => existsSync(engine.project.path(`started-${id}`)));
      setOff(culprit);
      for (const id of ids) await wasEnded(id);
      for (const job of await Promise.all(ids.map(finish)))
        expect(outcomes(job)).toEqual(["interrupted", "completed"]);
      expect(await faultsOf(culprit)).toHaveLength(1);
    },
  );

  test.runIf(queue === "shared").each(["rejection", "exception", "exit"])(
    "a running job's uncaught %s fails it at once, and not its neighbour",
    async (kind) => {
      const neighbour = await startBystander();
      expect(outcomes(await engine.job(await box.enqueue("own", { kind }, { queue })))).toEqual(["failed"]);
      expect(outcomes(await finish(neighbour))).toEqual(["interrupted", "completed"]);
    },
  );
});
