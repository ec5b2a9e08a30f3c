import type { Page } from "@playwright/test";
import { spawnConsole } from "../lib/test-support/cli";
import { ageJobs, removeJobs } from "../lib/test-support/jobs";
import { startTcpProxy } from "../lib/test-support/tcp-proxy";
import { signIn, startDeployment, type Deployment } from "./support/deployment";
import { expect, bareTest as test } from "./support/test";

// With no node, whatever is enqueued stays on the Triggers view.
let signalbox: Deployment;
test.beforeAll(async () => void (signalbox = await startDeployment()));
test.afterAll(() => signalbox.stop());
test.beforeEach(async ({ page }) => {
  await removeJobs(signalbox.sql, { state: "live" });
  await signIn(page, signalbox.console);
});

const connection = (page: Page) => page.getByRole("status", { name: "Connection" });
const row = (page: Page, task: string) =>
  page.getByRole("row").filter({ has: page.getByRole("link", { name: task }) });
const enqueue = (task: string) => signalbox.sql`select signalbox.enqueue(${task}::text, '{}'::jsonb)`;

test("a new job shows without a reload, with why it waits", async ({ page }) => {
  await page.goto(`${signalbox.url}/triggers`);
  await expect(connection(page)).toHaveText("Live");
  await expect(page.getByText("No job is waiting")).toBeVisible();
  await enqueue("first");
  await expect(row(page, "first")).toContainText("No node is running");
});

test("polling takes over while there is no stream", async ({ page }) => {
  await page.route("**/api/v1/stream", (route) => route.abort());
  await page.goto(`${signalbox.url}/triggers`);
  await expect(connection(page)).toHaveText("Polling");
  await expect(page.getByText("No job is waiting")).toBeVisible();
  await enqueue("polled");
  await expect(row(page, "polled")).toBeVisible();

  await page.unroute("**/api/v1/stream");
  await expect(connection(page)).toHaveText("Live");
});

test("eight tabs share one stream, and another takes it over when its tab closes", async ({ context }) => {
  let streams = 0;
  context.on("request", (request) => void (streams += Number(request.url().endsWith("/stream"))));
  const tabs: Page[] = [];
  while (tabs.length < 8) {
    const tab = await context.newPage();
    await tab.goto(`${signalbox.url}/triggers`);
    await expect(tab.getByText("No job is waiting")).toBeVisible();
    tabs.push(tab);
  }
  await enqueue("shared");
  for (const tab of tabs) await expect(row(tab, "shared")).toBeVisible();
  expect(streams).toBe(1);

  // With a stream in each tab, the seventh would have no connection left for this.
  for (const tab of tabs)
    expect(await tab.evaluate(async () => (await fetch("/api/health")).status)).toBe(200);

  await tabs.shift()?.close();
  await expect.poll(() => streams).toBe(2);
  for (const tab of tabs) await expect(connection(tab)).toHaveText("Live");
});

test("rows hold still while hovered or selected", async ({ page }) => {
  await enqueue("leaving");
  await enqueue("staying");
  await page.goto(`${signalbox.url}/triggers`);
  await row(page, "staying").hover();
  await removeJobs(signalbox.sql, { task: "leaving" });
  await expect(row(page, "leaving")).toHaveAttribute("title", "No longer in this list");

  await row(page, "staying").getByRole("checkbox").check();
  await page.getByRole("heading", { name: "Triggers" }).hover();
  await expect(row(page, "leaving")).toBeVisible();
  await page.getByRole("button", { name: "Clear selection" }).click();
  await expect(row(page, "leaving")).toBeHidden();
});

test("ages follow the database's clock, not the viewer's", async ({ page }) => {
  await page.clock.setSystemTime(Date.now() + 5 * 3_600_000);
  await enqueue("aging");
  await ageJobs(signalbox.sql, {}, "runAt", "2 hours 10 minutes");
  await page.goto(`${signalbox.url}/triggers`);
  await expect(row(page, "aging")).toContainText(/2 h 1\d min/);
});

test("the header says since when the database or the server is lost, and the figures stay", async ({
  page,
}) => {
  await enqueue("kept");
  const proxy = await startTcpProxy(signalbox.databaseUrl);
  const server = await spawnConsole({ databaseUrl: proxy.url });
  await signIn(page, server);
  await page.goto(`${server.url}/triggers`);
  await expect(row(page, "kept")).toBeVisible();

  proxy.cut();
  await expect(connection(page)).toHaveText(/Database lost since .*\d\d:\d\d:\d\d/);
  await expect(page.locator("[data-stale]").getByRole("link", { name: "kept" })).toBeVisible();

  await enqueue("meanwhile");
  proxy.restore();
  await expect(connection(page)).toHaveText("Live");
  await expect(row(page, "meanwhile")).toBeVisible();
  await expect(page.locator("[data-stale]")).toHaveCount(0);

  await server.kill();
  await expect(connection(page)).toContainText("Server lost since");
  await page.getByRole("link", { name: "History" }).click();
  await expect(page.getByText("That page cannot open").first()).toBeVisible();
  await expect(row(page, "kept")).toBeVisible();
  await proxy.close();
});
