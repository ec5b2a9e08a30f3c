"use client";

import type { Finding, Remedy, RemedyResult } from "@/lib/features/findings/model/api";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { followBulk } from "../bulk/bulk-tray";
import { usePreview } from "../plans/use-preview";
import { ConfirmDialog, Notice } from "../ui";

export interface RemedyProps {
  finding: Finding;
  remedy: Remedy;
}

/** The finding's own preview may be seconds old, so it counts again, and can be confirmed only then. */
export function RemedyDialog({ finding, remedy }: RemedyProps): ReactNode {
  const params = { id: finding.id, remedy: remedy.id };
  const post = (body: { dryRun?: boolean; plan?: string }): Promise<RemedyResult> =>
    api.post("/findings/:id/remedies/:remedy", { params, body });
  const preview = usePreview(["remedy", params], () => post({ dryRun: true }));
  const { label } = preview.data?.remedy ?? remedy;
  async function confirm(): Promise<RemedyResult> {
    const result = await post({ plan: preview.data?.plan });
    if (result.bulkId) followBulk(result.bulkId);
    return result;
  }
  return (
    <ConfirmDialog
      title={`${label}?`}
      confirmLabel={label}
      destructive={remedy.destructive}
      disabled={!preview.isSuccess}
      onConfirm={confirm}
      success={({ message }) => message}
    >
      {preview.error ? (
        <Notice tone="warn">{preview.error.message}</Notice>
      ) : (
        <p className="font-medium wrap-anywhere">{preview.data?.message ?? remedy.preview}</p>
      )}
      <p className="border-l-2 pl-3 wrap-anywhere text-muted">
        {finding.leftovers?.summary ?? finding.summary}
      </p>
    </ConfirmDialog>
  );
}
