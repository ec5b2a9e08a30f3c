"use client";

import type { DeactivateRule } from "@/lib/features/rules/model/api";
import { deactivationEffects } from "@/lib/features/rules/model/effects";
import { willDo } from "@/lib/model/text/effects";
import { plural } from "@/lib/model/text/words";
import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import { Checkbox, ConfirmDialog, Loaded, Notice } from "../ui";
import { useRuleImpact } from "./use-rules";

/** Previews a deactivation and carries it out. Open it with `showDialog`. */
export function DeactivateRuleDialog({ name }: { name: string }): ReactNode {
  const impact = useRuleImpact(name);
  const [chosen, setChosen] = useState<DeactivateRule>({ kill: true, purge: false, hold: true });
  // A sync rule has no jobs to hold.
  const options = { ...chosen, hold: chosen.hold && impact.data?.when === "async" };
  const { kill, purge, hold } = options;
  const choose = (changes: Partial<DeactivateRule>): void => setChosen({ ...chosen, ...changes });
  const body = { ...options, plan: impact.data?.plan };

  return (
    <ConfirmDialog
      title={`Deactivate the rule “${name}”?`}
      confirmLabel={hold ? "Hold rule" : "Deactivate rule"}
      destructive
      disabled={!impact.data}
      onConfirm={() => api.post("/rules/:name/deactivate", { params: { name }, body })}
      success={({ message }) => message}
    >
      <Loaded query={impact} rows={3}>
        {(counts) =>
          counts.when !== "async" ? (
            <>
              <p className="rounded-md bg-sunken px-3 py-2 font-semibold">
                {willDo(deactivationEffects(counts, options)) || "No write will be touched"}
              </p>
              <Checkbox
                checked={kill}
                onChange={(event) => choose({ kill: event.target.checked })}
                label="Kill the writes that are in it"
                hint={`${plural(counts.running, "write")} on all nodes. Each is rolled back, and its caller is told.`}
              />
              <Notice tone="warn">
                Queued writes, and all those made while it is off, go through without its checks and changes.
              </Notice>
            </>
          ) : (
            <>
              <p className="rounded-md bg-sunken px-3 py-2 font-semibold">
                {willDo(deactivationEffects(counts, options)) || "No job will be touched"}
              </p>
              <Checkbox
                checked={kill}
                onChange={(event) => choose({ kill: event.target.checked })}
                label="Kill its running jobs"
                hint={`${plural(counts.running, "job")} on all nodes. Each keeps its stack and its log, and activating the rule offers to rerun it.${hold || purge ? " One that starts meanwhile is interrupted and held." : ""}`}
              />
              <Checkbox
                checked={hold}
                onChange={(event) => choose({ hold: event.target.checked, purge: false })}
                label="Hold its jobs instead of switching it off"
                hint="The rule still fires, and its jobs wait until it is activated."
              />
              <Checkbox
                checked={purge}
                onChange={(event) => choose({ purge: event.target.checked, hold: !event.target.checked })}
                label="Cancel its waiting triggers"
                hint={`${plural(counts.waiting - counts.workItems, "trigger")}. This switches the rule off, and activating it offers to rerun them. Any that come meanwhile are held.`}
              />
              {hold ? (
                <Notice>
                  No write is missed{counts.state === "inactive" && " from now on"}, and the held triggers
                  pile up until someone activates the rule.
                </Notice>
              ) : (
                <Notice tone="warn">
                  Writes made while the rule is off never fire it, not even once it is active again.
                </Notice>
              )}
            </>
          )
        }
      </Loaded>
    </ConfirmDialog>
  );
}
