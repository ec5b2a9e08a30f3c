import { afterAll, beforeAll, expect, test } from "vitest";
import { JobFailedError } from "../../../index";
import { createEngine } from "../../../test-support/engine";
import { until } from "../../../test-support/until";
import { selectJobs } from "../../store";
import { rerunJobs } from "../../store/enqueue/rerun-jobs";

const CONFIG = `
import { PermanentError, RetryAfterError } from "signalbox";
const positive = { "~standard": { version: 1, vendor: "test", validate: (value) =>
  value.n > 0 ? { value: { n: value.n, checked: true } } : { issues: [{ path: ["n"], message: "must be positive" }] } } };
let setUps = 0;
export default {
  setup: async () => { setUps += 1; },
  pools: { default: { workers: 3 }, single: { workers: 1 }, odd: { workers: 2 } },
  queues: { ordered: { pool: "single" }, odd: { pool: "odd" } },
  workerMemoryMb: 300,
  tasks: [
    { name: "now", run: () => Date.now() },
    { name: "echo", run: (payload) => payload },
    { name: "ordered", queue: "ordered", run() {} },
    { name: "facts", run: (_, { job }) => ({ job, setUps, pid: process.pid }) },
    { name: "schema", payload: positive, run: (payload) => payload },
    { name: "flaky", retries: 2, backoff: "20ms", run({ failures }, ctx) {
      ctx.log("attempt %d", ctx.job.attempt);
      if (ctx.job.attempt <= failures) throw Object.assign(new Error("failure " + ctx.job.attempt), { code: "E_TRY" });
      return ctx.job.attempt;
    } },
    { name: "patient", backoff: "1h", run() { throw new Error("later"); } },
    { name: "throttled", backoff: "1ms", run() { throw new RetryAfterError("slow down", 7_200_000); } },
    { name: "permanent", run() { throw new PermanentError("no such customer"); } },
    { name: "odd", queue: "odd", retries: 0, run({ kind }) {
      if (kind === "nul") throw new Error("a\\0b");
      if (kind === "huge") throw new Error("é".repeat(4_000_000));
      if (kind === "undefined") throw undefined;
      if (kind === "big result") return "x".repeat(2 ** 20);
      if (kind === "bigint") return { n: 1n };
      if (kind === "exit") process.exit(3);
      if (kind === "stray") return new Promise(() => setTimeout(() => { throw new Error("from a timer"); }));
      if (kind === "memory") { const kept = []; return new Promise(() => setInterval(() => kept.length < 12 && kept.push(Buffer.alloc(2 ** 25, 1)), 5)); }
    } },
    { name: "slow", timeout: "1s", retries: 1, backoff: "1ms", async run(_, ctx) {
      for (;;) await ctx.sql\`insert into beat values (\${ctx.job.attempt}, clock_timestamp()), (null, (select now() from pg_sleep(0.05)))\`;
    } },
    { name: "chatty", async run({ lines, width = 1, hold }, ctx) {
      for (let n = 1; n <= lines; n++) ctx.log(String(n).padEnd(width));
      if (!hold) return;
      console.warn("through", { console: true });
      ctx.progress(40, "copying");
      await ctx.sleep("1h");
    } },
    { name: "closes", queue: "ordered", run: (_, ctx) => ctx.sql.end() },
    { name: "floats", queue: "ordered", run() { process.once("SIGUSR2", () => { throw new Error("not yours"); }); } },
    { name: "innocent", queue: "ordered", retries: 0, async run(_, ctx) {
      await ctx.sql\`select\`;
      if (process.listenerCount("SIGUSR2")) await (process.kill(process.pid, "SIGUSR2"), ctx.sleep("1h"));
    } },
    { name: "parent", run: (_, ctx) => ctx.sql.begin((tx) => ctx.enqueue("echo", "child", { tx })) },
  ],
};`;

let engine, box, sql;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  ({ box, sql } = engine);
  await sql`create table beat (attempt integer, at timestamptz)`;
  await engine.startNode({ name: "one" });
});
afterAll(() => engine.stop());

