import type { Finding } from "@/lib/features/findings/model/api";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { Link, Panel, Time } from "../ui";

interface Step {
  at: string;
  by?: string;
  text: string;
}

function stepsOf({ openedAt, escalatedAt, acknowledged, applied, clearingSince, closedAt }: Finding): Step[] {
  const steps: Step[] = [{ at: openedAt, text: "Opened." }];
  if (escalatedAt) steps.push({ at: escalatedAt, text: "Became critical." });
  if (acknowledged) steps.push({ ...acknowledged, text: "Acknowledged." });
  steps.push(...applied.map(({ at, by, message }) => ({ at, by, text: message })));
  if (clearingSince) steps.push({ at: clearingSince, text: "The cause was gone." });
  if (closedAt) steps.push({ at: closedAt, text: "Closed." });
  return steps.sort((a, b) => a.at.localeCompare(b.at));
}

export function ActivityPanel({ finding }: { finding: Finding }): ReactNode {
  const { openedAt, closedAt, mutedBy, mutedUntil } = finding;
  const audit = url("/audit", { query: { from: openedAt, to: closedAt } });
  return (
    <Panel
      title="What was done"
      actions={
        <Link href={audit} className="py-1 text-xs">
          Every action in that time
        </Link>
      }
    >
      <ol className="flex flex-col gap-2">
        {stepsOf(finding).map(({ at, by, text }, index) => (
          <li key={index} className="flex gap-3">
            <span className="text-muted">
              <Time at={at} />
            </span>
            <p className="min-w-0 wrap-anywhere">
              {by && <strong>{by}: </strong>}
              {text}
            </p>
          </li>
        ))}
      </ol>
      {mutedBy && mutedUntil && (
        <p className="mt-2 wrap-anywhere">
          <strong>{mutedBy}</strong> muted it until <Time at={mutedUntil} />.
        </p>
      )}
    </Panel>
  );
}
