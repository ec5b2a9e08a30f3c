"use client";

import { FINDING_KINDS, type FindingKind } from "@/lib/features/findings/model/api";
import { RUNBOOK } from "@/lib/features/findings/model/runbook";
import type { ReactNode } from "react";
import { Page, Panel } from "../ui";
import { titleOf } from "./labels";

export function RunbookEntry({ kind }: { kind: FindingKind }): ReactNode {
  const entry = RUNBOOK[kind];
  return (
    <div className="flex flex-col gap-2">
      <p>{entry?.meaning}</p>
      <ol className="flex list-decimal flex-col gap-1 pl-5 marker:text-muted">
        {entry?.steps.map((step) => (
          <li key={step}>{step}</li>
        ))}
      </ol>
    </div>
  );
}

export function RunbookView(): ReactNode {
  return (
    <Page title="Runbook" description="What each kind of finding means, and what to do.">
      {FINDING_KINDS.map((kind) => (
        <div key={kind} id={kind} className="max-w-3xl rounded-lg outline-busy target:outline-2">
          <Panel title={titleOf(kind)} note={<code className="font-mono">{kind}</code>}>
            <RunbookEntry kind={kind} />
          </Panel>
        </div>
      ))}
    </Page>
  );
}