test("a job runs in a worker that was set up once, and its result comes back", async () => {
  const job = await engine.run("facts");
  expect(job.result).toMatchObject({ job: { id: job.id, attempt: 1, task: "facts" }, setUps: 1 });
  expect(job.attempts).toMatchObject([
    { node: "one", worker: expect.stringMatching(/^default-\d$/), outcome: "completed" },
  ]);
  const value = { z: '\u0000 " \\ {,}', a: [null] };
  expect(JSON.stringify(await box.result(await box.enqueue("echo", value)))).toBe(JSON.stringify(value));
  expect(await box.result((await engine.run("parent")).result)).toBe("child");
});

test("the job after id 2^31 works", async () => {
  await sql`select setval('signalbox.job_id_seq', 2147483647)`;
  expect(await engine.run("echo", 7)).toMatchObject({ id: "2147483648", result: 7 });
});

test("lower priorities run first, and equals in order", async () => {
  const ids = await box.enqueueMany([5, -1, 5, 0, -1].map((priority) => ({ task: "ordered", priority })));
  await Promise.all(ids.map((id) => engine.job(id)));
  const ran =
    await sql`select id from (${selectJobs(sql, { state: "finished", task: "ordered" })}) j order by started_at`;
  expect(ran.map((row) => row.id)).toEqual([1, 4, 3, 0, 2].map((index) => ids[index]));
});

test("a job does not start before its time", async () => {
  const runAt = new Date(Date.now() + 700);
  const job = await engine.job(await box.enqueue("now", {}, { runAt }));
  expect(job.result).toBeGreaterThanOrEqual(runAt.getTime() - 5);
});

test("failures are retried, each attempt keeps its error and log, and the last one fails the job", async () => {
  const mended = await engine.run("flaky", { failures: 2 });
  expect(mended).toMatchObject({ state: "completed", result: 3, error: null });
  expect(
    mended.attempts.map((each) => [each.number, each.outcome, each.error?.message, each.logs[0].message]),
  ).toEqual([
    [1, "failed", "failure 1", "attempt 1"],
    [2, "failed", "failure 2", "attempt 2"],
    [3, "completed", undefined, "attempt 3"],
  ]);

  const id = await box.enqueue("flaky", { failures: 3 });
  await expect(box.result(id)).rejects.toThrow(JobFailedError);
  const { error } = await box.getJob(id);
  expect(error).toMatchObject({ message: "failure 3", code: "E_TRY" });
  expect(error.stack).not.toContain("/dist/");
  expect(error.stack).toContain(
    `signalbox.config.ts:${engine.project.lineOf("signalbox.config.ts", "E_TRY")}`,
  );
});

test.each([
  ["patient", 0.8],
  ["throttled", 1.9],
])("a retry of %s waits, and says why", async (task, hours) => {
  const job = await engine.job(await box.enqueue(task), "scheduled");
  expect(job.waitingFor.reason).toBe("backoff");
  expect(new Date(job.runAt) - new Date(job.createdAt)).toBeGreaterThan(hours * 3_600_000);
  await expect(box.result(job.id, { timeout: 0 })).rejects.toThrow(/still scheduled.*Retry 1 is due/);
});

test("a PermanentError, or a payload against its schema, skips the retries", async () => {
  expect(await engine.run("permanent")).toMatchObject({
    state: "failed",
    attempts: [{ error: { name: "PermanentError" } }],
  });
  expect((await engine.run("schema", { n: 1 })).result).toEqual({ n: 1, checked: true });
  const refused = await engine.run("schema", { n: 0 });
  expect(refused).toMatchObject({
    state: "failed",
    attempts: [{ error: { message: "payload.n: must be positive" } }],
  });
});

test.each([
  ["nul", /^a\uFFFDb$/],
  ["huge", /^é+ … \[cut from 8000000 bytes\]$/],
  ["undefined", /^undefined$/],
  ["big result", /result is 1048578 bytes, past the limit of 1 MiB/],
  ["bigint", /result\.n is a BigInt/],
  ["exit", /worker process ended \(code 3\)/],
  ["stray", /from a timer/],
  ["memory", /past workerMemoryMb \(300\)/],
])("a handler that ends badly (%s) fails once, and its batch goes on", async (kind, message) => {
  const warmUp = await box.enqueueMany(Array(50).fill({ task: "odd" }));
  await engine.job(warmUp.at(-1));
  const ids = await box.enqueueMany(
    Array.from({ length: 21 }, (_, n) => ({ task: "odd", payload: n === 3 ? { kind } : {} })),
  );
  const jobs = await Promise.all(ids.map((id) => engine.job(id)));
  const [bad] = jobs.splice(3, 1);
  expect(bad).toMatchObject({
    state: "failed",
    attempts: [{ error: { message: expect.stringMatching(message) } }],
  });
  expect(Buffer.byteLength(JSON.stringify(bad.error))).toBeLessThanOrEqual(65_536);
  expect(jobs.map((job) => job.attempts.map((each) => each.outcome).join())).toEqual(
    Array(20).fill("completed"),
  );
});

