import { countStates } from "../lib/test-support/jobs";
import type { Deployment } from "./support/deployment";
import { expect, test } from "./support/test";

const CONFIG = `export default {
  queues: { reports: { concurrency: 1 } },
  tasks: [{ name: "report", queue: "reports", run: (_payload, ctx) => ctx.sleep("10m") }],
};`;

test.use({ deployment: { files: CONFIG } });

const enqueue = ({ api }: Deployment, count: number, task: string) =>
  api.post("/jobs/batch", { jobs: Array(count).fill({ task, payload: {} }) });

async function statesAre({ sql }: Deployment, states: Record<string, number>): Promise<void> {
  await expect.poll(() => countStates(sql, { state: "live" }), { timeout: 60_000 }).toEqual(states);
}

test("a waiting job leads to its limit, which is lifted there and reset from the Overview", async ({
  page,
  signalbox,
}) => {
  await signalbox.api.patch("/engine", { maxRunning: 2 });
  const { ids } = await enqueue(signalbox, 3, "report");
  await page.goto("/triggers");
  await page.getByRole("link", { name: "Queue reports is at its limit: 1 of 1 running" }).first().click();
  await expect(page.getByRole("table", { name: "Prefetch and limits" })).toContainText("1 of 1");

  await page.getByRole("button", { name: "Change limit" }).click();
  await page.getByLabel("Starts", { exact: true }).fill("5");
  await page.getByLabel("In any span of").fill("99d");
  await page.getByRole("button", { name: "Set limits" }).click();
  await expect(page.getByRole("dialog")).toContainText("expected a duration from 10 ms to 7 d");
  await page.getByLabel("Starts", { exact: true }).fill("");
  await page.getByLabel("Jobs at once").fill("");
  await page.getByRole("button", { name: "Set limits" }).click();
  await statesAre(signalbox, { running: 2, ready: 1 });

  await page.goto(`/jobs/${ids[2]}`);
  await expect(page.getByText("All queues together are at maxRunning: 2 of 2 running")).toBeVisible();
  await page.getByRole("link", { name: "See the limit" }).click();
  await page.getByRole("button", { name: "Limit on all queues" }).click();
  await page.getByRole("button", { name: "Use the config’s" }).click();
  await page.getByRole("button", { name: "Set limit" }).click();
  await statesAre(signalbox, { running: 3 });

  await page.getByRole("link", { name: "Overview" }).click();
  const changed = page.getByRole("table", { name: "Changed from the config" });
  await expect(changed.getByRole("row", { name: /Queue reports concurrency/ })).toContainText("no limit");
  await changed.getByRole("button", { name: "Reset concurrency of queue reports" }).click();
  await page.getByRole("button", { name: "Reset to the config" }).click();
  await expect(page.getByRole("dialog")).toBeHidden();
  await expect(changed).toBeHidden();
});
