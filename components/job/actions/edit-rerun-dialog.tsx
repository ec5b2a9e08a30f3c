"use client";

import type { Job } from "@/lib/model/jobs/job";
import { REDACTED } from "@/lib/model/masking/redaction";
import { useState, type ReactNode } from "react";
import { api } from "../../api/client";
import { ConfirmDialog, Field, jsonProblem, Notice, Textarea } from "../../ui";
import { rerunReceipt } from "./rerun-dialog";
import { useOpenJob } from "./use-open-job";

export function EditRerunDialog({ job }: { job: Job }): ReactNode {
  const { id, name, error } = job;
  const openJob = useOpenJob();
  const [payload, setPayload] = useState(() => JSON.stringify(job.payload ?? null, null, 2));
  const problem = jsonProblem(payload);
  return (
    <ConfirmDialog
      wide
      title={`Edit the payload of job #${id} and rerun it`}
      confirmLabel="Rerun with this payload"
      disabled={problem !== null}
      onConfirm={() =>
        api.post("/jobs/:id/rerun", { params: { id }, body: {}, jsonFields: { payload } }).then(openJob)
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
        <Textarea rows={14} value={payload} onChange={(event) => setPayload(event.target.value)} />
      </Field>
      <p className="wrap-anywhere">
        <strong>{name}</strong> runs as a new job. This one keeps its payload and its evidence.
      </p>
    </ConfirmDialog>
  );
}
