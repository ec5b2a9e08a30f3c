import { until } from "../lib/testing/until";
import { expect, test } from "./support/test";

const files = {
  "signalbox.config.ts": `
    import { notify } from "./rules/notify";
    export default {
      tasks: [notify, { name: "send-mail", run: () => "sent" }],
      rules: [{ name: "Notify owner", table: "public.incident", on: ["update"], task: "notify" }],
    };`,
  "rules/notify.ts": `
    export const notify = {
      name: "notify",
      run(_payload: unknown, ctx: { log(line: string): void }) {
        const records = { next: (): boolean => false };
        while (records.next) ctx.log("Testing");
      },
    };`,
};
const schema =
  "create table incident (id int, priority int); insert into incident select generate_series(1, 20), 3";
test.use({ deployment: { files, schema } });

test("a rule that loops for ever takes every worker, and one action cures it", async ({
  page,
  signalbox,
}) => {
  const { api, sql, project } = signalbox;
  const jobs = async (state: string) => (await api.get(`/jobs?rule=Notify%20owner&state=${state}`)).items;
  const queue = async () =>
    (await api.get("/queues")).items.find(({ name }: { name: string }) => name === "default");
  const loop = { file: "rules/notify.ts", line: project.lineOf("rules/notify.ts", "while") };

  await test.step("8 run, and 12 wait as their age climbs", async () => {
    for (let id = 1; id <= 20; id++) await sql`update incident set priority = 1 where id = ${id}`;
    await until("8 run", async () => (await jobs("running")).length === 8);
    await expect.poll(queue).toMatchObject({ running: 8, ready: 12 });
    expect((await jobs("ready"))[0]).toMatchObject({
      name: "ASYNC: Notify owner",
      waitingFor: { reason: "pool-full" },
    });
    const { meanAgeMs } = await queue();
    await until("the age has climbed", async () => (await queue()).meanAgeMs > meanAgeMs + 500);
  });

  await test.step("another task starts on a burst worker", async () => {
    const { id } = await api.post("/jobs", { task: "send-mail", payload: {} });
    await expect
      .poll(() => api.get(`/jobs/${id}`))
      .toMatchObject({ state: "completed", attempts: [{ worker: expect.stringContaining("burst") }] });
    expect(await jobs("running")).toHaveLength(8);
  });

  await test.step("the stack names the user's line", async () => {
    const [{ id }] = await jobs("running");
    expect((await api.get(`/jobs/${id}/stack`)).frames[0]).toMatchObject(loop);
  });

  await test.step("one action kills 8 and cancels 12", async () => {
    await page.goto("/rules");
    await page.getByRole("button", { name: "Deactivate Notify owner" }).click();
    const dialog = page.getByRole("dialog");
    await expect(dialog).toContainText("Kill 8 running jobs and cancel 12 triggers");
    await expect(dialog).toContainText("Writes made while the rule is off never fire it");
    await dialog.getByRole("button", { name: "Deactivate rule" }).click();
    await expect(page.getByRole("row", { name: "Notify owner" })).toContainText("Inactive");

    await until("none is left", async () => !(await sql`select from signalbox.job`).length);
    expect(await jobs("killed")).toHaveLength(8);
    expect(await jobs("cancelled")).toHaveLength(12);
    await sql`update incident set priority = 2`;
    expect(await sql`select from signalbox.job`).toHaveLength(0);
  });

  await test.step("each killed job keeps its stack and its cut log", async () => {
    for (const { id } of await jobs("killed")) {
      const [attempt, ...others] = (await api.get(`/jobs/${id}`)).attempts;
      expect(others).toEqual([]);
      expect(attempt.frames[0]).toMatchObject(loop);
      expect(attempt.logs.length).toBeLessThanOrEqual(1001);
      expect(attempt.logs[0].message).toBe("Testing");
      expect(attempt.logs.filter((line: { cut?: number }) => line.cut)).toHaveLength(1);
    }
    const [entry] = (await api.get("/audit?action=rule.deactivate")).items;
    expect(entry).toMatchObject({
      target: "Notify owner",
      detail: { kill: true, purge: true, running: 8, waiting: 12 },
    });
  });

  await test.step("activating offers to rerun them", async () => {
    await api.patch("/queues/default", { paused: true });
    await page.getByRole("button", { name: "Activate Notify owner" }).click();
    await page.getByLabel("Rerun 8 killed jobs and 12 cancelled triggers").check();
    await page.getByRole("button", { name: "Activate and rerun" }).dblclick();
    await expect(page.getByRole("row", { name: "Notify owner" })).toContainText("Active");
    expect(await jobs("ready,prefetched,running")).toHaveLength(20);
  });
});
