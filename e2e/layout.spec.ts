import type { Locator, Page } from "@playwright/test";
import { startWebhookReceiver, type WebhookReceiver } from "../lib/test-support/receivers";
import { crowd, CROWDED, NAMES } from "./support/crowded";
import { expect, test } from "./support/test";

test.use({ deployment: CROWDED });

let hooks: WebhookReceiver;
test.beforeEach(async () => {
  hooks = await startWebhookReceiver();
  hooks.answers.set("/in", 503);
});
test.afterEach(() => hooks.stop());

/** Every button of the view, and each row's name, that the window or a box around it cuts off at the side. */
function outOfSight(page: Page): Promise<string[]> {
  return page.evaluate(() => {
    const faults = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
    const names = [...document.querySelectorAll("main tbody tr")].map((row) =>
      row.querySelector("td:not([data-select])"),
    );
    const actions = document.querySelectorAll("main button, main [data-actions] a");
    for (const element of [...names, ...actions]) {
      if (!element || (element.closest("thead") && !element.checkVisibility())) continue;
      const { left, right, width } = element.getBoundingClientRect();
      const what = `${element.closest("table")?.ariaLabel ?? "page"}: ${element.ariaLabel ?? element.textContent}`;
      if (element.closest("tbody") && width < (element.matches("td") ? 60 : 24))
        faults.push(`${what} is ${width} px wide`);
      if (left < 0 || right > innerWidth) faults.push(`${what} is outside the window`);
      for (let box = element.parentElement; box && box !== document.body; box = box.parentElement) {
        if (!box.matches("td") && getComputedStyle(box).overflowX === "visible") continue;
        const edges = box.getBoundingClientRect();
        if (width > 0 && (left < edges.left - 1 || right > edges.right + 1))
          faults.push(`${what} is clipped`);
      }
    }
    return faults;
  });
}

async function expectButtonsInSight(dialog: Locator): Promise<void> {
  await expect(dialog.getByRole("status", { name: "Loading" })).toHaveCount(0);
  await expect(dialog.getByRole("heading").first()).toBeInViewport({ ratio: 1 });
  for (const button of await dialog.locator("form > :last-child button, > button").all())
    await expect(button).toBeInViewport({ ratio: 1 });
  const overflow = await dialog
    .locator(".dialog-body")
    .evaluate((body) => body.scrollWidth - body.clientWidth);
  expect
    .soft(overflow, `px that ${await dialog.getByRole("heading").first().innerText()} scrolls sideways`)
    .toBe(0);
}

test(
  "with long names, each row's name and actions, and each dialog's buttons, are in sight",
  { tag: "@slow" },
  async ({ page, signalbox }) => {
    test.slow();
    const views = await crowd(signalbox, `${hooks.url}/in`);
    for (const [path, tables] of Object.entries(views)) {
      await page.goto(path);
      for (const name of tables) await expect(page.getByRole("table", { name, exact: true })).toBeVisible();
      await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
      await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
      for (const width of [390, 768, 1024, 1366, 1280]) {
        await page.setViewportSize({ width, height: 720 });
        await expect
          .configure({ soft: true })
          .poll(() => outOfSight(page), `${path} at ${width} px`)
          .toEqual([]);
      }
    }

    const dialog = page.getByRole("dialog");
    const openers: Record<string, (string | RegExp)[]> = {
      "/": ["Deactivate the rule"],
      "/workers": ["Kill", "Resize pool default"],
      "/queues": ["Pause", `Limits of task ${NAMES.echo}`],
      "/triggers": [/^Enqueue/, /^Cancel/],
      "/rules": [`Deactivate ${NAMES.rule}`],
      "/history": ["Rerun all that match"],
      "/deliveries": ["Rerun these"],
      "/audit": ["Show the whole detail"],
      "/events": [/settings/i, "Show the whole event"],
      "/settings": ["Add channel", "Add user", "Create token"],
      "/subscriptions": ["Import", "New subscription"],
    };
    for (const [path, names] of Object.entries(openers)) {
      await page.goto(path);
      for (const name of names) {
        await page.getByRole("main").getByRole("button", { name, exact: true }).first().click();
        for (const width of [390, 1280]) {
          await page.setViewportSize({ width, height: 720 });
          await expectButtonsInSight(dialog);
        }
        await page.keyboard.press("Escape");
        await expect(dialog).toBeHidden();
      }
    }

    await page.getByRole("button", { name: "New subscription" }).click();
    await dialog.getByLabel("Deadline").focus();
    await expect(dialog.getByLabel("Deadline"), "the body scrolls").toBeInViewport({ ratio: 1 });
    await dialog.locator("[type=submit]").click();
    await expect(dialog.locator("[aria-invalid=true]").first()).toBeInViewport({ ratio: 1 });
    await expect(dialog.getByRole("alert").last(), "why a long form was refused").toBeInViewport({
      ratio: 1,
    });
    await expectButtonsInSight(dialog);
  },
);

test("a toast covers no row's buttons, also on a page that is scrolled down", async ({ page, signalbox }) => {
  await signalbox.startNode("north");
  await page.goto("/queues");
  const tasks = page.getByRole("table", { name: "Tasks", exact: true });
  await tasks.getByRole("button", { name: "Pause", exact: true }).first().click();
  await page.getByRole("dialog").locator("[type=submit]").click();
  const toast = page.getByRole("region", { name: /Notifications/ }).getByRole("listitem");
  // The pointer keeps it open.
  await toast.hover();

  for (const width of [1366, 1280, 1024, 390]) {
    await page.setViewportSize({ width, height: 720 });
    await tasks.getByRole("row").last().scrollIntoViewIfNeeded();
    await toast.hover();
    const covered = await toast.evaluate((element) => {
      const box = element.getBoundingClientRect();
      const nav = document.querySelector("nav")?.getBoundingClientRect();
      // Any row may be scrolled to the toast's height, unless that is above the view.
      if (nav && nav.width > 300 && box.bottom <= nav.bottom) return [];
      return [...document.querySelectorAll("main [data-actions] button")]
        .filter((button) => button.getBoundingClientRect().left < box.right)
        .map(({ textContent }) => textContent);
    });
    expect(covered, `at ${width} px`).toEqual([]);
  }
});
