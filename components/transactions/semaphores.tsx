import type { QueuedCaller, Semaphores } from "@/lib/features/sync-rules/model/api";
import { formatDuration } from "@/lib/model/duration";
import { FOREGROUND } from "@/lib/model/sync";
import { formatCount } from "@/lib/model/text/words";
import { Scaling } from "lucide-react";
import type { ReactNode } from "react";
import { useLive } from "../api/use-live";
import { CancelDialog } from "../job/actions/job-dialogs";
import { JobName } from "../job/job-name";
import {
  actionsColumn,
  DataTable,
  DialogButton,
  Elapsed,
  Figure,
  figureColumn,
  Figures,
  None,
  Panel,
  type Column,
} from "../ui";
import { ResizeDialog } from "../workers/resize-dialog";

const COLUMNS: Column<QueuedCaller>[] = [
  { header: "Write", width: 286, cell: (caller) => <JobName job={caller} /> },
  figureColumn("Queued for", 112, ({ since }) => <Elapsed since={since} />),
  { header: "Actor", width: 160, cell: ({ actor }) => actor ?? <None /> },
  { header: "Why it waits", wrap: true, phone: "last", cell: ({ waitingFor }) => waitingFor?.message },
  actionsColumn(90, (caller) => (
    <DialogButton
      size="sm"
      variant="danger"
      aria-label={`Cancel job ${caller.id}`}
      dialog={<CancelDialog job={caller} />}
    >
      Cancel
    </DialogButton>
  )),
];

/** Undefined where there is no sync rule. */
function useSemaphores(): Semaphores | undefined {
  const { data } = useLive("/transactions/semaphores");
  return data && data.syncRules + data.inUse + data.queued > 0 ? data : undefined;
}

export function SemaphoreFigures(): ReactNode {
  const semaphores = useSemaphores();
  if (!semaphores) return null;
  const { total, inUse, queued, maxQueued, queueTimeoutMs } = semaphores;
  return (
    <Figures>
      <Figure
        label="Semaphores in use"
        tone={inUse >= total ? "warn" : undefined}
        note={inUse > total ? `+${inUse - total} from before the resize` : "One to each sync write"}
      >
        {Math.min(inUse, total)} of {total}
      </Figure>
      <Figure
        label="Callers queued"
        tone={queued > 0 && queued >= maxQueued ? "bad" : undefined}
        note={`Up to ${formatCount(maxQueued)}, for ${formatDuration(queueTimeoutMs)}`}
      >
        {formatCount(queued)}
      </Figure>
    </Figures>
  );
}

/** It goes below the running jobs, which then hold still as callers come and go. */
export function QueuedCallersPanel(): ReactNode {
  const semaphores = useSemaphores();
  if (!semaphores) return null;
  const { queued, callers } = semaphores;
  return (
    <Panel
      flush
      title="Queued callers"
      note={
        callers.length < queued
          ? `The first ${callers.length} of ${formatCount(queued)}`
          : String(callers.length)
      }
      actions={
        <DialogButton size="sm" icon={Scaling} dialog={<ResizeDialog name={FOREGROUND} />}>
          Resize semaphores
        </DialogButton>
      }
    >
      <DataTable
        label="Queued callers"
        columns={COLUMNS}
        rows={callers}
        rowId="id"
        empty={<p className="p-3 text-muted">No write is waiting for a semaphore.</p>}
      />
    </Panel>
  );
}
