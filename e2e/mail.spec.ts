import { RENDER_TABLE, reportConfig } from "../lib/test-support/report-project";
import { accessibilityFaults } from "./support/accessibility";
import { expect, test } from "./support/test";

test.use({ deployment: { files: reportConfig(), schema: RENDER_TABLE } });

test("an admin sees whom a list of domains would stop, and sets it", async ({ page, signalbox }) => {
  const destination = { type: "email", to: "sales@example.com", cc: "partner@example.org" };
  await signalbox.api.post("/subscriptions", {
    name: "Weekly sales",
    cron: "0 0 1 1 *",
    task: "report",
    destination,
  });
  await page.goto("/settings");
  await page.getByRole("button", { name: "Edit domains" }).click();
  const dialog = page.getByRole("dialog");
  const domains = dialog.getByLabel("Domains", { exact: true });
  await domains.fill("jo@example.com");
  await expect(dialog).toContainText("is not a domain");
  await domains.fill("Example.com\n*.example.net");
  await expect(dialog).toContainText("That stops 1 subscription");
  await expect(dialog.getByRole("listitem")).toHaveText("Weekly sales partner@example.org");
  expect(await accessibilityFaults(page, { within: "[role=dialog]" })).toEqual([]);
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("region", { name: "Allowed domains" })).toContainText(
    "*.example.netexample.com",
  );
});
