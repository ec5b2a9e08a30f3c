import type { ReactNode } from "react";
import { DialogButton, Notice, Time } from "../ui";
import { ReleaseDialog } from "./release-dialog";
import { useEngineState } from "./use-engine-state";

/** At the top of every page, while no job can start. */
export function EngineBanners(): ReactNode {
  const { held, unwritable } = useEngineState() ?? {};
  if (!held && !unwritable) return null;
  const release = (
    <DialogButton size="sm" needs="viewer" dialog={<ReleaseDialog />}>
      Release…
    </DialogButton>
  );
  return (
    <div className="mb-3 grid gap-2">
      {unwritable && (
        <Notice tone="bad">
          <strong className="font-semibold">{unwritable.reason}</strong> Since <Time at={unwritable.since} />,
          enqueues and actions fail, jobs wait, and these pages may be out of date. Work resumes by itself
          afterwards.
        </Notice>
      )}
      {held && (
        <Notice tone="bad" action={release}>
          <strong className="font-semibold">The engine is held.</strong> {held.reason} It takes enqueues and
          sync writes, but starts no other job or delivery until someone releases it.
        </Notice>
      )}
    </div>
  );
}
