import { readFile } from "node:fs/promises";
import { cardOf, Demo } from "./support/demo";
import { expect, bareTest as test } from "./support/test";

let demo: Demo;
test.beforeEach(() => (demo = new Demo()).start());
test.afterEach(() => demo.process.stop());

test(
  "Unsent mail: the 12 that stay failed are on the Overview until they are rerun",
  { tag: "@slow" },
  async ({ page }) => {
    await demo.startDrill(page, "Unsent mail");
    await expect.poll(() => demo.jobs({ task: "send-notice", state: "failed" })).toHaveLength(12);
    const finding = await demo.raises("failing-task", Date.now());
    await expect(cardOf(page, finding)).toContainText("The branches' relay is down");
    await page
      .getByRole("list", { name: "Drills under way" })
      .getByRole("button", { name: "Mend the server" })
      .click();
    await demo.closes(page, finding);

    const left = page.getByRole("list", { name: "Left over" });
    await expect(left).toContainText("12 jobs of send-notice are still failed.");
    await expect(page.getByText("All clear")).toHaveCount(0);
    await left.getByRole("link", { name: "Details" }).click();
    await expect(page.getByRole("region", { name: "Left over" })).toContainText("12 jobs of send-notice");
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: "Export" }).click(),
    ]);
    expect(download.suggestedFilename()).toBe(`finding-${finding.id}.md`);
    expect(await readFile(await download.path(), "utf8")).toContain("| Task send-notice | Failed | 12 |");

    await page.goBack();
    await left.getByRole("button", { name: "Rerun 12 jobs" }).click();
    await page.getByRole("dialog").locator("[type=submit]").dblclick();
    await expect(page.getByRole("heading", { name: "All clear", exact: true })).toBeVisible();
    await expect
      .poll(() => demo.jobs({ task: "send-notice", state: "completed", q: "tills" }))
      .toHaveLength(12);
    expect(await demo.unrelated()).toEqual([]);
  },
);
