import { CircleCheck, Code as CodeIcon, Scaling } from "lucide-react";
import type { ReactNode } from "react";
import type { Count } from "@/lib/model/api/common";
import type { FullPool, Overview } from "@/lib/model/api/overview";
import { formatDuration } from "@/lib/model/duration";
import { jobUrl, url } from "../api/url";
import { Button, ButtonLink } from "../ui/button";
import { showDialog } from "../ui/dialog";
import { formatCount, plural } from "../ui/format";
import { NodeLink } from "../ui/link";
import { Code } from "../ui/notice";
import { Time } from "../ui/time";
import { ResizeDialog } from "../workers/resize-dialog";
import { IdleProblem } from "./idle-problem";
import { Problem } from "./problem";
import { StuckProblem } from "./stuck-problem";

const HOUR_MS = 3_600_000;

/** The failures that `failedJobs` counts. The start is rounded, so that the link holds still. */
export function failedJobsUrl(now: string): string {
  const from = new Date(Math.floor((Date.parse(now) - HOUR_MS) / 60_000) * 60_000);
  return url("/history", { query: { state: "failed", rerun: false, from } });
}

function counted({ count, capped }: Count, one: string, many: string): string {
  return `${formatCount(count, capped)} ${count === 1 ? one : many}`;
}

function FullPoolProblem({ pool, explained }: { pool: FullPool; explained: boolean }): ReactNode {
  const [top] = pool.holders;
  const actions = (
    <>
      {top && !explained && (
        <ButtonLink variant="primary" icon={CodeIcon} href={jobUrl(top.jobId)}>
          Show the line
        </ButtonLink>
      )}
      <Button icon={Scaling} onClick={() => showDialog(<ResizeDialog name={pool.pool} />)}>
        Resize pool
      </Button>
    </>
  );
  const holders = pool.holders
    .slice(0, 3)
    .map(({ rule, task, workers }) => `${rule ? `rule ${rule}` : `task ${task}`} holds ${workers}`);
  return (
    <Problem
      tone="warn"
      title={`Pool ${pool.pool} is full: ${plural(pool.waiting, "job waits", "jobs wait")}, the oldest for ${formatDuration(pool.oldestAgeMs)}`}
      actions={actions}
    >
      {top
        ? `Of its ${plural(pool.workers, "worker")}, ${holders.join(", ")}.`
        : `It has ${plural(pool.workers, "worker")}.`}
    </Problem>
  );
}

/** The gravest first. */
function listProblems(overview: Overview): ReactNode[] {
  const { stuck, nodes, failedJobs, failedDeliveries, missedDeliveries } = overview;
  const see = (label: string, href: string): ReactNode => <ButtonLink href={href}>{label}</ButtonLink>;
  return [
    nodes === 0 && (
      <Problem key="no-node" tone="bad" title="No node is running, so no job can start">
        Start one with <Code>signalbox worker</Code>. Waiting jobs are safe in the database.
      </Problem>
    ),
    ...overview.startErrors.map(({ node, pool, message }) => (
      <Problem
        key={`start ${node} ${pool}`}
        tone="bad"
        title={
          <>
            The workers of pool {pool} fail to start on <NodeLink name={node} />
          </>
        }
      >
        {message}
      </Problem>
    )),
    ...stuck.map((group) => (
      <StuckProblem
        key={`stuck ${group.task} ${group.rule}`}
        group={group}
        stuckAfterMs={overview.stuckAfterMs}
      />
    )),
    ...overview.idleBacklogs.map((backlog) => (
      <IdleProblem
        key={`idle ${backlog.pool} ${backlog.queue} ${backlog.reason} ${backlog.cause?.name}`}
        backlog={backlog}
      />
    )),
    ...overview.fullPools.map((pool) => {
      const [top] = pool.holders;
      return (
        <FullPoolProblem
          key={`full ${pool.pool}`}
          pool={pool}
          explained={stuck.some(({ task, rule }) => task === top?.task && rule === top.rule)}
        />
      );
    }),
    ...(nodes === 0 ? [] : overview.unserved).map(({ task, queue, waiting, oldestAgeMs }) => (
      <Problem
        key={`unserved ${task} ${queue}`}
        tone="warn"
        title={`No running node can take task ${task} in queue ${queue}`}
        actions={see("See the triggers", url("/triggers", { query: { task, queue } }))}
      >
        {plural(waiting, "job waits", "jobs wait")}, the oldest for {formatDuration(oldestAgeMs)}. Deploy a
        node whose config has both, or cancel the jobs.
      </Problem>
    )),
    ...overview.lostNodes.map(({ name, host, since }) => (
      <Problem
        key={`lost ${name} ${since}`}
        tone="warn"
        title={
          <>
            Node <NodeLink name={name} /> was lost at <Time at={since} />
          </>
        }
      >
        It stopped renewing its lease. Its jobs go to other nodes; check the host {host}.
      </Problem>
    )),
    failedDeliveries.count > 0 && (
      <Problem
        key="failed-deliveries"
        tone="warn"
        title={`${counted(failedDeliveries, "delivery", "deliveries")} failed`}
        actions={see("See causes and rerun", url("/deliveries", { query: { state: "failed" } }))}
      >
        Due in the last 7 days, and not delivered since.
      </Problem>
    ),
    missedDeliveries.count > 0 && (
      <Problem
        key="missed-deliveries"
        tone="warn"
        title={`${counted(missedDeliveries, "delivery was", "deliveries were")} missed`}
        actions={see("See them and rerun", url("/deliveries", { query: { state: "missed" } }))}
      >
        Due in the last 7 days, and never run.
      </Problem>
    ),
    failedJobs.count > 0 && (
      <Problem
        key="failed-jobs"
        tone="warn"
        title={`${counted(failedJobs, "job", "jobs")} failed in the last hour`}
        actions={see("See errors and rerun", failedJobsUrl(overview.now))}
      >
        No retry is left, and nobody has rerun {failedJobs.count === 1 ? "it" : "them"}.
      </Problem>
    ),
  ].filter(Boolean);
}

export function Problems({ overview }: { overview: Overview }): ReactNode {
  const problems = listProblems(overview);
  const off = overview.switchedOff.length > 0;
  return (
    <section aria-label="Problems" className="rounded-lg border bg-surface">
      {problems.length > 0 ? (
        <ul className="divide-y">{problems}</ul>
      ) : (
        <div className="flex gap-3 px-3 py-2.5">
          <CircleCheck aria-hidden className="mt-1 size-7 shrink-0 rounded-md bg-ok-soft p-1.5 text-ok" />
          <div>
            <p className="font-semibold">{off ? "All clear, but for what is switched off" : "All clear"}</p>
            <p className="text-muted">
              {plural(overview.nodes, "node is", "nodes are")} up. Nothing is stuck, and no recent failure is
              open.
            </p>
          </div>
        </div>
      )}
    </section>
  );
}
