/** A stretch of time that is drawn far shorter than it was. `left` and `width` are in percent. */
export interface Cut {
  left: number;
  width: number;
  ms: number;
}

export interface TimeScale {
  from: number;
  to: number;
  cuts: Cut[];
  /** Where a time lies, in percent. */
  at(time: number): number;
}

const MOST_CUTS = 12;
const LEAST_CUT_MS = 1000;
/** A stretch is cut if it is this many times as long as all the shorter ones together. */
const DWARFS = 3;
const CUT_PERCENT = 15;
const ALL_CUTS_PERCENT = 45;

/** An axis through these times. It is linear, but for the few long stretches between them that would dwarf the rest. */
export function timeScale(times: readonly number[]): TimeScale {
  const sorted = Float64Array.from(times).sort();
  const [from = 0, to = 0] = [sorted[0], sorted.at(-1)];
  const long: { start: number; ms: number }[] = [];
  sorted.forEach((end, index) => {
    const start = sorted[index - 1] ?? end;
    if (end - start >= LEAST_CUT_MS) long.push({ start, ms: end - start });
  });

  const longest = long.sort((a, b) => b.ms - a.ms).slice(0, MOST_CUTS);
  let [count, linearMs, rest] = [0, to - from, to - from];
  longest.forEach(({ ms }, index) => {
    rest -= ms;
    if (rest > 0 && ms > DWARFS * rest) [count, linearMs] = [index + 1, rest];
  });
  const stretches = longest.slice(0, count).sort((a, b) => a.start - b.start);
  const width = Math.min(CUT_PERCENT, ALL_CUTS_PERCENT / Math.max(1, count));
  const perMs = (100 - count * width) / Math.max(1, linearMs);

  function at(time: number): number {
    let percent = (time - from) * perMs;
    for (const { start, ms } of stretches) {
      const within = Math.min(ms, Math.max(0, time - start));
      percent += within * (width / ms - perMs);
    }
    return Math.min(100, Math.max(0, percent));
  }
  return { from, to, at, cuts: stretches.map(({ start, ms }) => ({ left: at(start), width, ms })) };
}
