// @module-tag slow
import { afterEach, expect, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { until } from "../../../test-support/until";

const config = (settings) => `
import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
const take = (mb) => Buffer.alloc(mb * 2 ** 20, 1);
const leaked = [];
export default {
  shutdownGrace: 0,
  ${settings},
  tasks: [
    { name: "leaks", retries: 0, run: ({ mb }) => (leaked.push(take(mb)), process.pid) },
    { name: "lingers", retries: 0, run() {
      const timer = setInterval(() => existsSync("grow") && (clearInterval(timer), leaked.push(take(200))), 20);
    } },
    { name: "light", retries: 0, run: () => delay(5) },
    { name: "needs", retries: 0, async run({ mb }, ctx) {
      const held = take(mb);
      ctx.log("Holding");
      while (!existsSync("open")) await delay(20);
      return held.length;
    } },
  ],
};`;

// A test cannot make a cgroup, so the node reads one of 600 MiB that counts its real processes.
const CONTAINER = `
const fs = require("node:fs");
const read = fs.readFileSync;
const anonOf = (pid) => { try { return 1024 * /RssAnon:\\s*(\\d+)/.exec(read("/proc/" + pid + "/status", "utf8"))[1]; } catch { return 0; } };
const isChild = (pid) => { try { return read("/proc/" + pid + "/stat", "utf8").split(") ")[1].split(" ")[1] == process.pid; } catch {} };
const FILES = {
  "/proc/self/cgroup": () => "0::/",
  "/proc/self/mountinfo": () => "30 24 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw",
  "/sys/fs/cgroup/memory.max": () => String(600 * 2 ** 20),
  "/sys/fs/cgroup/memory.events": () => "oom_kill " + Number(fs.existsSync("oom")),
  "/sys/fs/cgroup/memory.stat": () =>
    "anon " + [process.pid, ...fs.readdirSync("/proc").filter(isChild)].reduce((sum, pid) => sum + anonOf(pid), 0),
};
fs.readFileSync = (path, ...rest) => FILES[path]?.() ?? read(path, ...rest);
require("node:module").syncBuiltinESMExports();`;

let engine, node;
afterEach(() => engine.stop());

async function start(settings, contained = false) {
  engine = await createEngine({ "signalbox.config.ts": config(settings), "container.cjs": CONTAINER });
  const env = contained ? { NODE_OPTIONS: `--require ${engine.project.path("container.cjs")}` } : {};
  node = await engine.startNode({ name: "one", env });
}
const outcomes = (job) => job.attempts.map((each) => each.outcome);
const attemptsOf = async (id) => (await engine.box.getJob(id)).attempts;
const holds = (id, attempt = 0) =>
  until("it holds its memory", async () => (await attemptsOf(id))[attempt]?.logs.length);

test("a worker that a task leaks into is replaced between jobs, and no job pays", async () => {
  await start("workerMemoryMb: 200, pools: { default: { workers: 1, burst: 0 } }");
  const ids = await engine.box.enqueueMany(
    Array.from({ length: 240 }, (_, n) =>
      n % 4 ? { task: "light" } : { task: "leaks", payload: { mb: 5 } },
    ),
  );
  await engine.drain();
  const jobs = await Promise.all(ids.map((id) => engine.box.getJob(id)));
  expect(new Set(jobs.map((job) => outcomes(job).join()))).toEqual(new Set(["completed"]));
  expect(new Set(jobs.flatMap((job) => job.result ?? [])).size).toBeGreaterThan(1);
  expect(node.output()).toMatch(/default-1 is being replaced: .* grew most during those of leaks/);
});

test("a job that would fit in a new worker is not charged for what others left, and one that would not is", async () => {
  await start("workerMemoryMb: 300, pools: { default: { workers: 1, burst: 0 } }");
  await engine.run("leaks", { mb: 120 });
  const id = await engine.box.enqueue("needs", { mb: 150 });
  await holds(id, 1);
  await engine.drain();
  expect(outcomes(await engine.job(id))).toEqual(["lost", "completed"]);
  expect((await engine.run("needs", { mb: 350 })).error.name).toBe("WorkerMemoryError");
});

test("a job is not charged for memory that a finished job's timer takes beside it", async () => {
  await start("workerMemoryMb: 200, pools: { default: { workers: 1, burst: 0 } }");
  await engine.run("lingers");
  const id = await engine.box.enqueue("needs", { mb: 0 });
  await holds(id);
  engine.project.write({ grow: "" });
  await until("it was ended", async () => (await attemptsOf(id))[0].outcome);
  await engine.drain();
  expect(outcomes(await engine.job(id))).toEqual(["lost", "completed"]);
});

test("a swollen worker's long job does not keep its successor from starting", async () => {
  await start("workerMemoryMb: 400, pools: { default: { workers: 1, burst: 0, jobsPerWorker: 10 } }");
  const long = await engine.box.enqueue("needs", { mb: 0 });
  await holds(long);
  const first = await engine.run("leaks", { mb: 265 });
  expect((await engine.run("leaks", { mb: 0 })).result).not.toBe(first.result);
  await engine.drain();
  expect(outcomes(await engine.job(long))).toEqual(["completed"]);
});

test("a job whose worker the kernel ends, in a full container, runs again", async () => {
  await start("pools: { default: { workers: 1, burst: 0 } }", true);
  const pid = (await engine.run("leaks", { mb: 0 })).result;
  const id = await engine.box.enqueue("needs", { mb: 0 });
  await holds(id);
  engine.project.write({ oom: "" });
  process.kill(pid, "SIGKILL");
  await engine.drain();
  expect((await engine.job(id)).attempts).toMatchObject([
    { outcome: "lost", error: { message: expect.stringMatching(/container was out of memory/) } },
    { outcome: "completed" },
  ]);
});

test.runIf(process.platform === "linux")(
  "in a container, its limit bounds each worker, and their sum",
  async () => {
    await start("pools: { default: { workers: 3, burst: 0 } }", true);
    const small = await engine.box.enqueue("needs", { mb: 100 });
    await holds(small);
    const medium = await engine.box.enqueue("needs", { mb: 130 });
    await holds(medium);
    const large = await engine.box.enqueue("needs", { mb: 260 });
    await until("the largest is ended", async () => (await attemptsOf(large))[0]?.outcome);
    await engine.drain();
    expect((await attemptsOf(large))[0]).toMatchObject({
      outcome: "lost",
      error: { message: expect.stringMatching(/container was using \d+ of its 600 MiB/) },
    });
    for (const id of [small, medium]) expect(outcomes(await engine.job(id))).toEqual(["completed"]);
    expect((await engine.run("needs", { mb: 330 })).error.message).toMatch(/past workerMemoryMb \(360\)/);
  },
);
