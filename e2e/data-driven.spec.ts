import { expect, test } from "./support/test";

const CONFIG = `export default {
  deliveries: { file: { root: "out" } },
  tasks: [
    { name: "customers", report: true, run: async (_, ctx) => [...await ctx.sql\`select * from customer order by id\`] },
    { name: "statement", report: true, run: ({ id }) => [{ id }] },
  ],
};`;
const SCHEMA = `
  create table customer as select id, 'Harbour and Sons Wholesale ' || id as name,
    case when id % 10 > 0 then 'customers/' || id || '/statement-{date}.csv' end as "to"
  from generate_series(1, 30) id`;
test.use({ deployment: { files: CONFIG, schema: SCHEMA } });

test("a dry run shows the bad rows, Deliveries finds each, and a rerun takes only those", async ({
  page,
  signalbox: { api, sql },
}) => {
  const { id } = await api.post("/subscriptions", {
    name: "Monthly statements",
    cron: "0 0 1 1 *",
    task: "statement",
    forEach: { task: "customers" },
    destination: { type: "file", path: "unused.csv" },
  });
  const rowsOf = (name: string) => page.getByRole("table", { name, exact: true }).locator("tbody tr");

  await page.goto(`/subscriptions?edit=${id}`);
  await page.getByRole("button", { name: "Who would get what" }).click();
  await expect(
    page.getByText("27 rows would be sent, with 27 different reports. 3 rows would fail."),
  ).toBeVisible();
  await expect(rowsOf("Bad rows")).toHaveCount(3);

  await api.post(`/subscriptions/${id}/run-now`);
  await page.goto(`/deliveries?subscription=${id}`);
  await expect(rowsOf("Deliveries").filter({ hasText: "Delivered" })).toHaveCount(27);
  await page.getByLabel("Search name, recipient, row or error").fill("Wholesale 20");
  await expect(rowsOf("Deliveries")).toHaveText([/Row 20.*Bad row.*to: is empty/]);
  await rowsOf("Deliveries").getByRole("link", { name: /^#/ }).first().click();
  await page.getByRole("link", { name: "All rows of this run" }).click();
  await expect(rowsOf("Deliveries")).toHaveCount(30);

  await sql`update customer set "to" = 'late/' || id || '.csv' where "to" is null`;
  await page.getByRole("button", { name: "Rerun all that match" }).click();
  await page
    .getByRole("dialog")
    .getByRole("button", { name: /^Rerun 3/ })
    .click();
  await expect
    .poll(async () => (await api.get(`/deliveries?subscription=${id}&state=delivered`)).items.length)
    .toBe(30);
});
