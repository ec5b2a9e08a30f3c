import { cameLater, hasDone, sentences, type Effect } from "../../../model/text/effects";
import { counted, formatCount } from "../../../model/text/words";
import type { DeactivateRule, RuleActivated, RuleDeactivated, RuleImpact, RuleRemoved } from "./api";

export type RuleCounts = Omit<RuleImpact, "plan">;
type Receipt<Reply> = Omit<Reply, "message">;

export function deactivationEffects(
  { when, running, waiting, workItems, parked }: Omit<RuleCounts, "state" | "held" | "killed" | "cancelled">,
  { kill, purge, hold }: DeactivateRule,
): Effect[] {
  const killed = kill ? running : 0;
  if (when !== "async") return [["kill and roll back", killed, "write"]];
  const effects: Effect[] = [["kill", killed, "running job"]];
  if (!purge && !hold) return effects;
  // A parked job is not held: it goes on waiting for its work items or its callback.
  const [verb, triggers] = purge ? (["cancel", waiting] as const) : (["hold", waiting - parked] as const);
  return [...effects, [verb, triggers - workItems, "trigger"], [verb, workItems, "work item"]];
}

/** `activatedBy` is whoever has activated the rule again before the receipt could be written. */
export function deactivationReceipt(
  done: Receipt<RuleDeactivated>,
  { sync, activatedBy }: { sync: boolean; activatedBy: string | null },
): string {
  const { name, state, killed, cancelled, cancelledItems, held, heldItems, later, stopping, running } = done;
  const [switched, noun] = [state === "held" ? "held" : "deactivated", sync ? "write" : "job"];
  return sentences(
    activatedBy === null
      ? `Rule ${name} is ${switched}`
      : `Rule ${name} was ${switched}, but ${activatedBy} has activated it since`,
    hasDone([
      [sync ? "kill and roll back" : "kill", killed, noun],
      ["cancel", cancelled - cancelledItems, "trigger"],
      ["cancel", cancelledItems, "work item"],
      ["hold", held - heldItems, "trigger"],
      ["hold", heldItems, "work item"],
    ]),
    later > 0 && `Of those held, ${formatCount(later)} came after the preview`,
    stopping > 0 && `Waiting for a node to stop ${counted(stopping, noun)}`,
    running > 0 && activatedBy === null && `Left ${counted(running, `running ${noun}`)} to finish`,
  );
}

/** What activating offers to rerun. */
export function stoppedEffects({ killed, cancelled }: RuleCounts): Effect[] {
  return [
    ["rerun", killed, "killed job"],
    ["rerun", cancelled, "cancelled trigger"],
  ];
}

export function activationEffects(counts: RuleCounts, rerun: boolean): Effect[] {
  return [["release", counts.held, "held trigger"], ...(rerun ? stoppedEffects(counts) : [])];
}

export function activationReceipt({ name, released, rerun, resumed, left }: Receipt<RuleActivated>): string {
  return sentences(
    `Rule ${name} is active`,
    hasDone([
      ["release", released, "held trigger"],
      ["rerun", rerun, "job"],
    ]),
    resumed > 0 && `Resumed ${counted(resumed, "fan-out")} without the targets that had completed`,
    left > 0 && `Left ${counted(left, "stopped job")} in History`,
  );
}

export function removalEffects({ held }: RuleCounts): Effect[] {
  return [["cancel", held, "held trigger"]];
}

export function removalReceipt({ name, removed, cancelled, later }: Receipt<RuleRemoved>): string {
  return sentences(
    `Rule ${name} is ${removed ? "removed" : "switched off, but not removed"}`,
    hasDone([["cancel", cancelled, "held trigger"]]),
    cameLater(later, "still held"),
    !removed && "No more can come. Remove the rule again, or activate it to run what it holds",
  );
}
