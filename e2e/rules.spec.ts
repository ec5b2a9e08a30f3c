import { findJobs } from "../lib/test-support/jobs";
import { expect, test } from "./support/test";

const MARKUP = "<img src=x> & co";
const config = (rules: object[]) => `export default {
  tasks: [{ name: "notify", run: () => "sent" }],
  rules: ${JSON.stringify(rules.map((rule) => ({ on: ["insert"], task: "notify", ...rule })))},
};`;
test.use({
  deployment: {
    schema: "create table incident (n int); create table asset (n int)",
    files: config([
      { name: MARKUP, table: "incident", condition: "10 / new.n > 0", select: ["n"] },
      { name: "Track assets", table: "asset" },
    ]),
  },
});

test("a rule is held and released, and broken ones are flagged", async ({ page, signalbox: { sql } }) => {
  await page.goto("/rules");
  const row = page.getByRole("row", { name: MARKUP });
  const dialog = page.getByRole("dialog");
  await expect(row).toContainText("10 / new.n > 0");
  await expect(row).toContainText("Payload: n");

  await test.step("holding is the default, excludes cancelling, and keeps the writes made meanwhile", async () => {
    await row.getByRole("button", { name: "Deactivate" }).click();
    const [hold, cancel] = [
      dialog.getByLabel("Hold its jobs"),
      dialog.getByLabel("Cancel its waiting triggers"),
    ];
    await expect(hold).toBeChecked();
    await expect(cancel).not.toBeChecked();
    await cancel.check();
    await expect(hold).not.toBeChecked();
    await expect(dialog).toContainText("never fire it");
    await expect(dialog).not.toContainText("No write is missed");
    await hold.check();
    await expect(cancel).not.toBeChecked();
    await expect(dialog).toContainText("No write is missed");
    await dialog.getByRole("button", { name: "Hold rule" }).click();
    await expect(row).toContainText("Held");
    await sql`insert into incident values (1), (2)`;
    await row.getByRole("button", { name: /^Activate/ }).click();
    await expect(dialog).toContainText("releases 2 held triggers");
    await dialog.getByRole("button", { name: "Activate rule" }).click();
    await expect.poll(() => findJobs(sql, { state: "completed" })).toHaveLength(2);
  });

  await test.step("a failing condition shows its error", async () => {
    await sql`insert into incident values (0)`;
    await expect(page.getByRole("alert").filter({ hasText: MARKUP })).toContainText("division by zero");
  });

  await test.step("a replaced table gets the trigger, and the gap is told", async () => {
    await sql.unsafe("drop table asset; create table asset (n int)");
    await expect(page.getByRole("alert").filter({ hasText: "Track assets" }).last()).toContainText(
      /has been put back. Writes to public.asset .* did not fire it/,
    );
  });

  await test.step("a rule whose trigger has gone can be removed", async () => {
    await sql`drop table asset`;
    await page.getByRole("button", { name: "Remove Track assets" }).click();
    await dialog.getByRole("button", { name: "Remove rule" }).click();
    await expect(page.getByRole("heading", { name: "1 rule" })).toBeVisible();
  });
});
