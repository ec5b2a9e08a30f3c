import { Power, PowerOff } from "lucide-react";
import type { ReactNode } from "react";
import { ActivateRuleDialog } from "../../rules/activate-rule-dialog";
import { DeactivateRuleDialog } from "../../rules/deactivate-rule-dialog";
import { useRules } from "../../rules/use-rules";
import { DialogButton } from "../../ui";

/** Switches a job's rule off, or back on. Nothing, once the rule has been removed. */
export function RuleButton({ name, size }: { name: string; size?: "sm" }): ReactNode {
  const state = useRules().data?.items.find((rule) => rule.name === name)?.state;
  if (!state) return null;
  return state === "active" ? (
    <DialogButton size={size} variant="danger" icon={PowerOff} dialog={<DeactivateRuleDialog name={name} />}>
      Deactivate rule
    </DialogButton>
  ) : (
    <DialogButton size={size} icon={Power} dialog={<ActivateRuleDialog name={name} />}>
      Activate rule
    </DialogButton>
  );
}
