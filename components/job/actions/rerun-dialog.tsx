"use client";

import type { JobId, RerunPreview } from "@/lib/features/jobs/model/jobs";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../../api/client";
import { useLive } from "../../api/use-live";
import { ConfirmDialog, JobLink, Loaded, Notice } from "../../ui";
import type { NamedJob } from "../job-name";
import { useOpenJob } from "./use-open-job";

export function useRerunPreview(id: string): UseQueryResult<RerunPreview> {
  return useLive("/jobs/:id/rerun", { params: { id }, everyMs: 1000 });
}

export function rerunReceipt({ id }: JobId): ReactNode {
  return (
    <>
      Rerunning as job <JobLink id={id} />
    </>
  );
}

/** With `follow`, goes to the new job. */
export function RerunDialog({ job: { id, name }, follow }: { job: NamedJob; follow?: boolean }): ReactNode {
  const openJob = useOpenJob();
  const preview = useRerunPreview(id);
  return (
    <ConfirmDialog
      title={`Rerun job #${id}?`}
      confirmLabel="Rerun job"
      disabled={!preview.data?.possible}
      onConfirm={() => api.post("/jobs/:id/rerun", { params: { id } }).then(follow ? openJob : undefined)}
      success={rerunReceipt}
    >
      <p className="font-semibold wrap-anywhere">{name}</p>
      <Loaded query={preview} rows={1}>
        {({ possible, message }) =>
          possible ? (
            <p>{message} This job and its evidence stay as they are.</p>
          ) : (
            <Notice tone="warn">{message}</Notice>
          )
        }
      </Loaded>
    </ConfirmDialog>
  );
}
