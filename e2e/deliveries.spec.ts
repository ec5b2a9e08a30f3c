import { readFileSync } from "node:fs";
import { startWebhookReceiver, type WebhookReceiver } from "../lib/testing/receivers";
import { RENDER_TABLE, reportConfig } from "../lib/testing/report-project";
import { accessibilityFaults } from "./support/accessibility";
import { expect, test } from "./support/test";

test.use({ deployment: { files: reportConfig({ retries: 0 }), schema: RENDER_TABLE } });

let hooks: WebhookReceiver;
test.beforeEach(async () => {
  hooks = await startWebhookReceiver();
});
test.afterEach(() => hooks.stop());

test("a failed delivery shows its cause, and a double click on Rerun delivers it once", async ({
  page,
  signalbox,
}) => {
  hooks.answers.set("/in", 403);
  const destination = { type: "webhook", url: `${hooks.url}/in` };
  await signalbox.api.post("/subscriptions", {
    name: "Sales <b>",
    cron: "0 0 1 1 *",
    task: "report",
    params: { csv: "a,b\n" },
    destination,
  });
  await page.goto("/subscriptions");
  await page.getByRole("button", { name: "Run now" }).click();
  await page.getByRole("link", { name: "Recent deliveries: 1 failed" }).click();

  const row = page.getByRole("table", { name: "Deliveries" }).getByRole("row", { name: /Sales <b>/ });
  await expect(row).toContainText("The receiver answered 403 Forbidden: Not today");
  expect(await accessibilityFaults(page)).toEqual([]);
  hooks.answers.clear();
  await row.getByRole("button", { name: "Rerun" }).dblclick();
  await expect(row).toContainText("Delivered");
  expect(hooks.requests("/in").map(({ status }) => status)).toEqual([403, 200]);

  const download = page.waitForEvent("download");
  await row.getByRole("link", { name: "Download sales.csv" }).click();
  expect(readFileSync(await (await download).path())).toEqual(hooks.accepted("/in")[0]?.body);
});

test("800 deliveries fail with their cause, and one action delivers each once", async ({
  page,
  signalbox,
}) => {
  const { api, sql } = signalbox;
  hooks.answers.set("/in", 503);
  const rows = Array.from({ length: 800 }, (_, n) => `Branch ${n},0 0 1 1 *,report,webhook,${hooks.url}/in`);
  await api.post("/subscriptions/import", ["name,cron,task,type,to", ...rows].join("\n"));
  await sql`update signalbox.subscription set next_due_at = date_trunc('second', now())`;
  await expect
    .poll(async () => (await api.get("/deliveries/summary")).states.failed.count, { timeout: 90_000 })
    .toBe(800);

  await page.goto("/deliveries");
  const cause = page.getByRole("table", { name: "Causes" }).getByRole("row", { name: /HTTP 503/ });
  await expect(cause.getByRole("cell", { name: "800" })).toHaveCount(2);
  hooks.answers.clear();
  await cause.getByRole("button", { name: "Rerun these" }).click();
  await page.getByRole("button", { name: "Rerun 800 deliveries" }).dblclick();
  await expect(page.getByRole("dialog").getByRole("link", { name: "800 arrived" })).toBeVisible({
    timeout: 60_000,
  });
  await page.getByRole("link", { name: "0 failed again" }).click();
  await expect(page.getByRole("region", { name: /Bulk rerun/ })).toContainText("800 arrived");

  const ids = hooks.accepted("/in").map(({ headers }) => headers["webhook-id"]);
  expect([ids.length, new Set(ids).size]).toEqual([800, 800]);
  expect(await sql`select from render`).toHaveLength(800);
});
