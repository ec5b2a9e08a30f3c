import { SYNC_SCHEMA, syncConfig } from "../lib/testing/sync-project";
import { expect, test } from "./support/test";

test.use({
  deployment: { schema: SYNC_SCHEMA, files: syncConfig({ pools: { foreground: { workers: 2 } } }) },
});

test("a stuck sync rule is seen, killed and deactivated", async ({ page, signalbox: { api } }) => {
  const write = (actor: string) =>
    api.request("POST", "/records/ticket", { op: "insert", values: { title: "sleep" }, actor });
  const running = page.getByRole("region", { name: "Running" });
  const queued = page.getByRole("region", { name: "Queued callers" });
  const dialog = page.getByRole("dialog");
  const [first, second] = [write("<b>sales</b>"), write("finance")];
  await page.goto("/transactions");
  await expect(running.getByRole("link", { name: "Guard" })).toHaveCount(2);
  const third = write("legal");
  await expect(queued.getByRole("row", { name: "legal" })).toContainText("Pool foreground is full");
  await expect(page.getByText("2 of 2", { exact: true })).toBeVisible();

  await test.step("its stack shows the line, and a kill lets the next caller in", async () => {
    await running.getByRole("row", { name: "<b>sales</b>" }).getByRole("link", { name: "Stack" }).click();
    await expect(page.getByText("// the sleep")).toBeVisible();
    await page.getByRole("button", { name: "Kill", exact: true }).click();
    await expect(dialog).toContainText("rolled back");
    await dialog.getByRole("button", { name: "Kill job" }).click();
    expect((await first).body.error.code).toBe("killed");
    await page.goto("/transactions");
    await expect(running.getByRole("row", { name: "legal" })).toContainText("Guard");
    await expect(queued).toContainText("No write is waiting");
  });

  await test.step("the switch kills the rest, and later writes skip the rule", async () => {
    await page.goto("/rules");
    const row = page.getByRole("row", { name: "Guard" });
    await expect(row).toContainText("sync, after");
    await row.getByRole("button", { name: "Deactivate" }).click();
    await expect(dialog).toContainText("Kill and roll back 2 writes");
    await dialog.getByRole("button", { name: "Deactivate rule" }).click();
    expect([(await second).status, (await third).status]).toEqual([409, 409]);
    expect((await write("sales")).status).toBe(200);
  });
});
