import { existsSync, readFileSync } from "node:fs";
import type { Project } from "./project";

/**
 * Source for a test's config. `recorded(work)` makes a handler that writes down when it runs, independently of the
 * engine. `gated` runs until the file `open` or `open-<job id>` exists.
 */
export const RECORDING = `
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
let runs = 0;
const recorded = (work = () => {}) => async (payload, ctx) => {
  const run = process.pid + "-" + ++runs;
  const beat = () => appendFileSync("records",
    JSON.stringify({ run, ...ctx.job, payload, at: Number(process.hrtime.bigint()) / 1e6 }) + "\\n");
  beat();
  try { return await work(payload, ctx, beat); } finally { beat(); }
};
const gated = (pollMs) => recorded(async (_, ctx, beat) => {
  while (!existsSync("open") && !existsSync("open-" + ctx.job.id)) { await delay(pollMs); beat(); }
});`;

/** An attempt as its handler recorded it. One that was killed ends at its last sign of life. */
export interface Run {
  id: string;
  task: string;
  queue: string;
  attempt: number;
  payload: Record<string, unknown>;
  /** On the monotonic clock. */
  from: number;
  to: number;
}

/** In the order in which they started. */
export function readRuns(project: Project): Run[] {
  const runs = new Map<string, Run>();
  const text = existsSync(project.path("records")) ? readFileSync(project.path("records"), "utf8") : "";
  for (const line of text.split("\n").slice(0, -1)) {
    const { run, at, ...job } = JSON.parse(line) as Run & { run: string; at: number };
    runs.set(run, { ...job, from: runs.get(run)?.from ?? at, to: at });
  }
  return [...runs.values()].sort((a, b) => a.from - b.from);
}

/** How many of `runs` were under way when `run` started, itself included. */
export function runningAtStartOf(run: Run, runs: readonly Run[]): number {
  return runs.filter((other) => other.from <= run.from && run.from <= other.to).length;
}

export function peak(runs: readonly Run[]): number {
  return Math.max(0, ...runs.map((run) => runningAtStartOf(run, runs)));
}
