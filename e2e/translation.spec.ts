import type { Page } from "@playwright/test";
import { expect, test } from "./support/test";
import { WORKLOAD } from "./support/workload";

test.use({ deployment: WORKLOAD });

/**
 * Does to the page what Chrome's translator does, and goes on doing it to new text: each text node gives way to two
 * nested <font> elements, here with its text in capitals. It spares nothing, not even what is marked `translate="no"`.
 * With `joins`, neighbouring text nodes are first made one.
 */
function translate(page: Page, joins: boolean): Promise<void> {
  return page.evaluate((joins) => {
    function pass(): void {
      const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
      const texts: Text[] = [];
      while (walker.nextNode()) texts.push(walker.currentNode as Text);
      for (const text of texts) {
        const parent = text.parentElement;
        if (!parent || !text.data.trim() || parent.closest("font, script, style, textarea, svg")) continue;
        if (joins) parent.normalize();
        if (!text.parentNode) continue;
        const outer = document.createElement("font");
        outer.appendChild(document.createElement("font")).append(text.data.toUpperCase());
        parent.replaceChild(outer, text);
      }
    }
    pass();
    setInterval(pass, 100);
  }, joins);
}

for (const joins of [false, true]) {
  test(
    `a translated page stays live and true, with its text nodes ${joins ? "joined" : "apart"}`,
    { tag: "@slow" },
    async ({ page, signalbox: { api } }) => {
      const main = page.getByRole("main");
      const hang = (): Promise<{ id: string }> => api.post("/jobs", { task: "hang", payload: {} });
      const visit = (name: string): Promise<void> =>
        page.getByRole("navigation").getByRole("link", { name }).click();
      const first = await hang();
      await page.goto("/workers");
      await expect(main).toContainText("1 of 2 busy");
      await translate(page, joins);
      await expect(main).toContainText("1 OF 2 BUSY");

      const second = await hang();
      await expect(main).toContainText("2 OF 2 BUSY");
      await api.post(`/jobs/${first.id}/kill`);
      await expect(main).toContainText("1 OF 2 BUSY");
      await expect(main).not.toContainText(`#${first.id} HANG`);
      await expect(main).toContainText(`#${second.id} HANG`);

      // Here a figure is one text node among several, and a button gains an icon before its text.
      await visit("Queues");
      const mail = page
        .getByRole("table", { name: "Prefetch and limits" })
        .getByRole("row", { name: /^mail/i });
      await expect(mail).toContainText("NO LIMIT");
      for (const concurrency of [7, 12]) {
        await api.patch("/queues/mail", { concurrency });
        await expect(mail).toContainText(`0 OF ${concurrency} `);
      }
      const queue = page.getByRole("table", { name: "Queues" }).getByRole("row", { name: /^mail/i });
      await api.patch("/queues/mail", { paused: true });
      await queue.getByRole("button", { name: "RESUME", exact: true }).click();
      await expect(queue.getByRole("button")).toHaveText("PAUSE");

      await visit("Transactions");
      await main.getByRole("button", { name: "KILL", exact: true }).click();
      await page.getByRole("dialog").locator("[type=submit]").click();
      await expect(main).toContainText("NOTHING IS RUNNING");
      await visit("Overview");
      // The killed jobs are left over if they ran for long enough to count as stuck.
      await expect(main).toContainText(/ALL CLEAR|LEFT OVER/);
    },
  );
}

test(
  "a figure stays live after the translator has copied it, or has shown the original again",
  { tag: "@slow" },
  async ({ page, signalbox: { api } }) => {
    await api.patch("/queues/mail", { concurrency: 3, rateLimit: { max: 5, per: "1s" } });
    await page.goto("/queues");
    const mail = page.getByRole("table", { name: "Prefetch and limits" }).getByRole("row", { name: /^mail/ });
    await mail.getByText("0 of 5 per 1 s").evaluate((sentence) => {
      const font = document.createElement("font");
      font.append(...sentence.cloneNode(true).childNodes);
      sentence.replaceChildren(font);
    });
    await mail.getByText("0 of 3").evaluate(async (sentence) => {
      const text = [...sentence.childNodes].find((node) => node.nodeValue === "3") as Text;
      const font = document.createElement("font");
      text.replaceWith(font);
      await new Promise(requestAnimationFrame);
      font.replaceWith("3");
    });

    await api.patch("/queues/mail", { concurrency: 4, rateLimit: { max: 5, per: "1m" } });
    await expect(mail).toContainText("0 of 4 ");
    await expect(mail).toContainText("0 of 5 per 1 min");
  },
);
