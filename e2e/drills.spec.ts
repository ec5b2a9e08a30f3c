import type { Page } from "@playwright/test";
import { THRESHOLDS } from "../lib/demo/service-desk/thresholds";
import { until } from "../lib/test-support/until";
import { applyRemedy, cardOf, Demo } from "./support/demo";
import { expect, bareTest as test } from "./support/test";

let demo: Demo;
test.beforeEach(() => (demo = new Demo()).start());
test.afterEach(async () => {
  // The desk's normal load goes on throughout, so this holds for it too.
  const unrelated = await demo.unrelated().finally(() => demo.process.stop());
  expect(unrelated, "findings that no drill should raise").toEqual([]);
});

const {
  stuckAfter,
  findings: { laggingAfter },
} = THRESHOLDS;
/** One finding, which turns from the first into the second if burst workers cannot keep other tasks going. */
const STUCK = ["stuck-job", "starved-pool"] as const;
const underWay = (page: Page) => page.getByRole("list", { name: "Drills under way" });
const goTo = (page: Page, name: string) =>
  page.getByRole("navigation", { name: "Views" }).getByRole("link", { name }).click();
const failedDeliveries = async (query: string) =>
  (await demo.api.get(`/deliveries?state=failed&limit=1000&${query}`)).items;
const firstFinished = (items: { finishedAt: string }[]) =>
  Math.min(...items.map(({ finishedAt }) => Date.parse(finishedAt)));

test(
  "the service desk runs real jobs, its mail arrives, and all is clear",
  { tag: "@slow" },
  async ({ page }) => {
    await demo.overview(page);
    await until("mail has arrived", async () => (await demo.arrivals()).some(({ type }) => type === "email"));
    expect(await demo.jobs({ rule: "Assign incident", state: "completed" })).not.toHaveLength(0);
    await expect(page.getByRole("heading", { name: "All clear", exact: true })).toBeVisible();
    await page.getByRole("button", { name: "What arrived" }).click();
    await page.getByRole("button", { name: "Mail", exact: true }).click();
    await expect(page.getByRole("dialog")).toContainText("@desk.example");
  },
);

test(
  "Slow rule: the line and the cure are on the Overview, and alerts tell of both",
  { tag: "@slow" },
  async ({ page }) => {
    const rule = "Sync asset register";
    await demo.startDrill(page, "Slow rule");
    const { since } = await demo.running(8, { rule });
    await expect(underWay(page)).toContainText("8 running, 12 waiting");
    expect((await demo.jobs({ rule, state: "ready" }))[0]).toMatchObject({
      name: `ASYNC: ${rule}`,
      waitingFor: { reason: "pool-full" },
    });

    await test.step("another task starts on a burst worker", async () => {
      const { id } = await demo.api.post("/jobs", { task: "close-stale", payload: {} });
      await expect
        .poll(() => demo.job(id))
        .toMatchObject({ state: "completed", attempts: [{ worker: expect.stringContaining("burst") }] });
    });

    const finding = await demo.raises(STUCK, since + stuckAfter);
    await expect(cardOf(page, finding).locator("[aria-current]")).toContainText('ctx.sleep("1000s")');
    await expect(page.getByRole("link", { name: /^Busy workers/ })).toContainText(/8 of 8.*in pool default/);
    expect(
      (await demo.api.get("/queues?limit=100")).items.find(({ name }: { name: string }) => name === "default")
        .oldestAgeMs,
    ).toBeGreaterThan(1000);
    await applyRemedy(page, finding, /kill 8 running jobs and hold 12 triggers/i);
    await demo.closes(page, finding);
    expect(await demo.jobs({ rule, state: "killed" })).toHaveLength(8);
    expect(await demo.api.get(`/rules/${encodeURIComponent(rule)}/impact`)).toMatchObject({
      held: 12,
      cancelled: 0,
    });
    demo.mayRaise(`stalled:rule:${rule}`);

    await test.step("the alert's link leads to what was done, and by whom", async () => {
      const path = `/findings/${finding.id}`;
      const alerts = async () =>
        (await demo.arrivals()).filter(
          ({ alert, type, text }) => alert && type === "webhook" && text.includes(path),
        );
      await expect.poll(async () => (await alerts()).length).toBeGreaterThanOrEqual(2);
      await page.goto(demo.process.url + path);
      await expect(page.getByRole("region", { name: "What was done" })).toContainText(
        /Opened.*admin: .*8.*Closed/,
      );
    });

    await test.step("Rules offers to rerun what was stopped, and discards it when asked to", async () => {
      await goTo(page, "Rules");
      await page.getByRole("button", { name: `Activate ${rule}`, exact: true }).click();
      await page.getByLabel("Rerun 8 killed jobs").check();
      await page.getByRole("button", { name: "Activate and rerun" }).dblclick();
      await page.getByRole("button", { name: `Deactivate ${rule}` }).click();
      const dialog = page.getByRole("dialog");
      await expect(dialog).toContainText("Kill 8 running jobs and hold 12 triggers");
      await dialog.getByLabel("Cancel its waiting triggers").check();
      await expect(dialog).toContainText("Kill 8 running jobs and cancel 12 triggers");
      await expect(dialog).toContainText("Writes made while the rule is off never fire it");
      await dialog.getByRole("button", { name: "Deactivate rule" }).click();
      await expect(page.getByRole("row", { name: rule })).toContainText("Inactive");
      await expect.poll(() => demo.jobs({ rule, state: "killed" })).toHaveLength(16);
      expect((await demo.api.get("/audit?action=rule.deactivate")).items[0]).toMatchObject({
        target: rule,
        detail: { kill: true, purge: true, running: 8, waiting: 12 },
      });
      await until("all is closed", async () => !(await demo.api.get("/findings")).items.length);
    });
  },
);