test.each(["closes", "floats"])(
  "what one task leaves behind (%s) spends no retry of another",
  async (task) => {
    await engine.run(task);
    expect((await engine.run("innocent")).state).toBe("completed");
  },
);

const lineOrNote = (stack) => stack.frames.find((frame) => frame.user)?.line ?? stack.note;

test("an attempt that times out has ended before its retry starts, and keeps its stack", async () => {
  const job = await engine.run("slow");
  const line = engine.project.lineOf("signalbox.config.ts", "insert into beat");
  expect(job).toMatchObject({
    state: "failed",
    error: { name: "TimeoutError", message: "Timed out after 1 s" },
  });
  expect(job.attempts.map((each) => [each.outcome, lineOrNote(each.stack)])).toEqual([
    ["timeout", line],
    ["timeout", line],
  ]);
  const [{ apart }] =
    await sql`select max(at) filter (where attempt = 1) < min(at) filter (where attempt = 2) as apart from beat`;
  expect(apart).toBe(true);
});

test("progress and logs show while a job runs", async () => {
  const id = await box.enqueue("chatty", { lines: 1, hold: true });
  const job = await until("progress shows", async () => {
    const found = await box.getJob(id);
    return found.progress && found;
  });
  expect(job).toMatchObject({ state: "running", progress: { percent: 40, message: "copying" } });
  expect(job.attempts[0].logs).toMatchObject([
    { message: "1" },
    { level: "warn", message: "through { console: true }" },
  ]);
  await expect(box.cancel(id)).rejects.toThrow(/has started: kill it instead/);
  await engine.kill(id);
});

test.each([
  [999, 1],
  [1001, 1],
  [50_000, 1],
  [600, 10_000],
])("a log of %i lines of %i keeps its ends, and counts the rest", async (lines, width) => {
  const { logs } = (await engine.run("chatty", { lines, width })).attempts[0];
  const kept = logs.filter((line) => !line.cut).map((line) => Number(line.message));
  expect(logs.length).toBeLessThanOrEqual(1000);
  expect(logs.reduce((sum, line) => sum + line.message.length, 0)).toBeLessThanOrEqual(2 ** 20);
  expect([kept[0], kept.at(-1)]).toEqual([1, lines]);
  expect(kept.length + (logs.find((line) => line.cut)?.cut ?? 0)).toBe(lines);
});

test("two jobs with one key can both be retried and rerun", async () => {
  const keyed = async () => (await engine.job(await box.enqueue("flaky", { failures: 3 }, { key: "k" }))).id;
  const ids = [await keyed(), await keyed()];
  await engine.set("task", "flaky", "paused", true);
  await engine.obeyed(["one"]);
  const [first, second] = await Promise.all([rerunJobs(sql, ids), rerunJobs(sql, ids)]);
  const reruns = [...first.values(), ...second.values()];
  expect(new Set(reruns.map((rerun) => rerun.id)).size).toBe(1);
  expect(reruns.filter((rerun) => rerun.created)).toHaveLength(1);
  await engine.set("task", "flaky", "paused", undefined);
  expect(await engine.job(reruns[0].id)).toMatchObject({ rerunOf: ids[0], attempts: { length: 3 } });
});

test("a task that no node knows waits unspent, then runs in its own queue after the deploy", async () => {
  const id = await box.enqueue("new-task");
  await engine.run("echo");
  expect(await box.getJob(id)).toMatchObject({
    state: "ready",
    attempts: [],
    waitingFor: { reason: "no-node" },
  });
  engine.project.write({
    "next.config.ts": `export default { tasks: [{ name: "new-task", queue: "fresh", priority: 4, run() {} }] }`,
  });
  const next = await engine.startNode({ name: "two", args: ["--config", "next.config.ts"] });
  expect(await engine.job(id)).toMatchObject({
    state: "completed",
    queue: "fresh",
    priority: 4,
    attempts: [{ node: "two" }],
  });
  await next.stop();
});
