import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { Page } from "@playwright/test";
import type Axe from "axe-core";

const SOURCE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

interface Scan {
  /** A selector. By default the whole page. */
  within?: string;
  /** By default all of axe's rules, its best practices too. */
  tags?: string[];
}

/** Loads axe once to a document, and brings back only the faults: describing what passed costs more than the scan. */
export async function accessibilityFaults(page: Page, scan: Scan = {}): Promise<string[]> {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(`${SOURCE};undefined`);
  return page.evaluate(async ({ within, tags }) => {
    const { axe } = window as unknown as { axe: typeof Axe };
    const options: Axe.RunOptions = { resultTypes: ["violations"], ...(tags && { runOnly: tags }) };
    const { violations } = await axe.run(within ?? document, options);
    return violations.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
    );
  }, scan);
}
