import { Power, PowerOff } from "lucide-react";
import type { ReactNode } from "react";
import { ActivateRuleDialog } from "../../rules/activate-rule-dialog";
import { DeactivateRuleDialog } from "../../rules/deactivate-rule-dialog";
import { useRules } from "../../rules/use-rules";
import { Button, showDialog } from "../../ui";

/** Switches a job's rule off, or back on. Nothing, once the rule has been removed. */
export function RuleButton({ name, size }: { name: string; size?: "sm" }): ReactNode {
  const state = useRules().data?.items.find((rule) => rule.name === name)?.state;
  if (!state) return null;
  return state === "active" ? (
    <Button
      size={size}
      variant="danger"
      icon={PowerOff}
      onClick={() => showDialog(<DeactivateRuleDialog name={name} />)}
    >
      Deactivate rule
    </Button>
  ) : (
    <Button size={size} icon={Power} onClick={() => showDialog(<ActivateRuleDialog name={name} />)}>
      Activate rule
    </Button>
  );
}
