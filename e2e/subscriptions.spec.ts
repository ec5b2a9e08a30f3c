import { readFileSync } from "node:fs";
import { RENDER_TABLE, reportConfig } from "../lib/test-support/report-project";
import { accessibilityFaults } from "./support/accessibility";
import { expect, test } from "./support/test";

test.use({ deployment: { files: reportConfig(), schema: RENDER_TABLE } });

test("a subscription is made from a preset, edited, backfilled, paused, imported, exported and deleted", async ({
  page,
  signalbox,
}) => {
  const dialog = page.getByRole("dialog");
  const row = page.getByRole("row", { name: /Weekly sales/ });
  const stored = async () => (await signalbox.api.get("/subscriptions?name=Weekly sales")).items[0];
  async function choose(item: string) {
    await row.getByRole("button", { name: "More for Weekly sales" }).click();
    await page.getByRole("menuitem", { name: item }).click();
  }
  await page.goto("/subscriptions");
  await expect(page.getByText("There are no subscriptions")).toBeVisible();

  await test.step("create", async () => {
    await page.getByRole("button", { name: "New subscription" }).click();
    await dialog.getByLabel("Name", { exact: true }).fill("Weekly sales");
    await dialog.getByLabel("Task").selectOption("report");
    await dialog.getByLabel("Cron").fill("0 0 31 2 *");
    await expect(dialog).toContainText("never fires");
    await dialog.getByLabel("Repeat").selectOption("Every week");
    await dialog.getByLabel("On", { exact: true }).selectOption("Friday");
    await dialog.getByLabel("At", { exact: true }).fill("17:45");
    await dialog.getByLabel("Time zone").fill("Asia/Tokyo");
    const runs = dialog.getByRole("region", { name: "Next runs" });
    await expect(runs).toContainText("At 17:45, only on Friday");
    await expect(runs.getByRole("listitem")).toHaveText(Array(5).fill(/^Fri, .* 17:45/));

    await dialog.getByRole("button", { name: "Create subscription" }).click();
    await expect(dialog).toContainText("name at least one address");
    expect(await accessibilityFaults(page, { within: "[role=dialog]" })).toEqual([]);
    await dialog.getByLabel("To", { exact: true }).fill("ann@example.com");
    await dialog.getByLabel("Send by").selectOption("File");
    await expect(dialog.getByLabel("Path")).toHaveValue("");
    await dialog.getByLabel("Path").fill("sales/{date}.json");
    await dialog.getByRole("button", { name: "Create subscription" }).click();
    await expect(page.getByRole("region", { name: "The coming week" })).toContainText("08:45");
    expect(await stored()).toMatchObject({ cron: "45 17 * * FRI", timezone: "Asia/Tokyo" });
  });

  await test.step("edit", async () => {
    await row.getByRole("link", { name: "Weekly sales" }).click();
    await dialog.getByLabel("Spread").fill("10m");
    await dialog.getByRole("button", { name: "Save" }).click();
    await expect(dialog).toBeHidden();
    expect(await stored()).toMatchObject({ spread: 600_000, cron: "45 17 * * FRI" });
  });

  await test.step("backfill and pause", async () => {
    await choose("Backfill");
    await dialog.getByLabel("From").fill("2021-03-01T00:00");
    await dialog.getByLabel("Until").fill("2021-03-22T00:00");
    await dialog.getByRole("button", { name: "Deliver 3 occurrences" }).click();
    await expect(row.getByRole("link", { name: /Recent deliveries: \d delivered$/ })).toBeVisible();
    await choose("Pause");
    await expect(row).toContainText("Paused");
  });

  await test.step("import", async () => {
    const upload = (text: string) =>
      dialog.getByLabel("CSV file").setInputFiles({
        name: "list.csv",
        mimeType: "text/csv",
        buffer: Buffer.from(`\ufeff${text}`, "utf16le"),
      });
    const file =
      "Name;Cron;Task;Type;To\nWeekly sales;0 9 * * MON;report;file;sales/\nKöln;0 7 * * *;report;file;köln/";
    await page.getByRole("button", { name: "Import" }).click();
    await upload(file.replace("0 7", "0 77"));
    await expect(dialog.getByRole("list", { name: "Faults" })).toContainText("Row 3cron");
    await upload(file);
    await expect(dialog.getByRole("list", { name: "Changes" })).toContainText(
      "cron 45 17 * * FRI → 0 9 * * MON",
    );
    expect((await stored()).cron).toBe("45 17 * * FRI");
    await dialog.getByRole("button", { name: "Import 2 changes" }).click();
    await expect(page.getByRole("row", { name: /Köln/ })).toBeVisible();
  });

  await test.step("search, export and delete", async () => {
    await page.getByRole("searchbox").fill("SALES");
    await expect(page.getByRole("heading", { name: "1 subscription" })).toBeVisible();
    const download = page.waitForEvent("download");
    await page.getByRole("link", { name: "Export these" }).click();
    expect(readFileSync(await (await download).path(), "utf8")).toMatch(
      /^\ufeffname,.*\r\nWeekly sales,0 9 .*\r\n$/,
    );
    await choose("Delete");
    await dialog.getByRole("button", { name: "Delete subscription" }).click();
    await expect(page.getByText("No subscription matches")).toBeVisible();
  });
});
