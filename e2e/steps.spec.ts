import type { Locator, Page } from "@playwright/test";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { ACTING, type Started } from "../lib/test-support/steps-desk";
import { accessibilityFaults } from "./support/accessibility";
import { signIn, startDeployment, type Deployment } from "./support/deployment";
import { expect, bareTest as test } from "./support/test";

const CONFIG = `${ACTING}
const diamond = (name) => ({ name, retries: 0, async run(payload, ctx) {
  const step = (what) => ctx.step(what, () => act(payload, what, { from: what, password: "hunter2" }));
  await step("top");
  await Promise.all([step("left"), step("right")]);
  await step("bottom");
} });
async function callCarrier() {
  await delay(600_000); // the carrier hangs
}
export default { pools: { default: { workers: 2 } }, tasks: [
  diamond("diamond"),
  diamond("nightly"),
  { name: "order", retries: 0, async run(payload, ctx) {
    await ctx.step("charge", () => act(payload, "charge"), { undo: () => act(payload, "refund") });
    if (payload.hangs) await Promise.all([ctx.step("label", callCarrier), ctx.step.job("invoice", "invoice")]);
    const paid = await ctx.step.receive("paid", { key: "paid-" + payload.tag });
    await ctx.step.sleep("cool-off", "3d");
    return paid;
  } },
  { name: "invoice", run: (_payload, ctx) => ctx.step.sleep("month-end", "30d") },
  { name: "mailshot", retries: 0, async run(payload, ctx) {
    await ctx.step("<b>list</b> a/b?c=d&e", () => "x".repeat(100_000));
    await Promise.all(Array.from({ length: payload.size }, (_, n) => ctx.step("send-" + n, () => n)));
    await ctx.step("send-" + payload.size, () => act(payload, "last"));
  } },
] };`;

let signalbox: Deployment;
test.beforeAll(async () => {
  signalbox = await startDeployment({ files: CONFIG });
});
test.afterAll(() => signalbox.stop());
test.beforeEach(({ page }) => signIn(page, signalbox.console));

async function start(task: string, payload: object = {}): Promise<Started> {
  const { api, project } = signalbox;
  const tag = randomUUID();
  project.write({ [`did-${tag}`]: "" });
  const { id } = await api.post("/jobs", { task, payload: { tag, ...payload } });
  const did = () =>
    readFileSync(project.path(`did-${tag}`), "utf8")
      .trimEnd()
      .split("\n");
  return { id, tag, did, free: (what) => project.write({ [`freed-${tag}${what}`]: "" }) };
}

async function reaches(id: string, state: string): Promise<void> {
  await expect.poll(async () => (await signalbox.api.get(`/jobs/${id}`)).state).toBe(state);
}

const visit = (page: Page, path: string) => page.goto(signalbox.url + path);
const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
const rows = (page: Page) => page.getByRole("list", { name: "Steps in order of start" }).locator("> li");
const row = (page: Page, name: string) => rows(page).filter({ has: page.getByTitle(name, { exact: true }) });
const namesUnder = (page: Page, name: string) =>
  page.getByRole("dialog").getByRole("group", { name }).locator("code");

async function confirm(page: Page, name: string): Promise<void> {
  await button(page.getByRole("dialog"), name).click();
  await expect(page.getByRole("dialog")).toBeHidden();
}

test("a diamond with one failed branch is rerun from that step, and the others do not run again", async ({
  page,
}) => {
  const job = await start("diamond", { broken: ["left"] });
  await reaches(job.id, "failed");
  await visit(page, `/jobs/${job.id}`);
  await expect(row(page, "left")).toContainText("left is broken");
  await expect(row(page, "top")).toContainText('{"from":"top","password":"[redacted]"}');

  await page.getByText("Graph", { exact: true }).click();
  const graph = page.getByRole("list", { name: "Graph of steps" });
  await expect(graph.getByRole("button")).toHaveText([
    /^top/,
    /^leftFailed.*after top$/,
    /^right.*after top$/,
  ]);
  await graph.getByRole("button", { name: /left/ }).click();
  await expect(page.getByRole("group", { name: "Step left" })).toContainText("Error: left is broken");
  expect(await accessibilityFaults(page)).toEqual([]);

  await button(page, "Rerun from this step").click();
  await expect(namesUnder(page, "Keeps")).toHaveText(["top", "right"]);
  await expect(namesUnder(page, "Runs again")).toHaveText(["left"]);
  job.free("left");
  await confirm(page, "Rerun from this step");

  await expect(row(page, "bottom").getByRole("img", { name: "Completed" })).toBeVisible();
  await expect(rows(page).filter({ hasText: `Kept from #${job.id}` })).toHaveText([/^top/, /^right/]);
  expect(job.did()).toEqual(["top", "left", "right", "left", "bottom"]);
  await visit(page, "/audit?action=job.rerun");
  await expect(page.getByRole("table", { name: "Audit log" })).toContainText("from step left");
});

