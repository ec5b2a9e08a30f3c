import { readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { afterAll, beforeAll, expect, test } from "vitest";
import { runCli, spawnCli } from "../test-support/cli";
import { createEngine } from "../test-support/engine";
import { countJobs } from "../test-support/jobs";
import { until } from "../test-support/until";

const CONFIG = `export default {
  redact: ["password"],
  pools: { default: { workers: 1, burst: 0 } },
  rules: [{ name: "On insert", table: "public.item", on: ["insert"], task: "quick" }],
  tasks: [
    { name: "quick", run() {} },
    { name: "hang", async run(_, ctx) {
      await ctx.sleep("10m"); // hangs here
    } },
    { name: "hostile", retries: 0, run(_, ctx) {
      ctx.log("\\u001b]0;title\\u0007");
      throw new Error("\\u001b[2Jwiped\\u009b\\u202e");
    } },
  ],
}`;
const ACTOR = `cli:${userInfo().username}`;
const UNSAFE = /[^\P{Cc}\n]|\u202e/u;

let engine;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  await engine.sql`create table item (id serial primary key)`;
  await engine.startNode({ name: "one" });
});
afterAll(() => engine.stop());

const cli = (...args) => runCli(args, { databaseUrl: engine.url });
const later = (task, count) =>
  engine.box.enqueueMany(Array.from({ length: count }, () => ({ task, runAt: new Date("2100-01-01") })));
const live = (task) => countJobs(engine.sql, { task, state: "live" });
const lastAudit = async () =>
  (await engine.sql`select actor, action, target from signalbox.audit order by id desc limit 1`)[0];

test("stack names the line, and kill ends the job in the system user's name, with no console", async () => {
  const id = await engine.box.enqueue("hang");
  await engine.job(id, "running");
  const line = engine.project.lineOf("signalbox.config.ts", "hangs here");
  const { stdout } = await cli("stack", id);
  expect(stdout).toContain(`Job ${id} is awaiting at signalbox.config.ts:${line}:`);
  expect(stdout).toMatch(new RegExp(`> +${line} \\| +await ctx.sleep`));

  expect(await cli("kill", id)).toMatchObject({ code: 0, stdout: `Killed job ${id}\n` });
  expect(await engine.job(id)).toMatchObject({ state: "killed", stopBy: ACTOR });
  expect(await lastAudit()).toEqual({ actor: ACTOR, action: "job.kill", target: id });
});

test("profile writes a file, says that an awaiting job was idle, and refuses one that has ended", async () => {
  const id = await engine.box.enqueue("hang");
  await engine.job(id, "running");
  const file = engine.project.path("taken.cpuprofile");
  const [taken, nodes] = await Promise.all([
    cli("profile", id, "--for", "500ms", "--out", file),
    cli("nodes", "list"),
  ]);
  expect(taken.stdout).toMatch(/The job was idle[^]*Wrote .*taken\.cpuprofile/);
  expect(JSON.parse(readFileSync(file, "utf8")).samples.length).toBeGreaterThan(0);
  expect(await lastAudit()).toEqual({ actor: ACTOR, action: "job.profile", target: id });
  expect(nodes.stdout).toMatch(/WORKER +MEMORY +CPU +JOB/);

  await engine.kill(id);
  const [late, shown] = await Promise.all([cli("profile", id), cli("jobs", "show", id)]);
  expect(late).toMatchObject({
    code: 1,
    output: expect.stringContaining("cannot be profiled: it is killed"),
  });
  expect(shown.stdout).toMatch(/Attempt 1: killed on one, started \S+, release \w+/);
});

test("output is redacted, and users' text cannot drive the terminal", async () => {
  const { id } = await engine.run("hostile", { password: "hunter2", note: "\u009b31m" });
  const [text, json] = await Promise.all([cli("jobs", "show", id), cli("jobs", "show", id, "--json")]);
  for (const { output } of [text, json]) {
    expect(output).toContain("wiped");
    expect(output).not.toContain("hunter2");
    expect(output).not.toMatch(UNSAFE);
  }
  expect(JSON.parse(json.stdout).payload).toEqual({ password: "[redacted]", note: "\u009b31m" });
});

test("an action by filter is previewed, needs --yes, and is carried out by the command itself", async () => {
  await Promise.all([later("unwanted", 1200), later("wanted", 2)]);
  const [unasked, empty] = await Promise.all([
    cli("cancel", "--task", "unwanted"),
    cli("cancel", "--task", "", "--yes"),
  ]);
  expect(unasked).toMatchObject({
    code: 1,
    output: expect.stringMatching(/would cancel 1,200 jobs\.[^]*--yes/),
  });
  expect(empty).toMatchObject({ code: 1, output: expect.stringContaining("cannot be empty") });
  expect(await live("unwanted")).toBe(1200);

  const done = await cli("cancel", "--task", "unwanted", "--yes", "--json");
  expect(JSON.parse(done.stdout)).toMatchObject({ state: "done", done: 1200, actor: ACTOR });
  expect([await live("unwanted"), await live("wanted")]).toEqual([0, 2]);
});

test("a long action shows progress, and Ctrl-C stops it", async () => {
  await later("paced", 500);
  const child = spawnCli(["cancel", "--task", "paced", "--per-second", "2", "--yes"], {
    databaseUrl: engine.url,
  });
  await child.waitForOutput(/^Cancelling jobs: \d+ of 500 \(\d+%\)$/m);
  await until("some are cancelled", async () => (await live("paced")) < 500);
  child.interrupt();
  expect(await child.exited).toMatchObject({ code: 130 });
  expect(child.stdout()).toBe("");
  expect(child.output()).toContain(`Stopped with ${await live("paced")} untouched`);
  expect(await engine.sql`select from signalbox.bulk where state = 'running'`).toHaveLength(0);
});

test("rules deactivate switches a rule off, and rules shows it", async () => {
  expect(await cli("rules", "deactivate", "On insert", "--hold")).toMatchObject({ code: 0 });
  await engine.sql`insert into item default values`;
  expect((await cli("rules")).stdout).toMatch(/^On insert +held +public\.item +async insert +quick +0 +1 /m);
});
