import { createRequire } from "node:module";
import { expect, test } from "./support/test";
import { WORKLOAD } from "./support/workload";

test.describe("with a node", () => {
  test.use({ deployment: WORKLOAD });

  test("the limits form refuses what has two readings, in its own labels, and reports a colleague's edit", async ({
    page,
    signalbox: { api },
  }) => {
    const dialog = page.getByRole("dialog");
    const [starts, span] = [
      dialog.getByLabel("Starts", { exact: true }),
      dialog.getByLabel("In any span of"),
    ];
    const save = dialog.getByRole("button", { name: "Set limits" });
    const mail = async () => (await api.get("/queues")).items.find(({ name }) => name === "mail");
    await page.goto("/queues?q=mail");
    await page.keyboard.press("Control+k");
    await page.keyboard.type("limit queue mail");
    await page.getByRole("option", { name: /^[^“]*queue mail$/ }).click();

    await starts.pressSequentially("1,5");
    await save.click();
    await expect(dialog.getByRole("alert")).toContainText('Starts: "1,5" is not a whole number');
    await expect(starts).toBeFocused();
    await starts.fill("5");
    await expect(starts).toHaveAttribute("aria-invalid", "false");
    for (const [typed, said] of [
      ["30", '"30" needs a unit'],
      ["99d", "expected a duration from 10 ms to 7 d"],
    ]) {
      await span.fill(typed);
      await save.click();
      await expect(dialog.getByRole("alert")).toContainText(`In any span of: ${said}`);
      await expect(span).toHaveAccessibleDescription(new RegExp(`^${said}`));
    }

    await span.fill("2 min");
    await api.patch("/queues/mail", { concurrency: 3, rateLimit: { max: 9, per: "1s" } });
    await expect(dialog.getByText("Changed by")).toHaveCount(2);
    await save.dblclick({ delay: 60 });
    await expect(dialog.getByRole("alert")).toContainText("Starts: was changed to 9 per 1 s by");
    expect(await mail()).toMatchObject({ rateLimit: { max: 9, per: 1000 } });
    await save.click();
    await expect(
      page.getByText("Queue mail: starts 5 per 2 min (was 9 per 1 s)", { exact: true }),
    ).toBeVisible();
    expect(await mail()).toMatchObject({ concurrency: 3, rateLimit: { max: 5, per: 120_000 } });
  });

  test("prefetch, a pool's size and the event settings each report a colleague's edit", async ({
    page,
    signalbox: { api },
  }) => {
    const dialog = page.getByRole("dialog");
    async function saveOver(conflict: string, receipt: string): Promise<void> {
      await dialog.locator("[type=submit]").click();
      await expect(dialog.getByRole("alert")).toContainText(conflict);
      await dialog.locator("[type=submit]").click();
      await expect(page.getByText(receipt, { exact: true })).toBeVisible();
    }

    await page.goto("/queues");
    await page.getByTitle("Set the prefetch of mail").click();
    await dialog.getByLabel("A fixed number").check();
    await api.patch("/queues/mail", { prefetch: "none" });
    await saveOver("Prefetch: was changed to none", "Queue mail: prefetch 5 (was none)");

    await page.goto("/workers");
    await page.getByRole("button", { name: "Resize pool default" }).first().click();
    await dialog.getByLabel("Burst workers").fill("0");
    await api.patch("/pools/default", { workers: 1, burst: 2 });
    await saveOver("Burst workers: was changed to 2", "Pool default: burst workers 0 (was 2)");
    expect((await api.get("/pools")).items).toContainEqual(
      expect.objectContaining({ name: "default", workers: 1, burst: 0 }),
    );

    await page.goto("/events");
    await page
      .getByRole("main")
      .getByRole("button", { name: /settings/i })
      .click();
    await dialog.getByLabel("Flush retries").fill("1,5");
    await dialog.getByLabel("Wait between retries").fill("30");
    await expect(dialog.getByLabel("Flush retries")).toHaveAccessibleDescription(/is not a whole number/);
    await expect(dialog.getByLabel("Wait between retries")).toHaveAccessibleDescription(/needs a unit/);
    await dialog.getByLabel("Flush retries").fill("5");
    await dialog.getByLabel("Wait between retries").fill("30s");
    await api.patch("/events/settings", { retryWait: "2s", maxBuffers: 7 });
    await saveOver(
      "Wait between retries: was changed to 2 s",
      "Event settings: wait between retries 30 s (was 2 s)",
    );
    expect((await api.get("/events/settings")).settings).toMatchObject({ retryWait: 30_000, maxBuffers: 7 });
  });
});

