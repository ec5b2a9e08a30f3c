import { pick } from "../../model/pick";
import { SEVERITIES } from "./model/api";
import type { Description, WorstMoment } from "./model/worst-moment";

/** The states that a cure passes through are over by then. */
const CURE_MS = 10_000;

export type Moment = Omit<WorstMoment, "since" | "rival">;

function compareExtents(a: readonly number[], b: readonly number[]): number {
  return a.map((measure, index) => measure - (b[index] ?? 0)).find((difference) => difference !== 0) ?? 0;
}

/**
 * The worse of two moments, and the later if they are equal. Ages go on growing while a cure takes effect, so another
 * diagnosis takes over only by severity, by the first measure, or once it has stood for longer than the kept one did.
 */
export function worseOf(kept: WorstMoment | null, next: Moment): WorstMoment {
  if (!kept) return { ...next, since: next.at };
  const { rival, ...worst } = kept;
  const agrees = kept.diagnosis === undefined || kept.diagnosis === next.diagnosis;
  const since = agrees ? kept.since : rival && rival.diagnosis === next.diagnosis ? rival.since : next.at;
  const credible =
    agrees ||
    (next.extent[0] ?? 0) > (kept.extent[0] ?? 0) ||
    (next.diagnosis !== undefined && next.at - since > Math.max(since - kept.since, CURE_MS));
  const graver = SEVERITIES.indexOf(next.severity) - SEVERITIES.indexOf(kept.severity);
  // A moment that names what is to blame is worth more than one that could not, unless less was at fault by then.
  const explains = kept.diagnosis === undefined && next.diagnosis !== undefined;
  const extent = explains ? next.extent.slice(0, 1) : next.extent;
  if (graver > 0 || (graver === 0 && credible && compareExtents(extent, kept.extent) >= 0))
    return { ...next, since };
  return agrees ? worst : { ...worst, rival: { diagnosis: next.diagnosis, since } };
}

/** The fields of a finding that tell of this moment. */
export function asOf(moment: WorstMoment): Omit<Description, "severity"> & { seenAt: Date } {
  return { ...pick(moment, ["kind", "subject", "summary", "evidence"]), seenAt: new Date(moment.at) };
}
