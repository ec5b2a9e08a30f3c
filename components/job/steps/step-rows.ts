import type { Step } from "@/lib/features/steps/model/api";
import { groupBy, type Some } from "../../../lib/model/group-by";
import { stepPattern } from "../../../lib/model/jobs/step-pattern";

/** One step, or all the steps of a loop. */
export interface StepRow {
  /** The step's name, or the loop's pattern. */
  name: string;
  steps: Some<Step>;
  /** It is listed under its loop's row. */
  inLoop?: boolean;
}

const LEAST_LOOP = 9;
const FAULTS_SHOWN = 3;

/** The states in the order in which they call for a look. */
export const BY_URGENCY = [
  "failed",
  "retrying",
  "running",
  "waiting",
  "cancelled",
  "pending",
  "undone",
  "completed",
] as const satisfies readonly Step["state"][];

export const urgencyOf = ({ state }: Step): number => BY_URGENCY.indexOf(state);
export const isLoop = ({ steps }: StepRow): boolean => steps.length > 1;
export const isFaulty = ({ state }: Step): boolean => state === "failed" || state === "retrying";
export const isUnderWay = ({ state }: Step): boolean => ["running", "waiting", "retrying"].includes(state);
export const rowOf = (step: Step): StepRow => ({ name: step.name, steps: [step] });

/** The first of those that most call for a look. */
export function mostUrgent(steps: Some<Step>): Step {
  return steps.reduce((most, step) => (urgencyOf(step) < urgencyOf(most) ? step : most));
}

/** Many steps whose names differ only in a number share a row, in the place of the first. */
export function foldLoops(steps: readonly Step[]): StepRow[] {
  const loops = new Map<Step, StepRow | undefined>();
  for (const alike of groupBy(steps, ({ name }) => stepPattern(name))) {
    if (alike.length < LEAST_LOOP) continue;
    for (const step of alike) loops.set(step, undefined);
    const [first] = alike;
    loops.set(first, { name: stepPattern(first.name), steps: alike });
  }
  return steps.flatMap((step) => (loops.has(step) ? (loops.get(step) ?? []) : rowOf(step)));
}

/** A loop's row never hides a fault, or the step that is open. */
export function withFaults(rows: readonly StepRow[], open: string | null): StepRow[] {
  return rows.flatMap((row) => {
    if (!isLoop(row)) return row;
    const faults = row.steps.filter(isFaulty).slice(0, FAULTS_SHOWN);
    const shown = row.steps.filter((step) => step.name === open || faults.includes(step));
    return [row, ...shown.map((step) => ({ ...rowOf(step), inLoop: true }))];
  });
}

export function countStates(steps: readonly Step[]): [state: Step["state"], count: number][] {
  const counts = new Map<Step["state"], number>();
  for (const { state } of steps) counts.set(state, (counts.get(state) ?? 0) + 1);
  return BY_URGENCY.flatMap((state) => {
    const count = counts.get(state);
    return count ? [[state, count]] : [];
  });
}

/** The index of the row to show first: the open step's, or else the one that most calls for a look. */
export function focusOf(rows: readonly StepRow[], open: string | null): number {
  const opened = rows.findLastIndex(({ steps }) => steps.some(({ name }) => name === open));
  if (opened >= 0) return opened;
  const urgencies = rows.map(({ steps }) => urgencyOf(mostUrgent(steps)));
  return Math.max(0, urgencies.indexOf(Math.min(...urgencies)));
}
