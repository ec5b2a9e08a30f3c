"use client";

import { isWriteName } from "@/lib/model/sync";
import { plural } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import type { Job } from "../../../lib/model/jobs/job";
import { api } from "../../api/client";
import { ConfirmDialog } from "../../ui";
import type { NamedJob } from "../job-name";
import { useStopOptions } from "./use-stop-options";

function killedBelow(count: number | undefined): string {
  return count ? `, and killed ${plural(count, "running child job")}` : "";
}

export function KillDialog({ job: { id, name } }: { job: NamedJob }): ReactNode {
  const { undo, fields } = useStopOptions(id);
  return (
    <ConfirmDialog
      title={`Kill job #${id}?`}
      confirmLabel={undo ? "Kill and undo" : "Kill job"}
      destructive
      onConfirm={() => api.post("/jobs/:id/kill", { params: { id }, body: { undo } })}
      success={({ state, workItems }) =>
        state === "killed"
          ? `Killed job #${id}${killedBelow(workItems)}`
          : `The kill of job #${id} is stored. Its node has not answered yet.`
      }
    >
      <p className="wrap-anywhere">
        <strong>{name}</strong> is ended at once and its database locks are freed. Its stack and log are kept,{" "}
        {isWriteName(name)
          ? "the write is rolled back, and its caller is told."
          : "and it is not retried unless someone reruns it."}
      </p>
      {fields}
    </ConfirmDialog>
  );
}

export function CancelDialog({
  job,
}: {
  job: NamedJob & Partial<Pick<Job, "waitingFor" | "state">>;
}): ReactNode {
  const { id, name, waitingFor, state } = job;
  const { undo, fields } = useStopOptions(id);
  return (
    <ConfirmDialog
      title={`Cancel job #${id}?`}
      confirmLabel={undo ? "Cancel and undo" : "Cancel job"}
      destructive
      onConfirm={() => api.post("/jobs/:id/cancel", { params: { id }, body: { undo } })}
      success={({ state, workItems }) =>
        state === "cancelled"
          ? `Cancelled job #${id}${killedBelow(workItems)}`
          : `Job #${id} will be cancelled when its node gives it back.`
      }
    >
      <p className="wrap-anywhere">
        <strong>{name}</strong>{" "}
        {waitingFor?.reason === "work-items"
          ? "ends with all below it: work items that are waiting are cancelled, and those that are running are killed"
          : state === "parked"
            ? "stops waiting, and will not go on"
            : "will not run"}
        .{" "}
        {isWriteName(name)
          ? "Its caller is told that nothing was written."
          : "It stays in History, from where it can be rerun."}
      </p>
      {fields}
    </ConfirmDialog>
  );
}
