// What it costs to measure where time and memory go. That is far less than two drains differ by, so it is read from CPU
// profiles of a warm node and its workers: the samples in the measuring's code, and in all that it calls.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import type { Profiler } from "node:inspector";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { packageRoot } from "../db/package-root";
import { sumOf } from "../lib/model/lists";
import { createEngine } from "../lib/test-support/engine";
import { descendantsOf } from "../lib/test-support/processes";
import { startHost } from "../lib/test-support/steady-load";
import { until } from "../lib/test-support/until";
import { drainRate, median } from "./support/measure";
import { printTable, setting } from "./support/report";

/** The declarations in the bundles by which the measuring is entered. */
const MEASURING =
  /^(var|class|function) (TimeSampler|Stopwatch|CpuSplit|MemoryChecks|watchHttp|timeQuery|timeConnection|timeBoundary|hearUsage|followGrowth)\b/;

const host = await startHost(0);
const engine = await createEngine(`
  const call = async (ctx) => (await ctx.sql\`select 1\`, (await fetch("${host.url}")).text());
  export default { tasks: [
    { name: "noop", run() {} },
    { name: "call", run: (_, ctx) => call(ctx) },
    { name: "paced", concurrency: 1, async run(_, ctx) {
      const from = performance.now();
      await call(ctx);
      const ms = performance.now() - from;
      await new Promise((done) => setTimeout(done, 40));
      return ms;
    } },
  ] };`);
const folder = mkdtempSync(join(tmpdir(), "signalbox-profiles-"));
const profiles = (): string[] => readdirSync(folder).filter((name) => name.endsWith(".cpuprofile"));
const bundles = new Map<string, string[]>();

function isMeasuring({ url, lineNumber }: Profiler.ProfileNode["callFrame"]): boolean {
  if (!url.startsWith("file:") || !url.includes("/dist/")) return false;
  if (!bundles.has(url)) bundles.set(url, readFileSync(fileURLToPath(url), "utf8").split("\n"));
  return MEASURING.test(bundles.get(url)?.findLast((line, at) => at <= lineNumber && /^\w/.test(line)) ?? "");
}

/** Milliseconds, going by the usual gap between samples, so that a wait for a core counts for nothing. */
function timesIn({ nodes, timeDeltas = [] }: Profiler.Profile): { busy: number; measuring: number } {
  const inside = new Set<number>();
  for (const { id, callFrame, children = [] } of nodes)
    if (inside.has(id) || isMeasuring(callFrame)) for (const each of [id, ...children]) inside.add(each);
  const ms = (has: (node: Profiler.ProfileNode) => boolean): number =>
    (sumOf(nodes.filter(has), ({ hitCount = 0 }) => hitCount) * median(timeDeltas)) / 1000;
  return {
    busy: ms(({ callFrame }) => callFrame.functionName !== "(idle)"),
    measuring: ms(({ id }) => inside.has(id)),
  };
}

/** In percent: of the milliseconds that `work` returns, or else of the processes' own busy time. */
async function costOf(pid: number, work: () => Promise<number | undefined>): Promise<number> {
  const areStarted = (): boolean[] =>
    [pid, ...descendantsOf(pid)].map((each) => existsSync(join(folder, `${each}.started`)));
  writeFileSync(join(folder, "on"), "");
  await until("all are profiled", () => areStarted().every(Boolean));
  const ownMs = await work();
  rmSync(join(folder, "on"));
  await until("the profiles are written", () => !areStarted().includes(true));
  const times = profiles().map((name) => timesIn(JSON.parse(readFileSync(join(folder, name), "utf8"))));
  for (const name of profiles()) rmSync(join(folder, name));
  const measuring = sumOf(times, (each) => each.measuring);
  if (measuring === 0) throw new Error("No sample is of the measuring. Have its names changed?");
  return (100 * measuring) / (ownMs ?? sumOf(times, ({ busy }) => busy));
}

const jobsOf = (task: string, length: number): { task: string }[] => Array.from({ length }, () => ({ task }));
const drain = (task: string, count: number) => async (): Promise<undefined> =>
  void (await drainRate(engine, "bench", jobsOf(task, count)));

async function paced(): Promise<number> {
  const ids = await engine.box.enqueueMany(jobsOf("paced", 200));
  await engine.job(ids.at(-1) ?? "");
  return sumOf(await Promise.all(ids.map((id) => engine.job(id))), ({ result }) => Number(result));
}

const CASES = {
  "A drain of no-op jobs, as a share of the processes' busy time": drain("noop", 150_000),
  "A drain of jobs with one query and one request, likewise": drain("call", 2500),
  "Such jobs one by one, 40 ms apart, as a share of their duration": paced,
};

try {
  const hook = join(packageRoot(), "bench", "support", "profile-on-cue.ts");
  const { pid } = await engine.startNode({
    name: "bench",
    env: { PROFILES: folder, NODE_OPTIONS: `--import ${hook}` },
  });
  const rows: string[][] = [];
  for (const [name, work] of Object.entries(CASES)) {
    await work();
    const costs: number[] = [];
    for (let run = 0; run < setting("RUNS", 3); run++) costs.push(await costOf(pid, work));
    const [mid, least, most] = [median(costs), Math.min(...costs), Math.max(...costs)].map((cost) =>
      cost.toFixed(1),
    );
    rows.push([name, `${mid}% (${least} to ${most})`]);
  }
  printTable(["Work", "The measuring"], rows);
} finally {
  await Promise.all([engine.stop(), host.stop()]);
  rmSync(folder, { recursive: true });
}
