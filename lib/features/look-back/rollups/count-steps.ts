import type { PassedSteps } from "../../../engine/node/workers/assignment";
import { stepPattern } from "../../../model/jobs/step-pattern";

/** By the pattern of a step's name. */
export type StepCounts = Record<string, [passed: number, failed: number]>;

/** Names that are made from data would otherwise have no end. */
const MOST_STEPS = 50;

/**
 * Adds one attempt. A flow ends a turn at each wait, so among all its attempts even a step that always fails is a small
 * share. An error that is thrown outside steps counts against the last step before it.
 */
export function countSteps(
  counts: StepCounts,
  passed: PassedSteps,
  hasFailed: boolean,
  failedIn?: string,
): void {
  const blamed = hasFailed ? (failedIn ?? passed.last) : undefined;
  const failed = blamed === undefined ? undefined : stepPattern(blamed);
  let room = MOST_STEPS - Object.keys(counts).length;
  for (const step of new Set([failed, ...passed.patterns])) {
    if (step === undefined || (!counts[step] && room-- <= 0)) continue;
    (counts[step] ??= [0, 0])[step === failed ? 1 : 0] += 1;
  }
}
