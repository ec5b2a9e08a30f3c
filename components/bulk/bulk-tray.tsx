"use client";

import { X } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import { useLive } from "../api/use-live";
import { Button, createStore, useDialogShown, useStore } from "../ui";
import { BulkProgress, StopButton } from "./bulk-progress";

const followedIds = createStore<string[]>([]);

/** Keeps an action's progress and report in the tray, even if it has ended before the tray saw it run. */
export function followBulk(id: string): void {
  if (!followedIds.get().includes(id)) followedIds.set([...followedIds.get(), id]);
}

/** Bulk actions that run in the background, whoever started them. Each stays with its report until dismissed. */
export function BulkTray(): ReactNode {
  const bulks = useLive("/bulk", { query: { limit: 20 } }).data?.items;
  const followed = useStore(followedIds);
  // An action that ends while its dialog is open has been reported there.
  const dialogShown = useDialogShown();
  useEffect(() => {
    if (dialogShown) return;
    for (const { id, state } of bulks ?? []) if (state === "running") followBulk(id);
  }, [bulks, dialogShown]);

  const shown = bulks?.filter((bulk) => followed.includes(bulk.id)) ?? [];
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
              onClick={() => followedIds.set(followed.filter((id) => id !== bulk.id))}
            />
          )}
        </div>
      ))}
    </section>
  );
}
