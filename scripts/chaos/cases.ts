import type { Evidence } from "./evidence";
import type { Run } from "./records";

/** Yields once for each case: what is wrong with it, if anything. */
export type Check = (evidence: Evidence) => Iterable<string | false | undefined>;

// A thawed worker runs on until its watchdog has had its turn.
const THAW_MS = 1000;

export function tally<T>(items: Iterable<T>): Map<T, number> {
  const counts = new Map<T, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

export function wasFrozen({ freezes }: Evidence, { node, from, to }: Run): boolean {
  return freezes.some((freeze) => freeze.node === node && from < freeze.to + THAW_MS && to > freeze.to);
}

/** The pairs of runs of one job that were alive at once. */
export function* overlaps(evidence: Evidence, runs: Run[]): Generator<{ excused: boolean; pair: Run[] }> {
  for (const [index, later] of runs.entries()) {
    for (const pair of runs.slice(0, index).map((earlier) => [earlier, later])) {
      if ((pair[0]?.to ?? 0) > later.from)
        yield { pair, excused: pair.some((run) => wasFrozen(evidence, run)) };
    }
  }
}
