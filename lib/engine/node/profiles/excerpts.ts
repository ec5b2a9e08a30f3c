import { hotLines } from "../../../model/jobs/hot-lines";
import type { Excerpt, Profile } from "../../../model/jobs/profile";

const MOST_LINES = 1500;
const LINE_LENGTH = 300;
const AROUND_HOT_LINE = 4;
const FUNCTION_HEAD = 12;

/** The lines around the hottest ones, and then the start of each of the user's functions, for as long as there is room. */
export function excerptsOf(profile: Profile, linesOf: (file: string) => string[] | undefined): Excerpt[] {
  const wanted = new Map(profile.signalbox.userFiles.map((file) => [file, new Set<number>()]));
  let room = MOST_LINES;
  function want(file: string, from: number, to: number): void {
    const lines = wanted.get(file);
    if (!lines || room <= 0) return;
    const before = lines.size;
    for (let line = Math.max(from, 1); line <= to; line++) lines.add(line);
    room -= lines.size - before;
  }
  for (const { file, line } of hotLines(profile)) want(file, line - AROUND_HOT_LINE, line + AROUND_HOT_LINE);
  for (const { callFrame } of profile.nodes)
    want(callFrame.url, callFrame.lineNumber + 1, callFrame.lineNumber + FUNCTION_HEAD);

  const excerpts: Excerpt[] = [];
  for (const [file, numbers] of wanted) {
    const source = (numbers.size > 0 && linesOf(file)) || [];
    for (const line of [...numbers].sort((a, b) => a - b)) {
      const text = source[line - 1]?.slice(0, LINE_LENGTH);
      if (text === undefined) break;
      if (numbers.has(line - 1)) excerpts.at(-1)?.lines.push(text);
      else excerpts.push({ file, firstLine: line, lines: [text] });
    }
  }
  return excerpts;
}
