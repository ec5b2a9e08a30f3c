import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { defineTask } from "../define";
import { createTestDatabase, type TestDatabase } from "../test-support/database";
import { createProject } from "../test-support/project";
import { createTestBox, fakeContext, runTask, type TestBox } from "./index";

describe("runTask", () => {
  const order = (refunds = []) =>
    defineTask({
      name: "order",
      async run({ id }, { step, send }) {
        const charge = await step("charge", () => ({ at: new Date(0) }), {
          undo: (done) => refunds.push(done),
        });
        await step.sql("reserve", (tx) => tx`update stock set held = held + 1 where id = ${id}`, {
          undo: (_, tx) => tx`update stock set held = held - 1`,
        });
        const paid = await step.receive("paid", { key: `paid-${id}`, timeout: "2d" });
        if (paid.timedOut) throw new Error("Not paid");
        const label = await step.job("label", "print-label", { id });
        await step.sleep("cool-off", "3d");
        await step("tell", () => send("shipped", { id }));
        return [charge, paid, label];
      },
    });

  test("runs steps with no database and no waits", async () => {
    const options = {
      messages: [{ key: "paid-7", data: 12 }],
      jobs: { "print-label": ({ id }) => `L${id}` },
    };
    const run = await runTask(order(), { id: 7 }, options);
    expect(run).toMatchObject({
      result: [{ at: "1970-01-01T00:00:00.000Z" }, { data: 12 }, "L7"],
      sleeps: [3 * 86_400_000],
      statements: [{ text: "update stock set held = held + 1 where id = $1", values: [7] }],
      children: [{ task: "print-label", payload: { id: 7 } }],
      sent: [{ key: "shipped", data: { id: 7 } }],
    });
    expect(run.steps.map(({ name, state }) => `${name} ${state}`)).toEqual(
      ["charge", "reserve", "paid", "label", "cool-off", "tell"].map((name) => `${name} completed`),
    );
  });

  test("times out a wait that gets no message, and undoes the steps after a failure", async () => {
    const refunds = [];
    await expect(runTask(order(refunds), { id: 7 })).rejects.toThrow("Not paid");
    expect(refunds).toEqual([{ at: "1970-01-01T00:00:00.000Z" }]);
    const { error, steps, statements } = await runTask(order(), { id: 7 }, { reject: false });
    expect(error).toMatchObject({ message: "Not paid" });
    expect(steps.map(({ name, state }) => `${name} ${state}`)).toEqual([
      "charge undone",
      "reserve undone",
      "paid completed",
      "undo:reserve completed",
      "undo:charge completed",
    ]);
    expect(statements[1].text).toContain("held - 1");
  });

  test("gives a race to the wait that is due first, and retries a step at once", async () => {
    const task = defineTask({
      name: "race",
      async run(_, { step }) {
        const naps = [
          step.sleep("long", "2d").then(() => "long"),
          step.sleep("short", "1d").then(() => "short"),
        ];
        const call = ({ attempt }) => (attempt < 3 ? Promise.reject(new Error("busy")) : attempt);
        return [await Promise.race(naps), await step("call", call, { retries: 5, backoff: "1h" })];
      },
    });
    const { result, steps } = await runTask(task);
    expect([result, steps[0].state]).toEqual([["short", 3], "cancelled"]);
  });

  test("refuses what a worker would, though the handler catches it, and a wait that would never end", async () => {
    const run = (handler) =>
      runTask(defineTask({ name: "task", run: (_, ctx) => handler(ctx.step).catch(() => {}) }));
    await expect(run((step) => step("a", () => 1).then(() => step("a", () => 2)))).rejects.toThrow(
      /Step "a": .* already/,
    );
    await expect(run((step) => step("a", () => step("b", () => 2)))).rejects.toThrow(/inside the step "a"/);
    await expect(run((step) => step.receive("paid", { key: "k" }))).rejects.toThrow(
      /would wait for ever .* "k"/,
    );
  });

  test("lists the steps of a fake ctx", async () => {
    const { ctx, steps } = fakeContext();
    await ctx.step("one", () => 1);
    expect(steps()).toMatchObject([{ name: "one", kind: "step", state: "completed", result: 1 }]);
  });
});

describe("a test box", () => {
  let box: TestBox, db: TestDatabase;
  beforeAll(async () => {
    db = await createTestDatabase();
    const { configPath } = createProject(`export default { tasks: [
      { name: "order", async run(_, { step }) {
        const { data } = await step.receive("paid", { key: "paid", timeout: "2d" });
        const label = await step.job("label", "label");
        await step.sleep("cool-off", "3d");
        return [data, label];
      } },
      { name: "label", run: () => "L1" }] };`);
    box = await createTestBox({ config: configPath, databaseUrl: db.url });
  });
  afterAll(() => box.close().then(db.drop));

  test("drains up to a wait for a message or a sleep, and with `scheduled` past the sleep", async () => {
    await box.send("paid", "of an earlier test");
    await box.clear();
    await box.enqueue("order");
    expect(await box.drain({ scheduled: true })).toEqual([]);
    await box.send("paid", 12);
    expect(await box.drain()).toMatchObject([{ task: "label" }]);
    expect(await box.drain({ scheduled: true })).toMatchObject([{ task: "order", result: [12, "L1"] }]);
  });
});
