import { rmSync } from "node:fs";
import type { Deployment } from "./support/deployment";
import { expect, test } from "./support/test";

const CONFIG = `import { existsSync } from "node:fs";
async function slow(payload, ctx) {
  while (!payload.quick && !existsSync("open")) await ctx.sleep(200);
}
export default {
  pools: { default: { workers: 10 } },
  queues: { default: { prefetch: 5 }, reports: { concurrency: 1 } },
  tasks: [{ name: "message", run: slow }, { name: "report", queue: "reports", run: slow }],
};`;

test.use({ deployment: { files: CONFIG } });

const enqueue = ({ api }: Deployment, count: number, task: string, payload = {}) =>
  api.post("/jobs/batch", { jobs: Array(count).fill({ task, payload }) });

async function statesAre({ sql }: Deployment, states: Record<string, number>): Promise<void> {
  const read = async () => {
    const rows = await sql`select state, count(*)::int from signalbox.job group by state`;
    return Object.fromEntries(rows.map(({ state, count }) => [state, count]));
  };
  await expect.poll(read, { timeout: 60_000 }).toEqual(states);
}

async function finishAll(signalbox: Deployment): Promise<void> {
  signalbox.project.write({ open: "" });
  await statesAre(signalbox, {});
  rmSync(signalbox.project.path("open"));
}

test("prefetch 5 strands 9 of 12 jobs; none frees them, and auto strands none", async ({
  page,
  signalbox,
}) => {
  await enqueue(signalbox, 12, "message");
  await statesAre(signalbox, { running: 3, prefetched: 9 });

  await page.goto("/");
  const problems = page.getByRole("region", { name: "Problems" });
  await expect(problems).toContainText("9 jobs wait in queue default while 7 workers are idle");
  await expect(problems).toContainText("Stranded behind 3 busy workers: queue default has prefetch 5");
  await problems.getByRole("link", { name: "See the workers" }).click();
  await expect(page.getByRole("link", { name: /^Prefetched job/ })).toHaveCount(9);
  await expect(page.getByRole("link", { name: "4 stranded" })).toHaveCount(2);

  await page.getByRole("button", { name: "Set prefetch" }).click();
  await page.getByRole("radio", { name: /^None/ }).check();
  await page.getByRole("dialog").getByRole("button", { name: "Set prefetch" }).click();
  await statesAre(signalbox, { running: 10, ready: 2 });
  await expect(page.getByText("10 of 10 busy")).toBeVisible();
  await expect(page.getByRole("link", { name: /^Prefetched job/ })).toHaveCount(0);

  await page.getByRole("link", { name: "Queues" }).click();
  const waiting = page.getByRole("table", { name: "Why jobs wait" });
  await expect(waiting).toContainText("Pool default is full: 10 of 10 workers are busy");
  await page.getByTitle("Set the prefetch of default").click();
  await page.getByRole("radio", { name: /^Auto/ }).check();
  await page.getByRole("dialog").getByRole("button", { name: "Set prefetch" }).click();
  await expect(page.getByTitle("Set the prefetch of default")).toHaveText("auto");
  await finishAll(signalbox);

  await enqueue(signalbox, 10_000, "message", { quick: true });
  await statesAre(signalbox, {});
  await enqueue(signalbox, 12, "message");
  await statesAre(signalbox, { running: 10, ready: 2 });
  await expect(waiting.getByRole("link", { name: "2", exact: true })).toBeVisible();
});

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
