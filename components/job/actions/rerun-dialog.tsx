"use client";

import type { JobId, RerunPreview } from "@/lib/features/jobs/model/jobs";
import type { UseQueryResult } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { api } from "../../api/client";
import { jobUrl } from "../../api/url";
import { useLive } from "../../api/use-live";
import { ConfirmDialog, JobLink, Loaded, Notice } from "../../ui";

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
export function RerunDialog({
  job: { id, name },
  follow,
}: {
  job: { id: string; name: string };
  follow?: boolean;
}): ReactNode {
  const router = useRouter();
  const preview = useRerunPreview(id);
  async function rerun(): Promise<JobId> {
    const next = await api.post("/jobs/:id/rerun", { params: { id } });
    if (follow) router.push(jobUrl(next.id));
    return next;
  }
  return (
    <ConfirmDialog
      title={`Rerun job #${id}?`}
      confirmLabel="Rerun job"
      disabled={!preview.data?.possible}
      onConfirm={rerun}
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
