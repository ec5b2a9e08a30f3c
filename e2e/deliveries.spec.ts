import { readFileSync } from "node:fs";
import { startWebhookReceiver, type WebhookReceiver } from "../lib/test-support/receivers";
import { RENDER_TABLE, reportConfig } from "../lib/test-support/report-project";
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
