import { expect, test } from "./support/test";

test.use({
  deployment: {
    files: `export default { tasks: [
      { name: "quick", run() {} },
      { name: "stuck", run: (_, ctx) => ctx.sleep("1h") },
    ] };`,
  },
  hasTouch: true,
});

test("a range chosen on a chart shows the job that still holds a worker, and what was done then", async ({
  page,
  signalbox,
}) => {
  const { api } = signalbox;
  for (const task of ["stuck", "quick"]) await api.post("/jobs", { task, payload: {} });
  await expect.poll(async () => (await api.get("/look-back?range=5m")).tasks.length).toBe(2);
  await api.patch("/queues/default", { paused: true });
  const shownMs = (): number => {
    const query = new URL(page.url()).searchParams;
    return Date.parse(query.get("to") ?? "") - Date.parse(query.get("from") ?? "");
  };
  async function plotOf(name: string): Promise<{ x: number; right: number; y: number }> {
    const chart = page.getByRole("application", { name, exact: true });
    await chart.scrollIntoViewIfNeeded();
    const box = (await chart.boundingBox())!;
    return { x: box.x + (box.width + 44) / 2, right: box.x + box.width - 2, y: box.y + 80 };
  }

  await page.goto("/");
  const overview = await plotOf("Queue age");
  await page.mouse.move(overview.x, overview.y);
  await page.mouse.down();
  await page.mouse.move(overview.right, overview.y, { steps: 3 });
  await page.mouse.up();
  await expect(page).toHaveURL(/look-back\?from=/);
  // Half of the Overview's 15 minutes.
  expect(Math.abs(shownMs() - 450_000)).toBeLessThan(30_000);

  const ranking = page.getByRole("table", { name: "Ranking" });
  await expect(ranking.getByRole("row").nth(1)).toContainText("stuck");
  const happened = page.getByRole("region", { name: "What happened" });
  await expect(happened).toContainText("Deploy");
  await expect(happened).toContainText("queue.pause default by admin");
  await expect(page.locator("[data-marks] svg").first()).toBeVisible();

  const held = await plotOf("Workers held");
  const touch = await page.context().newCDPSession(page);
  await touch.send("Input.dispatchTouchEvent", {
    type: "touchStart",
    touchPoints: [{ x: held.x, y: held.y }],
  });
  for (const x of [held.x + 40, held.right])
    await touch.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [{ x, y: held.y }] });
  await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await expect.poll(shownMs).toBeLessThan(270_000);

  const throughput = page.getByRole("application", { name: "Throughput" });
  const selector = page.locator(".cursor-crosshair", { has: throughput });
  const chosen = selector.locator("> [aria-live]");
  await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
  await throughput.focus();
  // The address changes before the charts do.
  const first = new Date(new URL(page.url()).searchParams.get("from")).toISOString();
  const tooltip = selector.locator(".recharts-tooltip-wrapper");
  await expect(tooltip).toBeVisible();
  await expect(tooltip).toContainText(first.replace("T", " ").replace("Z", " UTC"));
  await page.keyboard.press("Enter");
  await expect(chosen).toContainText(" to ");
  const oneStep = await chosen.textContent();
  await page.keyboard.press("ArrowRight");
  await expect(chosen).not.toHaveText(oneStep);
  await page.keyboard.press("Enter");
  await expect.poll(shownMs).toBeLessThan(60_000);
  await expect(page.getByText("No job ran in this range")).toBeVisible();

  await page.getByRole("button", { name: "From and to" }).click();
  await page.getByLabel("To", { exact: true }).fill("2001-01-01T00:00");
  await page.getByRole("button", { name: "Show this range" }).click();
  await expect(page.getByText("This must be before the end.")).toBeVisible();
  await page.getByLabel("To", { exact: true }).fill("");
  await page.getByRole("button", { name: "Show this range" }).click();

  await page.getByRole("table", { name: "Tasks" }).getByRole("link", { name: "Trend of quick" }).click();
  const trend = page.getByRole("region", { name: "Trend of quick" });
  await expect(trend.getByRole("application", { name: "Duration" })).toBeVisible();
  await trend.getByRole("link", { name: "Its jobs in this range" }).click();
  await expect(page).toHaveURL(/history\?task=quick&from=.+&to=/);
  await expect(page.getByRole("row").filter({ hasText: "quick" })).toHaveCount(1);
});
