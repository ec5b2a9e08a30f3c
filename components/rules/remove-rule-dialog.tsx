"use client";

import type { RuleView } from "@/lib/features/rules/model/api";
import { plural } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { Code, ConfirmDialog, Loaded, Notice } from "../ui";
import { useRuleImpact } from "./use-rules";

export function RemoveRuleDialog({ rule: { name, table, when } }: { rule: RuleView }): ReactNode {
  const impact = useRuleImpact(name);
  return (
    <ConfirmDialog
      title={`Remove the rule “${name}”?`}
      confirmLabel="Remove rule"
      destructive
      disabled={!impact.data}
      onConfirm={() =>
        api.post("/rules/:name/remove", { params: { name }, body: { plan: impact.data?.plan } })
      }
      success={({ message }) => message}
    >
      <p>
        {when === "async" ? (
          <>
            This drops its trigger from <Code>{table}</Code>, which locks the table for a moment.
          </>
        ) : (
          <>
            Once <Code>{table}</Code> has no sync rule, it cannot be written over HTTP.
          </>
        )}{" "}
        A node that starts with the rule in its config installs it again, active.
      </p>
      <Loaded query={impact} rows={1}>
        {({ held, waiting }) => (
          <>
            {held > 0 && <Notice tone="warn">{plural(held, "held trigger")} will be cancelled.</Notice>}
            {waiting > held && <Notice>{plural(waiting - held, "waiting trigger")} will stay queued.</Notice>}
          </>
        )}
      </Loaded>
    </ConfirmDialog>
  );
}
