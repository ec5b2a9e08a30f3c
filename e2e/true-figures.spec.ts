import { runCli } from "../lib/test-support/cli";
import { expect, test } from "./support/test";

test.use({
  deployment: {
    files: `export default {
      shutdownGrace: 0,
      environment: "staging",
      stuckAfter: "1s",
      findings: { interval: 200 },
      pools: { default: { workers: 3, burst: 0 } },
      tasks: [{ name: "stuck", run: (_, ctx) => ctx.sleep("1h") }],
    };`,
  },
});

test("a pool that shrank has one size in every view, and its holder keeps its peak and leads to its jobs", async ({
  page,
  signalbox: { api, databaseUrl, project },
}) => {
  for (let n = 0; n < 3; n++) await api.post("/jobs", { task: "stuck", payload: {} });
  await expect.poll(async () => (await api.get("/look-back?range=30d")).holders[0]?.peak).toBe(3);
  await api.patch("/pools/default", { workers: 2 });

  await page.goto("/");
  await expect(page.getByRole("link", { name: /Busy workers/ })).toContainText(/2 of 2.*\+1 leaving/);
  await expect(page.getByRole("group", { name: /Pool default/ })).toContainText("2 of 2 busy+1 leaving");
  await expect(page.getByRole("article")).toContainText("2 of 2 workers");
  await page.goto("/workers");
  await expect(page.getByText("2 of 2 busy · 1 more is leaving")).toBeVisible();
  expect((await runCli(["nodes", "list"], { databaseUrl, project })).stdout).toMatch(/2 of \d+, \+1 leaving/);

  await page.goto("/look-back?range=30d");
  const holder = page.getByRole("table", { name: "Ranking" }).getByRole("row").nth(1);
  await expect(holder.getByRole("cell").nth(2)).toHaveText("3");
  await holder.getByRole("link", { name: "Jobs of stuck" }).click();
  await expect(page.getByRole("table", { name: "Transactions" }).getByRole("row")).toHaveCount(4);
  await page.goBack();
  await expect(holder).toBeVisible();
});

test("the worst case of the event buffers is never less than the longest delay", async ({
  page,
  signalbox,
}) => {
  await signalbox.sql`update signalbox.deploy set at = at - interval '1 hour'`;
  await signalbox.sql`
    insert into signalbox.event_flush (collector_id, number, at, reason, count, dropped, oldest_at, moved_at)
    values (gen_random_uuid(), 1, now(), 'idle', 1, false, now() - interval '4 s', now())`;
  await page.goto("/events");
  await expect(page.getByRole("region", { name: "Delay" })).toContainText(
    "Longest4 sWorst case4 s1.5 s by the settings, plus 2.5 s of delay",
  );
});

test("resuming a node that is also held says that it is still held", async ({
  page,
  signalbox: { api, sql },
}) => {
  const [{ name }] = (await api.get("/nodes")).items;
  await api.post(`/nodes/${name}/pause`);
  await sql`update signalbox.identity set environment = 'production'`;
  await expect.poll(async () => (await api.get("/nodes")).items[0].held).toBe(true);
  await page.goto("/workers");
  await page.getByRole("button", { name: "Resume" }).click();
  await expect(page.getByRole("region", { name: "Notifications" })).toContainText(
    `Node ${name} is no longer paused, but is still held.`,
  );
});
