import { writeAudit } from "../lib/server/audit/write-audit";
import { until } from "../lib/test-support/until";
import { expect, test } from "./support/test";
import { MARKUP, WORKLOAD } from "./support/workload";

test.use({ deployment: WORKLOAD });

test("Audit offers every action in the log, and says in words what each did", async ({
  page,
  signalbox: { api, sql },
}) => {
  await api.patch("/engine", { maxRunning: 5 });
  await page.goto("/audit");
  const log = page.getByRole("table", { name: "Audit log" });
  await expect(log).toContainText("session.sign-in");
  const detail = { filter: { state: ["ready", "parked"] }, waitedMs: 90_000, message: "Swept 1,200 crumbs." };
  await writeAudit(sql, { actor: "admin", action: "floor.sweep-up", detail });

  const filter = page.getByRole("combobox", { name: "Action" });
  await filter.selectOption({ label: "Floor: sweep up" });
  await expect(log.locator("tbody tr")).toHaveText([
    /Swept 1,200 crumbs\.filter \(state ready, parked\) waited 1 min 30 s/,
  ]);
  await filter.selectOption({ label: "Engine: all actions" });
  await expect(log.locator("tbody tr")).toHaveText([/max running none\s*5/]);
});

test("a chip names its subscription, even one with no deliveries or one that is deleted", async ({
  page,
  signalbox: { api },
}) => {
  const { id } = await api.post("/subscriptions", {
    name: "North",
    cron: "0 0 1 1 *",
    task: "echo",
    destination: { type: "file", path: "out/" },
  });
  const chips = page.getByTitle("Remove this filter");
  for (const path of [`/subscriptions?ids=${id}`, `/deliveries?subscription=${id}`]) {
    await page.goto(path);
    await expect(chips).toHaveText(["Subscription: North"]);
  }

  const delivery = await api.post(`/subscriptions/${id}/run-now`);
  await until("it has failed", async () => (await api.get(`/deliveries/${delivery.id}`)).state === "failed");
  await api.delete(`/subscriptions/${id}`);
  await page.goto(`/deliveries?subscription=${id}&cause=not-configured`);
  await expect(chips).toHaveText(["Cause: Destination not configured", "Subscription: North"]);
});

test("a range from another day to this one says so", async ({ page }) => {
  await page.goto(`/audit?from=2020-03-02T06:00:00Z&to=${new Date().toISOString()}`);
  await expect(page.getByRole("search")).toContainText("Mar 2, 2020, 06:00:00 to today, ");
});

test("a name that is pasted with spaces around it is found", async ({ page }) => {
  await page.goto("/queues?q=%20Mail%20");
  await expect(page.getByRole("table", { name: "Queues" }).locator("tbody tr")).toHaveText([/^mail/]);
  await page.goto("/workers?node=node-1%20");
  await expect(page.getByRole("main")).toContainText("0 of 2 busy");
});

test("a job's tag leads to the other jobs that have it, and stays text", async ({
  page,
  signalbox: { api },
}) => {
  const tags = [{ order: 7, note: MARKUP, apiKey: "hidden" }, { order: 7 }, { order: 71 }];
  const { ids } = await api.post("/jobs/batch", { jobs: tags.map((each) => ({ task: "echo", tags: each })) });
  await until("all have run", async () => (await api.get("/jobs?state=completed")).items.length === 3);
  await page.goto(`/jobs/${ids[0]}`);
  await expect(page.getByRole("link", { name: `note:${MARKUP}` })).toBeVisible();
  await expect(page.getByRole("main")).toContainText("apiKey:[redacted]");
  await page.getByRole("link", { name: "order:7" }).click();

  const field = page.getByRole("textbox", { name: "Tag, as name:value" });
  const jobs = page.getByRole("main").locator("tbody tr");
  await expect(field).toHaveValue("order:7");
  await expect(jobs).toHaveCount(2);
  await field.fill("order:71");
  await expect(jobs).toHaveCount(1);
  await field.fill("apiKey:hidden");
  await expect(jobs.getByRole("link")).toHaveCount(0);
});
