import { UNDO_TASK } from "@/lib/features/steps/model/step";
import type { Job } from "@/lib/model/jobs/job";
import { WRITE_TASK } from "@/lib/model/sync";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { RunningTime } from "../transactions/running-time";
import {
  Fact,
  Facts,
  JobLink,
  Link,
  NodeLink,
  Panel,
  ProgressBar,
  QueueLink,
  RelativeTime,
  ReleaseName,
  TaskLink,
  TimeTaken,
} from "../ui";
import { JobSource } from "./job-source";
import { JobTags } from "./job-tags";

export function JobFacts({ job }: { job: Job }): ReactNode {
  const last = job.attempts.at(-1);
  const { progress } = job;
  const actor: unknown = job.task === WRITE_TASK && (job.payload as { actor?: unknown } | null)?.actor;
  return (
    <Panel>
      <Facts className="md:flex md:flex-wrap md:gap-x-10">
        <Fact label="Task">
          <TaskLink name={job.task} />
          {job.step && (
            <span className="text-muted">
              , now as <TaskLink name={job.step} />
            </span>
          )}
        </Fact>
        {typeof actor === "string" && <Fact label="Actor">{actor}</Fact>}
        <Fact label="Queue">
          <QueueLink name={job.queue} />
        </Fact>
        <Fact label="Source">{(job.rule ?? job.deliveryId) && <JobSource job={job} />}</Fact>
        <Fact label="Delivery">
          {job.deliveryId && (
            <Link href={url("/deliveries", { query: { ids: job.deliveryId } })}>#{job.deliveryId}</Link>
          )}
        </Fact>
        <Fact label="Rerun of">{job.rerunOf && <JobLink id={job.rerunOf} />}</Fact>
        <Fact label={job.task === UNDO_TASK ? "Undo of" : "Parent"}>
          {job.parentId && <JobLink id={job.parentId} />}
        </Fact>
        <Fact label="Priority">{job.priority}</Fact>
        <Fact label="Key">{job.key || null}</Fact>
        <Fact label="Tags">{Object.keys(job.tags).length > 0 && <JobTags job={job} />}</Fact>
        <Fact label="Node">{job.node && <NodeLink name={job.node} />}</Fact>
        <Fact label="Release">{last?.release && <ReleaseName release={last.release} />}</Fact>
        {last && (
          <Fact label={last.finishedAt ? "Last attempt took" : "Running for"}>
            {last.finishedAt ? (
              <TimeTaken from={last.startedAt} to={last.finishedAt} />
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
