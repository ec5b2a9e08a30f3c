import type { Step } from "@/lib/features/steps/model/api";
import { isFinished } from "@/lib/model/states";
import { Play, RotateCw, Send, SkipForward, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { DialogButton } from "../../ui";
import { RerunDialog } from "../actions/rerun-dialog";
import { AnswerWaitDialog, EndSleepDialog, RetryStepDialog } from "./end-wait-dialogs";
import type { StepsView } from "./steps-view";

type Action = [label: string, icon: LucideIcon, dialog: ReactNode];

function waitAction(id: string, step: Step): Action | undefined {
  if (step.state === "retrying") return ["Retry now", Play, <RetryStepDialog id={id} step={step} />];
  if (step.state !== "waiting") return undefined;
  if (step.kind === "sleep") return ["End sleep", SkipForward, <EndSleepDialog id={id} step={step} />];
  if (step.kind === "receive") return ["Send message", Send, <AnswerWaitDialog id={id} step={step} />];
  return undefined;
}

/** What an operator can do about a step. A row offers a rerun only if the step failed, and its detail offers the rest. */
export function StepAction({
  step,
  view,
  inRow,
}: {
  step: Step;
  view: StepsView;
  inRow?: boolean;
}): ReactNode {
  const { job, canRerun } = view;
  const reruns = canRerun && (!inRow || step.state === "failed");
  const label = inRow ? "Rerun from here" : "Rerun from this step";
  const rerun: Action = [label, RotateCw, <RerunDialog job={job} fromStep={step.name} follow />];
  // The undos of a finished job may still wait.
  const mayWait = !isFinished(job.state) || step.kind === "undo";
  const action = mayWait ? waitAction(job.id, step) : reruns && rerun;
  return (
    action && (
      <DialogButton size="sm" icon={action[1]} dialog={action[2]}>
        {action[0]}
      </DialogButton>
    )
  );
}
