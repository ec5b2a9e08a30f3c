// Takes the manual's pictures from the real demo, by following docs/on-call.md.
// After `npm run setup`, run it from the checkout: npx tsx scripts/take-pictures.ts
import { chromium, expect as expectSoon, type Locator } from "@playwright/test";
import { homedir } from "node:os";
import sharp from "sharp";
import { CHROMIUM_FLAGS, findChromium } from "../e2e/support/chromium";
import { signIn } from "../e2e/support/deployment";
import { spawnStart } from "../lib/test-support/cli";
import { createProject } from "../lib/test-support/project";

const WIDTH = 1280;
const expect = expectSoon.configure({ timeout: 120_000 });
const project = createProject({ "package.json": "{}" });
const browser = await chromium.launch({ executablePath: findChromium(), args: CHROMIUM_FLAGS });
// The node would otherwise be named after this machine.
const demo = await spawnStart({ project, name: "desk-1" }, "demo");

try {
  const page = await browser.newPage({
    viewport: { width: WIDTH, height: 800 },
    locale: "en-GB",
    timezoneId: "UTC",
    reducedMotion: "reduce",
  });
  const dialog = page.getByRole("dialog");
  const button = (name: string): Locator => page.getByRole("button", { name, exact: true });

  /** Of one element, or of the page from its top down to a height. */
  async function take(name: string, what: Locator | number): Promise<void> {
    for (const folder of [process.cwd(), project.root, `${homedir()}/`])
      await expect(page.locator("body")).not.toContainText(folder);
    await page.mouse.move(0, 0);
    const path = `docs/${name}.png`;
    const image = await (typeof what === "number"
      ? page.screenshot({ fullPage: true, clip: { x: 0, y: 0, width: WIDTH, height: what } })
      : what.screenshot());
    // A palette makes the file a third of the size. Next installs sharp.
    await sharp(image).png({ palette: true, dither: 0 }).toFile(path);
    console.log(path);
  }

  await signIn(page, demo);
  await page.goto(demo.url);
  await button("Start Slow rule").click();
  // Long enough for the headline figures to show the backlog.
  await expect(page.getByRole("article").first()).toContainText("8 of 8 workers for 1 min");
  await page.reload();
  await expect(page.locator("article [aria-current]")).toContainText("ctx.sleep");
  await expect(page.getByText("Live", { exact: true })).toBeVisible();
  await take("stuck-job", 670);

  await button("What arrived").click();
  await dialog.locator("summary", { hasText: "@desk.example" }).last().click();
  await take("pictures/alert", dialog);
  await page.goto(demo.url);

  await page.getByRole("link", { name: /^Stack and log of job/ }).click();
  await page.waitForURL(/\/jobs\//);
  await expect(page.locator("main [aria-current]").first()).toContainText("ctx.sleep");
  await take("pictures/job", 660);
  await page.goto(demo.url);

  await button("Deactivate the rule").click();
  await expect(dialog).toContainText(/kill 8 running jobs/i);
  await take("pictures/remedy", dialog);
  await dialog.locator("[type=submit]").click();

  const leftOver = page.getByRole("list", { name: "Left over" });
  await expect(leftOver).toContainText("8 jobs");
  await page.reload();
  await expect(leftOver).toBeVisible();
  await expect(page.getByText("Live", { exact: true })).toBeVisible();
  await take("pictures/left-over", 348);

  await leftOver.getByRole("link", { name: "Details" }).click();
  await expect(page.getByRole("region", { name: "What was done" })).toContainText("Closed");
  await take("pictures/finding", 830);
} finally {
  await browser.close();
  await demo.stop();
  project.remove();
}
