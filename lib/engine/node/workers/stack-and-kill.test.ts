import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { descendantsOf, isAlive, untilGone } from "../../../test-support/processes";
import { until } from "../../../test-support/until";
import { requestStack, stopJobs } from "../../store";

const HANDLERS = `
import { execSync, spawn } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";

interface Types { that: "shift the lines when compiled" }

async function askHost(url: string) {
  await fetch(url); // @socket
}
async function twoSteps() {
  await Promise.race([delay(3_600_000), new Promise((resolve) => process.once("SIGUSR2", resolve))]); // @first
  await delay(3_600_000); // @second
}
export const ways = {
  async moves() {
    await twoSteps();
  },
  spin(_, ctx) {
    for (;;) ctx.log("Testing"); // @spin
  },
  async microtasks() {
    for (;;) await null; // @microtasks
  },
  async sleep(_, ctx) {
    await ctx.sleep("1h"); // @sleep
  },
  async timer() {
    await Promise.all([delay(3_600_000)]); // @timer
  },
  async socket({ url }) {
    await askHost(url);
  },
  async query(_, ctx) {
    await ctx.sql.begin(async (tx) => {
      await tx\`select from account for update\`;
      await tx\`select pg_sleep(3600)\`; // @query
    });
  },
  async hoards(_, ctx) {
    globalThis.hoard = Array.from({ length: 1_000_000 }, () => new Promise(() => {}));
    await ctx.sql\`select pg_sleep(3600) from (select from account for update) as held\`; // @hoards
  },
  async forgotten() { // @forgotten
    await new Promise(() => {});
  },
  async exec(_, ctx) {
    await ctx.sql.begin(async (tx) => {
      await tx\`select from account for update\`;
      spawn("sleep", ["3600"]);
      execSync("sleep 3600");
    });
  },
  async polite(_, ctx) {
    await new Promise((resolve) => ctx.signal.addEventListener("abort", resolve));
    ctx.log("saw:", ctx.signal.reason.message);
    return "as if done";
  },
  abandon: (_, ctx) => Promise.all([ctx.sql\`select pg_sleep(3600) from (select from account for update) as held\`, ctx.sleep("1h")]),
  leak() {
    setTimeout(() => { for (;;); }); // @leak
  },
  brief: ({ ms }, ctx) => ctx.sql\`insert into ran values (\${ctx.job.id})\`.then(() => delay(ms)),
  async briefFailure(payload, ctx) {
    await ways.brief(payload, ctx);
    throw new Error("to be retried");
  },
};`;
const CONFIG = `
import { ways } from "./tasks/ways";
export default {
  pools: { default: { workers: 3 }, shared: { workers: 1, jobsPerWorker: 10 }, single: { workers: 1 } },
  queues: { shared: { pool: "shared" }, single: { pool: "single" } },
  tasks: Object.entries(ways).map(([name, run]) => ({ name, run, backoff: "1h" })),
};`;

let engine, box, sql, silent, url;
beforeAll(async () => {
  silent = createServer(() => {}).listen(0, "127.0.0.1");
  await once(silent, "listening");
  url = `http://127.0.0.1:${silent.address().port}/`;
  engine = await createEngine({ "signalbox.config.ts": CONFIG, "tasks/ways.ts": HANDLERS });
  ({ box, sql } = engine);
  await sql`create table account (id integer); insert into account values (1); create table ran (id bigint)`.simple();
  await engine.startNode({ name: "one" });
});
afterAll(async () => {
  await engine.stop();
  silent.closeAllConnections();
  silent.close();
});

const lineOf = (task) => engine.project.lineOf("tasks/ways.ts", `@${task}`);
async function start(task, queue?) {
  // A process's first fetch loads the HTTP client, and until it has asked, the handler does hold the CPU.
  const asked = task === "socket" && once(silent, "request");
  const { id } = await engine.job(await box.enqueue(task, { url }, { queue }), "running");
  await asked;
  return id;
}
const isLocked = async () => (await sql`select from account for update skip locked`).length === 0;
const pidOf = (id) =>
  until(
    "the status has it",
    async () => (await engine.status("one")).workers.find((w) => w.job?.id === id)?.pid,
  );

test.each([
  ["spin", "spinning"],
  ["microtasks", "spinning"],
  ["sleep", "awaiting"],
  ["timer", "awaiting"],
  ["socket", "awaiting"],
  ["query", "awaiting"],
  ["forgotten", "awaiting"],
])("the stack of %s names its line, live and after the kill", async (task, mode) => {
  const id = await start(task);
  if (task === "query")
    await until(
      "it sleeps",
      async () =>
        (
          await sql`select from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()`
        ).length,
    );
  const live = await requestStack(sql, id);
  expect(await engine.kill(id)).toBe("killed");
  const job = await box.getJob(id);
  expect(job).toMatchObject({ state: "killed", stopBy: "test", attempts: [{ outcome: "killed" }] });

  for (const stack of [live, job.attempts[0].stack]) {
    expect(stack.mode).toBe(mode);
    expect(stack.frames.find((frame) => frame.user)).toMatchObject({
      file: "tasks/ways.ts",
      line: lineOf(task),
    });
    expect(stack.frames.filter((frame) => frame.file.includes("/dist/"))).toEqual([]);
    expect(stack.source.lines).toHaveLength(10);
    expect(stack.source.lines[stack.source.line - stack.source.firstLine]).toContain(`@${task}`);
  }
  await until("its locks are free", async () => !(await isLocked()));
  await expect(requestStack(sql, id)).rejects.toThrow(/not running.*killed/);
});