test(
  "Stuck rule: it spins on its loop, and each killed job keeps its stack and its cut log",
  { tag: "@slow" },
  async ({ page }) => {
    const rule = "Link related incidents";
    await demo.startDrill(page, "Stuck rule");
    const { since } = await demo.running(8, { rule });
    const finding = await demo.raises(STUCK, since + stuckAfter);
    await expect(cardOf(page, finding)).toContainText(/Spinning at \S*rules\/link-related.ts/);
    await expect(cardOf(page, finding).locator("[aria-current]")).toContainText(/while|Testing/);
    await applyRemedy(page, finding, /kill 8 running jobs and hold 12 triggers/i);
    await demo.closes(page, finding);

    // Left on hold, the rule would be reported as a stall during the later drills.
    demo.mayRaise(`stalled:rule:${rule}`);
    const discarded = await demo.api.post(`/rules/${encodeURIComponent(rule)}/deactivate`, { purge: true });
    expect(discarded).toMatchObject({ cancelled: 12 });

    const killed = await demo.jobs({ rule, state: "killed" });
    expect(killed).toHaveLength(8);
    for (const { id } of killed) {
      const [attempt, ...others] = (await demo.job(id)).attempts;
      expect(others).toEqual([]);
      expect(attempt?.frames?.[0]?.file).toContain("rules/link-related.ts");
      expect(attempt?.logs.length).toBeLessThanOrEqual(1001);
      expect(attempt?.logs[0]?.message).toBe("Testing");
      expect(attempt?.logs.filter((line) => line.cut)).toHaveLength(1);
    }
  },
);

