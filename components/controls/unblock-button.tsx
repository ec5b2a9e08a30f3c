import type { WaitingFor } from "@/lib/model/jobs/job";
import { Gauge, Layers, Scaling, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { PauseButton } from "../queues/pause";
import { PrefetchDialog } from "../queues/prefetch-dialog";
import { DialogButton } from "../ui";
import { ResizeDialog } from "../workers/resize-dialog";
import { LimitsDialog, MaxRunningDialog } from "./limits-dialog";

/** Changes the setting that holds a job, on the spot. Renders nothing where no setting would help. */
export function UnblockButton({ wait: { reason, cause } }: { wait: WaitingFor }): ReactNode {
  if (!cause || reason === "no-node") return null;
  const { kind, name } = cause;
  const opens = (label: string, icon: LucideIcon, dialog: ReactNode): ReactNode => (
    <DialogButton size="sm" icon={icon} dialog={dialog}>
      {label}
    </DialogButton>
  );
  if (kind === "engine") return opens("Change limit", Gauge, <MaxRunningDialog />);
  if (kind === "pool") return opens("Resize pool", Scaling, <ResizeDialog name={name} />);
  if (kind !== "queue" && kind !== "task") return null;
  if (reason === "paused") return <PauseButton kind={kind} name={name} paused />;
  if (reason === "prefetched") return opens("Set prefetch", Layers, <PrefetchDialog name={name} />);
  return opens("Change limit", Gauge, <LimitsDialog kind={kind} name={name} />);
}