test("a kill that cannot wait for the search of a large heap keeps the line of the last query", async () => {
  const id = await start("hoards");
  await until("it holds the lock", isLocked);
  expect(await engine.kill(id)).toBe("killed");
  expect((await box.getJob(id)).attempts[0].stack).toMatchObject({
    source: { line: lineOf("hoards") },
    note: expect.stringMatching(/took too long.*last called ctx.sql/),
  });
  await until("its locks are free", async () => !(await isLocked()));
});

test("a later stack follows a handler that has moved on, though what it awaited is still pending", async () => {
  const id = await start("moves");
  const line = async () => (await requestStack(sql, id)).frames.find((frame) => frame.user).line;
  expect([await line(), await line()]).toEqual([lineOf("first"), lineOf("first")]);
  process.kill(await pidOf(id), "SIGUSR2");
  await until("it shows the next line", async () => (await line()) === lineOf("second"));
  await engine.kill(id);
});

test("a handler blocked in execSync is said to be, and a kill frees its locks and ends its children", async () => {
  const id = await start("exec");
  const pid = await pidOf(id);
  await until("both children run", () => descendantsOf(pid).length >= 2);
  const family = [pid, ...descendantsOf(pid)];
  expect(await isLocked()).toBe(true);
  expect(await requestStack(sql, id)).toMatchObject({
    mode: "blocked",
    note: expect.stringContaining("execSync"),
  });

  expect(await engine.kill(id)).toBe("killed");
  await untilGone(family);
  await until("its locks are free", async () => !(await isLocked()));
});

test("a handler that returns on the abort is killed all the same", async () => {
  const id = await start("polite");
  await engine.kill(id);
  expect(await box.getJob(id)).toMatchObject({ state: "killed", result: null });
});

test.each(["brief", "briefFailure"])(
  "kills that race the end of %s give one outcome and no further run",
  async (task) => {
    for (const ms of [0, 5, 10, 15, 20, 30, 60, 150, 300]) {
      const id = await box.enqueue(task, { ms });
      while ((await sql`select from ran where id = ${id}`).length === 0);
      const answer = await engine.kill(id).catch((error) => error.code);
      const job = await box.getJob(id);
      const unkilled = task === "brief" ? "completed" : "scheduled";
      expect([answer, job.state]).toEqual(
        job.state === "killed" ? ["killed", "killed"] : ["conflict", unkilled],
      );
      expect(job.attempts).toHaveLength(1);
      expect(await sql`select from ran where id = ${id}`).toHaveLength(1);
    }
  },
);

test("a worker held by what an earlier job left running shows that line, and a kill replaces it", async () => {
  await engine.job(await box.enqueue("leak", {}, { queue: "single" }));
  const id = await start("sleep", "single");
  const pid = await pidOf(id);
  expect(await requestStack(sql, id)).toMatchObject({
    source: { line: lineOf("leak") },
    note: expect.stringContaining("earlier job"),
  });
  await until(
    "it is overdue",
    async () => Date.now() - Date.parse((await box.getJob(id)).attempts[0].startedAt) > 1100,
  );
  await engine.kill(id);
  await untilGone([pid]);
});

describe("with jobsPerWorker", () => {
  test("a handler that heeds the abort but abandons a query has its locks freed", async () => {
    const id = await start("abandon", "shared");
    await until("it holds the lock", isLocked);
    await engine.kill(id);
    await until("its locks are free", async () => !(await isLocked()));
  });

  test("each job has its own stack, and one that heeds the abort leaves its neighbours alone", async () => {
    const [timer, socket, polite] = [
      await start("timer", "shared"),
      await start("socket", "shared"),
      await start("polite", "shared"),
    ];
    const pid = await pidOf(timer);
    expect((await requestStack(sql, timer)).source.line).toBe(lineOf("timer"));
    expect((await requestStack(sql, socket)).source.line).toBe(lineOf("socket"));

    await engine.kill(polite);
    expect((await box.getJob(polite)).attempts[0].logs).toMatchObject([{ message: "saw: Killed by test" }]);
    expect(isAlive(pid)).toBe(true);
    expect((await box.getJob(timer)).attempts).toMatchObject([{ outcome: null }]);
    await stopJobs(sql, [timer, socket], "kill", "test");
    await Promise.all([timer, socket].map((id) => engine.job(id, "killed")));
  });

  test("one that spins costs the process, and its neighbours start again with no attempt spent", async () => {
    const bystander = await start("sleep", "shared");
    const spinner = await start("spin", "shared");
    expect((await requestStack(sql, bystander)).note).toContain(`job ${spinner}`);
    await engine.kill(spinner);
    const job = await until("it runs again", async () => {
      const found = await box.getJob(bystander);
      return found.attempts.length === 2 && found;
    });
    expect(job.attempts).toMatchObject([
      { number: 1, outcome: "interrupted" },
      { number: 1, outcome: null },
    ]);
    await engine.kill(bystander);
  });
});
