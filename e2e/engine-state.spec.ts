import { spawnConsole, spawnStart } from "../lib/test-support/cli";
import { createTestDatabase } from "../lib/test-support/database";
import { dump, restore } from "../lib/test-support/dumps";
import { createProject } from "../lib/test-support/project";
import { createSmallDisk } from "../lib/test-support/small-disk";
import { accessibilityFaults } from "./support/accessibility";
import { signIn } from "./support/deployment";
import { expect, bareTest as test } from "./support/test";

test(
  "a restored dump says on every page that it is held, and is released after a preview",
  { tag: "@slow" },
  async ({ page }) => {
    const [original, copy] = await Promise.all([createTestDatabase(), createTestDatabase({ empty: true })]);
    await original.sql`update signalbox.identity set environment = 'production'`;
    await original.sql`select signalbox.enqueue('echo', '{}'::jsonb) from generate_series(1, 12)`;
    await restore(await dump(original.url), copy.url);
    const project = createProject(
      `export default { environment: "staging", tasks: [{ name: "echo", run() {} }] };`,
    );
    const server = await spawnStart({ databaseUrl: copy.url, project });
    try {
      await signIn(page, server);
      const banner = page.getByRole("alert").filter({ hasText: "The engine is held" });
      await page.goto(server.url);
      await expect(banner).toContainText('restored from a dump of "production"');
      await expect(page.getByRole("banner")).toContainText("stagingHeld");
      await expect(page.getByText("All clear")).toHaveCount(0);

      await page.getByRole("link", { name: "Workers", exact: true }).click();
      await expect(page.getByRole("main")).toContainText("Held in the environment “staging”");
      await expect(page.getByRole("button", { name: "Resume" })).toHaveCount(0);

      await page.getByRole("link", { name: "Queues", exact: true }).click();
      await expect(page.getByRole("row").filter({ hasText: "On release" })).toHaveCount(1);

      await page.getByRole("link", { name: "Triggers" }).click();
      await expect(page).toHaveTitle("[staging] Triggers · Signalbox");
      await expect(page.getByRole("row").filter({ hasText: "held until someone releases it" })).toHaveCount(
        12,
      );
      expect(await accessibilityFaults(page)).toEqual([]);
      await banner.getByRole("button", { name: "Release" }).click();
      const dialog = page.getByRole("dialog", { name: "Release the engine as “staging”?" });
      await expect(dialog).toContainText("The database is named “staging”");
      await expect(dialog).not.toContainText('"');
      await expect(dialog).toContainText("12 waiting jobs will start");
      await dialog.getByRole("button", { name: "Release the engine" }).click();
      await expect(banner).toHaveCount(0);
      await expect(page.getByText("No job is waiting")).toBeVisible();
    } finally {
      await server.kill();
      await Promise.all([original.drop(), copy.drop()]);
    }
  },
);

test(
  "a full disk has a banner on every page, signs nobody out, and goes with its cause",
  { tag: "@slow" },
  async ({ page }) => {
    const disk = await createSmallDisk();
    const server = await spawnConsole({
      databaseUrl: disk.url,
      env: { SIGNALBOX_ENVIRONMENT: "production" },
    });
    try {
      await signIn(page, server);
      const banner = page.getByRole("alert").filter({ hasText: "its disk is full" });
      await page.goto(server.url);
      await disk.fill();
      await expect(banner).toBeVisible({ timeout: 45_000 });
      for (const path of ["/queues", "/events", "/settings"]) {
        await page.goto(server.url + path);
        await expect(banner).toBeVisible();
        await expect(page.getByRole("banner")).toContainText("Disk full");
      }
      await disk.free();
      await expect(banner).toHaveCount(0, { timeout: 45_000 });
    } finally {
      await server.kill();
      await disk.drop();
    }
  },
);
