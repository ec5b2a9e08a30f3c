import { readRuns, RECORDING } from "../lib/test-support/handler-records";
import { expect, test } from "./support/test";

test.use({
  deployment: {
    files: `${RECORDING}
const step = (name) => ({ name, retries: 0, run: recorded(({ target }) => {
  if (name === "patch" && target.endsWith("0</b>") && !existsSync("mended")) throw new Error("<i>disk</i> full");
}) });
export default { tasks: [
  { name: "rollout", coordinator: true, run: ({ stages }, ctx) =>
      ctx.fanOut({ targets: Array.from({ length: 100 }, (_, n) => "<b>host-" + (n + 1) + "</b>"), stages }) },
  step("check"), step("patch"), step("verify"),
  { name: "approve", run: async (_, ctx) => ctx.waitFor(await ctx.callback(), { timeout: "1h" }) },
] };`,
  },
});

test("ten targets fail at stage 2, and a rerun runs stages 2 and 3 for those ten alone", async ({
  page,
  signalbox,
}) => {
  const { api, project } = signalbox;
  const { id } = await api.post("/jobs", {
    task: "rollout",
    payload: { stages: ["check", "patch", "verify"] },
  });
  await page.goto(`/jobs/${id}`);
  const grid = page.getByRole("table", { name: "Targets by stages" });
  const stages = page.getByRole("list", { name: "Stages" }).getByRole("listitem");
  await expect(stages).toContainText(["100 passed", "90 passed, 10 failed", "90 passed"]);

  await test.step("the failures are one group, which narrows the grid", async () => {
    const group = page.getByRole("table", { name: "Failures by error" }).getByRole("row").nth(1);
    await expect(group.getByRole("cell")).toContainText(["Error: <i>disk</i> full", "2. patch", "10"]);
    await group.getByRole("button", { name: "Show targets" }).click();
    await expect(grid.getByRole("row")).toHaveCount(11);
    await expect(grid.getByRole("row").nth(1).getByRole("cell")).toContainText([
      "<b>host-10</b>",
      "Completed",
      "Failed",
      "–",
    ]);
  });

  project.write({ mended: "", records: "" });
  await page.getByRole("button", { name: "Rerun failed targets" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Rerun 10 targets" }).click();
  await expect(stages).toContainText(["0 passed", "10 passed", "10 passed"]);
  await expect(grid.getByRole("row").nth(1).getByRole("cell")).toContainText([
    "host-10",
    "Passed earlier",
    "Completed",
    "Completed",
  ]);
  const tens = Array.from({ length: 10 }, (_, n) => `<b>host-${10 * (n + 1)}</b>`);
  expect(
    readRuns(project)
      .map(({ task, payload }) => `${task} ${payload.target}`)
      .sort(),
  ).toEqual(["patch", "verify"].flatMap((task) => tens.map((target) => `${task} ${target}`)).sort());

  await test.step("parked jobs are triggers, and cancelling a parent reaches them", async () => {
    const parent = await api.post("/jobs", { task: "rollout", payload: { stages: ["approve"] } });
    await page.goto("/triggers?state=parked");
    await expect(page.getByRole("row").filter({ hasText: "Waiting for its callback" }).first()).toBeVisible();
    await page.goto(`/jobs/${parent.id}`);
    await expect(page.getByText("Waiting for its work items")).toBeVisible();
    await page.getByRole("button", { name: "Cancel", exact: true }).click();
    await expect(page.getByRole("dialog")).toContainText("those that are running are killed");
    await page.getByRole("button", { name: "Cancel job" }).click();
    await expect(page.getByRole("button", { name: "Rerun cancelled targets" })).toBeVisible();
  });
});
