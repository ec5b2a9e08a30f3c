"use client";

import type { Transaction } from "@/lib/features/jobs/model/transactions";
import { formatCount } from "@/lib/model/text/words";
import { Activity } from "lucide-react";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { useLive } from "../api/use-live";
import { JobsPanel } from "../bulk/jobs-panel";
import { RunningActions } from "../job/actions/running-actions";
import { JOB_FILTERS, JobFilters } from "../job/job-filters";
import { JobName } from "../job/job-name";
import {
  actionsColumn,
  Badge,
  EmptyList,
  figureColumn,
  Link,
  NodeLink,
  Page,
  RuleLink,
  TaskLink,
  useFilters,
  type Column,
} from "../ui";
import { CurrentSqlCell } from "./current-sql";
import { RunningTime } from "./running-time";
import { QueuedCallersPanel, SemaphoreFigures } from "./semaphores";

function source({ sync, actor, rule, task }: Transaction): ReactNode {
  if (!sync) return <TaskLink name={task} />;
  return (
    <span title={[actor, rule].filter(Boolean).join(" in ")}>
      {actor ?? <span className="text-muted">No actor</span>}
      {rule && (
        <>
          <span className="text-muted"> in </span>
          <RuleLink name={rule} />
        </>
      )}
    </span>
  );
}

function doing({ sql, progress }: Transaction): ReactNode {
  if (sql) return <CurrentSqlCell sql={sql} />;
  if (!progress) return null;
  return (
    <span className="text-muted max-md:line-clamp-3">
      {[progress.percent !== null && `${Math.round(progress.percent)}%`, progress.message]
        .filter(Boolean)
        .join(" · ")}
    </span>
  );
}

const COLUMNS: Column<Transaction>[] = [
  { header: "Job", minWidth: 200, cell: (job) => <JobName job={job} /> },
  figureColumn("Running for", 112, (job) => <RunningTime job={job} />),
  { header: "Task, or actor and rule", width: 160, phone: "unlabelled", cell: source },
  {
    header: "Node and worker",
    width: 150,
    phone: "unlabelled",
    cell: (job) => (
      <>
        {job.node && <NodeLink name={job.node} />}{" "}
        <span className="whitespace-nowrap text-muted">{job.worker}</span>
      </>
    ),
  },
  { header: "Current SQL or progress", minWidth: 170, phone: "unlabelled", cell: doing },
  actionsColumn(180, (job) =>
    job.stopBy ? (
      <Badge tone="warn" title={`Asked by ${job.stopBy}`}>
        Being killed
      </Badge>
    ) : (
      <RunningActions job={job} />
    ),
  ),
];

export function TransactionsView(): ReactNode {
  const filters = useFilters(JOB_FILTERS);
  const query = useLive("/transactions", { query: { ...filters.values, cursor: filters.cursor } });
  const count = query.data?.items.length;
  const empty = (
    <EmptyList filters={filters} icon={Activity} title="Nothing is running">
      A job shows here once it has run for a quarter of a second. Quicker ones go straight to{" "}
      <Link href={url("/history")}>History</Link>.
    </EmptyList>
  );
  return (
    <Page
      title="Transactions"
      description="Everything that is running on any node, async and sync, longest first."
    >
      <SemaphoreFigures />
      <JobFilters filters={filters} byNode />
      <JobsPanel
        title="Running"
        note={count !== undefined && formatCount(count, Boolean(query.data?.nextCursor))}
        action="kill"
        filter={{ ...filters.values, state: "running" }}
        query={query}
        filters={filters}
        label="Transactions"
        columns={COLUMNS}
        empty={empty}
      />
      <QueuedCallersPanel />
    </Page>
  );
}
