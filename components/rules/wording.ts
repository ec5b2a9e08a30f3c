import type { DeactivateRule, RuleActivated, RuleDeactivated, RuleImpact } from "@/lib/model/api/rules";
import { formatCount, plural } from "../ui/format";

const conjunction = new Intl.ListFormat("en-GB");

/** Joins the clauses that apply, with a capital letter. */
function sentence(...clauses: (string | false)[]): string {
  const text = conjunction.format(clauses.filter((clause) => clause !== false));
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** "Kill 8 running jobs and cancel 12 triggers", or "" when no job would be touched. */
export function deactivationPreview(
  { when, running, waiting }: RuleImpact,
  { kill, purge, hold }: DeactivateRule,
): string {
  if (when === "before" || when === "after") {
    return kill && running > 0 ? `Kill and roll back ${plural(running, "write")}` : "";
  }
  return sentence(
    kill && running > 0 && `kill ${plural(running, "running job")}`,
    (purge || hold) && waiting > 0 && `${purge ? "cancel" : "hold"} ${plural(waiting, "trigger")}`,
  );
}

export function deactivationResult({
  name,
  state,
  killed,
  cancelled,
  stopping,
  held,
}: RuleDeactivated): string {
  const touched = sentence(
    killed > 0 && `killed ${plural(killed, "job")}`,
    cancelled > 0 && `cancelled ${plural(cancelled, "trigger")}`,
    held > 0 && `holding ${plural(held, "trigger")}`,
    stopping > 0 && `waiting for a node to stop ${plural(stopping, "job")}`,
  );
  return `${name} is ${state === "held" ? "held" : "deactivated"}.${touched && ` ${touched}.`}`;
}

/** "Rerun 8 killed jobs and 12 cancelled triggers" */
export function rerunOffer({ killed, cancelled }: RuleImpact): string {
  const parts = [
    killed > 0 && plural(killed, "killed job"),
    cancelled > 0 && plural(cancelled, "cancelled trigger"),
  ];
  return `Rerun ${conjunction.format(parts.filter((part) => part !== false))}`;
}

export function activationResult({ name, released, rerun }: RuleActivated): string {
  const touched = sentence(
    released > 0 && `released ${plural(released, "held trigger")}`,
    rerun > 0 && `rerunning ${formatCount(rerun)}`,
  );
  return `${name} is active.${touched && ` ${touched}.`}`;
}
