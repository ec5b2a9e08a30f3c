import type { Queryable } from "../../../../db/connection";
import { readTallySteps, type Span, type TallyStep } from "../../look-back";

const DAY_MS = 86_400_000;
const STEP_MS = 600_000;
/** A nightly run starts earlier or later, and a change of the clocks moves it by an hour. */
const AROUND_MS = 3_600_000 + STEP_MS;

/**
 * Whether a task was as bad at this time of day on the last two days, or on this weekday of the last two weeks. Where it
 * did not run at the earlier of the two, the later is enough.
 */
export async function recurs(
  sql: Queryable,
  task: string,
  now: number,
  isAsBad: (step: TallyStep) => boolean,
): Promise<boolean> {
  async function was(days: number): Promise<boolean | undefined> {
    const then = Math.floor((now - days * DAY_MS) / STEP_MS) * STEP_MS;
    const span: Span = { from: then - AROUND_MS, to: then + AROUND_MS, seconds: STEP_MS / 1000 };
    const steps = await readTallySteps(sql, [span], [task]);
    return steps.length > 0 ? steps.some(isAsBad) : undefined;
  }
  for (const days of [1, 7]) if ((await was(days)) && (await was(2 * days)) !== false) return true;
  return false;
}