test("a role's change meets a colleague's, and the last admin can be demoted by ticking a box", async ({
  page,
  signalbox: { api },
}) => {
  const dialog = page.getByRole("dialog");
  const save = dialog.getByRole("button", { name: "Change role" });
  await api.post("/users", { name: "on-call", role: "viewer", password: "a long enough password" });
  await page.goto("/settings");
  await page.getByRole("button", { name: "Actions for on-call" }).click();
  await page.getByRole("menuitem", { name: "Change role" }).click();
  await dialog.getByRole("radio", { name: /^Operator/ }).check();
  // Through the page's own session, which the first admin's arrival would otherwise end.
  await page.evaluate(() => fetch("/api/v1/users/on-call", { method: "PATCH", body: '{"role":"admin"}' }));

  await save.click();
  await expect(dialog.getByRole("alert")).toContainText("Role: was changed to admin meanwhile");
  await save.click();
  await expect(dialog.getByRole("alert")).toContainText("is the last admin");
  await dialog.getByLabel("Change the role anyway").check();
  await save.click();
  await expect(page.getByText("on-call is now an operator (was an admin)", { exact: true })).toBeVisible();
  await expect(page.getByRole("table", { name: "Users" })).toContainText("Operator");
});

test.describe("with tasks", () => {
  test.use({ deployment: WORKLOAD });

  test("a job keeps its digits, meets a colleague's priority, and is found by text copied from its view", async ({
    page,
    signalbox: { api },
  }) => {
    const dialog = page.getByRole("dialog");
    await api.patch("/queues/mail", { paused: true });
    await api.post("/jobs", { task: "echo", payload: { city: "Bern" } });
    await page.goto("/triggers");
    await page
      .getByRole("main")
      .getByRole("button", { name: /^Enqueue/ })
      .click();
    await dialog.getByLabel("Task").selectOption("echo");
    await dialog
      .getByLabel("Payload")
      .fill('{"id":1234567890123456789,"token":"s3cret","city":"Z\\u00fcrich","totals":[12.50,2]}');
    await dialog.getByLabel("Priority").fill("1e3");
    await dialog.getByRole("button", { name: "Enqueue" }).click();
    await expect(dialog.getByRole("alert")).toContainText('Priority: "1e3" is not a whole number');
    await dialog.getByLabel("Priority").fill("");
    await dialog.getByRole("button", { name: "Enqueue" }).click();
    await expect(dialog).toBeHidden();

    const [{ id }] = (await api.get("/jobs?q=1234567890123456789")).items;
    await page.goto(`/jobs/${id}`);
    await page.getByRole("button", { name: /priority/i }).click();
    await dialog.getByLabel("Priority").fill("-5");
    await api.patch(`/jobs/${id}`, { priority: 7 });
    await dialog.getByRole("button", { name: "Set priority" }).click();
    await expect(dialog.getByRole("alert")).toContainText("Priority: was changed to 7 meanwhile");
    await dialog.getByRole("button", { name: "Set priority" }).click();
    await expect(page.getByText(`Job #${id}: priority -5 (was 7)`, { exact: true })).toBeVisible();

    const copied = await page.getByRole("group", { name: "Payload" }).innerText();
    expect(copied).toContain('"token": "[redacted]",\n  "city": "Zürich"');
    await page.goto("/triggers");
    const rows = page.getByRole("main").getByRole("link", { name: /^#\d+ echo$/ });
    await expect(rows).toHaveCount(2);
    await page.getByRole("searchbox").focus();
    await page.keyboard.insertText(`${copied}\n`);
    await expect(rows).toHaveText([`#${id} echo`]);
  });

  test("the channel form speaks in its labels, and a channel named with dots is removed", async ({
    page,
    signalbox: { sql },
  }) => {
    const dialog = page.getByRole("dialog");
    const channel = { name: "..", type: "slack", url: "http://127.0.0.1:1/hook", minSeverity: "warning" };
    await sql`insert into signalbox.alert_channel (name, definition, added_by)
      values ('..', ${JSON.stringify(channel)}::text::jsonb, 'admin')`;
    await page.goto("/settings");
    await page.getByRole("button", { name: "Remove .." }).click();
    await dialog.getByRole("button", { name: "Remove channel" }).click();
    await expect(page.getByText("Nobody is told of findings")).toBeVisible();

    await page.getByRole("button", { name: "Add channel" }).click();
    await dialog.getByLabel("Name").fill("team");
    await dialog.getByLabel("Type").selectOption("webhook");
    await dialog.getByRole("textbox", { name: "URL" }).fill("nowhere");
    await dialog.getByLabel("Secret").fill("short");
    await dialog.getByRole("button", { name: "Add channel" }).click();
    await expect(dialog.getByRole("alert")).toContainText(/^URL: .*; Secret: /);
  });
});

test.describe("a payload's form", () => {
  const zod = JSON.stringify(createRequire(import.meta.url).resolve("zod"));
  test.use({
    deployment: {
      files: `import * as z from ${zod};
        export default { tasks: [{ name: "invoice", run: (payload) => payload, payload: z.object({
          customerId: z.string(), amount: z.number(), currency: z.enum(["EUR", "USD"]),
          lines: z.array(z.number().int()).optional(), draft: z.boolean().optional(),
        }) }] };`,
    },
  });

  test("is made from the task's schema, holds back what it cannot read, and agrees with its JSON", async ({
    page,
    signalbox: { api },
  }) => {
    const dialog = page.getByRole("dialog");
    const enqueue = dialog.getByRole("button", { name: "Enqueue" });
    await page.goto("/triggers");
    await page
      .getByRole("main")
      .getByRole("button", { name: /^Enqueue/ })
      .click();
    await dialog.getByLabel("Task").selectOption("invoice");
    await dialog.getByLabel("Customer id").fill("00042");
    await dialog.getByLabel("Amount").fill("12,5");
    await dialog.getByLabel("Currency").selectOption("EUR");
    await dialog.getByLabel("Lines").fill("1\n2\n");
    await enqueue.click();
    await expect(dialog).toContainText('"12,5" is not a number in plain digits');
    await expect(dialog.getByLabel("Amount")).toBeFocused();
    await dialog.getByLabel("Amount").fill("12.5");

    await dialog.getByRole("button", { name: "Edit as JSON" }).click();
    const payload = { customerId: "00042", amount: 12.5, currency: "EUR", lines: [1, 2] };
    expect(JSON.parse(await dialog.getByLabel("Payload").inputValue())).toEqual(payload);
    await dialog.getByLabel("Payload").fill(JSON.stringify({ ...payload, draft: true, note: "kept" }));
    await dialog.getByRole("button", { name: "Use the form" }).click();
    await expect(dialog.getByLabel("Draft")).toHaveValue("true");
    await expect(dialog.getByLabel("Note")).toHaveValue('"kept"');
    await dialog.getByLabel("Key", { exact: true }).fill("invoice-42");
    await dialog.getByLabel("Debounce").fill("1 day");
    await enqueue.click();
    await expect(dialog).toBeHidden();

    const { items } = await api.get("/jobs");
    expect(items).toMatchObject([{ state: "scheduled", key: "invoice-42" }]);
    expect((await api.get(`/jobs/${items[0].id}`)).payload).toEqual({
      ...payload,
      draft: true,
      note: "kept",
    });
  });
});
