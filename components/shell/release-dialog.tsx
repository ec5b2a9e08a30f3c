"use client";

import type { ReleaseReceipt } from "@/lib/features/hold/model";
import { messageOf } from "@/lib/model/errors";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { useLive } from "../api/use-live";
import { ConfirmDialog, Loaded, Notice } from "../ui";

export function ReleaseDialog(): ReactNode {
  const preview = useLive("/engine/release");
  const environment = preview.data?.environment.after ?? undefined;
  // The server's sentences also go to terminals, so they quote an environment's name with straight marks.
  const curlQuotes = (text: string): string => text.replaceAll(/"([^"]*)"/g, "“$1”");
  const release = (): Promise<ReleaseReceipt> =>
    api.post("/engine/release", { body: { environment } }).catch((cause: unknown) => {
      throw new Error(curlQuotes(messageOf(cause)), { cause });
    });
  return (
    <ConfirmDialog
      title={environment ? `Release the engine as “${environment}”?` : "Release the engine?"}
      confirmLabel="Release the engine"
      destructive
      disabled={!preview.data?.held}
      onConfirm={release}
      success={({ message }) => curlQuotes(message)}
    >
      <Loaded query={preview} rows={4}>
        {({ held, effects }) =>
          held ? (
            <>
              <p>{curlQuotes(held.reason)}</p>
              <ul className="grid list-disc gap-1 pl-5 wrap-anywhere">
                {effects.map((effect) => (
                  <li key={effect}>{curlQuotes(effect)}</li>
                ))}
              </ul>
              <Notice tone="warn">
                If this is a copy for testing, first pause or delete the subscriptions, cancel the jobs and
                remove the alert channels that would reach real people.
              </Notice>
            </>
          ) : (
            <Notice>The engine is no longer held.</Notice>
          )
        }
      </Loaded>
    </ConfirmDialog>
  );
}
