import type { Page } from "@playwright/test";
import { VIEWS } from "../components/shell/views";
import type { Finding } from "../lib/features/findings/model/api";
import { until } from "../lib/test-support/until";
import { accessibilityFaults } from "./support/accessibility";
import { expect, test } from "./support/test";
import { HANG_LINE, MARKUP, WORKLOAD } from "./support/workload";

const RULES = [
  { name: MARKUP, table: "public.ticket", on: ["insert"], condition: "new.id / 0 = 1", task: "echo" },
  { name: "Tidy up", table: "public.ticket", on: ["delete"], task: "echo" },
];
const { files, schema } = WORKLOAD as { files: Record<string, string>; schema: string };
const config = `import workload from "./workload"; export default { ...workload, rules: ${JSON.stringify(RULES)} };`;
test.use({
  deployment: {
    files: { ...files, "workload.ts": files["signalbox.config.ts"], "signalbox.config.ts": config },
    schema,
  },
});

const WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];

async function faultsOf(page: Page): Promise<string[]> {
  const faults = await accessibilityFaults(page, { tags: WCAG_22_AA });
  const overflows = await page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
  return overflows ? [...faults, "the page scrolls sideways"] : faults;
}

test(
  "each view, full of data, shows markup as text and meets WCAG 2.2 AA, wide and light, and narrow and dark",
  { tag: "@slow" },
  async ({ page, signalbox: { api, sql } }) => {
    test.slow();
    const failed = await api.post("/jobs", { task: MARKUP, payload: { fail: "x".repeat(500) } });
    await until("it has failed", async () => (await api.get(`/jobs/${failed.id}`)).state === "failed");
    const targets = [MARKUP, { fail: MARKUP }];
    const fanned = await api.post("/jobs", { task: "rollout", payload: { targets } });
    await until("it has failed", async () => (await api.get(`/jobs/${fanned.id}`)).state === "failed");
    await sql`insert into ticket values (2, 'new')`;
    await api.post("/rules/Tidy%20up/deactivate");
    const subscription = { cron: "30 8 * * MON", task: "echo", destination: { type: "file", path: "out/" } };
    await api.post("/subscriptions", { ...subscription, name: "On hold", paused: true });
    const { id } = await api.post("/subscriptions", { ...subscription, name: MARKUP });
    const delivery = await api.post(`/subscriptions/${id}/run-now`);
    await until(
      "it has failed",
      async () => (await api.get(`/deliveries/${delivery.id}`)).state === "failed",
    );
    await api.patch("/queues/mail", { paused: true });
    const { ids } = await api.post("/jobs/batch", { jobs: Array(4).fill({ task: "hang", payload: {} }) });

    const [stuck, broken] = await until("a stuck line and a broken rule are found", async () => {
      const open: Finding[] = (await api.get("/findings")).items;
      const onLine = open.find(({ evidence }) => evidence.code?.source && evidence.code.frame.line === 4);
      const onRule = open.find(({ kind }) => kind === "rule-broken");
      return onLine && onRule && ([onLine, onRule] as const);
    });

    // Every view is visited, also one that is not named here with a text to wait for.
    const views = {
      ...Object.fromEntries(VIEWS.map(({ path, name }) => [path, name])),
      "/": `// ${MARKUP}`,
      "/findings": `rule ${MARKUP}`,
      [`/findings/${stuck.id}`]: `// ${MARKUP}`,
      [`/findings/${broken.id}`]: MARKUP,
      "/runbook": "Stuck job",
      "/workers": "2 of 2 busy",
      "/transactions": "Calling the carrier",
      "/queues": "pools default, coordinator",
      "/triggers": "Pool default is full",
      "/history": "Failures by error",
      "/rules": "division by zero",
      "/subscriptions": "On hold",
      "/deliveries": "The config has no deliveries.file.root",
      "/events": "signalbox.job.failed",
      "/audit": "queue.pause",
      "/tasks/hang": "Where its time goes",
      [`/tasks/${encodeURIComponent(MARKUP)}`]: "Error: …",
      [`/jobs/${ids[0]}`]: `Awaiting at ${HANG_LINE}`,
      [`/jobs/${failed.id}`]: "Attempt 1",
      [`/jobs/${fanned.id}`]: "1 passed, 1 failed",
    };
    for (const [path, text] of Object.entries(views)) {
      await page.goto(path);
      await expect(page.getByRole("main")).toContainText(text);
      await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
      expect.soft(await page.locator("img, b").count(), `elements made of markup on ${path}`).toBe(0);
      for (const [width, colorScheme] of [
        [1440, "light"],
        [390, "dark"],
      ] as const) {
        await page.setViewportSize({ width, height: 900 });
        await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
        expect.soft(await faultsOf(page), `${path} at ${width} px`).toEqual([]);
      }
    }

    for (const key of ["?", "Control+k"]) {
      await page.keyboard.press(key);
      await expect(page.getByRole("dialog")).toBeVisible();
      expect.soft(await faultsOf(page), `the dialog of ${key}`).toEqual([]);
      if (key === "?") await page.keyboard.press("Escape");
    }
    await page.keyboard.type(stuck.remedies[0]?.label ?? "");
    await page.keyboard.press("Enter");
    await expect(page.getByRole("dialog")).toContainText(HANG_LINE);
    expect.soft(await faultsOf(page), "a remedy's preview, from the palette").toEqual([]);
    await page.keyboard.press("Escape");

    await page.evaluate(() => document.body.append(new Image(9, 9)));
    expect(await faultsOf(page), "a scan finds a planted fault").toEqual([
      expect.stringContaining("image-alt"),
    ]);

    await page.getByRole("button", { name: "Theme" }).click();
    await page.getByRole("menuitem", { name: "Light" }).click();
    expect(await (await page.request.get("/")).text(), "the theme comes with the page").toContain(
      'data-theme="light"',
    );
  },
);
