import type { Job } from "@/lib/model/jobs/job";
import { WRITE_TASK } from "@/lib/model/sync";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { RunningTime } from "../transactions/running-time";
import {
  Duration,
  Fact,
  Facts,
  JobLink,
  Link,
  NodeLink,
  Panel,
  ProgressBar,
  QueueLink,
  RelativeTime,
  TaskLink,
} from "../ui";
import { JobSource } from "./job-source";

export function JobFacts({ job }: { job: Job }): ReactNode {
  const last = job.attempts.at(-1);
  const { progress } = job;
  const actor: unknown = job.task === WRITE_TASK && (job.payload as { actor?: unknown } | null)?.actor;
  return (
    <Panel>
      <Facts className="md:flex md:flex-wrap md:gap-x-10">
        <Fact label="Task">
          <TaskLink name={job.task} />
          {job.step && <span className="text-muted">, now as {job.step}</span>}
        </Fact>
        {typeof actor === "string" && <Fact label="Actor">{actor}</Fact>}
        <Fact label="Queue">
          <QueueLink name={job.queue} />
        </Fact>
        {(job.rule ?? job.deliveryId) && (
          <Fact label="Source">
            <JobSource job={job} />
          </Fact>
        )}
        {job.deliveryId && (
          <Fact label="Delivery">
            <Link href={url("/deliveries", { query: { ids: job.deliveryId } })}>#{job.deliveryId}</Link>
          </Fact>
        )}
        {job.rerunOf && (
          <Fact label="Rerun of">
            <JobLink id={job.rerunOf} />
          </Fact>
        )}
        {job.parentId && (
          <Fact label="Parent">
            <JobLink id={job.parentId} />
          </Fact>
        )}
        <Fact label="Priority">{job.priority}</Fact>
        {job.key && <Fact label="Key">{job.key}</Fact>}
        {job.node && (
          <Fact label="Node">
            <NodeLink name={job.node} />
          </Fact>
        )}
        {last && (
          <Fact label={last.finishedAt ? "Last attempt took" : "Running for"}>
            {last.finishedAt ? (
              <Duration ms={Date.parse(last.finishedAt) - Date.parse(last.startedAt)} />
            ) : (
              <RunningTime job={{ ...job, startedAt: last.startedAt }} />
            )}
          </Fact>
        )}
      </Facts>
      {progress && (
        <div className="mt-3 flex flex-col gap-1.5 border-t pt-3">
          <p className="flex flex-wrap gap-x-2 wrap-anywhere">
            <span className="font-medium">
              Progress{progress.percent !== null && ` ${Math.round(progress.percent)}%`}
            </span>
            {progress.message}
            <span className="ml-auto text-muted">
              reported <RelativeTime at={progress.at} />
            </span>
          </p>
          {progress.percent !== null && <ProgressBar label="Progress" percent={progress.percent} />}
        </div>
      )}
    </Panel>
  );
}
