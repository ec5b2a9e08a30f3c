import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import * as z from "zod";
import { defineTask } from "../define";
import { createTestDatabase, type TestDatabase } from "../test-support/database";
import { createProject } from "../test-support/project";
import { createTestBox, fakeContext, runTask, type TestBox } from "./index";

describe("runTask", () => {
  const mail = defineTask({ name: "mail", payload: z.object({ to: z.email() }), run() {} });

  test("gives the result, and all that the handler has done with ctx", async () => {
    const task = defineTask({
      name: "welcome",
      payload: z.object({ at: z.coerce.date(), to: z.string() }),
      async run({ at, to }, ctx) {
        ctx.log.warn("attempt %d", ctx.job.attempt);
        ctx.progress(50, "half");
        ctx.track("welcomed", { to });
        await ctx.sleep("1h");
        await ctx.enqueue(mail, { to }, { priority: 2 });
        return at.getUTCFullYear();
      },
    });
    expect(await runTask(task, { at: new Date(0), to: "a@example.com" }, { job: { attempt: 3 } })).toEqual({
      result: 1970,
      steps: [],
      sent: [],
      children: [],
      statements: [],
      logs: [{ level: "warn", message: "attempt 3" }],
      progress: [{ percent: 50, message: "half" }],
      events: [{ name: "welcomed", data: { to: "a@example.com" } }],
      sleeps: [3_600_000],
      enqueued: [{ task: "mail", payload: { to: "a@example.com" }, priority: 2 }],
      callbacks: [],
    });
    await expect(runTask(task, { at: 0, to: "nobody" })).rejects.toThrow(/payload.to/);
  });

  test("gives the way in which a turn has ended, and refuses what a worker would", async () => {
    const wait = defineTask({
      name: "wait",
      run: async (_, ctx) => ctx.resumed?.data ?? ctx.waitFor(await ctx.callback(), { timeout: "1d" }),
    });
    const { turn, callbacks } = await runTask(wait);
    expect(turn).toEqual({ call: "waitFor", callback: callbacks[0], options: { timeout: "1d" } });
    expect((await runTask(wait, {}, { resumed: { data: 7 } })).result).toBe(7);

    await expect(runTask({ name: "t", run: (_, ctx) => void ctx.snooze("1m") })).rejects.toThrow(
      /return ctx.snooze/,
    );
    await expect(runTask({ name: "t", run: () => 1n })).rejects.toThrow(/result/);
    await expect(runTask({ name: "t", run: (_, ctx) => ctx.sql`select` })).rejects.toThrow(/option `sql`/);
    await expect(fakeContext({ signal: AbortSignal.abort() }).ctx.sleep(1)).rejects.toThrow(/aborted/);
  });
});

describe("a test box", () => {
  let db: TestDatabase;
  let box: TestBox;
  beforeAll(async () => {
    db = await createTestDatabase({ empty: true });
    const { configPath } = createProject(`export default {
      rules: [
        { name: "Later", table: "ticket", on: ["insert"], task: "parent" },
        { name: "Now", table: "ticket", on: ["insert"], when: "before", task: "stamp" },
      ],
      schedules: [{ name: "Often", cron: "* * * * *", task: "child" }],
      tasks: [
        { name: "parent", run: (_, ctx) => ctx.enqueue("child") },
        { name: "child", queue: "mail", run: () => process.env.DATABASE_URL },
        { name: "stamp", run: () => ({ note: "stamped" }) },
        { name: "flaky", backoff: "1h", run(_, ctx) { if (ctx.job.attempt < 3) throw new Error("again"); } },
        { name: "spread", run: (_, ctx) => ctx.fanOut({ targets: [1, 2], stages: ["stamp", "flaky"] }) },
        { name: "ask", backoff: "1h", async run(_, ctx) {
          if (ctx.resumed) return ctx.resumed;
          const callback = await ctx.callback();
          if (ctx.job.attempt === 1) throw new Error(callback.url);
          return ctx.waitFor(callback, { timeout: "1h" });
        } },
        { name: "stuck", run: (_, ctx) => ctx.sleep("1h") },
      ] }`);
    const prepare = (sql: TestDatabase["sql"]) => sql`create table ticket (id int primary key, note text)`;
    box = await createTestBox({ config: configPath, databaseUrl: db.url, prepare });
  });
  beforeEach(() => box.clear());
  afterAll(() => box.close().then(db.drop));

  test("runs sync rules at once, and other jobs only in a drain of their queue", async () => {
    expect((await box.write({ table: "ticket", op: "insert", values: { id: 1 } })).record.note).toBe(
      "stamped",
    );
    expect(await box.enqueued()).toMatchObject([
      { task: "parent", rule: "Later", payload: { new: { id: 1 } } },
    ]);
    expect(await box.drain({ queue: "default" })).toMatchObject([{ task: "parent", state: "completed" }]);
    expect(await box.enqueued({ task: "parent" })).toEqual([]);
    expect(await box.enqueued({ queue: "mail" })).toMatchObject([{ task: "child" }]);
    expect(await box.drain()).toMatchObject([{ task: "child", result: db.url }]);
    expect(await box.sql`select from signalbox.subscription`).toHaveLength(0);
  });

  test("leaves a retry waiting, unless asked not to", async () => {
    await box.enqueue("flaky");
    expect(await box.drain()).toEqual([]);
    const [job] = await box.drain({ scheduled: true });
    expect(job.attempts.map(({ outcome }) => outcome)).toEqual(["failed", "failed", "completed"]);
  });

  test("follows a fan-out as far as its items are due", async () => {
    await box.enqueue("spread");
    expect((await box.drain()).map(({ task }) => task)).toEqual(["stamp", "stamp"]);
    const [parent] = await box.drain({ scheduled: true });
    expect(parent).toMatchObject({ task: "spread", result: { completed: 2 } });
  });

  test("resumes a wait, once, by the URL of an attempt that failed", async () => {
    const id = await box.enqueue("ask");
    expect(await box.drain({ scheduled: true })).toEqual([]);
    const url = (await box.getJob(id)).attempts[0].error.message;
    expect(await box.postCallback(url, { ok: true })).toEqual({ jobId: id, resumed: true });
    await expect(box.postCallback(url)).rejects.toThrow("has been used");
    expect(await box.drain()).toMatchObject([{ result: { data: { ok: true } } }]);
  });

  test("names what keeps a drain from ending", async () => {
    await box.enqueue("unknown");
    await expect(box.drain({ timeout: 200 })).rejects.toThrow(/job \d+ .unknown. is still ready: /);
    await expect(box.drain({ queue: "mial" })).rejects.toThrow(/no queue is named "mial".*"mail"/);
    await box.enqueue("stuck");
    await expect(box.drain({ timeout: 500 })).rejects.toThrow(/is still/);
    await box.clear();
    expect(await box.enqueued()).toEqual([]);
  });
});
