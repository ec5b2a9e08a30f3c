import { afterAll, beforeAll, expect, test } from "vitest";
import { runCli } from "../../test-support/cli";
import { findingsApi } from "../../test-support/findings-api";
import { openStepsDesk, type StepsDesk } from "../../test-support/steps-desk";

const CONFIG = `
const refuse = () => { throw new Error("Refused"); };
export default { tasks: [
  { name: "mailshot", retries: 0, run: ({ to, n }, { step }) => step("mail " + to + " page-" + n, refuse) },
  { name: "order", retries: 0, run: ({ at }, { step }) => step(at, refuse) },
  { name: "plain", retries: 0, run: refuse },
  { name: "hangs", run: (p, { step }) => Promise.all([step("label", () => act(p, "label")), step("pack", () => act(p, "pack"))]) },
] };`;

let desk: StepsDesk;
beforeAll(async () => {
  desk = await openStepsDesk(CONFIG);
});
afterAll(() => desk.stop());

async function failed(task: string, payloads: object[]): Promise<string[]> {
  const ids = await Promise.all(payloads.map((payload) => desk.box.enqueue(task, payload)));
  for (const id of ids) await desk.job(id, "failed");
  return ids;
}

const cli = async (...command: string[]): Promise<string> =>
  (await runCli(command, { databaseUrl: desk.url })).stdout;

test("failures of one error are grouped by step, and a group's step lists its jobs", async () => {
  await failed(
    "order",
    ["ship", "ship", "ship", "send-1", "send-22", "charge"].map((at) => ({ at })),
  );
  await failed("plain", [{}]);
  const groupsOf = async (task: string): Promise<{ step: string; count: number }[]> =>
    (await desk.api.get(`/jobs/failures?task=${task}`)).items;
  const groups = await groupsOf("order");
  expect(groups).toMatchObject([
    { step: "ship", manySteps: false, count: 3 },
    { step: "send-#", manySteps: true, count: 2 },
    { step: "charge", manySteps: false, count: 1 },
  ]);
  expect(await groupsOf("plain")).toMatchObject([{ step: null, manySteps: false }]);
  for (const { step, count } of [...groups, { step: "send-22", count: 1 }, { step: "send", count: 0 }]) {
    const { items } = await desk.api.get(`/jobs?task=order&state=failed&step=${encodeURIComponent(step)}`);
    expect(items, step).toHaveLength(count);
  }
  const listed = await cli("jobs", "list", "--state", "failed", "--step", "charge");
  expect(listed.match(/Refused.*/g)).toEqual(["Refused (in step charge)"]);
});

test(
  "a finding and a task's report name the step, without the payload's data",
  { tags: ["slow"] },
  async () => {
    await failed(
      "mailshot",
      ["ada", "grace", "edsger", "alan", "barbara"].map((to, n) => ({ to, n })),
    );
    const finding = await findingsApi(desk.api).raised("failing-task", /mailshot/);
    expect(finding.summary).toContain('with "Error: Refused" in step "mail … page-#" at ');
    expect(await cli("tasks", "show", "mailshot")).toContain('Error: Refused in step "mail … page-#"');
  },
);

test("the command line names the steps of a live stack, and of one that was kept", async () => {
  const { id } = await desk.start("hangs", { gated: ["label", "pack"] });
  await desk.stepIs(id, "pack", "running");
  const places = /Step label at .*config.ts:\d+.*\n *Step pack at /;
  const stack = await cli("stack", id);
  expect(stack).toMatch(/^Job \d+ is \w+ in step (label|pack) at /);
  expect(stack).toMatch(places);
  await desk.api.post(`/jobs/${id}/kill`);
  expect(await cli("jobs", "show", id)).toMatch(places);
});