test(
  "Stranded prefetch: 3 of 12 run until the remedy, and again at the next start",
  { tag: "@slow" },
  async ({ page }) => {
    const status = () => demo.status("stranded-prefetch");
    await demo.startDrill(page, "Stranded prefetch");
    const { since } = await demo.running(3, { task: "import-attachment" });
    await underWay(page).getByRole("link", { name: "Workers" }).click();
    await expect(page.getByRole("link", { name: /^Prefetched job/ })).toHaveCount(9);
    await expect(page.getByRole("link", { name: "4 stranded" })).toHaveCount(2);
    await expect(page.getByRole("main")).toContainText(
      "9 jobs wait in queue imports while 7 workers are idle",
    );

    const finding = await demo.raises("stranded-prefetch", since + stuckAfter);
    await goTo(page, "Overview");
    await applyRemedy(page, finding, "Hand 9 stranded jobs back");
    await expect.poll(status).toBe("10 running, 2 waiting");
    await demo.closes(page, finding);
    await underWay(page).getByRole("button", { name: "End the jobs" }).click();
    await expect.poll(status).toBeNull();

    await demo.api.post("/drills/stranded-prefetch/start");
    await expect.poll(status).toBe("3 running, 9 stranded");
    await demo.api.post("/drills/stranded-prefetch/mend");
    await expect.poll(status).toBeNull();
  },
);

test(
  "Broken endpoint: a failed delivery arrives once it is mended and rerun",
  { tag: "@slow" },
  async ({ page }) => {
    await demo.startDrill(page, "Broken endpoint");
    const failed = await until("a delivery has failed", async () => (await failedDeliveries(""))[0]);
    const finding = await demo.raises("failed-deliveries", firstFinished([failed]));
    await expect(cardOf(page, finding)).toContainText(/SLA figures for Finance.*403/);
    expect((await demo.api.request("POST", "/drills/broken-endpoint/start")).status).toBe(409);

    await underWay(page).getByRole("button", { name: "Mend endpoint" }).click();
    await expect(underWay(page)).toBeHidden();
    await applyRemedy(page, finding, /Rerun \d+ deliver/);
    await demo.closes(page, finding);
    const copies = async () =>
      (await demo.arrivals()).filter(
        ({ to, text }) => to === "/hooks/finance" && text.includes(failed.dueAt),
      );
    await expect.poll(copies).toHaveLength(1);
  },
);

test(
  "Where is my event?: slow settings hold the kiosk's events until the remedy",
  { tag: "@slow" },
  async ({ page }) => {
    await demo.startDrill(page, "Where is my event?");
    await underWay(page).getByRole("link", { name: "Event buffers" }).click();
    const kiosk = page.getByRole("region", { name: "client kiosk" });
    await expect(page.getByRole("region", { name: "Delay" })).toContainText("1 min 10 s");
    await expect(kiosk.getByRole("button", { name: "idle 1" })).toBeVisible();
    // The trickle would go by itself after a minute.
    await kiosk.getByRole("button", { name: "Flush client kiosk" }).click();
    await expect(kiosk.getByRole("button", { name: "full 2" })).toBeVisible();

    const lone = await until(
      "the lone event is stored",
      async () => (await demo.api.get("/events?name=kiosk.lone")).items[0],
    );
    const finding = await demo.raises("buffer-lag", Date.parse(lone.at) + laggingAfter);
    await goTo(page, "Overview");
    await applyRemedy(page, finding, "samplingInterval");
    await demo.closes(page, finding);
    await expect
      .poll(async () => (await demo.api.get("/events?name=kiosk.burst&limit=1000")).items)
      .toHaveLength(250);
    await expect(underWay(page)).toBeHidden();
  },
);

test("Patch 1,000 hosts: work items that only wait hold the pool", { tag: "@slow" }, async ({ page }) => {
  await demo.startDrill(page, "Patch 1,000 hosts");
  const first = await until(
    "a host is being patched",
    async () => (await demo.jobs({ task: "patch-host", state: "running" }))[0],
  );
  const finding = await demo.raises("starved-pool", Date.parse(first.startedAt ?? "") + stuckAfter);
  await expect(cardOf(page, finding)).toContainText("patch-host");
  await applyRemedy(page, finding, "Run at most 6 jobs of task patch-host");
  await demo.closes(page, finding);
  await underWay(page).getByRole("button", { name: "End the rollout" }).click();
  await expect(underWay(page)).toBeHidden();
});

