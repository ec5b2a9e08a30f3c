import { countUpTo } from "../../model/histogram";
import { sumOf } from "../../model/lists";
import type { Tally } from "../../model/tally";
import { PART } from "../../model/time-parts";
import type { TimeSpent } from "./model/task-report";

const LETTERS: Record<string, Pick<TimeSpent, "kind" | "name">> = {
  [PART.cpu]: { kind: "cpu", name: "computing" },
  [PART.sql]: { kind: "sql", name: "other statements" },
  [PART.connection]: { kind: "sql", name: "waiting for a connection" },
  [PART.http]: { kind: "http", name: "other hosts" },
  [PART.blocked]: { kind: "other", name: "blocked in a call, or waiting for a core" },
  [PART.neighbours]: { kind: "other", name: "behind other jobs in a shared worker" },
  [PART.other]: { kind: "other", name: "timers, files and other sockets" },
};

export const attemptsOf = ({ durations }: Pick<Tally, "durations">): number => countUpTo(durations, Infinity);

/** Each part's share of the measured time, by its key. */
export function sharesOf({ spent = {} }: Tally): Map<string, number> {
  const total = sumOf(Object.values(spent), (micros) => micros);
  return new Map(
    Object.entries(spent).flatMap(([key, micros]) => (micros > 0 ? [[key, micros / total]] : [])),
  );
}

/** The milliseconds that an average attempt spends on each part. */
export function meanPartsOf(tally: Tally): Map<string, number> {
  const meanMs = tally.busyMs / Math.max(1, attemptsOf(tally));
  return new Map([...sharesOf(tally)].map(([key, share]) => [key, share * meanMs]));
}

/** The largest first. `names` is from `readTimeNames`. */
export function timeSpentOf(tally: Tally, names: ReadonlyMap<string, string>): TimeSpent[] {
  const means = meanPartsOf(tally);
  const parts = new Map<string, TimeSpent>();
  for (const [key, share] of sharesOf(tally)) {
    const letter = LETTERS[key.charAt(0)];
    if (!letter) continue;
    const id = names.has(key) ? key : key.charAt(0);
    const sum = parts.get(id) ?? {
      kind: letter.kind,
      name: names.get(key) ?? letter.name,
      share: 0,
      meanMs: 0,
    };
    parts.set(id, { ...sum, share: sum.share + share, meanMs: sum.meanMs + (means.get(key) ?? 0) });
  }
  return [...parts.values()].sort((a, b) => b.share - a.share);
}