test("History groups failures by step, and reruns all that match from an earlier one", async ({ page }) => {
  const jobs = [];
  for (const step of ["bottom", "bottom", "top"]) jobs.push(await start("nightly", { broken: [step] }));
  for (const { id } of jobs) await reaches(id, "failed");
  await visit(page, "/history?task=nightly&state=failed");
  await page.getByRole("link", { name: "bottom", exact: true }).click();
  await expect(page).toHaveURL(/step=bottom/);
  await expect(page.getByText("top is broken")).toHaveCount(0);

  await visit(page, `/jobs/${jobs[0]?.id}?step=right`);
  await button(page, "Rerun from this step").click();
  await button(page, "All that match…").click();
  for (const job of jobs) job.free("bottom");
  await button(page, "Rerun 2 jobs").click();
  const again = ["top", "left", "right", "bottom", "right", "bottom"];
  await expect.poll(() => jobs.map((job) => job.did())).toEqual([again, again, ["top"]]);
});

test("an operator answers a wait, ends a sleep, and undoes the completed job", async ({ page }) => {
  const job = await start("order");
  await reaches(job.id, "parked");
  await page.setViewportSize({ width: 390, height: 800 });
  await visit(page, `/jobs/${job.id}`);
  await expect(row(page, "paid")).toContainText(`Waits for paid-${job.tag}`);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  await button(page, "Send message").click();
  await expect(page.getByLabel("Data")).toBeVisible();
  await expect(page.getByLabel("Time it out"), "the wait has no timeout").toBeHidden();
  await page.getByLabel("Data").fill('{ "amount": 12 }');
  await confirm(page, "Send message");
  await button(row(page, "cool-off"), "End sleep").click();
  await confirm(page, "End sleep");
  await expect(row(page, "cool-off")).toContainText("Ended by admin");
  await reaches(job.id, "completed");
  expect((await signalbox.api.get(`/jobs/${job.id}`)).result).toEqual({ data: { amount: 12 } });

  await button(page, "Undo").click();
  await confirm(page, "Undo 1 step");
  await expect(row(page, "charge")).toContainText("Undone");
  expect(job.did()).toEqual(["charge", "refund"]);
});

test("a running step shows its line, and a kill stops the children and offers the undo", async ({ page }) => {
  const job = await start("order", { hangs: true });
  await visit(page, `/jobs/${job.id}`);
  await expect(row(page, "label")).toContainText("// the carrier hangs");
  await button(page, "Kill").click();
  await expect(page.getByRole("dialog")).toContainText("This also stops 1 unfinished child job.");
  await page.getByLabel("Undo its finished steps").check();
  await expect(namesUnder(page, "Undoes, in this order")).toHaveText(["charge"]);
  await confirm(page, "Kill and undo");
  await expect(page.getByText("Its steps were undone")).toBeVisible();
  expect(job.did()).toEqual(["charge", "refund"]);
  await row(page, "label").getByRole("button").click();
  await expect(page.getByRole("group", { name: "Step label" })).toContainText("// the carrier hangs");
});

test("a message is listed until a job takes it, and a bulk cancel offers the undo only for steps", async ({
  page,
}) => {
  const job = await start("order", { gated: ["charge"] });
  await signalbox.api.post("/jobs", {
    task: "invoice",
    runAt: "2999-01-01T00:00:00Z",
    tags: { plain: "yes" },
  });
  await visit(page, "/triggers?tag=plain:yes");
  await button(page, "Cancel all that match").click();
  await expect(button(page, "Cancel 1 trigger")).toBeVisible();
  await expect(page.getByLabel("Undo their finished steps")).toBeHidden();
  await confirm(page, "Back");

  await button(page, "Send a message").click();
  await page.getByRole("dialog").getByLabel("Key").fill(`paid-${job.tag}`);
  await confirm(page, "Send message");
  const messages = page.getByRole("table", { name: "Messages" });
  await expect(messages).toContainText(job.tag);
  job.free("charge");
  await expect(messages).toBeHidden();

  await visit(page, `/triggers?q=${job.tag}`);
  await expect(page.getByText('Sleeping in step "cool-off"')).toBeVisible();
  await button(page, "Cancel all that match").click();
  await page.getByLabel("Undo their finished steps").check();
  await button(page, "Cancel 1 trigger").click();
  await expect.poll(() => job.did()).toEqual(["charge", "refund"]);
});

test("a loop of more steps than a page holds is one row, and a step's name stays text", async ({ page }) => {
  const job = await start("mailshot", { size: 1200, broken: ["last"] });
  await reaches(job.id, "failed");
  await visit(page, `/jobs/${job.id}`);
  await expect(rows(page)).toHaveText([
    /^<b>list<\/b>/,
    /^send-#×1,2011 failed, 1,200 completed/,
    /^send-1200last is broken/,
  ]);
  await rows(page).first().getByRole("button").click();
  await page.reload();
  await expect(page.getByLabel("The step's result as JSON")).toContainText("xxxx");
  await row(page, "send-#").getByRole("button").click();
  await expect(page.getByText("1,201 to 1,201 of 1,201")).toBeVisible();
  await button(page, "Earlier").click();
  await expect(rows(page)).toHaveCount(25);

  await visit(page, "/tasks/mailshot");
  await expect(page.getByRole("table", { name: "Errors" })).toContainText("send-# Error:");
});
