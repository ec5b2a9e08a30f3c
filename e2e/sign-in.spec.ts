import { accessibilityFaults } from "./support/accessibility";
import { expect, test } from "./support/test";

test("pages ask for the token, then return to the page that was asked for", async ({ page, signalbox }) => {
  await page.context().clearCookies();
  for (const path of ["/", "/jobs/1", "/history?state=failed"]) {
    await page.goto(path);
    await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
  }
  expect(await accessibilityFaults(page)).toEqual([]);

  await page.getByLabel("Token").fill("not-the-token");
  await page.getByRole("button", { name: "Sign in" }).click();
  await expect(page.locator("form").getByRole("alert")).toContainText(/token/i);

  await page.getByLabel("Token").fill(signalbox.console.token);
  await page.getByRole("button", { name: "Sign in" }).click();
  await expect(page).toHaveURL("/history?state=failed");

  await page.getByRole("button", { name: "Account" }).click();
  await page.getByRole("menuitem", { name: /Sign out/ }).click();
  await expect(page).toHaveURL("/sign-in");
  await page.goto("/audit");
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();

  await page.goto("/sign-in?token=not-the-token");
  await expect(page.getByText("That sign-in link is not valid")).toBeVisible();
});

test("an open page goes to the sign-in page when its session ends", async ({ page }) => {
  await page.goto("/queues");
  await expect(page.getByRole("status", { name: "Connection" })).toHaveText("Live");
  await page.context().clearCookies();
  await expect(page).toHaveURL("/sign-in?next=%2Fqueues");
});
