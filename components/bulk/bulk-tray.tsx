"use client";

import { X } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Bulk } from "@/lib/model/api/bulk";
import type { Page } from "@/lib/model/api/common";
import { useLive } from "../api/use-live";
import { Button } from "../ui/button";
import { useDialogShown } from "../ui/dialog";
import { BulkProgress, StopButton } from "./bulk-progress";

/** Bulk actions that run in the background, whoever started them. Each stays with its report until dismissed. */
export function BulkTray(): ReactNode {
  const bulks = useLive<Page<Bulk>>("/bulk", { query: { limit: 20 } }).data?.items ?? [];
  const [followed, setFollowed] = useState<string[]>([]);
  // An action that ends while its dialog is open has been reported there.
  const dialogShown = useDialogShown();
  const unseen = dialogShown
    ? []
    : bulks.filter((bulk) => bulk.state === "running" && !followed.includes(bulk.id));
  if (unseen.length > 0) setFollowed([...followed, ...unseen.map((bulk) => bulk.id)]);

  const shown = bulks.filter((bulk) => followed.includes(bulk.id));
  if (shown.length === 0) return null;
  return (
    <section
      aria-label="Bulk actions"
      className="fixed bottom-3 left-3 z-30 flex w-96 max-w-[calc(100vw-1.5rem)] flex-col gap-2"
    >
      {shown.map((bulk) => (
        <div
          key={bulk.id}
          className="flex items-center justify-between gap-3 rounded-lg border border-edge bg-surface p-3 shadow-lg *:first:grow"
        >
          <BulkProgress bulk={bulk} />
          {bulk.state === "running" ? (
            <StopButton id={bulk.id} size="sm" />
          ) : (
            <Button
              variant="ghost"
              size="sm"
              icon={X}
              aria-label="Dismiss"
              onClick={() => setFollowed(followed.filter((id) => id !== bulk.id))}
            />
          )}
        </div>
      ))}
    </section>
  );
}
