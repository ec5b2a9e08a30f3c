"use client";

import type { JobId, JobSummary, RerunPreview } from "@/lib/features/jobs/model/jobs";
import type { RerunSteps } from "@/lib/model/jobs/steps";
import type { UseQueryResult } from "@tanstack/react-query";
import { Layers } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api } from "../../api/client";
import { useLive } from "../../api/use-live";
import { BulkDialog } from "../../bulk/bulk-dialog";
import { ConfirmDialog, DialogButton, JobLink, Loaded, Notice } from "../../ui";
import type { NamedJob } from "../job-name";
import { StepNames } from "../steps/step-names";
import { RerunChoice } from "./rerun-choice";
import { useOpenJob } from "./use-open-job";

export function useRerunPreview(
  id: string,
  steps: RerunSteps = {},
  enabled = true,
): UseQueryResult<RerunPreview> {
  return useLive("/jobs/:id/rerun", { params: { id }, query: steps, everyMs: 1000, enabled, about: id });
}

/** Whether a rerun that is refused could start afresh, as when the job that took its steps over has expired. */
export function useCanStartAfresh(id: string, preview: RerunPreview | undefined): boolean {
  const refused = preview?.possible === false;
  return useRerunPreview(id, { fresh: true }, refused).data?.possible === true && refused;
}

/** The steps that a rerun keeps and those that it runs again. Nothing, for a job without steps. */
export function RerunStepNames({ steps }: Pick<RerunPreview, "steps">): ReactNode {
  return (
    steps && (
      <div className="flex flex-col gap-2 rounded-md border p-3">
        <StepNames label="Keeps" {...steps.kept} />
        <StepNames label="Runs again" {...steps.again} />
      </div>
    )
  );
}

export function rerunReceipt({ id }: JobId): ReactNode {
  return (
    <>
      Rerunning as job <JobLink id={id} />
    </>
  );
}

type RerunJob = NamedJob & Pick<JobSummary, "task" | "state" | "error">;

/** The jobs of its task that ended as it did. */
function alike({ task, state, error }: RerunJob): Record<string, unknown> {
  return { task, state, step: state === "failed" ? error?.step : undefined, rerun: false };
}

interface RerunDialogProps {
  job: RerunJob;
  /** The step to rerun from, until the operator chooses otherwise. */
  fromStep?: string;
  /** Goes to the new job. */
  follow?: boolean;
}

export function RerunDialog({ job, fromStep, follow }: RerunDialogProps): ReactNode {
  const { id, name } = job;
  const openJob = useOpenJob();
  const [choice, setChoice] = useState<RerunSteps>({ fromStep });
  const preview = useRerunPreview(id, choice);
  const step = fromStep ?? job.error?.step;
  const onlyAfresh = useCanStartAfresh(id, preview.data);
  const hasSteps =
    onlyAfresh || preview.data?.steps !== undefined || choice.fresh || choice.fromStep !== undefined;
  return (
    <ConfirmDialog
      title={`Rerun job #${id}?`}
      confirmLabel={choice.fromStep === undefined ? "Rerun job" : "Rerun from this step"}
      disabled={!preview.data?.possible || preview.isPlaceholderData}
      onConfirm={() =>
        api.post("/jobs/:id/rerun", { params: { id }, body: choice }).then(follow ? openJob : undefined)
      }
      success={rerunReceipt}
    >
      <p className="font-semibold wrap-anywhere">{name}</p>
      {hasSteps && <RerunChoice step={step} value={choice} onChange={setChoice} />}
      <Loaded query={preview} rows={1}>
        {({ possible, message, steps }) =>
          possible ? (
            <>
              <RerunStepNames steps={steps} />
              <p className="wrap-anywhere">
                {steps?.note ?? message} This job and its evidence stay as they are.
              </p>
            </>
          ) : (
            <Notice tone="warn">{message}</Notice>
          )
        }
      </Loaded>
      {hasSteps && step !== undefined && (
        <DialogButton
          size="sm"
          icon={Layers}
          className="self-start"
          dialog={
            <BulkDialog
              target="jobs"
              action="rerun"
              filter={alike(job)}
              step={step}
              options={{ ...choice }}
            />
          }
        >
          All that match…
        </DialogButton>
      )}
    </ConfirmDialog>
  );
}
