import { expect, test } from "./support/test";

test.use({
  deployment: {
    files: `export default {
      pools: { default: { workers: 1, burst: 0 } },
      queues: { default: { prefetch: 10 } },
      tasks: [{ name: "hang", run: (_, ctx) => ctx.sleep("1h") }],
    };`,
  },
});

const jobs = (count: number, options = {}) => ({ jobs: Array(count).fill({ task: "hang", ...options }) });

test("a dialog keeps its count fresh, and acts on the count that is on screen", async ({
  page,
  signalbox: { api },
}) => {
  const later = { runAt: "2100-01-01T00:00:00Z" };
  await api.post("/jobs/batch", jobs(100, later));
  await page.goto("/triggers");
  await page.getByRole("button", { name: "Cancel all that match" }).click();
  const dialog = page.getByRole("dialog");
  await expect(dialog.getByRole("button", { name: "Cancel 100 triggers" })).toBeVisible();
  await api.post("/jobs/batch", jobs(20, later));
  const confirm = dialog.getByRole("button", { name: "Cancel 120 triggers" });
  await expect(confirm).toBeVisible();

  // 30 more come between the click and its request.
  await page.route("**/api/v1/bulk", async (route) => {
    if (!route.request().postDataJSON().dryRun) await api.post("/jobs/batch", jobs(30, later));
    await route.continue();
  });
  await confirm.click();
  const receipt = "Cancelled 120 triggers. 30 more came after the preview, and are left alone.";
  await expect(dialog).toContainText(receipt);
  expect((await api.get("/jobs/counts?state=scheduled")).total.count).toBe(30);
  await page.goto("/audit");
  await expect(page.getByRole("row").filter({ hasText: receipt })).toBeVisible();
});

test("a key in use adds nothing, says so, and keeps the form", async ({ page, signalbox: { api } }) => {
  const { id } = await api.post("/jobs", {
    task: "hang",
    key: "k",
    payload: 1,
    runAt: "2100-01-01T00:00:00Z",
  });
  await page.goto("/triggers?task=hang");
  await page.getByRole("button", { name: "Enqueue a job" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Payload", { exact: true }).fill("2");
  await dialog.getByLabel("Key", { exact: true }).fill("k");
  await dialog.getByRole("button", { name: "Enqueue" }).click();
  await expect(dialog).toContainText(`Nothing was added: job #${id} has this key`);
  await dialog.getByLabel("Replace its payload").check();
  // A second press within half a second counts as a double click.
  await expect(async () => {
    await dialog.getByRole("button", { name: "Enqueue" }).click({ timeout: 1000 });
    await expect(dialog).toBeHidden({ timeout: 1000 });
  }).toPass();
  await expect(page.getByText(`Replaced the payload of job #${id}`).first()).toBeVisible();
  expect((await api.get(`/jobs/${id}`)).payload).toBe(2);
});

test("pausing a queue counts its prefetched jobs among those that will wait", async ({
  page,
  signalbox: { api },
}) => {
  await api.post("/jobs/batch", jobs(10));
  await expect.poll(async () => (await api.get("/jobs/counts")).states.prefetched.count).toBe(9);
  await page.goto("/queues");
  await page
    .getByRole("row", { name: /^default/ })
    .getByRole("button", { name: "Pause" })
    .first()
    .click();
  await expect(page.getByRole("dialog")).toContainText("The 1 running will finish; the 9 that are due");
});
