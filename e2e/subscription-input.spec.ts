import { readXlsx, writeXlsx } from "hucre/xlsx";
import iconv from "iconv-lite";
import { readFile } from "node:fs/promises";
import { RENDER_TABLE, reportConfig } from "../lib/test-support/report-project";
import { accessibilityFaults } from "./support/accessibility";
import { expect, test } from "./support/test";

test.use({ deployment: { files: reportConfig(), schema: RENDER_TABLE } });

const YEARLY = { cron: "0 0 1 1 *", task: "report", destination: { type: "email", to: "ann@example.com" } };

test("the import offers encodings, points out a rewritten name, and keeps to its preview", async ({
  page,
  signalbox,
}) => {
  const { api } = signalbox;
  const dialog = page.getByRole("dialog");
  const upload = (buffer: Buffer): Promise<void> =>
    dialog.getByLabel("CSV file").setInputFiles({ name: "list.csv", mimeType: "text/csv", buffer });
  const { id } = await api.post("/subscriptions", { ...YEARLY, name: "007" });
  await page.goto("/subscriptions");
  await page.getByRole("button", { name: "Import" }).click();

  await test.step("encoding", async () => {
    const rows = "Отчёт,0 9 * * *,report,file,a\n7,0 0 1 1 *,report,email,ann@example.com";
    await upload(iconv.encode(`name,cron,task,type,to\n${rows}`, "windows-1251"));
    await expect(dialog).toContainText("Line 2 is not UTF-8");
    await dialog.getByLabel("Encoding").selectOption({ label: "Cyrillic (windows-1251): Отчёт" });
    await expect(dialog.getByRole("list", { name: "Changes" })).toContainText("Отчёт");
    await expect(dialog.getByRole("list", { name: "Warnings" })).toContainText('destination as "007"');
    expect(await accessibilityFaults(page, { within: "[role=dialog]" })).toEqual([]);
  });

  await test.step("conflict", async () => {
    const file: string = await api.get("/subscriptions/export");
    await api.patch(`/subscriptions/${id}`, { cron: "0 0 2 1 *" });
    await upload(Buffer.from(file.replace("0 0 1 1 *", "0 0 3 1 *")));
    await expect(dialog.getByRole("list", { name: "Faults" })).toContainText('is now "0 0 2 1 *"');
    await dialog.getByLabel("Overwrite").check();
    await expect(dialog.getByRole("list", { name: "Changes" })).toContainText("0 0 2 1 * → 0 0 3 1 *");
  });

  await test.step("a change between the preview and the import", async () => {
    await page.route(
      (url) => url.searchParams.has("plan"),
      async (route) => {
        await api.post(`/subscriptions/${id}/pause`);
        await route.continue();
      },
      { times: 1 },
    );
    await dialog.getByRole("button", { name: "Import 1 change" }).click();
    await expect(dialog).toContainText("nothing was done");
    await expect(dialog.getByRole("list", { name: "Changes" })).toContainText("paused true → false");
    await dialog.getByRole("button", { name: "Import 1 change" }).click();
    await expect(page.getByText("Imported 0 new, 1 changed and 0 unchanged").first()).toBeVisible();
  });
});

test("a workbook is exported, and the import asks which of its sheets is meant", async ({
  page,
  signalbox,
}) => {
  const dialog = page.getByRole("dialog");
  await signalbox.api.post("/subscriptions", { ...YEARLY, name: "Sheets" });
  await page.goto("/subscriptions?q=Sheets");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "To Excel" }).click(),
  ]);
  const { rows = [] } = (await readXlsx(await readFile(await download.path()))).sheets[0] ?? {};
  expect(rows.map(([name]) => name)).toEqual(["name", "Sheets"]);

  const sheets = [
    { name: "Before", rows },
    {
      name: "After",
      rows: [
        ["name", "format"],
        ["Sheets", "xlsx"],
      ],
    },
  ];
  await page.getByRole("button", { name: "Import" }).click();
  const buffer = Buffer.from(await writeXlsx({ sheets }));
  await dialog
    .getByLabel("Excel or CSV file")
    .setInputFiles({ name: "all.xlsx", mimeType: "application/zip", buffer });
  await expect(dialog).toContainText('"Before" and "After" could each be meant');
  await dialog.getByLabel("Sheet", { exact: true }).selectOption("After");
  await expect(dialog.getByRole("list", { name: "Changes" })).toContainText("csv → xlsx");
  await dialog.getByRole("button", { name: "Import 1 change" }).click();
  await expect(page.getByText("Imported 0 new, 1 changed and 0 unchanged").first()).toBeVisible();
});

test("the form takes recipients one to a line, and leaves a stored schedule that it would now refuse", async ({
  page,
  signalbox,
}) => {
  const { api, sql } = signalbox;
  const dialog = page.getByRole("dialog");
  const { id } = await api.post("/subscriptions", { ...YEARLY, name: "Old" });
  await sql`update signalbox.subscription set cron = '0 12 * * ? *', timezone = 'AST' where id = ${id}`;
  await page.goto("/subscriptions");
  await page.getByRole("link", { name: "Old", exact: true }).click();
  await expect(dialog).toContainText('Use "0 12 * * *"');
  await expect(dialog).toContainText("At 12 minutes past the hour, on the clocks of America/Anchorage");
  const to = "Doe, Jo <jo@example.com>\nal@example.com";
  await dialog.getByLabel("To", { exact: true }).fill(to);
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(dialog).toBeHidden();
  expect(await api.get(`/subscriptions/${id}`)).toMatchObject({
    cron: "0 12 * * ? *",
    timezone: "AST",
    destination: { to },
  });
});
