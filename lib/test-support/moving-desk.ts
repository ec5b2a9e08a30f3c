import { existsSync } from "node:fs";
import type { ImportReport } from "../features/moving/report";
import { runCli } from "./cli";
import { createEngine, type Engine } from "./engine";
import { untilNoJobIsLive } from "./jobs";

// Each handler writes down its start and its end. `fail` always fails.
const MOVING_TASKS = `[
  { name: "greet", retries: 2, run: note },
  { name: "mail", retries: 2, run: note },
  { name: "alone", retries: 2, concurrency: 1, run: note },
  { name: "fail", retries: 9, backoff: 1, run() { throw new Error("always"); } },
]`;
const CONFIG = `
import { appendFileSync } from "node:fs";
async function note({ n, ms = 0 }, ctx) {
  appendFileSync("runs", "+" + n + "\\n");
  if (ms) await ctx.sleep(ms);
  appendFileSync("runs", "-" + n + "\\n");
}
export default { pools: { default: { workers: 1, burst: 0, jobsPerWorker: 20 } }, tasks: ${MOVING_TASKS} };`;

export interface MovingDesk extends Engine {
  /** `signalbox import`, with these flags. */
  cli(...flags: string[]): ReturnType<typeof runCli>;
  report(...flags: string[]): Promise<ImportReport>;
  /** Runs every job to its end, due or not, and returns `+n` and `-n` for each start and end. */
  runAll(): Promise<string[]>;
}

/** A project whose config has yet to be deployed, on a database that another queue can share. */
export async function createMovingDesk(from: string, ...always: string[]): Promise<MovingDesk> {
  const engine = await createEngine(CONFIG);
  const { url: databaseUrl, project, sql } = engine;
  const cli: MovingDesk["cli"] = (...flags) =>
    runCli(["import", from, ...always, ...flags], { databaseUrl, project });
  return {
    ...engine,
    cli,
    async report(...flags): Promise<ImportReport> {
      const { code, stdout, output } = await cli("--json", ...flags);
      if (code !== 0) throw new Error(output);
      return JSON.parse(stdout) as ImportReport;
    },
    async runAll(): Promise<string[]> {
      await sql`update signalbox.live_job set run_at = least(run_at, now())`;
      const node = await engine.startNode();
      await untilNoJobIsLive(sql);
      await node.stop();
      return existsSync(project.path("runs")) ? project.read("runs").trim().split("\n") : [];
    },
  };
}

/** `{ "greet key-shared": 2 }` */
export function byCode(groups: ImportReport["stays"]): Record<string, number> {
  return Object.fromEntries(groups.map(({ task, code, jobs }) => [`${task} ${code}`, jobs]));
}

/** What a config's `schedules` are with these lines pasted in. */
export function pasted(lines: readonly string[]): unknown {
  return (new Function(`return {\n${lines.join("\n")}\n}`)() as { schedules: unknown }).schedules;
}