test(
  "Patch 1,000 hosts, handed off: nothing is held, and the ten that fail are rerun",
  { tag: "@slow" },
  async () => {
    await demo.api.post("/drills/patch-hosts-handed-off/start");
    const finished = (state: string) =>
      until(`a rollout has ${state}`, async () => (await demo.jobs({ task: "patch-hosts", state }))[0]);
    const { id } = await finished("failed");
    expect(await demo.api.get(`/jobs/${id}/fan-out`)).toMatchObject({ completed: 990, failed: 10 });
    await demo.api.post("/drills/patch-hosts-handed-off/mend");
    await demo.api.post(`/jobs/${id}/rerun-failed`);
    expect((await demo.job((await finished("completed")).id)).result).toMatchObject({ completed: 10 });
  },
);

test(
  "Monday 08:30: 640 of a herd of 800 fail, and one action delivers each once",
  { tag: "@slow" },
  async ({ page }) => {
    await demo.startDrill(page, "Monday 08:30");
    await until("it has started", () => demo.status("monday-0830"), 90_000);
    const herd = await demo.raises("schedule-herd", Date.now());
    const failed = await until(
      "640 have failed",
      async () => {
        const { causes } = await demo.api.get("/deliveries/summary?q=Weekly");
        return (
          causes.some(({ count }: { count: number }) => count === 640) && failedDeliveries("cause=http-403")
        );
      },
      90_000,
    );
    const finding = await demo.raises("failed-deliveries", firstFinished(failed));
    await applyRemedy(page, herd, "800 subscriptions");

    await underWay(page).getByRole("button", { name: "Mend endpoint" }).click();
    await expect(underWay(page)).toBeHidden();
    await applyRemedy(page, finding, "Rerun 640 deliveries");
    await expect(page.getByRole("link", { name: "640 arrived" })).toBeVisible({ timeout: 60_000 });
    expect((await demo.arrivals()).find(({ to }) => to === "/hooks/branches")?.nth).toBe(640);
    await demo.closes(page, finding);
    await demo.closes(page, herd);
  },
);

test(
  "Slow sync rule: a kill lets one caller in, and the remedy lets all through",
  { tag: "@slow" },
  async ({ page }) => {
    await demo.startDrill(page, "Slow sync rule");
    const { since } = await demo.running(16, { rule: "Check licence" });
    await underWay(page).getByRole("link", { name: "Transactions" }).click();
    const queued = page.getByRole("region", { name: "Queued callers" }).getByRole("row", { name: /branch-/ });
    await expect(page.getByText("16 of 16", { exact: true })).toBeVisible();
    await expect(queued).toHaveCount(4);
    await expect(queued.first()).toContainText("Pool foreground is full");
    const finding = await demo.raises("semaphores-exhausted", since + stuckAfter);

    await page
      .getByRole("region", { name: "Running" })
      .getByRole("row", { name: /branch-/ })
      .first()
      .getByRole("button", { name: "Kill" })
      .click();
    await expect(page.getByRole("dialog")).toContainText("rolled back");
    await page.getByRole("dialog").getByRole("button", { name: "Kill job" }).click();
    await expect(queued).toHaveCount(3);
    await demo.running(16, { rule: "Check licence" });

    await goTo(page, "Overview");
    await expect(cardOf(page, finding).locator("[aria-current]")).toContainText('ctx.sleep("1000s")');
    await applyRemedy(page, finding, "Kill and roll back 16 writes");
    await demo.closes(page, finding);
    await expect
      .poll(() => demo.jobs({ task: "signalbox.write", state: "completed", q: "No design licence" }))
      .toHaveLength(3);
  },
);

test("it starts again on its database, with the switches as they were", { tag: "@slow" }, async () => {
  await demo.api.post("/rules/Send%20survey/deactivate");
  expect((await demo.process.stop()).code).toBe(0);
  await demo.start();
  expect(await demo.api.get("/rules/Send%20survey")).toMatchObject({ state: "inactive", problems: [] });
  const [feed] = (await demo.api.get("/subscriptions?q=Finance")).items;
  await demo.api.post(`/subscriptions/${feed.id}/run-now`);
  await until("a webhook has arrived", async () =>
    (await demo.arrivals()).some(({ to }) => to === "/hooks/finance"),
  );
});
