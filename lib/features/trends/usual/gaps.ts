import type { Queryable } from "../../../../db/connection";
import { readBusySteps } from "../../look-back";

const STEP_MS = 600_000;
/** Two days and a little. */
const STEPS = 300;

/** How long a task goes without a run, to ten minutes. A mean rate would hide that it runs in batches. */
export interface Gaps {
  typicalMs: number;
  longestMs: number;
}

export async function readGaps(sql: Queryable, task: string, now: number): Promise<Gaps> {
  const times = Array.from({ length: STEPS }, (_, n) => now - (now % STEP_MS) - n * STEP_MS);
  const steps = await readBusySteps(sql, { task, stepMs: STEP_MS, times });
  const gaps = steps.slice(1).map((at, before) => at - (steps[before] ?? at) - STEP_MS);
  gaps.sort((a, b) => a - b);
  return { typicalMs: gaps[Math.floor(gaps.length / 2)] ?? 0, longestMs: gaps.at(-1) ?? 0 };
}
