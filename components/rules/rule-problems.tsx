"use client";

import type { RuleView } from "@/lib/features/rules/model/api";
import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { DialogButton, Notice, RelativeTime } from "../ui";
import { RemoveRuleDialog } from "./remove-rule-dialog";

/** One notice for a flagged rule, with all that is wrong with it. */
export function RuleProblems({ rule }: { rule: RuleView }): ReactNode {
  if (!rule.problems.length) return null;
  const missesWrites = rule.problems.some(({ kind }) => kind !== "undeclared" && kind !== "table-changed");
  const remove = rule.removable && (
    <DialogButton
      size="sm"
      variant="danger"
      icon={Trash2}
      aria-label={`Remove ${rule.name}`}
      dialog={<RemoveRuleDialog rule={rule} />}
    >
      Remove
    </DialogButton>
  );
  return (
    <Notice tone={missesWrites ? "bad" : "warn"} action={remove}>
      <p className="font-semibold">{rule.name}</p>
      {rule.problems.map(({ kind, message, at }) => (
        <p key={kind + message}>
          {message}
          {at && (
            // The notice is an alert, which would be read out again at every tick.
            <span aria-live="off" className="text-muted">
              {" "}
              (<RelativeTime at={at} />)
            </span>
          )}
        </p>
      ))}
    </Notice>
  );
}
