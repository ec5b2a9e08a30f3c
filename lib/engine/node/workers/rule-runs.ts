import type { RuleMessage } from "../../protocol/worker-protocol";
import { type Assignment, type RuleRun } from "./assignment";

export function noteRule(assignment: Assignment, { rule, task, phase, at }: RuleMessage): void {
  const running = runningRule(assignment);
  if (running) running.to = at;
  if (phase === "started") (assignment.rules ??= []).push({ rule, task, from: at });
  assignment.progressChanged = true;
}

export function runningRule({ rules }: Assignment): RuleRun | undefined {
  const last = rules?.at(-1);
  return last?.to === undefined ? last : undefined;
}

/**
 * A write's `rule` is the one that it is in, so that a rule's counts, filters and kill reach it as they do an async
 * job. Empty between rules, and undefined for a job that has run none.
 */
export function currentRule(assignment: Assignment): string | undefined {
  return assignment.rules && (runningRule(assignment)?.rule ?? "");
}
