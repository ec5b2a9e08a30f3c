import { expect, test } from "./support/test";
import { WORKLOAD } from "./support/workload";

test.use({ deployment: WORKLOAD });

test("what an operator pauses is listed on the Overview, and resumed from there", async ({
  page,
  signalbox,
}) => {
  await page.goto("/");
  await expect(page.getByText("All clear", { exact: true })).toBeVisible();
  // The queues arrive after the typing, as they do on a slow line.
  const typed = page.getByRole("option", { name: "Search History for “pause queue mail”" });
  await page.route("**/api/v1/queues?*", (route) => typed.waitFor().then(() => route.continue()));
  await page.keyboard.press("Control+k");
  await page.keyboard.type("pause queue mail");
  await expect(
    page.getByRole("option", { name: "Pause queue mail", exact: true, selected: true }),
  ).toBeVisible();
  await page.unrouteAll({ behavior: "wait" });
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Pause queue" }).click();

  const paused = page.getByRole("table", { name: "Paused or deactivated" });
  const { actor } = await signalbox.api.get("/session");
  await expect(paused.getByRole("row", { name: /Queue mail/ })).toContainText(actor);
  const { id } = await signalbox.api.post("/jobs", { task: "echo", payload: {} });
  await paused.getByRole("button", { name: "Resume" }).click();
  await expect(paused).toBeHidden();
  await expect.poll(async () => (await signalbox.api.get(`/jobs/${id}`)).state).toBe("completed");

  await page.keyboard.type("gw");
  const node = page.getByRole("region", { name: "node-1" });
  await node.getByRole("button", { name: "Resize pool default" }).click();
  await page.getByLabel("Workers on each node").fill("3");
  await page.keyboard.press("Enter");
  await expect(node).toContainText("0 of 3 busy");
  await node.getByRole("button", { name: "Drain" }).click();
  await expect(page.getByRole("dialog")).toContainText("No other node is taking jobs");
  await page.getByRole("button", { name: "Drain node" }).click();
  await expect(node).toContainText(`Drained by ${actor}`);
  await node.getByRole("button", { name: "Resume" }).click();
  await expect(node.getByText("Running", { exact: true })).toBeVisible();

  await page.getByRole("link", { name: "Queues" }).click();
  await page.getByTitle("Set the prefetch of mail").click();
  await page.getByLabel("A fixed number").check();
  await page.getByRole("button", { name: "Set prefetch" }).click();
  await expect(page.getByTitle("Set the prefetch of mail")).toHaveText("5");
});

test("an operator switches a task to io, and back to the config", async ({ page, signalbox }) => {
  await page.goto("/queues");
  const pool = page.getByTitle("Task echo runs in pool");
  await pool.click();
  await page.getByLabel("hundreds to a process").check();
  await page.getByRole("button", { name: "Set io" }).click();
  await expect(pool).toHaveText("io-tasks");
  expect((await signalbox.api.get("/tasks")).items).toContainEqual(
    expect.objectContaining({ name: "echo", io: true }),
  );
  await page.getByRole("button", { name: "Reset io of task echo" }).click();
  await page.getByRole("button", { name: "Reset to the config" }).click();
  await expect(pool).toHaveText("default");
});
