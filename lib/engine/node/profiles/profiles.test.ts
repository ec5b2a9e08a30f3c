import { readdirSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { hotLines, sourceLine } from "../../../model/jobs/hot-lines";
import { profileSchema } from "../../../model/jobs/profile";
import { createEngine } from "../../../test-support/engine";
import { until } from "../../../test-support/until";
import { requestProfile, requestStack } from "../../store";

const HANDLERS = `
import { execSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";

interface Types {
  that: "shift the lines when compiled";
}

function crunch(rounds: number) {
  let sum = 0;
  for (let n = 0; n < rounds; n++) sum += Math.sqrt(n) % 7; // @crunch
  return sum;
}
function nextJobsCode() {
  for (;;) globalThis.sum = Math.random();
}
const started = (ctx) => writeFileSync("started-" + ctx.job.id, "");
export const ways = {
  spin(_, ctx) {
    started(ctx);
    for (;;) globalThis.sum = crunch(1e6);
  },
  async microtasks(_, ctx) {
    started(ctx);
    for (;;) globalThis.sum = await crunch(1e5);
  },
  async sleep(_, ctx) {
    started(ctx);
    await ctx.sleep("1h");
  },
  untilTold({ then }, ctx) {
    started(ctx);
    while (!existsSync("end-" + ctx.job.id)) globalThis.sum = crunch(1e6);
    if (then === "exit") process.exit(3);
    if (then === "block") execSync("sleep 3600");
  },
  next: nextJobsCode,
};`;
const CONFIG = `
import { ways } from "./tasks/ways";
export default {
  pools: { default: { workers: 1, burst: 0 }, shared: { workers: 1, jobsPerWorker: 10 } },
  queues: { default: { prefetch: 5 }, shared: { pool: "shared" } },
  tasks: Object.entries(ways).map(([name, run]) => ({ name, run, retries: 0 })),
};`;

let engine, box, sql;
let started: string[] = [];
beforeAll(async () => {
  engine = await createEngine({ "signalbox.config.ts": CONFIG, "tasks/ways.ts": HANDLERS });
  ({ box, sql } = engine);
  await engine.startNode({ name: "one" });
});
afterEach(async () => {
  for (const id of started) if ((await box.getJob(id)).state === "running") await engine.kill(id);
  started = [];
});
afterAll(() => engine.stop());

async function start(task, payload = {}, queue?) {
  const id = await box.enqueue(task, payload, { queue });
  started.push(id);
  await until("its handler runs", () => readdirSync(engine.project.path(".")).includes(`started-${id}`));
  await engine.job(id, "running");
  return id;
}
const namesIn = ({ nodes }) => nodes.map(({ callFrame }) => callFrame.functionName);

/** A profile that outlasts the test, returned once it has samples. */
async function longProfile(id, forMs = 30_000) {
  const profile = requestProfile(sql, id, forMs);
  await until(
    "it has been asked for",
    async () => (await sql`select from signalbox.stack_request where profile_ms > 0`).length,
  );
  await requestProfile(sql, id, 200);
  return { profile };
}

test.each(["spin", "microtasks"])(
  "a handler that never yields (%s) is profiled in its TypeScript",
  async (task) => {
    const profile = await requestProfile(sql, await start(task), 500);
    const { nodes, samples, timeDeltas, startTime, endTime, signalbox } = profileSchema.parse(profile);

    const line = engine.project.lineOf("tasks/ways.ts", "@crunch");
    expect(hotLines(profile)[0]).toMatchObject({ file: "tasks/ways.ts", function: "crunch", line });
    expect(sourceLine(profile, "tasks/ways.ts", line)).toContain("@crunch");
    expect(nodes.find(({ callFrame }) => callFrame.functionName === "crunch").callFrame).toMatchObject({
      url: "tasks/ways.ts",
      lineNumber: line - 3,
    });
    expect(signalbox).toMatchObject({ task, node: "one", notes: [] });

    const children = nodes.flatMap((each) => each.children).sort((a, b) => a - b);
    expect(children, "each node but the root has one parent").toEqual(nodes.slice(1).map(({ id }) => id));
    for (const { id, hitCount } of nodes)
      expect(samples.filter((each) => each === id)).toHaveLength(hitCount);
    expect(timeDeltas).toHaveLength(samples.length);
    expect(Math.min(...timeDeltas)).toBeGreaterThanOrEqual(0);
    expect(timeDeltas.reduce((sum, delta) => sum + delta, startTime)).toBeLessThanOrEqual(endTime);
    expect(await sql`select from signalbox.stack_request where profile_ms > 0`).toHaveLength(0);
  },
);

test("a handler that only awaits is said to be idle, and in a shared worker the others are named", async () => {
  const [id] = [await start("sleep", {}, "shared"), await start("sleep", {}, "shared")];
  const { signalbox } = await requestProfile(sql, id, 500);
  expect(signalbox.notes).toEqual([
    expect.stringContaining("The job was idle"),
    expect.stringMatching(/shared worker.*those of sleep/),
  ]);
});

test("a job that ends midway gives its own samples, and none of the next job's", async () => {
  const id = await start("untilTold");
  const next = await box.enqueue("next", {});
  started.push(next);
  const { profile } = await longProfile(id);
  engine.project.write({ [`end-${id}`]: "" });
  expect(namesIn(await profile)).toContain("crunch");
  expect(namesIn(await profile)).not.toContain("nextJobsCode");
  expect((await profile).signalbox.notes).toEqual([expect.stringContaining("The job ended")]);

  await engine.job(next, "running");
  expect(namesIn(await requestProfile(sql, next, 200))).not.toContain("crunch");
  await expect(requestProfile(sql, id, 200)).rejects.toThrow(
    `Job ${id} is not running, so it cannot be profiled: it is completed.`,
  );
});

test("a stack, a second profile and a kill do not wait for a profile, which keeps its samples", async () => {
  const id = await start("spin");
  const { profile } = await longProfile(id);
  expect((await requestStack(sql, id)).mode).toBe("spinning");
  expect(await engine.kill(id)).toBe("killed");
  expect(hotLines(await profile)[0].function).toBe("crunch");
  expect((await profile).signalbox.notes).toEqual([expect.stringContaining("The job ended")]);
});

test("a worker that exits midway does not wait for its profiler", async () => {
  const id = await start("untilTold", { then: "exit" });
  const { profile } = await longProfile(id);
  engine.project.write({ [`end-${id}`]: "" });
  expect(namesIn(await profile)).toContain("crunch");
  expect((await engine.job(id)).error.message).toContain("code 3");
});

test.runIf(process.platform === "linux")("the profiler's thread is gone afterwards", async () => {
  const id = await start("sleep");
  const { pid } = await until("the status has it", async () =>
    (await engine.status("one")).workers.find(({ job }) => job?.id === id),
  );
  const threads = () => readdirSync(`/proc/${pid}/task`).length;
  const before = threads();
  let most = before;
  const watch = setInterval(() => (most = Math.max(most, threads())), 10);
  try {
    await until("it has been seen", async () => (await requestProfile(sql, id, 500), most > before));
  } finally {
    // `onTestFinished` would come after `afterEach`, which kills the worker.
    clearInterval(watch);
  }
  await until("it has ended", () => threads() === before);
});

test("a job that waits or does not exist is refused", async () => {
  const id = await box.enqueue("sleep", {}, { runAt: new Date("2099-01-01") });
  await expect(requestProfile(sql, id, 200)).rejects.toThrow("cannot be profiled: it is scheduled.");
  await expect(requestProfile(sql, "999999", 200)).rejects.toThrow("There is no job 999999");
});

test("a native call is named, whether it blocks before a profile or midway", { tags: ["slow"] }, async () => {
  const id = await start("untilTold", { then: "block" });
  const { profile } = await longProfile(id, 6000);
  engine.project.write({ [`end-${id}`]: "" });
  expect(namesIn(await profile)).toContain("crunch");
  expect((await profile).signalbox.notes).toEqual([expect.stringContaining("blocking native call")]);
  await expect(requestProfile(sql, id, 200)).rejects.toThrow("its worker is inside a blocking native call");
});

test("a node that is lost before or during a profile is named", async () => {
  const own = await createEngine({ "signalbox.config.ts": CONFIG, "tasks/ways.ts": HANDLERS });
  onTestFinished(() => own.stop());
  const node = await own.startNode({ name: "two" });
  const { id } = await own.job(await own.box.enqueue("sleep", {}), "running");
  const refusal = requestProfile(own.sql, id, 30_000).catch((error) => error.message);
  await until(
    "it has been asked for",
    async () => (await own.sql`select from signalbox.stack_request`).length,
  );
  await node.kill();
  await own.sql`update signalbox.node set lease_until = now()`;
  expect(await refusal).toContain(`Job ${id} was on node two, which is lost`);
  await expect(requestProfile(own.sql, id, 200)).rejects.toThrow("which is lost");
});
