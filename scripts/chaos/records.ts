// Each handler writes down, in a file of its process, when it was alive: the checker trusts these records and not
// the engine's.
import { openSync, readdirSync, readFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** One call of a handler or a step, by its own record. One that was killed ends at its last sign of life. */
export interface Run {
  jobId: string;
  node: string;
  from: number;
  to: number;
  returned: boolean;
  /** Whatever else it wrote down as it began. */
  notes: string[];
}

export type Beat = () => void;
type Recorder = <T>(
  start: [jobId: string, mark: string, ...notes: string[]],
  work: (beat: Beat) => T,
) => Promise<Awaited<T>>;

const BEAT_MS = 25;

export function createRecorder(folder: string): Recorder {
  let file: number | undefined;
  let runs = 0;
  return async (start, work): Promise<Awaited<ReturnType<typeof work>>> => {
    file ??= openSync(`${folder}/${process.env.CHAOS_NODE}.${process.pid}.${Date.now()}`, "a");
    const run = ++runs;
    const note = (what: string): void =>
      void writeSync(file ?? -1, `${run}\t${Number(process.hrtime.bigint()) / 1e6}\t${what}\n`);
    note(["start", ...start].join("\t"));
    const result = await work(() => note("beat"));
    note("end");
    return result;
  };
}

export async function live(ms: number, beat: Beat): Promise<void> {
  for (const until = performance.now() + ms; performance.now() < until; beat()) await sleep(BEAT_MS);
}

/** By mark, in order of their start. */
export function readRuns(folder: string): Map<string, Run[]> {
  const byMark = new Map<string, Run[]>();
  for (const file of readdirSync(folder)) {
    const node = file.slice(0, file.indexOf("."));
    const open = new Map<string, Run>();
    for (const line of readFileSync(join(folder, file), "utf8").split("\n").slice(0, -1)) {
      const [number = "", at, what, jobId = "", mark = "", ...notes] = line.split("\t");
      const run = open.get(number) ?? { jobId, node, from: Number(at), to: 0, returned: false, notes };
      Object.assign(run, { to: Number(at), returned: what === "end" });
      if (what === "start") byMark.set(mark, [...(byMark.get(mark) ?? []), run]);
      if (what === "end") open.delete(number);
      else open.set(number, run);
    }
  }
  for (const runs of byMark.values()) runs.sort((a, b) => a.from - b.from);
  return byMark;
}
