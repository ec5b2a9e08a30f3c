import type { Step } from "@/lib/features/steps/model/api";
import { UNDO_PREFIX } from "@/lib/features/steps/model/step";
import { formatCount } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { StateIcon } from "../../ui";
import { countStates, isLoop, mostUrgent, type StepRow } from "./step-rows";

export const KIND_NAMES: Record<Step["kind"], string> = {
  step: "Step",
  sql: "SQL step",
  sleep: "Sleep",
  receive: "Wait for a message",
  job: "Child job",
  undo: "Undo",
};

/** "2 failed, 998 completed" */
export function tallyOf(steps: readonly Step[]): string {
  return countStates(steps)
    .map(([state, count]) => `${formatCount(count)} ${state}`)
    .join(", ");
}

/** A row's state and name, and how many steps it stands for. */
export function StepLabel({ row }: { row: StepRow }): ReactNode {
  const { kind, state } = mostUrgent(row.steps);
  return (
    <>
      <StateIcon state={state} />
      {kind === "undo" && <span className="text-muted">Undo</span>}
      <span translate="no" title={row.name} className="truncate font-medium">
        {kind === "undo" ? row.name.slice(UNDO_PREFIX.length) : row.name}
      </span>
      {isLoop(row) && <span className="shrink-0 text-xs text-muted">×{formatCount(row.steps.length)}</span>}
    </>
  );
}
