import { until } from "../lib/test-support/until";
import { signIn, startDeployment, type Deployment } from "./support/deployment";
import { bareTest, expect } from "./support/test";
import { HANG_LINE, MARKUP, WORKLOAD } from "./support/workload";

let signalbox: Deployment;
const test = bareTest.extend({ baseURL: ({}, use) => use(signalbox?.url) });
test.beforeAll(async () => void (signalbox = await startDeployment(WORKLOAD)));
test.afterAll(() => signalbox.stop());
test.beforeEach(({ page }) => signIn(page, signalbox.console));

async function run(task: string, payload: object, state: string): Promise<string> {
  const { id } = await signalbox.api.post("/jobs", { task, payload });
  await until(`job ${id} is ${state}`, async () => (await signalbox.api.get(`/jobs/${id}`)).state === state);
  return id;
}

test("a stuck job's line is on the Overview, and its evidence outlives the kill", async ({ page }) => {
  const id = await run("hang", { lines: 3000 }, "running");
  await page.goto("/");
  const card = page.getByRole("article", { name: "Stuck job" });
  await expect(card.locator("[aria-current]")).toContainText("await new Promise");
  await expect(page).toHaveTitle("(1) Overview · Signalbox");
  await expect(page.getByRole("link", { name: "Findings 1 open" })).toBeVisible();

  await test.step("it is acknowledged, muted and unmuted", async () => {
    await card.getByRole("button", { name: "Acknowledge" }).click();
    await expect(card).toContainText("Acknowledged by admin");
    await card.getByRole("button", { name: "Mute" }).click();
    await page.getByRole("menuitem", { name: "For 1 hour" }).click();
    await expect(page.getByRole("heading", { name: "All clear, apart from what is muted" })).toBeVisible();
    await expect(page).toHaveTitle("Overview · Signalbox");
    await page.getByRole("button", { name: "Unmute" }).click();
  });

  await card.getByRole("link", { name: `Stack and log of job #${id}` }).click();
  await expect(page).toHaveTitle(`(1) Job #${id} · Signalbox`);
  await expect(page.getByRole("list", { name: "Related findings" })).toContainText("Task hang");

  const live = page.getByRole("region", { name: "Live stack" });
  await expect(live).toContainText(`Awaiting at ${HANG_LINE}`);
  await expect(live.locator("[aria-current]")).toContainText("await new Promise");
  await expect(page.getByRole("progressbar")).toHaveAttribute("aria-valuenow", "40");

  await page.getByRole("button", { name: "Kill", exact: true }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Kill job" }).click();
  await expect(page.getByRole("region", { name: "Stack at the kill" })).toContainText(HANG_LINE);
  await expect(page.getByRole("region", { name: "Log", exact: true })).toContainText(
    /2,00\d lines cut here.*line 3000/,
  );

  await page.getByRole("link", { name: "Audit", exact: true }).click();
  await expect(page.getByRole("row", { name: /job\.kill/ })).toContainText(`#${id}`);
});

test("a timeout keeps its stack, and a double click reruns the job once", async ({ page }) => {
  const id = await run("hang-briefly", {}, "failed");
  await page.goto(`/jobs/${id}`);
  await expect(page.getByRole("region", { name: "Stack at the timeout" })).toContainText(HANG_LINE);
  await page.getByRole("button", { name: "Rerun", exact: true }).click();
  await page.getByRole("button", { name: "Rerun job" }).dblclick();
  await expect(page.getByText("Rerun of")).toBeVisible();
  expect((await signalbox.api.get("/jobs?task=hang-briefly")).items).toHaveLength(2);
});

test("Transactions names the session that blocks a job, and kills a selection", async ({ page }) => {
  await signalbox.sql.begin(async (tx) => {
    await tx`set local application_name = 'nightly-import'`;
    await tx`select from ticket for update`;
    const id = await run("lock-ticket", {}, "running");
    await page.goto("/transactions");
    await expect(page.getByRole("row", { name: /lock-ticket/ })).toContainText(
      /update ticket.*by nightly-import/,
    );

    await page.getByRole("checkbox", { name: `Select ${id}` }).check();
    await page.getByRole("button", { name: "Kill 1 selected" }).click();
    await page.getByRole("button", { name: "Kill 1 running job" }).click();
    await expect(page.getByRole("dialog")).toContainText("Killed 1 running job");
    await until("it is killed", async () => (await signalbox.api.get(`/jobs/${id}`)).state === "killed");
  });
});

test("a bulk cancel previews and touches all that match, beyond the page, and nothing else", async ({
  page,
}) => {
  const runAt = new Date(Date.now() + 3_600_000).toISOString();
  const jobs = Array.from({ length: 125 }, (_, n) => ({
    task: "echo",
    payload: { batch: n < 120 ? "spring" : "autumn" },
    runAt,
  }));
  await signalbox.api.post("/jobs/batch", { jobs });
  await page.goto("/triggers?task=echo");
  await expect(page.getByRole("button", { name: "Scheduled 125" })).toBeVisible();
  await page.keyboard.press("/");
  await page.keyboard.type("spring");
  await expect(page).toHaveURL(/q=spring/);

  await page.getByRole("button", { name: "Cancel all that match" }).click();
  await page.getByRole("button", { name: "Cancel 120 triggers" }).click();
  await expect(page.getByRole("dialog")).toContainText("Cancelled 120 triggers");
  await page.getByRole("button", { name: "Done" }).click();
  await expect(page.getByText("Nothing matches these filters")).toBeVisible();
  expect((await signalbox.api.get("/jobs?task=echo&state=scheduled")).items).toHaveLength(5);
});

test("failures are grouped, and a paced rerun goes on in the background until it is stopped", async ({
  page,
}) => {
  await signalbox.api.post("/jobs/batch", {
    jobs: Array(12).fill({ task: "echo", payload: { fail: "Mailbox full" } }),
  });
  await page.goto("/history");
  await page.getByRole("button", { name: "Rerun 12", exact: true }).click();
  await page.getByLabel("At most, per second").fill("0.1");
  await page.getByRole("button", { name: "Rerun 12 jobs" }).click();
  await page.getByRole("button", { name: "Continue in the background" }).click();

  const tray = page.getByRole("region", { name: "Bulk actions" });
  await tray.getByRole("button", { name: "Stop" }).click();
  await expect(tray).toContainText(/Stopped with \d+ untouched/);
});

test("a job is enqueued from a form, run early, and keeps every digit of its payload", async ({ page }) => {
  await page.goto("/triggers?q=9007199254740993");
  await page.getByRole("button", { name: "Enqueue a job" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Task").selectOption("echo");
  await dialog.getByLabel("Payload").fill("{oops");
  await expect(dialog).toContainText("This is not JSON");
  await dialog.getByLabel("Payload").fill('{"order": 9007199254740993}');
  await dialog.getByLabel("Run at").fill("2099-01-01T00:00");
  await dialog.getByRole("button", { name: "Enqueue" }).click();

  await page.getByRole("table").getByRole("link", { name: /echo/ }).click();
  await expect(page.getByRole("group", { name: "Payload as JSON" })).toContainText(
    '"order": 9007199254740993',
  );
  await page.getByRole("button", { name: "Change priority" }).click();
  await dialog.getByLabel("Priority").fill("-3");
  await dialog.getByRole("button", { name: "Set priority" }).click();
  await expect(page.getByRole("definition").filter({ hasText: "-3" })).toBeVisible();
  await page.getByRole("button", { name: "Run now" }).click();
  await expect(page.getByRole("region", { name: "Result" })).toBeVisible();
});

test("markup in names, payloads, errors and logs is shown as text, also while it is edited", async ({
  page,
}) => {
  const id = await run(MARKUP, { text: MARKUP, fail: MARKUP }, "failed");
  await page.goto(`/jobs/${id}`);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(MARKUP);
  for (const name of ["Log", "Error"])
    await expect(page.getByRole("region", { name, exact: true })).toContainText(MARKUP);
  await expect(page.getByRole("region", { name: "Payload" })).toContainText(JSON.stringify(MARKUP));
  await expect(page.locator("img, b")).toHaveCount(0);

  await page.getByRole("button", { name: "Edit and rerun" }).click();
  const editor = page.getByRole("dialog").getByLabel("Payload", { exact: true });
  await expect(editor).toHaveValue(JSON.stringify({ text: MARKUP, fail: MARKUP }, null, 2));
  await editor.fill('{ "order": 9007199254740993 }');
  await page.getByRole("button", { name: "Rerun with this payload" }).click();
  await expect(page.getByRole("region", { name: "Result" })).toBeVisible();
  await expect(page.getByRole("region", { name: "Payload" })).toContainText("9007199254740993");

  await page.getByRole("link", { name: MARKUP, exact: true }).click();
  await page.getByRole("link", { name: "Its jobs", exact: true }).click();
  await expect(page.getByRole("table", { name: "Failures by error" })).toContainText(MARKUP);
  await expect(page.getByRole("table", { name: "Finished jobs" })).toContainText(MARKUP);
  await expect(page.locator("img, b")).toHaveCount(0);
});

test("a page of jobs with the largest payloads loads only their previews", async ({ page }) => {
  const payload = { blob: "x".repeat(2 ** 20 - 20) };
  const job = { task: "echo", payload, runAt: "2099-01-01T00:00:00Z" };
  const { ids } = await signalbox.api.post("/jobs/batch", { jobs: Array(10).fill(job) });
  const sizes: Promise<number>[] = [];
  page.on("requestfinished", (request) => {
    if (request.url().includes("/api/"))
      sizes.push(
        request.sizes().then(
          (size) => size.responseBodySize,
          () => 0,
        ),
      );
  });
  const listed = page.waitForResponse(/\/api\/v1\/jobs\?/);
  await page.goto("/triggers?task=echo&state=scheduled");
  await expect(page.getByRole("checkbox", { name: `Select ${ids[9]}` })).toBeVisible();
  expect((await (await listed).body()).length).toBeLessThan(50_000);

  await Promise.all(ids.map((id: string) => signalbox.api.post(`/jobs/${id}/cancel`)));
  await page.getByRole("link", { name: "History" }).click();
  await expect(page.getByRole("row", { name: new RegExp(`#${ids[9]} .*Cancelled`) })).toBeVisible();
  expect(Math.max(...(await Promise.all(sizes)))).toBeLessThan(100_000);
});

test("a wrong id, filter or address says what is wrong", async ({ page }) => {
  await page.goto("/jobs/999999");
  await expect(page.getByText("There is no such job")).toBeVisible();
  await page.goto("/findings/999999");
  await expect(page.getByText("There is no such finding")).toBeVisible();
  await page.goto("/history?state=faild");
  await expect(page.getByRole("main").getByRole("alert")).toContainText(/state.*failed/);
  await page.getByRole("button", { name: "Clear filters" }).click();
  await expect(page.getByRole("main").getByRole("alert")).toBeHidden();
  await page.goto("/nowhere");
  await expect(page.getByRole("heading", { name: "Page not found" })).toBeVisible();
});
