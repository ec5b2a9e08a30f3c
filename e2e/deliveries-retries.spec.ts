import { randomBytes } from "node:crypto";
import { startWebhookReceiver, type WebhookReceiver } from "../lib/test-support/receivers";
import { RENDER_TABLE, reportConfig } from "../lib/test-support/report-project";
import { accessibilityFaults } from "./support/accessibility";
import { expect, test } from "./support/test";

const webhook = { allowHosts: ["127.0.0.1"], allowEnv: ["PARTNER_SECRET"] };
test.use({
  deployment: { files: reportConfig({ retries: undefined, backoff: "1h", webhook }), schema: RENDER_TABLE },
});

let hooks: WebhookReceiver;
test.beforeEach(async () => {
  hooks = await startWebhookReceiver();
});
test.afterEach(() => hooks.stop());

const subscription = (name: string) => ({
  name,
  cron: "0 0 1 1 *",
  task: "report",
  destination: { type: "webhook", url: `${hooks.url}/in` },
});

test("deliveries that wait for a retry are given up, and retried singly and by cause", async ({
  page,
  signalbox,
}) => {
  hooks.answers.set("/in", 503);
  for (const name of ["North", "South", "East", "West"]) {
    const { id } = await signalbox.api.post("/subscriptions", subscription(name));
    await signalbox.api.post(`/subscriptions/${id}/run-now`);
  }
  await page.goto("/deliveries");
  await expect(page.getByText("some deliveries are being retried")).toBeVisible();
  await page.goto("/deliveries?state=all");
  const table = page.getByRole("table", { name: "Deliveries" });
  const row = (name: string) => table.getByRole("row", { name: new RegExp(name) });
  const dialog = page.getByRole("dialog");
  await expect(table.getByRole("button", { name: "Retry now", disabled: false })).toHaveCount(4);
  expect(await accessibilityFaults(page)).toEqual([]);

  await row("North").getByRole("button", { name: "Give up" }).click();
  await dialog.getByRole("button", { name: "Give up" }).click();
  await expect(row("North")).toContainText("Given up");
  await row("South").getByRole("link", { name: /^#/ }).first().click();
  await expect(dialog).toContainText("Next try");
  await page.keyboard.press("Escape");

  hooks.answers.clear();
  await row("South").getByRole("button", { name: "Retry now" }).click();
  await expect(row("South")).toContainText("Delivered");

  await page.getByRole("table", { name: "Causes" }).getByRole("button", { name: "Retry now" }).click();
  await dialog.getByRole("button", { name: "Retry 2 deliveries" }).click();
  await expect(dialog).toContainText("Retried 2 deliveries.");
  await expect.poll(() => hooks.accepted("/in").length).toBe(3);
});

test("the form refuses a weak secret and a variable that is not allowed, and takes one that is", async ({
  page,
  signalbox,
}) => {
  const { id } = await signalbox.api.post("/subscriptions", subscription("Partner"));
  await page.goto(`/subscriptions?edit=${id}`);
  const dialog = page.getByRole("dialog");
  const save = async (label: string, value: string) => {
    await dialog.getByLabel(label).fill(value);
    await dialog.getByRole("button", { name: "Save" }).click();
  };
  await save("Signing secret", `whsec_${randomBytes(8).toString("base64")}`);
  await expect(dialog).toContainText("24 to 64 bytes, not 8");
  await save("Or its environment variable", "PARTNER_SECRT");
  await expect(dialog).toContainText("is not in deliveries.webhook.allowEnv");
  await save("Or its environment variable", "PARTNER_SECRET");
  await expect(dialog).toBeHidden();
  expect(await signalbox.api.get(`/subscriptions/${id}`)).toMatchObject({ secretEnv: "PARTNER_SECRET" });
});
