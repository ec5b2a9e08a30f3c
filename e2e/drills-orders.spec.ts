import type { Page } from "@playwright/test";
import type { Step } from "../lib/features/steps/model/api";
import { UNDO_TASK } from "../lib/features/steps/model/step";
import { until } from "../lib/test-support/until";
import { applyRemedy, cardOf, Demo } from "./support/demo";
import { expect, bareTest as test } from "./support/test";

let demo: Demo;
test.beforeAll(() => (demo = new Demo()).start());
test.afterEach(async () => expect(await demo.unrelated(), "findings that no drill should raise").toEqual([]));
test.afterAll(() => demo.process.stop());

async function stepsOf(id: string): Promise<Record<string, Step>> {
  const { items } = await demo.api.get(`/jobs/${id}/steps`);
  return Object.fromEntries(items.map((step: Step) => [step.name, step]));
}

/** The mail server greylists at random, so an order's last step may be waiting for a retry. */
async function fateOf(id: string): Promise<string> {
  const mailId = (await stepsOf(id))["ask-for-review"]?.jobId;
  const { state, waitingFor } = await demo.job(id);
  return `${state} (${waitingFor?.message}), and its mail is ${mailId && (await demo.job(mailId)).state}`;
}

async function retryUndo(page: Page): Promise<void> {
  const undo = await until(
    "the undo has failed",
    async () => (await demo.jobs({ task: UNDO_TASK, state: "failed" }))[0],
  );
  const finding = await demo.raises("undo-failed", Date.parse(undo.finishedAt));
  await expect(cardOf(page, finding)).toContainText(/reserve.*down for maintenance/);
  const [{ id }] = await demo.jobs({ task: "fulfil-order", state: "failed", q: "expired" });
  expect((await demo.job(id)).error).toMatchObject({ step: "charge" });

  await page.getByRole("button", { name: "Mend the warehouse" }).first().click();
  await expect.poll(() => demo.status("failed-undo")).toBeNull();
  await applyRemedy(page, finding, /undo/i);
  await demo.closes(page, finding);
  await expect.poll(() => stepsOf(id)).toMatchObject({ reserve: { state: "undone" } });
}

async function resumeShipping(page: Page): Promise<void> {
  const failed = await until("all 12 have failed", async () => {
    const jobs = await demo.jobs({ task: "fulfil-order", state: "failed", q: "express" });
    return jobs.length === 12 && jobs;
  });
  const finding = await demo.raises("failing-task", Date.now());
  await expect(cardOf(page, finding)).toContainText('in step "ship"');

  await page.getByRole("button", { name: "Mend the carrier" }).first().click();
  await expect.poll(() => demo.status("failed-shipping")).toBeNull();
  await page.goto(`${demo.process.url}/findings/${finding.id}`);
  await page.getByRole("button", { name: "Rerun the failed jobs" }).click();
  await page.getByRole("dialog").locator("[type=submit]").click();
  const reruns: string[] = [];
  for (const { id } of failed) {
    const rerunId = await until("it has been rerun", async () => (await demo.job(id)).rerunId);
    await expect
      .poll(() => stepsOf(rerunId))
      .toMatchObject({
        reserve: { state: "completed", keptFrom: null },
        charge: { keptFrom: id, tries: 1 },
        paid: { keptFrom: id },
        ship: { state: "completed" },
        "cool-off": { state: "waiting" },
      });
    await demo.api.post(`/jobs/${rerunId}/end-wait`, { step: "cool-off" });
    reruns.push(rerunId);
  }
  for (const id of reruns) await expect.poll(() => fateOf(id)).toMatch(/^completed|its mail is scheduled/);
}

// The two drills touch different orders, so they run side by side.
test(
  "Failed undo and Failed shipping: each names its step, and its cure repeats no other",
  { tag: "@slow" },
  async ({ page }) => {
    await demo.startDrill(page, "Failed undo");
    await demo.api.post("/drills/failed-shipping/start");
    await test.step("the stock is given back once the undo is retried", () => retryUndo(page));
    await test.step("a rerun ships each order, and charges none again", () => resumeShipping(page));
  },
);
