import type { Page } from "@playwright/test";
import { mayOpen } from "../lib/server/access/model/session";
import { accessibilityFaults } from "./support/accessibility";
import { expect, test } from "./support/test";

const PASSWORD = "the first password";

test.use({
  deployment: {
    files: `export default {
      deliveries: { file: { root: "out" } },
      tasks: [
        { name: "sales", report: true, retries: 0, run() { throw new Error("The warehouse is shut"); } },
        { name: "charge-cards", run() {} },
      ],
    };`,
  },
});

async function expectNoLinkAway(page: Page): Promise<void> {
  const links = await page
    .locator("a[href]:not([download])")
    .evaluateAll((all: HTMLAnchorElement[]) => all.map((link) => link.pathname));
  expect(links.filter((path) => !mayOpen("analyst", path))).toEqual([]);
}

test(
  "an analyst who is handed a subscription works it, and is offered nothing that would be refused",
  { tag: "@slow" },
  async ({ page, signalbox }) => {
    const { api } = signalbox;
    const dialog = page.getByRole("dialog");
    const subscribe = (name: string, task: string) =>
      api.post("/subscriptions", {
        name,
        task,
        cron: "0 0 1 1 *",
        destination: { type: "file", path: `${name}.csv` },
      });
    const { id } = await subscribe("Weekly sales", "sales");
    await subscribe("Billing run", "charge-cards");
    await api.post(`/subscriptions/${id}/run-now`);
    await api.post("/calendars", { name: "Office calendars", holidays: ["2030-01-01"] });
    await api.post("/shared-schedules", { name: "Office shared schedules", cron: "0 0 1 1 *" });

    await page.goto("/settings");
    await page.getByRole("button", { name: "Add user" }).click();
    await dialog.getByLabel("Name").fill("ann");
    await dialog.getByLabel("Password").fill(PASSWORD);
    await dialog.getByRole("radio", { name: /^Analyst/ }).check();
    await dialog.getByRole("button", { name: "Add user" }).click();
    await expect(page.getByRole("table", { name: "Users" })).toContainText("Analyst");

    await page.goto("/subscriptions");
    await page.getByRole("button", { name: "Hand over" }).click();
    await dialog.getByLabel("To").selectOption("ann");
    await expect(dialog).toContainText("1 skipped: Its task, charge-cards, is not a report");
    await dialog.getByRole("button", { name: "Hand over 1 subscription" }).click();
    await expect(page.getByRole("table", { name: "Subscriptions" })).toContainText("Analyst: ann");

    await page.goto("about:blank");
    await page.context().clearCookies();
    await page.goto("/");
    const refused: string[] = [];
    page.on("response", (reply) => void (reply.status() === 403 && refused.push(reply.url())));
    await page.getByLabel("Name").fill("ann");
    await page.getByLabel("Password").fill(PASSWORD);
    await page.getByRole("button", { name: "Sign in" }).click();

    const subscriptions = page.getByRole("table", { name: "Subscriptions" });
    await expect(subscriptions).toContainText("Weekly sales");
    await expect(subscriptions).not.toContainText("Billing run");
    const views = page.getByRole("navigation", { name: "Views" }).getByRole("link");
    await expect(views).toContainText(["Subscriptions", "Deliveries", "Settings"]);
    await expectNoLinkAway(page);
    expect(await accessibilityFaults(page)).toEqual([]);
    await subscriptions.getByRole("link", { name: "Weekly sales", exact: true }).click();
    await expect(dialog.getByLabel("Name", { exact: true })).toHaveValue("Weekly sales");
    await expect(dialog).not.toContainText("charge-cards");
    await page.keyboard.press("Escape");
    await expect(dialog).toBeHidden();

    await page.keyboard.press("Control+k");
    await page.keyboard.type("7");
    await expect(dialog.getByRole("option")).toHaveText([
      "Search Subscriptions for “7”",
      "Search Deliveries for “7”",
    ]);
    await page.keyboard.press("Escape");
    await expect(dialog).toBeHidden();
    for (const key of ["g", "q", "g", "d"]) await page.keyboard.press(key);

    await expect(page.getByRole("table", { name: "Deliveries" })).toContainText("The warehouse is shut");
    await expect(page.getByRole("columnheader", { name: "Job" })).toBeHidden();
    await expectNoLinkAway(page);
    await page.getByRole("button", { name: "Rerun all that match" }).click();
    await dialog.getByRole("button", { name: /^Rerun 1/ }).click();
    await expect.poll(async () => (await api.get("/deliveries")).items[0].reruns).toBe(1);

    await page.goto("/reports");
    await expect(page.getByRole("table", { name: "Reports" })).toContainText("sales");
    await expect(page.getByRole("main")).not.toContainText("charge-cards");
    await expectNoLinkAway(page);
    for (const tab of ["Calendars", "Shared schedules"]) {
      await page.getByRole("main").getByText(tab, { exact: true }).first().click();
      await expect(page.getByRole("main")).toContainText(`Office ${tab.toLowerCase()}`);
      await expect(page.getByRole("main").locator("[aria-disabled=true]")).toHaveCount(0);
      await expectNoLinkAway(page);
    }

    await page.goto("/settings");
    await page.getByRole("button", { name: "Change password" }).click();
    await dialog.getByLabel("Current password").fill(PASSWORD);
    await dialog.getByLabel("New password").fill("the second password");
    await dialog.getByLabel("Repeat it").fill("the second password");
    await dialog.getByRole("button", { name: "Change password" }).click();
    await expect(page.getByText("Changed your password", { exact: true })).toBeVisible();
    await expect(page.getByRole("main").getByRole("heading", { level: 2 })).toHaveText([
      "Your account",
      "Sessions",
    ]);
    await expectNoLinkAway(page);
    expect(refused).toEqual([]);

    // An open page follows a change of role, either way.
    await api.patch("/users/ann", { role: "viewer" });
    await views.getByText("Queues").click();
    await expect(page).toHaveURL(/\/queues$/);
    await api.patch("/users/ann", { role: "analyst" });
    await expect(page).toHaveURL(/\/subscriptions$/);
  },
);
