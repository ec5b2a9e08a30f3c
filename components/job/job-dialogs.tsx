"use client";

import { useRouter } from "next/navigation";
import { useState, type ReactNode } from "react";
import type { JobId, JobStateReply } from "@/lib/model/api/jobs";
import type { WaitingFor } from "@/lib/model/job";
import { isWriteName } from "@/lib/model/sync";
import { api } from "../api/client";
import { jobUrl } from "../api/url";
import { ConfirmDialog } from "../ui/confirm-dialog";
import { Field, Input } from "../ui/field";
import { JobLink } from "../ui/link";

interface JobProps {
  job: { id: string; name: string };
}

export function KillDialog({ job: { id, name } }: JobProps): ReactNode {
  return (
    <ConfirmDialog
      title={`Kill job #${id}?`}
      confirmLabel="Kill job"
      destructive
      onConfirm={() => api.post<JobStateReply>("/jobs/:id/kill", { params: { id } })}
      success={({ state }) =>
        state === "killed"
          ? `Killed job #${id}`
          : `The kill of job #${id} is stored. Its node has not answered yet.`
      }
    >
      <p className="wrap-anywhere">
        <strong>{name}</strong> is ended at once and its database locks are freed. Its stack and log are kept,{" "}
        {isWriteName(name)
          ? "the write is rolled back, and its caller is told."
          : "and it is not retried unless someone reruns it."}
      </p>
    </ConfirmDialog>
  );
}

export function CancelDialog({
  job: { id, name, waitingFor },
}: {
  job: JobProps["job"] & { waitingFor?: WaitingFor | null };
}): ReactNode {
  return (
    <ConfirmDialog
      title={`Cancel job #${id}?`}
      confirmLabel="Cancel job"
      destructive
      onConfirm={() => api.post<JobStateReply>("/jobs/:id/cancel", { params: { id } })}
      success={({ state }) =>
        state === "cancelled"
          ? `Cancelled job #${id}`
          : `Job #${id} will be cancelled when its node gives it back.`
      }
    >
      <p className="wrap-anywhere">
        <strong>{name}</strong>{" "}
        {waitingFor?.reason === "work-items"
          ? "ends with all below it: work items that are waiting are cancelled, and those that are running are killed"
          : "will not run"}
        .{" "}
        {isWriteName(name)
          ? "Its caller is told that nothing was written."
          : "It stays in History, from where it can be rerun."}
      </p>
    </ConfirmDialog>
  );
}

/** With `follow`, goes to the new job. */
export function RerunDialog({ job: { id, name }, follow }: JobProps & { follow?: boolean }): ReactNode {
  const router = useRouter();
  async function rerun(): Promise<JobId> {
    const next = await api.post<JobId>("/jobs/:id/rerun", { params: { id } });
    if (follow) router.push(jobUrl(next.id));
    return next;
  }
  return (
    <ConfirmDialog
      title={`Rerun job #${id}?`}
      confirmLabel="Rerun job"
      onConfirm={rerun}
      success={(next) => (
        <>
          Rerunning as job <JobLink id={next.id} />
        </>
      )}
    >
      <p className="wrap-anywhere">
        <strong>{name}</strong> runs again as a new job with the same payload, and repeats any side effects
        that it had. This job and its evidence stay as they are.
      </p>
    </ConfirmDialog>
  );
}

export function PriorityDialog({ job }: { job: { id: string; priority: number } }): ReactNode {
  const { id } = job;
  const [priority, setPriority] = useState(String(job.priority));
  return (
    <ConfirmDialog
      title={`Priority of job #${id}`}
      confirmLabel="Set priority"
      onConfirm={() => api.patch("/jobs/:id", { params: { id }, body: { priority: Number(priority) } })}
      success={`Job #${id} has priority ${priority}`}
    >
      <Field label="Priority" hint="Lower runs first. It may be negative.">
        <Input
          type="number"
          required
          value={priority}
          onChange={(event) => setPriority(event.target.value)}
          className="w-32"
        />
      </Field>
    </ConfirmDialog>
  );
}
