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
const byTenant = { concurrency: 1, concurrencyKey: "tenant" };
export default {
  lease: "6s",
  findings: { interval: "200ms", stalledAfter: "1s", blockedAfter: "1s" },
  queues: { naps: {} },
  tasks: [
    { name: "in-step", run: flow((step) => step("ship", fail)) },
    { name: "outside", run: async (p, ctx) => flow((step) => step.sleep("last", 50).then(fail))(p, ctx) },
    { name: "seldom", run: flow(async (step, n) => (await step("ship", () => n >= 6 || fail()), step.sleep("long", "1h"))) },
    { name: "naps", queue: "naps", ...byTenant, run: (_, { step }) => step.sleep("nap", "1h") },
    { name: "poison", ...byTenant, run: (_, { step }) => step("call", fail, { retries: 9, backoff: "30m" }) },
    { name: "confirms", expect: { every: "2s" }, run: (p, { step }) => step.receive("ask " + p.to, { key: p.to }) },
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

test("a step's own retries block a key, a sleep is no stall, and a finding quotes no message's key", async () => {
  for (const task of ["naps", "naps", "poison", "poison"]) await desk.box.enqueue(task, { tenant: 7 });
  await desk.job(await desk.box.enqueue("confirms", { to: "ada@example.com" }), "parked");
  const findings = findingsApi(desk.api);
  const blocked = await findings.raised(
    "blocked-key",
    /poison has failed 1 time .* holds up 1 job of tenant 7. The step has retries/,
  );
  expect(JSON.stringify(await findings.raised("did-not-run", /waiting for a message/))).not.toContain("ada@");

  // A pause of another task is then a stall, by the same threshold.
  await desk.set("task", "in-step", "paused", true);
  await desk.box.enqueue("in-step", {}, { runAt: new Date(Date.now() + 3000) });
  await findings.raised("queue-stalled", /in-step/);
  expect((await findings.open()).filter(({ summary }) => summary.includes("naps"))).toEqual([]);
  await findings.apply(blocked, "set-aside");
  await findings.closed(blocked);
});
