import type { Page } from "@playwright/test";
import { spawnStart } from "../lib/testing/cli";
import { createProject } from "../lib/testing/project";
import { until } from "../lib/testing/until";
import { signIn } from "./support/deployment";
import { expect, bareTest as test } from "./support/test";

const project = createProject({ "package.json": "{}" });
// The demo keeps a database of its own, whatever the environment names.
const start = () => spawnStart({ project, databaseUrl: "postgres://127.0.0.1:1/ignored" }, "demo");
let demo: Awaited<ReturnType<typeof start>>;

test.describe.configure({ mode: "serial" });
test.beforeAll(async () => void (demo = await start()));
test.afterAll(() => demo.stop());

const jobs = async (query: Record<string, string>) =>
  (await demo.api.get(`/jobs?${new URLSearchParams(query)}`)).items;
const arrivals = async (): Promise<{ type: string; to: string; text: string }[]> =>
  (await demo.api.get("/drills/arrivals")).items;

async function startDrill(page: Page, title: string): Promise<void> {
  await signIn(page, demo);
  await page.goto(demo.url);
  await page.getByRole("button", { name: `Start ${title}` }).click();
}

/** Waits for a drill's rule to fill the pool, cures it, and returns the source line that a job was on. */
async function cure(rule: string): Promise<string> {
  const [{ id }] = await until("8 run", async () => {
    const running = await jobs({ rule, state: "running" });
    return running.length === 8 && running;
  });
  const line = await until("a job is past its first query", async () => {
    const { source } = await demo.api.get(`/jobs/${id}/stack`);
    const text: string = source.lines[source.line - source.firstLine];
    return !text.includes("ctx.sql") && text;
  });
  const cured = await demo.api.post(`/rules/${encodeURIComponent(rule)}/deactivate`, {
    kill: true,
    purge: true,
  });
  expect([cured.killed + cured.stopping, cured.cancelled]).toEqual([8, 12]);
  await until("its jobs are gone", async () => !(await jobs({ rule, state: "running" })).length);
  return line;
}

test("the service desk runs real jobs, and its mail arrives", async ({ page }) => {
  await until("mail has arrived", async () => (await arrivals()).some(({ type }) => type === "email"));
  expect(await jobs({ rule: "Assign incident", state: "completed" })).not.toHaveLength(0);
  await signIn(page, demo);
  await page.goto(demo.url);
  await page.getByRole("button", { name: "What arrived" }).click();
  await page.getByRole("button", { name: "Mail", exact: true }).click();
  await expect(page.getByRole("dialog")).toContainText("@desk.example");
});

test("the slow rule waits on its sleep, and can be started again after its cure", async ({ page }) => {
  await startDrill(page, "Slow rule");
  await expect(page.getByRole("region", { name: "Drills" })).toContainText("8 running, 12 waiting");
  expect(await cure("Sync asset register")).toContain("ctx.sleep");

  await page.getByRole("button", { name: "Start Slow rule" }).click();
  await cure("Sync asset register");
  expect(await jobs({ rule: "Sync asset register", state: "killed" })).toHaveLength(16);
});

test("the stuck rule spins in its loop", async () => {
  await demo.api.post("/drills/stuck-rule/start");
  expect(await cure("Link related incidents")).toMatch(/while|Testing/);
});

test("the broken endpoint fails a delivery, which arrives once it is mended and rerun", async ({ page }) => {
  await startDrill(page, "Broken endpoint");
  const failed = await until(
    "a delivery has failed",
    async () => (await demo.api.get("/deliveries?state=failed")).items[0],
  );
  expect(failed.error).toContain("403");
  expect((await demo.api.request("POST", "/drills/broken-endpoint/start")).status).toBe(409);

  await page.getByRole("button", { name: "Mend endpoint" }).click();
  await expect(page.getByRole("button", { name: "Start Broken endpoint" })).toBeVisible();
  await demo.api.post(`/deliveries/${failed.id}/rerun`);
  const copies = async () =>
    (await arrivals()).filter(({ to, text }) => to === "/hooks/finance" && text.includes(failed.dueAt));
  await expect.poll(copies).toHaveLength(1);
});

test("the stranded prefetch runs 3 of 12, and again after its cure", async () => {
  const status = async () =>
    (await demo.api.get("/drills")).items.find(({ name }: { name: string }) => name === "stranded-prefetch")
      .status;
  for (let round = 1; round <= 2; round++) {
    await demo.api.post("/drills/stranded-prefetch/start");
    await expect.poll(status).toBe("3 running, 9 stranded");
    await demo.api.patch("/queues/imports", { prefetch: "none" });
    await expect.poll(status).toBe("10 running, 2 waiting");
    await demo.api.post("/drills/stranded-prefetch/mend");
    await expect.poll(status).toBeNull();
  }
});

test("the kiosk's lone event waits on slow settings, and its trickle and burst follow", async ({ page }) => {
  await startDrill(page, "Where is my event?");
  await page.getByRole("link", { name: "Event buffers" }).first().click();
  const kiosk = page.getByRole("region", { name: "client kiosk" });
  await expect(page.getByRole("region", { name: "Delay" })).toContainText("1 min 10 s");
  await expect(kiosk.getByRole("button", { name: "idle 1" })).toBeVisible();
  // The trickle would go by itself after a minute.
  await kiosk.getByRole("button", { name: "Flush client kiosk" }).click();
  await expect(kiosk.getByRole("button", { name: "full 2" })).toBeVisible();

  await demo.api.post("/drills/where-is-my-event/mend");
  await expect(page.getByRole("region", { name: "Delay" })).toContainText("1.5 s");
  await expect
    .poll(async () => (await demo.api.get("/events?name=kiosk.burst&limit=1000")).items)
    .toHaveLength(250);
});

test("1,000 hosts are patched handed off, and the ten that fail are rerun", async () => {
  await demo.api.post("/drills/patch-hosts-handed-off/start");
  const finished = (state: string) =>
    until(`a rollout has ${state}`, async () => (await jobs({ task: "patch-hosts", state }))[0]);
  const { id } = await finished("failed");
  expect(await demo.api.get(`/jobs/${id}/fan-out`)).toMatchObject({ completed: 990, failed: 10 });
  await demo.api.post("/drills/patch-hosts-handed-off/mend");
  await demo.api.post(`/jobs/${id}/rerun-failed`);
  expect((await demo.api.get(`/jobs/${(await finished("completed")).id}`)).result).toMatchObject({
    completed: 10,
  });
});

test("it starts again on its database, with the switches as they were", async () => {
  expect((await demo.stop()).code).toBe(0);
  demo = await start();
  expect(await demo.api.get("/rules/Link%20related%20incidents")).toMatchObject({
    state: "inactive",
    problems: [],
  });
  const [feed] = (await demo.api.get("/subscriptions?q=Finance")).items;
  await demo.api.post(`/subscriptions/${feed.id}/run-now`);
  await until("a webhook has arrived", async () => (await arrivals()).some(({ type }) => type === "webhook"));
});

test("the slow sync rule takes every semaphore, and its cure lets the queue through", async ({ page }) => {
  await startDrill(page, "Slow sync rule");
  await until(
    "16 are in the rule",
    async () => (await jobs({ rule: "Check licence", state: "running" })).length === 16,
  );
  await expect(page.getByRole("region", { name: "Drills" })).toContainText("16 running, 4 queued");
  await demo.api.post("/rules/Check%20licence/deactivate", { kill: true });
  const filter = { task: "signalbox.write", state: "completed", q: "licence" };
  await until("the queued writes are through", async () => (await jobs(filter)).length === 4);
});
