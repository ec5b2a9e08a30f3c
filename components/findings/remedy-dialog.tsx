"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Finding, Remedy, RemedyResult } from "@/lib/model/api/findings";
import { api } from "../api/client";
import { followBulk } from "../bulk/bulk-tray";
import { ConfirmDialog } from "../ui/confirm-dialog";
import { Notice } from "../ui/notice";

export interface RemedyProps {
  finding: Finding;
  remedy: Remedy;
}

/** It opens on the finding's own preview, which may be seconds old, and counts again at once. */
export function RemedyDialog({ finding, remedy: offered }: RemedyProps): ReactNode {
  const params = { id: finding.id, remedy: offered.id };
  const apply = (dryRun: boolean): Promise<RemedyResult> =>
    api.post("/findings/:id/remedies/:remedy", { params, body: { dryRun } });
  const fresh = useQuery({ queryKey: ["remedy", params], queryFn: () => apply(true), gcTime: 0 });
  const remedy = fresh.data?.remedy ?? offered;
  async function confirm(): Promise<RemedyResult> {
    const result = await apply(false);
    if (result.bulkId) followBulk(result.bulkId);
    return result;
  }
  return (
    <ConfirmDialog
      title={`${remedy.label}?`}
      confirmLabel={remedy.label}
      destructive={remedy.destructive}
      disabled={fresh.isError}
      onConfirm={confirm}
      success={({ message }) => message}
    >
      {fresh.error ? (
        <Notice tone="warn">{fresh.error.message}</Notice>
      ) : (
        <p className="font-medium wrap-anywhere">{remedy.preview}</p>
      )}
      <p className="border-l-2 pl-3 wrap-anywhere text-muted">{finding.summary}</p>
    </ConfirmDialog>
  );
}
