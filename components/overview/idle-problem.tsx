import type { ReactNode } from "react";
import type { IdleBacklog } from "@/lib/model/api/overview";
import { formatDuration } from "@/lib/model/duration";
import { url } from "../api/url";
import { CureButton } from "../controls/cure-button";
import { ButtonLink } from "../ui/button";
import { formatCount, plural } from "../ui/format";
import { Problem } from "./problem";

export function describeIdle({ count, capped, queue, idleWorkers }: IdleBacklog): string {
  const jobs = `${formatCount(count, capped)} ${count === 1 ? "job waits" : "jobs wait"}`;
  return `${jobs} in queue ${queue} while ${plural(idleWorkers, "worker is", "workers are")} idle`;
}

export function IdleProblem({ backlog }: { backlog: IdleBacklog }): ReactNode {
  const actions = (
    <>
      <CureButton wait={backlog} size="md" />
      {backlog.reason === "prefetched" ? (
        <ButtonLink href={url("/workers", { query: { pool: backlog.pool } })}>See the workers</ButtonLink>
      ) : (
        <ButtonLink href={url("/queues", { query: { q: backlog.queue } })}>See the queue</ButtonLink>
      )}
    </>
  );
  return (
    <Problem tone="warn" title={describeIdle(backlog)} actions={actions}>
      {backlog.message}. The oldest has waited for {formatDuration(backlog.oldestAgeMs)}.
    </Problem>
  );
}
