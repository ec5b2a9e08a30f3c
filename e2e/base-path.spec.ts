import { VIEWS } from "../components/shell/views";
import { createCallback } from "../lib/engine/store/waiting/callbacks";
import { spawnConsole } from "../lib/test-support/cli";
import { createTestDatabase } from "../lib/test-support/database";
import { startNginx } from "./support/nginx";
import { expect, bareTest as test } from "./support/test";

test(
  "the console works under a prefix, behind an nginx that compresses",
  { tag: "@slow" },
  async ({ page }) => {
    const db = await createTestDatabase();
    const env = { SIGNALBOX_TOKEN: undefined };
    const server = await spawnConsole({ databaseUrl: db.url, args: ["--base-path", "/ops/jobs/"], env });
    const nginx = await startNginx(server.url);
    try {
      const base = `${nginx.origin}/ops/jobs`;
      const [strays, documents, fonts] = [[], [], []] as string[][];
      page.on("response", (response) => {
        const [url, type] = [response.url(), response.request().resourceType()];
        if (!url.startsWith(base) || response.status() === 404) strays.push(url);
        if (type === "document") documents.push(url);
        if (type === "font" && response.ok()) fonts.push(url);
      });
      const enqueue = async (task) => (await db.sql`select signalbox.enqueue(${task}, '{}') as id`)[0].id;
      const id = await enqueue("first");

      // A deep link survives signing in.
      const [, link, token] = await server.waitForOutput(/Sign in: +http:\/\/[^/]+(\S+token=(\S+))\n/);
      const reply = await page.goto(`${base}/jobs/${id}`);
      expect(reply.headers()["content-encoding"]).toBe("gzip");
      await page.getByLabel("Token").fill(token);
      await page.getByRole("button", { name: "Sign in" }).click();
      await expect(page.getByRole("heading", { level: 1 })).toContainText("first");
      expect(await page.context().cookies()).toMatchObject([{ path: "/ops/jobs" }]);

      const loaded = documents.length;
      for (const { name, path } of VIEWS.filter(({ path }) =>
        ["/", "/look-back", "/triggers"].includes(path),
      )) {
        const entry = page.getByRole("navigation", { name: "Views" }).getByRole("link", { name });
        await entry.click();
        await expect(page).toHaveURL(path === "/" ? base : base + path);
        await expect(entry).toHaveAttribute("aria-current", "page");
      }
      await page.getByRole("link", { name: "Triggers" }).click();
      await expect(page.getByRole("status", { name: "Connection" })).toHaveText("Live");
      await enqueue("second");
      await page.getByRole("link", { name: "second" }).first().click();
      await expect(page.getByRole("heading", { level: 1 })).toContainText("second");
      await page.getByRole("button", { name: "Cancel", exact: true }).click();
      await page
        .getByRole("dialog")
        .getByRole("button", { name: /^Cancel/ })
        .click();
      await expect(page.getByRole("main").getByText("Cancelled").first()).toBeVisible();
      await page.goBack();
      await expect(page).toHaveURL(`${base}/triggers`);
      expect(documents.slice(loaded), "pages that were loaded whole").toEqual([]);
      const hrefs = await page
        .locator("a[href^='/']")
        .evaluateAll((links) => links.map((a) => a.getAttribute("href")));
      expect(hrefs.filter((href) => !href.startsWith("/ops/jobs"))).toEqual([]);

      await page.goto(`${base}/queues/`);
      await expect(page).toHaveURL(`${base}/queues`);
      await page.getByRole("button", { name: "Account" }).click();
      await page.getByRole("menuitem", { name: "Sign out" }).click();
      await expect(page).toHaveURL(`${base}/sign-in`);
      await page.goto(nginx.origin + link);
      await expect(page).toHaveURL(base);
      const icon = await page.locator("link[rel=icon]").first().getAttribute("href");
      expect((await page.request.get(nginx.origin + icon)).status()).toBe(200);
      expect([strays, fonts.length > 0]).toEqual([[], true]);

      const callback = new URL((await createCallback(db.sql, id, 0)).url);
      expect((await page.request.post(nginx.origin + callback.pathname, { data: {} })).ok()).toBe(true);
    } finally {
      await Promise.all([nginx.stop(), server.kill()]);
      await db.drop();
    }
  },
);
