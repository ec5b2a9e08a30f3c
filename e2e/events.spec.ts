import type { Page } from "@playwright/test";
import { expect, test } from "./support/test";

const files = `
export default {
  events: { eventBufferSize: 100, samplingInterval: "1s", maxFlushInterval: "4s" },
  tasks: [
    { name: "track", async run({ name, count, gap }, ctx) {
      for (let n = 1; n <= count; n++) {
        ctx.track(name, { n, note: "<b>text</b>" });
        if (gap) await ctx.sleep(gap);
      }
    } },
    { name: "misuse", run: (_, ctx) => ctx.track("") },
    { name: "spin", run(_, ctx) { ctx.track("before-the-loop", { step: 7 }); for (;;); } },
  ],
};`;

test.use({ deployment: { files } });

const nodePanel = (page: Page) => page.getByRole("region", { name: "node node-1" });
const latestFlush = (page: Page) =>
  nodePanel(page).getByRole("table", { name: "Past flushes" }).getByRole("row").nth(1).getByRole("cell");
const eventRows = (page: Page) => page.getByRole("table", { name: "Events" }).locator("tbody tr");

test("a burst flushes as full, a lone event as idle and a trickle as overdue, and the list finds them", async ({
  page,
  signalbox: { api },
}) => {
  const track = (payload) => api.post("/jobs", { task: "track", payload });
  await page.goto("/events");
  await expect(eventRows(page)).toContainText(["signalbox.node.joined"]);

  await track({ name: "burst", count: 100 });
  await expect(latestFlush(page)).toHaveText([/./, "full", "100", /./]);
  const lone = await track({ name: "lone", count: 1 });
  await expect(latestFlush(page)).toHaveText([/./, "idle", "1", /./]);
  const trickle = await track({ name: "trickle", count: 10_000, gap: 100 });
  await expect(latestFlush(page).nth(1)).toHaveText("overdue");
  await expect(eventRows(page).first()).toContainText("trickle");
  await api.post(`/jobs/${trickle.id}/kill`);

  await page.getByLabel("Name", { exact: true }).selectOption("burst");
  await page.getByRole("searchbox").fill('"n":42,');
  await expect(eventRows(page)).toHaveCount(1);
  await page.getByRole("button", { name: "Show the whole event" }).click();
  await expect(page.getByRole("dialog")).toContainText("<b>text</b>");
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Clear filters" }).click();
  await page.getByLabel("Job id").fill(lone.id);
  await expect(eventRows(page)).toHaveText([/^lone/]);
  await page.getByRole("switch", { name: "Live tail" }).click();
  await expect(page).toHaveURL(/to=/);

  await api.post("/jobs", { task: "misuse" });
  await expect(nodePanel(page)).toContainText(/1 event was dropped.*name: cannot be empty/);
});

test("a killed handler's last event is followed from its buffer to its job's timeline", async ({
  page,
  signalbox: { api },
}) => {
  await page.goto("/events");
  await expect(eventRows(page)).toHaveCount(1);
  await page.getByRole("button", { name: "Settings" }).click();
  await page.getByLabel("Check buffers every").fill("soon");
  await expect(page.getByRole("dialog")).toContainText("is no duration");
  await page.getByLabel("Check buffers every").fill("5m");
  await page.getByLabel("Flush at least every").fill("1h");
  await page.getByLabel("Move from staging every").fill("1h");
  await expect(page.getByRole("dialog")).toContainText("Worst case: 2 h (now 4.5 s)");
  await page.getByLabel("Events in a buffer").fill("200");
  await page.getByRole("button", { name: "Save settings" }).click();
  await expect(nodePanel(page).getByRole("meter").first()).toHaveAttribute("aria-valuetext", /of 200 events/);

  const { id } = await api.post("/jobs", { task: "spin" });
  await expect(nodePanel(page)).toContainText(/Next flush in \d+ min.*as idle/);
  await api.post(`/jobs/${id}/kill`);
  await expect(page.getByRole("region", { name: "Buffers" })).toContainText("2 in memory");
  await page.getByRole("button", { name: "Flush now" }).click();
  await expect(page.getByRole("region", { name: "Staging" })).toContainText("2 in 1 flush");
  await expect(latestFlush(page)).toHaveText([/./, "forced", "2", "In staging"]);

  await page.getByRole("link", { name: "Overview" }).click();
  await page.getByRole("link", { name: /Buffer lag.*worst case 2 h/ }).click();
  await page.getByRole("button", { name: "Move now", exact: true }).click();
  await eventRows(page)
    .getByRole("link", { name: `#${id}` })
    .first()
    .click();
  await expect(
    page
      .getByRole("region", { name: "Timeline" })
      .getByRole("list", { name: "Events" })
      .getByRole("listitem"),
  ).toContainText(['before-the-loop {"step":7}', "signalbox.job.killed"]);
});
