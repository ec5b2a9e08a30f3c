import type { Runs, TimeSpent } from "./task-report";

/** A change is notable from this ratio on, if it is also more than a few milliseconds. */
const NOTABLE_RATIO = 1.5;
const NOTABLE_MS = 5;

export interface DurationChange {
  /** "3.2× slower", "12% faster" or "the same". */
  text: string;
  notable?: "slower" | "faster";
}

export function compareDurations(
  ms: number | null,
  before: number | null | undefined,
): DurationChange | undefined {
  if (ms === null || before === null || before === undefined) return undefined;
  const way = ms > before ? "slower" : "faster";
  const [less, more] = [Math.min(ms, before), Math.max(ms, before)];
  if (more - less < 1 || more < less * 1.05) return { text: "the same" };
  const ratio = more / Math.max(less, 0.1);
  const by =
    ratio >= 2
      ? `${Number(ratio.toFixed(ratio < 10 ? 1 : 0))}×`
      : `${Math.round((100 * (more - less)) / before)}%`;
  return {
    text: `${by} ${way}`,
    ...(ratio >= NOTABLE_RATIO && more - less >= NOTABLE_MS && { notable: way }),
  };
}

/** The time that a part took in other runs: 0 if they had no such part, and null if they were not measured. */
export function timeOfPart({ kind, name }: TimeSpent, runs: Pick<Runs, "timeSpent"> | null): number | null {
  if (!runs?.timeSpent.length) return null;
  return runs.timeSpent.find((part) => part.kind === kind && part.name === name)?.meanMs ?? 0;
}

/** The part whose time changed most, of runs that are notably slower or faster than those before. */
export function largestChange(runs: Runs, before: Runs): { part: TimeSpent; byMs: number } | undefined {
  const notable = compareDurations(runs.duration.p50Ms, before.duration.p50Ms)?.notable;
  if (!notable) return undefined;
  const [slow, quick] = notable === "slower" ? [runs, before] : [before, runs];
  const [largest] = slow.timeSpent
    .map((part) => ({ part, byMs: part.meanMs - (timeOfPart(part, quick) ?? part.meanMs) }))
    .sort((a, b) => b.byMs - a.byMs);
  if (!largest || largest.byMs <= 0) return undefined;
  return notable === "slower" ? largest : { ...largest, byMs: -largest.byMs };
}
