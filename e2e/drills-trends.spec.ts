import type { Page } from "@playwright/test";
import { THRESHOLDS } from "../lib/demo/service-desk/thresholds";
import { until } from "../lib/test-support/until";
import { applyRemedy, cardOf, Demo } from "./support/demo";
import { expect, bareTest as test } from "./support/test";

let demo: Demo;
test.beforeEach(() => (demo = new Demo()).start());
test.afterEach(async () => {
  const unrelated = await demo.unrelated().finally(() => demo.process.stop());
  expect(unrelated, "findings that no drill should raise").toEqual([]);
});

const { trendWindow } = THRESHOLDS.findings;
/** Durations are stored in steps this long, and the one in which a slowdown begins may not count. */
const STEP_MS = 10_000;
const underWay = (page: Page) => page.getByRole("list", { name: "Drills under way" });

test(
  "Memory leak and Falling behind, at once: each has its own finding and cure",
  { tag: "@slow" },
  async ({ page }) => {
    await demo.startDrill(page, "Memory leak");
    await page.getByRole("button", { name: "Start Falling behind", exact: true }).click();
    const { since } = await demo.running(4, { task: "call-partner" });

    const behind = await demo.raises("falling-behind", since + trendWindow);
    await expect(cardOf(page, behind)).toContainText(
      /call-partner falls behind by [\d.]+ jobs a second\. Its workers wait \d+% of the time: let it share a process/,
    );
    const leak = await demo.raises("memory-growth", since + 2 * trendWindow);
    await expect(cardOf(page, leak)).toContainText(
      /Workers grow by [45](\.\d)? MiB with each job of thumbnail/,
    );

    await applyRemedy(page, behind, "hundreds to a process");
    await demo.closes(page, behind);
    await applyRemedy(page, leak, "Replace a worker that has run thumbnail");
    await demo.closes(page, leak);
    await until(
      "no call waits",
      async () => (await demo.jobs({ task: "call-partner", state: "ready" })).length < 4,
    );
    expect(await demo.jobs({ task: "thumbnail", state: "failed" })).toEqual([]);
  },
);

test(
  "Slow host: the host is named, and the finding closes once it is mended",
  { tag: "@slow" },
  async ({ page }) => {
    await demo.startDrill(page, "Slow host");
    await expect(underWay(page)).toContainText("The CRM answers in 1.5 s");
    const finding = await demo.raises("slower-than-usual", Date.now() + trendWindow + STEP_MS);
    await expect(cardOf(page, finding)).toContainText(
      /sync-crm takes [\d.]+ times as long as usual since .* of the extra time is waiting for 127\.0\.0\.1:\d+/,
    );
    await underWay(page).getByRole("button", { name: "Mend the CRM" }).click();
    await demo.closes(page, finding);
  },
);
