"use client";

import type { FanOutView } from "@/lib/features/fan-out/model";
import { plural } from "@/lib/model/text/words";
import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import { useOpenJob } from "../job/actions/use-open-job";
import { Checkbox, ConfirmDialog, JobLink, Notice } from "../ui";
import { useFanOut } from "./use-fan-out";

export function RerunTargetsDialog({ id, fan: opened }: { id: string; fan: FanOutView }): ReactNode {
  const fan = useFanOut(id).data ?? opened;
  const openJob = useOpenJob();
  const [cancelled, setCancelled] = useState(fan.cancelled > 0);
  const failed = fan.failed - fan.rerun;
  const targets = plural(failed + (cancelled ? fan.cancelled : 0), "target");
  return (
    <ConfirmDialog
      title={`Rerun ${targets} of job #${id}?`}
      confirmLabel={`Rerun ${targets}`}
      disabled={fan.rerunJobId !== null}
      onConfirm={() =>
        api.post("/jobs/:id/rerun-failed", { params: { id }, body: { cancelled } }).then(openJob)
      }
      success={(next) => (
        <>
          Rerunning {targets} as job <JobLink id={next.id} />
        </>
      )}
    >
      <p>
        Each resumes at the stage where it stopped, with the result of the stage before. Stages that have
        passed do not run again.
        {fan.onSettled && ` Then ${fan.onSettled} runs again, for these targets alone.`}
      </p>
      {failed > 0 && fan.cancelled > 0 && (
        <Checkbox
          label={`Also the ${plural(fan.cancelled, "cancelled target")}`}
          checked={cancelled}
          onChange={(event) => setCancelled(event.target.checked)}
        />
      )}
      {fan.rerunJobId && (
        <Notice>
          They have been rerun already, as job <JobLink id={fan.rerunJobId} />.
        </Notice>
      )}
    </ConfirmDialog>
  );
}
