import { readFileSync } from "node:fs";
import { accessibilityFaults } from "./support/accessibility";
import { expect, test } from "./support/test";

const TASKS = `function price(rounds: number) {
  let sum = 0;
  for (let n = 0; n < rounds; n++) sum += Math.sqrt(n) % 7;
  return sum;
}

export function invoice() {
  for (;;) Object.assign(globalThis, { total: price(1e6) });
}
`;
const CONFIG = `import { invoice } from "./tasks";
export default { release: "v7", tasks: [{ name: "invoice", run: invoice }], pools: { default: { workers: 1 } } };`;
test.use({ deployment: { files: { "signalbox.config.ts": CONFIG, "tasks.ts": TASKS } } });

test(
  "a spinning job's row is one click from its flame graph, which outlives the job",
  { tag: "@slow" },
  async ({ page, signalbox: { api } }) => {
    const { id } = await api.post("/jobs", { task: "invoice" });
    await page.goto("/workers");
    await expect(page.getByRole("main")).toContainText(/Releasev7.*\d+ MiB · \d+% CPU/);
    await page.getByRole("button", { name: `Profile job ${id}` }).click();
    const panel = page.getByRole("region", { name: "Profile" });
    await expect(panel).toContainText("Sampling for 5 s");
    await expect(page.getByRole("region", { name: "Timeline" })).toContainText("Release v7");

    const graph = panel.getByRole("tree", { name: "Flame graph" });
    const chosen = graph.getByRole("treeitem", { selected: true });
    await expect(chosen).toHaveAccessibleName(/^price, tasks\.ts:1, \d/);
    await expect(panel.locator("[aria-current]")).toContainText("Math.sqrt(n)");

    await graph.press("ArrowUp");
    await expect(chosen).toHaveAccessibleName(/^invoice, tasks\.ts:7/);
    await expect(panel.locator("[aria-current]")).toContainText(/invoice|total/);
    await graph.press("ArrowDown");
    await graph.press("Enter");
    await expect(chosen).toHaveAttribute("style", /width: 100%/);
    await expect(graph.locator(".italic"), "the callers above a zoom").toHaveCount(2);
    await graph.press("Escape");
    await expect(graph.locator(".italic")).toHaveCount(0);

    for (const [width, colorScheme] of [
      [1280, "light"],
      [390, "dark"],
    ] as const) {
      await page.setViewportSize({ width, height: 720 });
      await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
      expect(
        await accessibilityFaults(page, { tags: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"] }),
      ).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
    }

    await api.post(`/jobs/${id}/kill`);
    await expect(page.getByRole("button", { name: "Profile", exact: true })).toBeHidden();
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      panel.getByRole("button", { name: "Download" }).click(),
    ]);
    expect(download.suggestedFilename()).toBe(`job-${id}.cpuprofile`);
    expect(JSON.parse(readFileSync(await download.path(), "utf8")).samples.length).toBeGreaterThan(0);
  },
);
