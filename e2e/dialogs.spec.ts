import { expect, test } from "./support/test";
import { WORKLOAD } from "./support/workload";

test.use({ deployment: WORKLOAD });

test("no stray click or key discards a filled form, or a token that is shown once", async ({ page }) => {
  const dialog = page.getByRole("dialog");
  const open = page.getByRole("main").getByRole("button", { name: "Create token" });
  const name = dialog.getByLabel("Name");
  async function stray(): Promise<void> {
    for (const key of ["Escape", "Escape", "Escape", "Control+k", "Escape"]) await page.keyboard.press(key);
    await page.mouse.dblclick(20, 400);
  }
  await page.goto("/settings");

  await open.click();
  await expect(name).toBeFocused();
  await page.mouse.click(20, 400);
  await expect(dialog, "an untouched form closes at once").toBeHidden();

  await open.click();
  await name.fill("thrown away");
  await page.keyboard.press("Escape");
  await dialog.getByRole("button", { name: "Discard" }).click();
  await expect(open).toBeFocused();

  await open.click();
  await name.fill("deploys");
  await stray();
  await expect(dialog.getByRole("button", { name: "Keep editing" })).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(name).toHaveValue("deploys");
  await expect(name).toBeFocused();

  await page.keyboard.press("Enter");
  await expect(dialog).toContainText("Copy it now");
  const token = await dialog.locator("code").first().innerText();
  await stray();
  await expect(dialog).toContainText("Close this?");
  await expect(dialog).toContainText(token);
  await dialog.getByRole("button", { name: "Done" }).click();
  await expect(open).toBeFocused();

  await page.goto("/subscriptions?edit=new");
  await dialog.getByLabel("Task").selectOption("echo");
  await stray();
  await expect(dialog.getByLabel("Task")).toHaveValue("echo");
  const asked = page.waitForEvent("dialog");
  await page.evaluate(() => void setTimeout(() => location.reload()));
  await (await asked).dismiss();
  await expect(dialog.getByLabel("Task")).toHaveValue("echo");
});

test("the browser's Back button asks before it leaves a filled form", async ({ page }) => {
  const dialog = page.getByRole("dialog");
  const back = (): Promise<void> => page.evaluate(() => history.back());
  await page.goto("/audit");
  await page.getByRole("navigation").getByRole("link", { name: "Subscriptions" }).click();
  await page.getByRole("button", { name: "New subscription" }).click();
  await dialog.getByLabel("Name").pressSequentially("North");

  await back();
  await dialog.getByRole("button", { name: "Keep editing" }).click();
  await expect(dialog.getByLabel("Name")).toHaveValue("North");
  await back();
  await dialog.getByRole("button", { name: "Discard" }).click();
  await expect(page).toHaveURL(/subscriptions$/);
  await back();
  await expect(page.getByRole("heading", { name: "Audit" })).toBeVisible();
});

test("focus returns to a row's menu after its dialog, or to the list if the row has gone", async ({
  page,
  signalbox: { api },
}) => {
  const dialog = page.getByRole("dialog");
  const subscription = { cron: "0 0 1 1 *", task: "echo", destination: { type: "file", path: "out/" } };
  await api.post("/subscriptions", { ...subscription, name: "North" });
  await page.goto("/subscriptions");
  const menu = page.getByRole("button", { name: "More for North" });

  for (const name of ["Edit", "Backfill", "Delete"]) {
    await menu.click();
    await page.getByRole("menuitem", { name }).click();
    await dialog.getByRole("button", { name: "Back", exact: true }).click();
    await expect(menu, `after ${name}`).toBeFocused();
  }

  await menu.click();
  await page.getByRole("menuitem", { name: "Delete" }).click();
  await dialog.locator("[type=submit]").click();
  await expect(page.getByText("There are no subscriptions")).toBeVisible();
  await expect(page.getByRole("region", { name: "0 subscriptions" })).toBeFocused();
});

test("a dialog's button stays under the pointer while it is pressed, and for the rest of a double click", async ({
  page,
  signalbox: { api },
}) => {
  const dialog = page.getByRole("dialog");
  const save = dialog.getByRole("button", { name: "Set limits" });
  await page.goto("/queues?q=mail");
  await page.keyboard.press("Control+k");
  await page.keyboard.type("limit queue mail");
  await page.getByRole("option", { name: /^[^“]*queue mail$/ }).click();
  await dialog.getByLabel("Jobs at once").fill("8");

  await save.hover();
  await page.mouse.down();
  await api.patch("/queues/mail", { concurrency: 3, rateLimit: { max: 9, per: "1s" } });
  await expect(dialog.getByText("Changed by"), "the dialog has more to show").toHaveCount(2);
  await page.mouse.up();
  await expect(dialog.getByRole("alert")).toContainText("Jobs at once: was changed to 3 by");

  // The first click takes the alert away, and with it some of the dialog's height.
  let answer!: () => void;
  const answered = new Promise<void>((resolve) => (answer = resolve));
  await page.route("**/api/v1/queues/mail", (route) => answered.then(() => route.continue()));
  await save.click();
  await expect(dialog.getByRole("alert")).toBeHidden();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await expect(save, "and no question about discarding the form").toBeFocused();
  answer();
  await expect(page.getByText("Queue mail: jobs at once 8 (was 3)", { exact: true })).toBeVisible();
});
