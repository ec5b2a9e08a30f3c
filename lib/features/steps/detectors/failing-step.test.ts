// @module-tag slow
import { afterAll, beforeAll, expect, test } from "vitest";
import { findingsApi } from "../../../test-support/findings-api";
import { untilJobs, untilNoJobIsLive } from "../../../test-support/jobs";
import { openStepsDesk, type StepsDesk } from "../../../test-support/steps-desk";
import { until } from "../../../test-support/until";

const CONFIG = `
const flow = (last) => async ({ n }, { step }) => {
  for (let nap = 0; nap < 4; nap++) await step.sleep("nap-" + nap, 50);
  await last(step, n);
};
const fail = () => { throw new Error("No carrier"); };
export default {
  lease: "6s",
  findings: { interval: "200ms" },
  tasks: [
    { name: "in-step", run: flow((step) => step("ship", fail)) },
    { name: "outside", run: async (p, ctx) => flow((step) => step.sleep("last", 50).then(fail))(p, ctx) },
    { name: "seldom", run: flow(async (step, n) => (await step("ship", () => n >= 6 || fail()), step.sleep("long", "1h"))) },
  ].map((task) => ({ ...task, retries: 0, io: true })),
};`;

let desk: StepsDesk;
beforeAll(async () => void (desk = await openStepsDesk(CONFIG)));
afterAll(() => desk.stop());

test("a flow that always fails after its waits is a failing task, and one that seldom does is none", async () => {
  const enqueue = (task, count, from = 0) =>
    desk.box.enqueueMany(Array.from({ length: count }, (_, n) => ({ task, payload: { n: from + n } })));
  await enqueue("seldom", 60, 6);
  await until(
    "they have shipped",
    async () => (await desk.sql`select from signalbox.step where name = 'long'`).length === 60,
  );
  await desk.statesAre("seldom", { parked: 60 });
  await enqueue("seldom", 6);
  await untilJobs(desk.sql, 6, { task: "seldom", state: "failed" });
  await Promise.all([enqueue("in-step", 8), enqueue("outside", 8)]);
  await untilNoJobIsLive(desk.sql, { task: ["in-step", "outside"] });

  const findings = findingsApi(desk.api);
  for (const task of ["in-step", "outside"]) {
    const finding = await findings.raised(
      "failing-task",
      new RegExp(`${task} has failed 8 of its last 8 attempts at one step`),
    );
    expect(finding.severity).toBe("critical");
  }
  expect((await findings.open()).filter(({ kind }) => kind === "failing-task")).toHaveLength(2);
});
