import { formatDuration } from "../duration";
import { counted } from "../text/words";
import type { Profile } from "./profile";

export interface HotLine {
  file: string;
  line: number;
  function: string;
  /** Of all the profile's samples, from 0 to 1. */
  share: number;
}

export function profileFileName(jobId: string): string {
  return `job-${jobId}.cpuprofile`;
}

/** "Busy for 97% of 5 s (980 samples)". */
export function describeProfile({ startTime, endTime, samples, signalbox }: Profile): string {
  const length = formatDuration(Math.round((endTime - startTime) / 100_000) * 100 || 1);
  return `Busy for ${Math.round(signalbox.busy * 100)}% of ${length} (${counted(samples.length, "sample")})`;
}

export function sourceLine({ signalbox }: Profile, file: string, line: number): string | undefined {
  const excerpt = signalbox.sources.findLast((each) => each.file === file && each.firstLine <= line);
  return excerpt?.lines[line - excerpt.firstLine];
}

/**
 * The user's lines by the time that they took, the most first. V8 does not say from which line a call was made, so time
 * in Node or a package goes to the first line of the user's function that called it.
 */
export function hotLines({ nodes, samples, signalbox }: Profile): HotLine[] {
  const userFiles = new Set(signalbox.userFiles);
  const callers = new Map<number, Profile["nodes"][number]>();
  const lines = new Map<string, HotLine>();
  for (const node of nodes) {
    const owner = userFiles.has(node.callFrame.url) ? node : callers.get(node.id);
    if (!owner) continue;
    for (const child of node.children) callers.set(child, owner);
    const { url: file, functionName, lineNumber } = owner.callFrame;
    const placed = (owner === node && node.positionTicks) || [];
    const rest = placed.reduce((left, { ticks }) => left - ticks, node.hitCount);
    for (const { line, ticks } of [...placed, { line: lineNumber + 1, ticks: rest }]) {
      if (ticks <= 0) continue;
      const key = `${line} ${file}`;
      const hot = lines.get(key) ?? { file, line, function: functionName, share: 0 };
      lines.set(key, { ...hot, share: hot.share + ticks / samples.length });
    }
  }
  return [...lines.values()].sort((a, b) => b.share - a.share);
}
