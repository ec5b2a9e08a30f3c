import { createApiClient } from "../lib/test-support/api-client";
import { startWebhookReceiver } from "../lib/test-support/receivers";
import { expect, test } from "./support/test";

test("an admin adds a user, whose open page follows their role until they are removed", async ({
  page,
  signalbox,
}) => {
  const dialog = page.getByRole("dialog");
  await page.goto("/settings");
  await page.getByRole("button", { name: "Add user" }).click();
  await dialog.getByLabel("Name").fill("<b>on-call</b>");
  await dialog.getByLabel("Password").fill("the first password");
  await dialog.getByRole("radio", { name: /^Viewer/ }).check();
  await dialog.getByRole("button", { name: "Add user" }).click();
  await expect(page.getByRole("table", { name: "Users" })).toContainText("<b>on-call</b>");

  await page.getByRole("button", { name: "Create token" }).click();
  await dialog.getByLabel("Name").fill("shop");
  await dialog.getByRole("button", { name: "Create token" }).click();
  const shop = createApiClient(signalbox.url, await dialog.getByText(/^sbx_/).innerText());
  expect((await shop.request("GET", "/jobs")).status).toBe(403);
  await dialog.getByRole("button", { name: "Done" }).click();
  await page.getByRole("button", { name: "Revoke shop" }).click();
  await dialog.getByRole("button", { name: "Revoke token" }).click();
  await expect(page.getByText("No API tokens")).toBeVisible();
  expect((await shop.request("GET", "/jobs")).status).toBe(401);

  // An open page that loses its session goes to sign in by itself, which would cut short the next navigation.
  await page.goto("about:blank");
  await page.context().clearCookies();
  await page.goto("/settings");
  await page.getByLabel("Name").fill("<b>on-call</b>");
  await page.getByLabel("Password").fill("the first password");
  await page.getByRole("button", { name: "Sign in" }).click();
  await expect(page.getByRole("button", { name: /^Account/ })).toHaveText("<b>on-call</b> viewer");

  await page.getByRole("button", { name: "Change password" }).click();
  await dialog.getByLabel("Current password").fill("the first password");
  await dialog.getByLabel("New password").fill("the second password");
  await dialog.getByLabel("Repeat it").fill("the second password");
  await dialog.getByRole("button", { name: "Change password" }).click();
  await expect(page.getByText("Changed your password", { exact: true })).toBeVisible();

  const [{ id }] = await signalbox.sql`select signalbox.enqueue('mail', '{}') as id`;
  await page.goto(`/jobs/${id}`);
  const cancel = page.getByRole("button", { name: "Cancel", exact: true });
  await expect(cancel).toBeDisabled();
  await cancel.click({ force: true });
  await expect(
    page.getByText("This needs the role operator, and yours is viewer.", { exact: true }),
  ).toBeVisible();
  await expect(dialog).toBeHidden();

  const user = `/users/${encodeURIComponent("<b>on-call</b>")}`;
  await signalbox.api.patch(user, { role: "operator" });
  await expect(cancel).toBeEnabled();

  await page.goto("/audit?action=user.set-role");
  await expect(page.getByRole("table", { name: "Audit log" })).toContainText(/role viewer\s*operator/);
  await signalbox.api.delete(user);
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
});

test.describe("with a node", () => {
  const guard = { name: "Failing rules", kind: "failing-task", remedy: "deactivate-rule" };
  const config = { deliveries: { webhook: { allowHosts: ["127.0.0.1"] } }, alerts: { guards: [guard] } };
  test.use({ deployment: { files: `export default ${JSON.stringify(config)}` } });

  test("a channel is added, tested and removed, and a test that fails says why", async ({ page }) => {
    const hooks = await startWebhookReceiver();
    const dialog = page.getByRole("dialog");
    const channels = page.getByRole("table", { name: "Alert channels" });
    try {
      await page.goto("/settings");
      await expect(page.getByRole("main")).toContainText(guard.name);
      await page.getByRole("button", { name: "Add channel" }).click();
      await dialog.getByLabel("Name").fill("<b>Team</b>");
      await dialog.getByRole("textbox", { name: "URL" }).fill(`${hooks.url}/chat`);
      await dialog.getByRole("button", { name: "Add channel" }).click();
      const testButton = channels.getByRole("button", { name: "Test <b>Team</b>" });
      hooks.answers.set("/chat", 403);
      await testButton.click();
      await expect(channels).toContainText("403");
      await expect(testButton).not.toHaveAttribute("aria-busy");

      hooks.answers.delete("/chat");
      await testButton.click();
      await expect(channels).toContainText("Sent");
      expect(hooks.accepted("/chat")).toHaveLength(1);
      await channels.getByRole("button", { name: /^Remove/ }).click();
      await dialog.getByRole("button", { name: "Remove channel" }).click();
      await expect(page.getByText("Nobody is told of findings")).toBeVisible();
    } finally {
      await hooks.stop();
    }
  });
});
