import type { Finding, FindingKind, Severity } from "@/lib/features/findings/model/api";
import { RUNBOOK } from "@/lib/features/findings/model/runbook";
import { BellOff, Check, CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, sentenceCase, Time, TONE_ICON } from "../ui";
import { isMuted } from "./use-findings";

const SEVERITY_TONE = { critical: "bad", warning: "warn" } as const satisfies Record<Severity, string>;

export function titleOf(kind: FindingKind): string {
  return RUNBOOK[kind]?.title ?? sentenceCase(kind);
}

/** A closed finding keeps its word and loses its colour, which is for what is wrong now. */
export function SeverityBadge({ finding: { severity, state } }: { finding: Finding }): ReactNode {
  const tone = SEVERITY_TONE[severity];
  return (
    <Badge tone={state === "open" ? tone : "neutral"} icon={TONE_ICON[tone]}>
      {sentenceCase(severity)}
    </Badge>
  );
}

/** Whether it is closed, closing, acknowledged or muted. */
export function StatusBadges({ finding }: { finding: Finding }): ReactNode {
  const { state, clearingSince, acknowledged, mutedUntil, mutedBy } = finding;
  if (state === "closed") {
    return (
      <Badge tone="ok" icon={CircleCheck}>
        Closed
      </Badge>
    );
  }
  return (
    <span className="inline-flex max-w-full flex-wrap gap-1.5 *:max-w-full empty:hidden">
      {clearingSince && (
        <Badge tone="ok" icon={CircleCheck} title="It closes in a moment, unless the cause comes back">
          Cause gone, closing
        </Badge>
      )}
      {acknowledged && (
        <Badge tone="busy" icon={Check}>
          <span className="truncate">Acknowledged by {acknowledged.by}</span>
        </Badge>
      )}
      {isMuted(finding) && (
        <Badge icon={BellOff} title={`Muted by ${mutedBy}`}>
          Muted until <Time at={mutedUntil} />
        </Badge>
      )}
    </span>
  );
}
