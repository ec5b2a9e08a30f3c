"use client";

import { stoppedEffects } from "@/lib/features/rules/model/effects";
import { willDo } from "@/lib/model/text/effects";
import { plural } from "@/lib/model/text/words";
import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import { Checkbox, ConfirmDialog, Loaded } from "../ui";
import { useRuleImpact } from "./use-rules";

/** Activates a rule, and offers to rerun what its deactivation stopped. Open it with `showDialog`. */
export function ActivateRuleDialog({ name }: { name: string }): ReactNode {
  const impact = useRuleImpact(name);
  const [rerun, setRerun] = useState(false);
  const body = { rerun, plan: impact.data?.plan };

  return (
    <ConfirmDialog
      title={`Activate the rule “${name}”?`}
      confirmLabel={rerun ? "Activate and rerun" : "Activate rule"}
      disabled={!impact.data}
      onConfirm={() => api.post("/rules/:name/activate", { params: { name }, body })}
      success={({ message }) => message}
    >
      <Loaded query={impact} rows={2}>
        {(counts) => (
          <>
            {counts.state === "inactive" && (
              <p>Writes will fire it from now on. Those made while it was off will not.</p>
            )}
            {(counts.state === "held" || counts.held > 0) && (
              <p>This releases {plural(counts.held, "held trigger")}, and new ones run as they come.</p>
            )}
            {counts.killed + counts.cancelled > 0 && (
              <Checkbox
                checked={rerun}
                onChange={(event) => setRerun(event.target.checked)}
                label={willDo(stoppedEffects(counts))}
                hint="They run with the rows as they were then, and one that had fanned out resumes. Deploy the fix first; you can also rerun them later from History."
              />
            )}
          </>
        )}
      </Loaded>
    </ConfirmDialog>
  );
}
