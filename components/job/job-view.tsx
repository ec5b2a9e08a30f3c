"use client";

import type { Finding } from "@/lib/features/findings/model/api";
import type { Job } from "@/lib/model/jobs/job";
import { Hourglass } from "lucide-react";
import { parseAsIndex, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { jobUrl, url } from "../api/url";
import { useLive } from "../api/use-live";
import { FanOutPanels } from "../fan-out/fan-out-panels";
import { RelatedFindings } from "../findings/related-findings";
import { isAboutJob } from "../findings/use-findings";
import { CopyButton, Empty, JsonViewer, Link, MissingPage, Page, Panel, StateBadge } from "../ui";
import { JobActions } from "./actions/job-actions";
import { RuleButton } from "./actions/rule-button";
import { AttemptsPanel } from "./attempts-panel";
import { ErrorPanel } from "./error-panel";
import { JobFacts } from "./job-facts";
import { JobNotices } from "./job-notices";
import { LateFaults } from "./late-faults";
import { LogPanel } from "./log-panel";
import { ProfilePanel } from "./profile/profile-panel";
import { SqlPanel } from "./sql-panel";
import { StackPanel } from "./stack-panel";
import { StepsPanel } from "./steps/steps-panel";

export function JobView({ id }: { id: string }): ReactNode {
  // Its payload, result and logs may be megabytes, and the stream reports a change of any job at all.
  const query = useLive("/jobs/:id", { params: { id }, everyMs: 500 });
  if (query.data) return <JobPage job={query.data} />;
  return (
    <MissingPage noun="job" id={id} query={query}>
      The id is wrong, or the job is older than the retention period. Try a search in{" "}
      <Link href={url("/history")}>History</Link>.
    </MissingPage>
  );
}

/** Whether the finding is about this job's task or rule, or about what the job waits for. */
function concerns(finding: Finding, job: Job): boolean {
  const { kind, subject, evidence } = finding;
  // The other jobs of its task have no part in it, and its remedy would seem to be theirs.
  if (kind === "undo-failed") return evidence.facts.some(({ href }) => href === jobUrl(job.id));
  if (isAboutJob(finding, job) || evidence.code?.jobId === job.id) return true;
  const wait = job.waitingFor;
  if (!wait) return false;
  const named = (type?: string, name?: string): boolean => subject.type === type && subject.name === name;
  return (
    named("queue", job.queue) ||
    named(wait.cause?.kind, wait.cause?.name) ||
    (wait.reason === "pool-full" && kind === "starved-pool") ||
    (wait.reason === "no-node" && kind === "no-node")
  );
}

function JobPage({ job }: { job: Job }): ReactNode {
  const [index, setIndex] = useQueryState("attempt", parseAsIndex);
  const last = job.attempts.at(-1);
  const attempt = job.attempts[index ?? -1] ?? last;
  const running = attempt?.outcome === null;
  // A job can fail with no attempt of its own, as at the end of a chain of rules.
  const error = attempt?.error ?? (attempt === last && job.state === "failed" ? job.error : null);
  const description = (
    <span className="mt-0.5 flex items-center gap-2">
      <StateBadge state={job.state} /> <span className="font-mono text-xs">Job #{job.id}</span>
    </span>
  );
  return (
    <Page
      title={job.name}
      description={description}
      actions={
        <>
          {job.rule && <RuleButton name={job.rule} />}
          <JobActions job={job} />
        </>
      }
    >
      {job.state !== "completed" && <RelatedFindings about={(finding) => concerns(finding, job)} />}
      <JobNotices job={job} />
      <JobFacts job={job} />
      <ProfilePanel jobId={job.id} running={job.state === "running"} />
      {job.hasSteps && <StepsPanel key={`steps ${job.id}`} job={job} />}
      {job.fannedOut && <FanOutPanels key={job.id} job={job} />}
      <div className="grid items-start gap-4 lg:grid-cols-[minmax(0,1fr)_22rem]">
        <div className="flex min-w-0 flex-col gap-4">
          {attempt && <StackPanel jobId={job.id} attempt={attempt} />}
          {running && <SqlPanel jobId={job.id} task={job.step ?? job.task} />}
          {error && <ErrorPanel error={error} />}
          <LateFaults faults={job.lateFaults} />
          {attempt ? (
            <LogPanel key={attempt.startedAt} lines={attempt.logs} running={running} />
          ) : job.fannedOut ? null : (
            <Panel flush>
              <Empty icon={Hourglass} title={job.finishedAt ? "It never ran" : "It has not run yet"}>
                An attempt's stack, error and log show here.
              </Empty>
            </Panel>
          )}
        </div>
        <div className="flex min-w-0 flex-col gap-4">
          <AttemptsPanel
            job={job}
            shown={attempt}
            onShow={(chosen) => void setIndex(chosen === job.attempts.length - 1 ? null : chosen)}
          />
          <JsonPanel title="Payload" value={job.payload} />
          {(job.state === "completed" || job.result !== null) && (
            <JsonPanel title="Result" value={job.result} />
          )}
        </div>
      </div>
    </Page>
  );
}

function JsonPanel({ title, value }: { title: string; value: unknown }): ReactNode {
  return (
    <Panel
      title={title}
      actions={<CopyButton what={title.toLowerCase()} text={() => JSON.stringify(value ?? null, null, 2)} />}
      flush
    >
      <JsonViewer label={`${title} as JSON`} value={value} />
    </Panel>
  );
}
