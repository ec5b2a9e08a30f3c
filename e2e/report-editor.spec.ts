import { createTestRole } from "../lib/test-support/database";
import { accessibilityFaults } from "./support/accessibility";
import { expect, test } from "./support/test";

test.use({
  deployment: {
    schema: `create table sale (customer text, day date, total numeric);
      insert into sale select 'C' || lpad((i % 3)::text, 3, '0'), date '2026-01-01' + i / 3, i * 10.25 from generate_series(0, 400) i`,
  },
});

const SQL =
  "select customer, day, total\nfrom sale\nwhere customer = :customer and day <@ :period\norder by day";

test("a query is written, previewed, saved and restored, beside a colleague", async ({ page, signalbox }) => {
  const { api, sql, project } = signalbox;
  const role = await createTestRole({ sql, url: signalbox.databaseUrl });
  await sql.unsafe(`grant select on sale, signalbox.audit to ${role.name}`);
  project.write({
    "signalbox.config.ts": `export default { savedReports: { databaseUrl: "${role.url}" } };`,
  });
  await signalbox.startNode();
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const editor = page.getByLabel("SQL", { exact: true });

  await page.goto("/reports");
  await expect(page.getByRole("region", { name: "Saved reports are off" })).toContainText(
    "can read signalbox.audit",
  );
  await sql.unsafe(`revoke select on signalbox.audit from ${role.name}`);
  await api.post("/reports/preview", { draft: { sql: "select 1" } });
  await button("Write the first").click();

  await button("Tables").click();
  await button("Insert a query of sale").click();
  await expect(editor).toHaveValue("select customer, day, total\nfrom sale");
  await page.getByLabel("Name").fill("Sales");
  await editor.fill(SQL.replace("from sale", "from sail"));
  await button("Save").click();
  await expect(page.getByRole("alert").first()).toContainText('line 2: relation "sail" does not exist');

  await editor.fill(SQL);
  await page
    .getByRole("group", { name: "Parameter period" })
    .getByLabel("Default")
    .selectOption("last month");
  const preview = page.getByRole("region", { name: "Preview" });
  await preview.getByLabel("Customer").fill("C001");
  await preview.getByLabel("As if due at").fill("2026-03-15T12:00");
  await editor.press("Control+Enter");
  await expect(preview.getByRole("status")).toContainText("28 rows");
  await expect(preview.getByRole("row").nth(1)).toHaveText("C0012026-02-01963.50");

  await page.getByRole("link", { name: "Deliveries" }).click();
  await page.getByRole("link", { name: "Reports" }).click();
  await button("New report").click();
  await expect(editor).toHaveValue(SQL);
  await button("Save").click();
  await expect(page.getByRole("link", { name: "Subscribe" })).toHaveAttribute(
    "href",
    "/subscriptions?edit=new&task=Sales",
  );

  await editor.fill(`${SQL} desc`);
  await api.patch("/reports/Sales", { description: "A colleague's", version: 1 });
  await button("Save").click();
  await expect(page.getByRole("alert").first()).toContainText("has saved version 2");
  await button("Save mine over it").click();
  await expect(page.getByRole("table", { name: "Versions" }).getByRole("row")).toHaveCount(4);
  await preview.getByLabel("Customer").fill("C002");
  await preview.getByLabel("As if due at").fill("2026-03-15T12:00");
  await button("Preview rows").click();
  await expect(preview.getByRole("row").nth(1)).toContainText("2026-02-28");
  expect(await accessibilityFaults(page)).toEqual([]);

  await button("View version 2").click();
  await button("Restore version 2").click();
  await expect(editor).toHaveValue(SQL);
  await button("All reports").click();
  await expect(page.getByRole("table", { name: "Reports" })).toContainText("A colleague's");
});
