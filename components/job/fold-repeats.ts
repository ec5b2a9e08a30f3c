import type { LogLine } from "@/lib/model/jobs/evidence";

/** Runs of the same line become one with a count, so that a flood does not bury the rest of a log. */
export function foldRepeats(lines: LogLine[]): (LogLine & { times: number })[] {
  const folded: (LogLine & { times: number })[] = [];
  for (const line of lines) {
    const last = folded.at(-1);
    if (last && !last.cut && !line.cut && last.level === line.level && last.message === line.message)
      last.times += 1;
    else folded.push({ ...line, times: 1 });
  }
  return folded;
}
