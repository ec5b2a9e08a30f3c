"use client";

import type { Change } from "@/lib/model/api/common";
import { formatCount } from "@/lib/model/text/words";
import { Pause, Play } from "lucide-react";
import type { ReactNode } from "react";
import { useAction } from "../api/use-action";
import { useLive } from "../api/use-live";
import { patchControls } from "../controls/patch-controls";
import { Button, ConfirmDialog, formatTime, Loaded, showDialog, StateBadge } from "../ui";

interface Pausable {
  kind: "queue" | "task";
  name: string;
}

export function setPaused({ kind, name }: Pausable, paused: boolean): Promise<unknown> {
  return patchControls(kind, name, { paused });
}

export function PauseDialog({ kind, name }: Pausable): ReactNode {
  const counts = useLive("/jobs/counts", {
    query: { [kind]: name, state: ["ready", "prefetched", "running"] },
  });
  return (
    <ConfirmDialog
      title={`Pause ${kind} ${name}?`}
      confirmLabel={`Pause ${kind}`}
      onConfirm={() => setPaused({ kind, name }, true)}
      success={`Paused ${kind} ${name}`}
    >
      <Loaded query={counts} rows={1}>
        {({ states: { ready, prefetched, running } }) => (
          <p>
            No more of its jobs start on any node until someone resumes it. The {formatCount(running.count)}{" "}
            running will finish; the {formatCount(ready.count + prefetched.count, ready.capped)} that are due,
            and any new ones, will wait.
          </p>
        )}
      </Loaded>
    </ConfirmDialog>
  );
}

export function PauseButton({
  paused,
  size = "sm",
  ...target
}: Pausable & { paused: boolean; size?: "sm" | "md" }): ReactNode {
  const resume = useAction(() => setPaused(target, false), {
    success: `Resumed ${target.kind} ${target.name}`,
  });
  return (
    <Button
      size={size}
      icon={paused ? Play : Pause}
      busy={resume.busy}
      onClick={() => (paused ? resume.run() : showDialog(<PauseDialog {...target} />))}
      className={size === "sm" ? "w-21" : "w-24"}
    >
      {paused ? "Resume" : "Pause"}
    </Button>
  );
}

export function PausedBadge({ change }: { change: Change | null }): ReactNode {
  return (
    <span title={change ? `By ${change.by} at ${formatTime(change.at)}` : undefined} className="ml-2">
      <StateBadge state="paused" />
    </span>
  );
}
