import { createTestRole } from "../lib/test-support/database";
import { startMailReceiver } from "../lib/test-support/receivers";
import { readSheet } from "../lib/test-support/spreadsheets";
import { until } from "../lib/test-support/until";
import { accessibilityFaults } from "./support/accessibility";
import { expect, test } from "./support/test";

const PASSWORD = "the analyst's password";

test.use({
  deployment: {
    // Each sale is in the last 30 days, in any zone and should midnight pass, but for the old one.
    schema: `
      create table customer (code text, name text, email text);
      insert into customer values ('007', 'Société Générale du Café', 'cafe@example.com'),
        ('012', 'Bolt & Nut', 'bolt@example.com'), ('099', 'Dormant Ltd', 'dormant@example.com');
      create table sale (customer text, day date, item text, invoice bigint, total numeric(10, 2));
      insert into sale values
        ('007', current_date - 9, 'Crème brûlée', 9007199254740993, 1234.50),
        ('007', current_date - 8, '=1+1', 9007199254740995, -0.05),
        ('012', current_date - 7, 'M8 bolt', 9007199254740997, 19.99),
        ('099', current_date - 90, 'Old stock', 1, 5)`,
  },
});

test("an analyst sends each customer their own rows as a workbook, with no deploy", async ({
  page,
  signalbox,
}) => {
  const { api, sql, project } = signalbox;
  const mail = await startMailReceiver();
  const role = await createTestRole({ sql, url: signalbox.databaseUrl });
  await sql.unsafe(`grant select on sale, customer to ${role.name}`);
  project.write({
    "signalbox.config.ts": `export default {
      savedReports: { databaseUrl: "${role.url}" },
      deliveries: { smtp: { url: "${mail.url}", from: "reports@example.com" } },
      tasks: [{ name: "charge-cards", run() {} }],
    };`,
  });
  await signalbox.startNode();
  await api.post("/users", { name: "ann", password: PASSWORD, role: "analyst" });
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const form = page.getByRole("dialog", { name: "New subscription" });
  const field = (label: string) => form.getByLabel(label, { exact: true });

  await page.context().clearCookies();
  await page.goto("/reports");
  await page.getByLabel("Name").fill("ann");
  await page.getByLabel("Password").fill(PASSWORD);
  await button("Sign in").click();

  await test.step("saves two queries, and previews one", async () => {
    await button("New report").click();
    await page.getByLabel("Name").fill("Customers");
    await page
      .getByLabel("SQL", { exact: true })
      .fill(`select code as customer, name as company, email as "to" from customer`);
    await button("Save").click();
    await expect(page.getByRole("link", { name: "Subscribe" })).toBeVisible();
    await button("All reports").click();

    await button("New report").click();
    await page.getByLabel("Name").fill("Sales");
    await page
      .getByLabel("SQL", { exact: true })
      .fill(
        "select customer, day, item, invoice, total from sale\nwhere customer = :customer and day <@ :period order by day",
      );
    const preview = page.getByRole("region", { name: "Preview" });
    await preview.getByLabel("Customer").fill("007");
    await preview.getByLabel("Period").selectOption("last 30 days");
    await button("Preview rows").click();
    await expect(preview.getByRole("row")).toContainText(["total", "Crème brûlée", "=1+1"]);
    await button("Save").click();
    await page.getByRole("link", { name: "Subscribe" }).click();
  });

  await test.step("subscribes each customer", async () => {
    await expect(field("Report")).toHaveValue("Sales");
    await expect(field("Report").getByRole("option")).toHaveText(["Customers", "Sales"]);
    await field("Name").fill("Monthly statements");
    await field("Period").selectOption("last 30 days");
    await field("Format").selectOption("xlsx");
    await form.getByLabel("One delivery for each row").check();
    await field("List").selectOption("Customers");
    await field("Repeat").selectOption({ label: "Last working day of the month" });
    await field("To").fill("ann@example.com");
    await field("Subject").fill("Statement for {company}");
    await field("Owner").fill("ann@example.com");
    expect(await accessibilityFaults(page)).toEqual([]);

    await button("Who would get what").click();
    const dryRun = page.getByRole("dialog", { name: "Who would get what" });
    await expect(dryRun.getByRole("row")).toContainText(["To", "cafe@", "bolt@", "dormant@"]);
    await dryRun.getByRole("button", { name: "Close dialog" }).click();
  });

  await test.step("sends a test, which reaches nobody else", async () => {
    await button("Send me a test").click();
    await page.getByLabel("Your address").fill("ann@example.com");
    await button("Send test").click();
    await expect(button("Done")).toBeVisible();
    await button("Done").click();
    expect(mail.asked).toEqual(["ann@example.com"]);
    expect((await api.get("/subscriptions")).items).toEqual([]);
  });

  await button("Create subscription").click();
  await expect(page.getByRole("table", { name: "Subscriptions" })).toContainText(/last working day/i);
  await button("Run now").click();
  await until("each row has ended", async () => {
    const { items } = await api.get("/deliveries");
    return items.length === 3 && items.every(({ state }) => state !== "pending");
  });
  await page.getByRole("link", { name: "Deliveries", exact: true }).click();
  await page.getByRole("link", { name: "Show all deliveries" }).click();
  const rows = page.getByRole("table", { name: "Deliveries" }).getByRole("row");
  await expect(rows.filter({ hasText: "Delivered" })).toHaveCount(2);
  await expect(rows.filter({ hasText: "dormant@example.com" })).toContainText("Skipped");

  expect(mail.asked.toSorted()).toEqual(["ann@example.com", "bolt@example.com", "cafe@example.com"]);
  const days = (await sql`select day::text from sale order by invoice offset 1`).map(({ day }) => day);
  async function received(address: string) {
    const { subject, attachments } = mail.mailTo(address)[0];
    const cells = await readSheet(new Uint8Array(attachments[0].content as ArrayBuffer));
    return {
      subject,
      rows: cells.map((row) => row.map(({ text, isText }) => (isText ? `"${text}"` : text)).join(" ")),
    };
  }
  const header = `"customer" "day" "item" "invoice" "total"`;
  expect(await Promise.all([received("cafe@example.com"), received("bolt@example.com")])).toEqual([
    {
      subject: "Statement for Société Générale du Café",
      rows: [
        header,
        `"007" ${days[0]} "Crème brûlée" "9007199254740993" 1234.50`,
        `"007" ${days[1]} "=1+1" "9007199254740995" -0.05`,
      ],
    },
    {
      subject: "Statement for Bolt & Nut",
      rows: [header, `"012" ${days[2]} "M8 bolt" "9007199254740997" 19.99`],
    },
  ]);
  await mail.stop();
});
