"use client";

import type { Job } from "@/lib/model/jobs/job";
import type { RerunSteps } from "@/lib/model/jobs/steps";
import { REDACTED } from "@/lib/model/masking/redaction";
import { useState, type ReactNode } from "react";
import { api } from "../../api/client";
import { ConfirmDialog, Field, jsonProblem, Notice, Textarea } from "../../ui";
import { RerunChoice } from "./rerun-choice";
import { rerunReceipt, RerunStepNames, useRerunPreview } from "./rerun-dialog";
import { useOpenJob } from "./use-open-job";

export function EditRerunDialog({ job }: { job: Job }): ReactNode {
  const { id, name, error } = job;
  const openJob = useOpenJob();
  const [payload, setPayload] = useState(() => JSON.stringify(job.payload ?? null, null, 2));
  const [choice, setChoice] = useState<RerunSteps>({});
  const steps = useRerunPreview(id, choice, job.hasSteps).data?.steps;
  const problem = jsonProblem(payload);
  return (
    <ConfirmDialog
      wide
      title={`Edit the payload of job #${id} and rerun it`}
      confirmLabel="Rerun with this payload"
      disabled={problem !== null}
      onConfirm={() =>
        api.post("/jobs/:id/rerun", { params: { id }, body: choice, jsonFields: { payload } }).then(openJob)
      }
      success={rerunReceipt}
    >
      {error && (
        <Notice tone="warn">
          <span className="line-clamp-3">It failed with: {error.message}</span>
        </Notice>
      )}
      <Field
        label="Payload"
        error={problem}
        hint={payload.includes(REDACTED) ? `Leave "${REDACTED}" in place to keep the hidden value.` : "JSON"}
      >
        <Textarea
          rows={job.hasSteps ? 6 : 14}
          value={payload}
          onChange={(event) => setPayload(event.target.value)}
        />
      </Field>
      {job.hasSteps && <RerunChoice step={error?.step} value={choice} onChange={setChoice} />}
      <RerunStepNames steps={steps} />
      {steps && steps.kept.count > 0 && (
        <Notice>A step that is kept gives the result that it had with the old payload.</Notice>
      )}
      <p className="wrap-anywhere">
        <strong>{name}</strong> runs as a new job. This one keeps its payload and its evidence.
      </p>
    </ConfirmDialog>
  );
}
