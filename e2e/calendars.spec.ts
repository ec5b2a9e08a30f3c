import { RENDER_TABLE, reportConfig } from "../lib/test-support/report-project";
import { accessibilityFaults } from "./support/accessibility";
import { expect, test } from "./support/test";

test.use({ deployment: { files: reportConfig(), schema: RENDER_TABLE } });

const THIS_YEAR = new Date().getFullYear();
const ICS = `BEGIN:VCALENDAR
BEGIN:VEVENT
DTSTART;VALUE=DATE:${THIS_YEAR}1225
SUMMARY:Christmas Day
END:VEVENT
END:VCALENDAR`;

// The subscription starts in April 2090, whose last day is a Sunday.
test(
  "a calendar and a shared schedule are made, and move and pause a subscription",
  { tag: "@slow" },
  async ({ page, signalbox }) => {
    const dialog = page.getByRole("dialog");
    const press = (name: string) => dialog.getByRole("button", { name, exact: true }).click();
    const stored = async () => (await signalbox.api.get("/subscriptions?name=Sales")).items[0];

    await test.step("type a calendar, and add a file", async () => {
      await page.goto("/reports?tab=calendars");
      await page.getByRole("button", { name: "New calendar" }).click();
      await dialog.getByLabel("Name", { exact: true }).fill("Office");
      await dialog.getByLabel("Holidays").fill("28/04/2090");
      await expect(dialog).toContainText("Line 1");
      await dialog.getByLabel("Holidays").fill("2090-04-28 Outing");
      await dialog
        .getByLabel(".ics file")
        .setInputFiles({ name: "uk.ics", mimeType: "text/calendar", buffer: Buffer.from(ICS) });
      await expect(dialog.getByLabel("Holidays")).toHaveValue(
        `${THIS_YEAR}-12-25 Christmas Day\n2090-04-28 Outing`,
      );
      expect(await accessibilityFaults(page, { within: "[role=dialog]" })).toEqual([]);
      await press("Create calendar");
      await expect(page.getByRole("row", { name: /Office/ })).toContainText("2 days");
    });

    await test.step("share the last working day", async () => {
      await page.goto("/reports?tab=schedules");
      await page.getByRole("button", { name: "New shared schedule" }).click();
      await dialog.getByLabel("Name", { exact: true }).fill("Month end");
      await dialog.getByLabel("Repeat").selectOption("Last working day of the month");
      await dialog.getByLabel("Time zone").fill("UTC");
      await dialog.getByLabel("Calendar").selectOption("Office");
      await expect(dialog).toContainText("At 08:30, on the last working day of the month (calendar Office)");
      await press("Create shared schedule");
      await expect(page.getByRole("row", { name: /Month end/ })).toBeVisible();
    });

    await test.step("follow it from a date", async () => {
      const destination = { type: "file", path: "sales/" };
      const { id } = await signalbox.api.post("/subscriptions", {
        name: "Sales",
        cron: "0 0 1 1 *",
        task: "report",
        destination,
      });
      await page.goto(`/subscriptions?edit=${id}`);
      await dialog.getByLabel("Shared schedule").selectOption("Month end");
      await dialog.getByLabel("Starts", { exact: true }).fill("2090-04-01");
      await dialog.getByLabel("Ends", { exact: true }).fill("2090-04-30");
      const runs = dialog.getByRole("region", { name: "Next runs" }).getByRole("listitem");
      await expect(runs).toHaveText([/Thu, Apr 27, 2090.*08:30.*in place of Sun, Apr 30/]);
      await press("Save");
      await expect(dialog).toBeHidden();
      expect(await stored()).toMatchObject({ schedule: "Month end", nextDueAt: "2090-04-27T08:30:00.000Z" });
    });

    await test.step("move it by its calendar and its schedule, and pause it", async () => {
      await page.goto("/reports?tab=calendars");
      await page.getByRole("button", { name: "Edit" }).click();
      await dialog.getByLabel("Holidays").fill("");
      await expect(dialog).toContainText("Applies to 1 subscription. The next run moves for 1 of them.");
      await press("Save");
      await expect(dialog).toBeHidden();

      await page.goto("/reports?tab=schedules");
      await page.getByRole("button", { name: "Edit" }).click();
      await dialog.getByLabel("At", { exact: true }).fill("07:00");
      await press("Save for 1 subscription");
      await expect(dialog).toBeHidden();
      expect((await stored()).nextDueAt).toBe("2090-04-28T07:00:00.000Z");

      await page.getByRole("button", { name: "More for Month end" }).click();
      await page.getByRole("menuitem", { name: "Pause" }).click();
      await press("Pause 1 subscription");
      await page.getByRole("link", { name: "1 subscription" }).click();
      await expect(page.getByRole("row", { name: /Sales/ })).toContainText("with its schedule");
    });
  },
);
