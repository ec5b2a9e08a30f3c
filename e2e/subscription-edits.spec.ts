import type { Page } from "@playwright/test";
import { RENDER_TABLE, reportConfig } from "../lib/test-support/report-project";
import { expect, test } from "./support/test";

// Any library's schema will do, so long as it gives Standard JSON Schema.
const SCHEMA = `payload: { "~standard": {
  version: 1, vendor: "test", validate: (value) => ({ value }),
  jsonSchema: { input: () => ({ type: "object", properties: { rows: { type: "integer" } }, required: ["rows"] }) },
} },`;
test.use({ deployment: { files: reportConfig().replace("retries: 0,", SCHEMA), schema: RENDER_TABLE } });

const base = { cron: "0 0 1 1 *", task: "report", params: { rows: 1 } };
const destination = { type: "email", to: "a@example.com, b@example.com", subject: "Old" };
const field = (page: Page, label: string) => page.getByRole("dialog").getByLabel(label, { exact: true });
const save = (page: Page) => page.getByRole("dialog").getByRole("button", { name: "Save" }).click();

test("the form saves only what was edited, and reports a colleague's edit of the same field", async ({
  page,
  signalbox: { api },
}) => {
  const { id } = await api.post("/subscriptions", { ...base, name: "Shared", destination });
  const dialog = page.getByRole("dialog");
  const stored = () => api.get(`/subscriptions/${id}`);
  const colleague = (change: object) => api.patch(`/subscriptions/${id}`, { destination: change });
  const open = () => page.goto(`/subscriptions?edit=${id}`);

  await open();
  await field(page, "Subject").fill("New");
  await colleague({ to: "a@example.com" });
  await save(page);
  await expect(dialog).toBeHidden();
  expect((await stored()).destination).toEqual({ type: "email", to: "a@example.com", subject: "New" });

  await open();
  await field(page, "Subject").fill("Mine");
  await field(page, "Spread").fill("5m");
  await colleague({ subject: "Theirs" });
  await save(page);
  await expect(dialog).toContainText('Subject: was changed to "Theirs" meanwhile');
  await expect(field(page, "Subject")).toHaveValue("Mine");
  expect(await stored()).toMatchObject({ spread: 0, destination: { subject: "Theirs" } });
  await save(page);
  await expect(dialog).toBeHidden();
  expect(await stored()).toMatchObject({ spread: 300_000, destination: { subject: "Mine" } });

  await open();
  await field(page, "Subject").fill("Again");
  await colleague({ type: "file", path: "r" });
  await save(page);
  await expect(dialog).toContainText('Send by: was changed to "file" meanwhile');
  await save(page);
  await expect(dialog).toBeHidden();
  expect((await stored()).destination).toEqual({ type: "email", to: "a@example.com", subject: "Again" });
});

test("the form refuses what it would misread, under its own labels", async ({ page, signalbox: { api } }) => {
  const hook = { type: "webhook", url: "https://example.com/reports" };
  const { id } = await api.post("/subscriptions", {
    ...base,
    name: "Typed",
    destination: hook,
    paused: true,
  });
  const dialog = page.getByRole("dialog");
  await page.goto(`/subscriptions?edit=${id}`);
  await expect(field(page, "Rows")).toHaveValue("1");
  await dialog.getByRole("button", { name: "Edit as JSON" }).click();
  await field(page, "Spread").fill("15");
  await field(page, "Parameters").fill('{ "rows": 1234567890123456789 }');
  await save(page);
  await expect(field(page, "Spread")).toHaveAccessibleDescription(/needs a unit/);
  await expect(field(page, "Parameters")).toHaveAccessibleDescription(
    /1234567890123456789, which JavaScript would round/,
  );

  await field(page, "Spread").fill("15 min");
  await field(page, "Parameters").fill('{ "rows": "many" }');
  await save(page);
  await expect(field(page, "Parameters")).toHaveAccessibleDescription(
    /task report would refuse these. rows: expected/,
  );

  await field(page, "Parameters").fill('{ "rows": 2 }');
  await field(page, "Or its environment variable").fill("NOT_LISTED");
  await save(page);
  await expect(field(page, "Or its environment variable")).toHaveAccessibleDescription(/NOT_LISTED/);
  await expect(dialog).not.toContainText("destination.secret");
});

test("Backfill opens on a range that suits the schedule, and offers no second copy unasked", async ({
  page,
  signalbox: { api, sql },
}) => {
  const file = { type: "file", path: "{id}.json" };
  const { id } = await api.post("/subscriptions", {
    ...base,
    name: "Often",
    cron: "* * * * *",
    destination: file,
    paused: true,
  });
  const dialog = page.getByRole("dialog");
  await page.goto("/subscriptions?order=next");
  await page.getByRole("button", { name: "More for Often" }).click();
  await page.getByRole("menuitem", { name: "Backfill" }).click();
  await expect(dialog.getByRole("button", { name: "Deliver 60 occurrences" })).toBeEnabled();

  await field(page, "Until").fill("2021-03-01T00:03");
  await expect(dialog).toContainText("Until: must be later");
  await field(page, "From").fill("2021-03-01T00:00");
  await dialog.getByRole("button", { name: "Deliver 3 occurrences" }).click();
  await expect(page.getByText("Started 3 deliveries.", { exact: true })).toBeVisible();
  await expect
    .poll(async () => (await api.get(`/deliveries?subscription=${id}&state=delivered`)).items.length)
    .toBe(3);
  expect((await api.get("/audit?action=subscription.backfill")).items).toMatchObject([
    { detail: { message: "Started 3 deliveries.", created: 3 } },
  ]);

  await sql`delete from signalbox.delivery`;
  await page.getByRole("button", { name: "More for Often" }).click();
  await page.getByRole("menuitem", { name: "Backfill" }).click();
  await field(page, "From").fill("2021-03-01T00:00");
  await field(page, "Until").fill("2021-03-01T00:03");
  await expect(dialog).toContainText("3 may have been delivered");
  await expect(dialog.getByRole("button", { name: "Deliver 0 occurrences" })).toBeDisabled();
  await dialog.getByLabel("Also send those").check();
  await dialog.getByRole("button", { name: "Deliver 3 occurrences" }).click();
  await expect(page.getByText("3 may be second copies").first()).toBeVisible();
});
