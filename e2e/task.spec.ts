import { runCli } from "../lib/test-support/cli";
import { until } from "../lib/test-support/until";
import { signIn, startDeployment, type Deployment } from "./support/deployment";
import { bareTest, expect } from "./support/test";

const ODD_NAMES = ["..", "$..", "a/b.json", "100% done?", "%2e%2e", "zählen #1"];
const configOf = (release: string, seconds: number): string => `export default {
  release: "${release}",
  // One, so that few of a release's runs are cold starts.
  pools: { default: { workers: 1, burst: 0 } },
  rules: [{ name: "On order", table: "public.orders", on: ["insert"], task: "invoice" }],
  tasks: [
    { name: "invoice", retries: 0, async run({ fail }, ctx) {
      if (fail) throw new RangeError("No tax rate for region " + fail);
      await ctx.sql\`select pg_sleep(${seconds})\`;
    } },
    ...${JSON.stringify(ODD_NAMES)}.map((name) => ({ name, run() {} })),
  ],
};`;

let signalbox: Deployment;
const test = bareTest.extend({ baseURL: ({}, use) => use(signalbox?.url) });
test.beforeAll(async () => {
  signalbox = await startDeployment({
    files: configOf("v1", 0.01),
    schema: "create table orders (id int primary key)",
  });
});
test.afterAll(() => signalbox.stop());
test.beforeEach(({ page }) => signIn(page, signalbox.console));

async function run(payloads: object[]): Promise<void> {
  const { api } = signalbox;
  const { ids } = await api.post("/jobs/batch", {
    jobs: payloads.map((payload) => ({ task: "invoice", payload })),
  });
  for (const id of ids)
    await until(`job ${id} has ended`, async () => (await api.get(`/jobs/${id}`)).finishedAt);
}

test(
  "a task's view names the statement and the release that slowed it, and its errors",
  { tag: "@slow" },
  async ({ page }) => {
    await run(Array(20).fill({}));
    // A worker tells where its time went once a second, and these jobs may take less.
    await until(
      "v1's time is measured",
      async () => (await signalbox.api.get("/tasks/invoice")).timeSpent.length > 0,
    );
    await signalbox.nodes[0]?.stop();
    signalbox.project.write({ "signalbox.config.ts": configOf("v2", 0.3) });
    await signalbox.startNode();
    await run([{}, {}, {}, {}, {}, { fail: 7 }, { fail: 8 }]);

    await page.goto("/history");
    await page
      .getByRole("table", { name: "Failures by error" })
      .getByRole("link", { name: "invoice" })
      .first()
      .click();
    await expect(page).toHaveTitle(/Task invoice · Signalbox/);
    const rowsOf = (name: string) => page.getByRole("table", { name }).locator("tbody tr");
    await expect(rowsOf("Releases").first()).toContainText(/v2.*× slower.*more: select pg_sleep/);
    await expect(rowsOf("Where its time goes").first()).toContainText(/SQL.*select pg_sleep/);
    await expect(rowsOf("Errors")).toHaveText([/RangeError: No tax rate for region .*2/]);
    await expect(page.getByRole("region", { name: "Enqueued by" })).toContainText("Rule On order");

    await page.getByRole("button", { name: "15 min" }).click();
    await expect(page).toHaveURL(/tasks\/invoice\?range=15m/);
    const chart = (await page.getByRole("application", { name: "Duration" }).boundingBox())!;
    await page.mouse.move(chart.x + chart.width / 2, chart.y + 80);
    await page.mouse.down();
    await page.mouse.move(chart.x + chart.width - 2, chart.y + 80, { steps: 3 });
    await page.mouse.up();
    await expect(page).toHaveURL(/tasks\/invoice\?from=.+&to=/);

    const { stdout } = await runCli(["tasks", "show", "invoice"], { databaseUrl: signalbox.databaseUrl });
    expect(stdout).toMatch(/sql +select pg_sleep[^]*RangeError[^]*v2 .*× slower[^]*rule +On order/);
  },
);

test("a task is paused and limited from its view", async ({ page }) => {
  await page.goto("/tasks/invoice");
  const [dialog, settings] = [
    page.getByRole("dialog"),
    page.getByRole("region", { name: "Limits and settings" }),
  ];
  await page.getByRole("button", { name: "Limits", exact: true }).click();
  await dialog.getByLabel("Growth of a worker").fill("256");
  await dialog.getByRole("button", { name: "Set limits" }).click();
  await expect(settings).toContainText("Replaced at 256 MiB");
  await signalbox.api.patch("/tasks/invoice", { reset: ["maxGrowthMb"] });

  await page.getByRole("button", { name: "Pause", exact: true }).click();
  await dialog.getByRole("button", { name: "Pause task" }).click();
  await page.getByRole("button", { name: "Resume", exact: true }).click();
  await expect(page.getByRole("button", { name: "Pause", exact: true })).toBeVisible();
});

test(
  "an odd name leads to its own view, by a link and by its address",
  { tag: "@slow" },
  async ({ page }) => {
    const heading = page.getByRole("heading", { level: 1 });
    for (const name of ODD_NAMES) {
      await page.goto("/queues");
      await page.getByRole("table", { name: "Tasks" }).getByRole("link", { name, exact: true }).click();
      await expect(heading).toHaveText(name);
      await page.reload();
      if (name !== "$..") await expect(page).toHaveTitle(`Task ${name} · Signalbox`);
      await expect(heading).toHaveText(name);
      await expect(page.getByRole("region", { name: "Limits and settings" })).toBeVisible();
    }
  },
);

test("a task that is built in, or that no config has, says so", async ({ page }) => {
  await page.goto("/tasks/long-gone");
  await expect(page.getByRole("main")).toContainText("No config declares this task");
  await expect(page.getByRole("application", { name: "Throughput" })).toBeVisible();
  await page.goto("/tasks/signalbox.write");
  await expect(page.getByRole("main")).toContainText("nothing in the config uses it now");
  await page.goto("/tasks/signalbox.send");
  await expect(page.getByRole("main")).toContainText("A built-in task");
  await expect(page.getByRole("button", { name: "Pause" })).toHaveCount(0);
});
