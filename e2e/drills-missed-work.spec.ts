import { THRESHOLDS } from "../lib/demo/service-desk/thresholds";
import { applyRemedy, cardOf, Demo } from "./support/demo";
import { expect, bareTest as test } from "./support/test";

// The two drills touch different tasks, so they share a demo.
let demo: Demo;
test.beforeAll(() => (demo = new Demo()).start());
test.afterEach(async () => expect(await demo.unrelated(), "findings that no drill should raise").toEqual([]));
test.afterAll(() => demo.process.stop());

test(
  "Lost schedule: the release is named, and one run makes up for it",
  { tag: "@slow" },
  async ({ page }) => {
    await demo.startDrill(page, "Lost schedule");
    const finding = await demo.raises("did-not-run", Date.now());
    await expect(cardOf(page, finding)).toContainText(
      /nightly-load should complete every 1 d.*schedule Nightly load left the config with release .*No job was enqueued/,
    );
    await applyRemedy(page, finding, "with the payload of schedule Nightly load");
    await demo.closes(page, finding);
    expect(await demo.jobs({ task: "nightly-load", state: "completed" })).toHaveLength(1);

    await test.step("it can be started again", async () => {
      await demo.api.post("/drills/lost-schedule/start");
      await expect(cardOf(page, await demo.raises("did-not-run", Date.now()))).toBeVisible();
    });

    await test.step("a check-in's failure shows as it comes, as text", async () => {
      await page.goto(`${demo.process.url}/subscriptions`);
      const row = page.getByRole("row", { name: /pg-backup/ });
      await expect(row).toContainText("On time");
      demo.mayRaise("did-not-run:check-in:pg-backup");
      await demo.api.post("/check-ins/pg-backup", {
        status: "failed",
        message: "<b>No room</b> on /backups",
      });
      await expect(row).toContainText(/Failed.*<b>No room<\/b>/);
    });
  },
);

test("Poison message: the job, its line and its key are named", { tag: "@slow" }, async ({ page }) => {
  await demo.startDrill(page, "Poison message");
  const finding = await demo.raises("blocked-key", Date.now() + THRESHOLDS.stuckAfter);
  await expect(cardOf(page, finding)).toContainText(
    /has failed \d+ times with "TypeError: The update has no contact" at tasks\/update-account.ts:\d+, and holds up 20 jobs of tenant 7/,
  );
  await applyRemedy(page, finding, "Cancel 1 job");
  await expect.poll(() => demo.status("poison-message")).toBeNull();
  await expect.poll(async () => (await demo.api.get(`/findings/${finding.id}`)).state).toBe("closed");
  expect(await demo.jobs({ task: "update-account", state: "completed", limit: "200" })).toHaveLength(120);
});
