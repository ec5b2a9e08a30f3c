import { expect, type Locator, type Page } from "@playwright/test";
import type { Arrival, DrillView } from "../../lib/demo/model";
import type { Finding, FindingKind } from "../../lib/features/findings/model/api";
import type { JobSummary } from "../../lib/features/jobs/model/jobs";
import type { Job } from "../../lib/model/jobs/job";
import type { ApiClient } from "../../lib/test-support/api-client";
import { spawnStart, type ConsoleProcess } from "../../lib/test-support/cli";
import { createProject } from "../../lib/test-support/project";
import { until } from "../../lib/test-support/until";
import { signIn } from "./deployment";

const WITHIN_MS = 10_000;

/** A running `signalbox demo`, worked as an operator would work it. */
export class Demo {
  private readonly project = createProject({ "package.json": "{}" });
  /** Of the findings that a drill was meant to raise. */
  private readonly causes = new Set<string>();
  process!: ConsoleProcess;

  get api(): ApiClient {
    return this.process.api;
  }

  async start(): Promise<void> {
    // The demo keeps a database of its own, whatever the environment names.
    this.process = await spawnStart(
      { project: this.project, databaseUrl: "postgres://127.0.0.1:1/ignored" },
      "demo",
    );
  }

  async jobs(query: Record<string, string>): Promise<JobSummary[]> {
    return (await this.api.get(`/jobs?${new URLSearchParams(query)}`)).items;
  }

  job(id: string): Promise<Job> {
    return this.api.get(`/jobs/${id}`);
  }

  async arrivals(): Promise<Arrival[]> {
    return (await this.api.get("/drills/arrivals")).items;
  }

  async status(drill: string): Promise<string | null | undefined> {
    return (await this.api.get("/drills")).items.find(({ name }: DrillView) => name === drill)?.status;
  }

  /** Waits for that many to run, and returns them with the time when the last of them started. */
  async running(
    count: number,
    query: Record<string, string>,
  ): Promise<{ jobs: JobSummary[]; since: number }> {
    const jobs = await until(`${count} run`, async () => {
      const running = await this.jobs({ ...query, state: "running" });
      return running.length === count && running;
    });
    return { jobs, since: Math.max(...jobs.map(({ startedAt }) => Date.parse(startedAt ?? ""))) };
  }

  async overview(page: Page): Promise<void> {
    await signIn(page, this.process);
    await page.goto(this.process.url);
  }

  async startDrill(page: Page, title: string): Promise<void> {
    await this.overview(page);
    await page.getByRole("button", { name: `Start ${title}`, exact: true }).click();
  }

  /** Waits for an open finding of that kind, whose stored opening must be within 10 s of `thresholdAt`. */
  async raises(kinds: FindingKind | readonly FindingKind[], thresholdAt: number): Promise<Finding> {
    const kind = String(kinds);
    const finding: Finding = await until(
      `${kind} is open`,
      async () => (await this.api.get(`/findings?kind=${kind}`)).items[0],
    );
    this.causes.add(finding.cause);
    expect(Date.parse(finding.openedAt) - thresholdAt, `ms from the threshold to ${kind}`).toBeLessThan(
      WITHIN_MS,
    );
    return finding;
  }

  /** For a finding that follows from a drill's cure if the test is slow enough. */
  mayRaise(cause: string): void {
    this.causes.add(cause);
  }

  /** The summaries of all findings so far, closed ones too, that no drill was meant to raise. */
  async unrelated(): Promise<string[]> {
    const all: Finding[] = (await this.api.get("/findings?state=all")).items;
    return all
      .filter(({ cause }) => !this.causes.has(cause))
      .map(({ kind, summary }) => `${kind}: ${summary}`);
  }

  async closes(page: Page, { id }: Finding): Promise<void> {
    await until("the finding has closed", async () => (await this.api.get(`/findings/${id}`)).closedAt);
    await expect(cardOf(page, { id })).toBeHidden();
  }
}

export function cardOf(page: Page, { id }: Pick<Finding, "id">): Locator {
  return page.getByRole("article").filter({ has: page.locator(`a[href$="/findings/${id}"]`) });
}

/** Two clicks on the Overview: the card's main button, and the one under its preview. */
export async function applyRemedy(page: Page, finding: Finding, preview: string | RegExp): Promise<void> {
  await cardOf(page, finding).getByRole("button").first().click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText(preview);
  await dialog.locator("[type=submit]").dblclick();
  await expect(dialog).toBeHidden();
}
