import { Braces } from "lucide-react";
import type { ReactNode } from "react";
import type { AuditEntry } from "@/lib/model/api/audit";
import { url } from "../api/url";
import { Button } from "../ui/button";
import type { Column } from "../ui/data-table";
import { Dialog, showDialog } from "../ui/dialog";
import { JsonViewer } from "../ui/json-viewer";
import { JobLink, Link, NodeLink, QueueLink, RuleLink, TaskLink } from "../ui/link";
import { Panel } from "../ui/panel";
import { Time } from "../ui/time";

export function auditTarget({
  action,
  target,
  detail,
}: Pick<AuditEntry, "action" | "target" | "detail">): ReactNode {
  if (target === null) return null;
  const name = typeof detail.name === "string" ? detail.name : target;
  switch (action.split(".")[0]) {
    case "job":
      return <JobLink id={target} />;
    case "queue":
      return <QueueLink name={target} />;
    case "task":
      return <TaskLink name={target} />;
    case "node":
      return <NodeLink name={target} />;
    case "pool":
      return <Link href={url("/workers", { query: { pool: target } })}>{target}</Link>;
    case "engine":
      return <Link href={url("/queues")}>All queues</Link>;
    case "rule":
      return <RuleLink name={target} />;
    case "subscription":
      return <Link href={url("/subscriptions", { query: { q: name } })}>{name}</Link>;
    case "delivery":
      return <Link href={url("/deliveries", { query: { ids: target } })}>#{target}</Link>;
    default:
      return <Link href={url("/audit", { query: { target } })}>{target}</Link>;
  }
}

function Summary({ detail }: Pick<AuditEntry, "detail">): ReactNode {
  return (
    <div className="truncate">
      {Object.entries(detail).map(([key, value]) => (
        <span key={key} className="mr-3">
          <span className="text-muted">{key}</span>{" "}
          {(typeof value === "string" ? value : JSON.stringify(value)).slice(0, 200)}
        </span>
      ))}
    </div>
  );
}

function showDetail({ action, actor, detail }: AuditEntry): void {
  showDialog(
    <Dialog title={`${action} by ${actor}`}>
      <Panel flush>
        <JsonViewer label="Detail" value={detail} />
      </Panel>
    </Dialog>,
  );
}

const hasDetail = ({ detail }: AuditEntry): boolean => Object.keys(detail).length > 0;

export const AUDIT_COLUMNS: Column<AuditEntry>[] = [
  {
    header: "Action",
    width: 190,
    cell: ({ action }) => (
      <Link href={url("/audit", { query: { action } })} className="font-medium">
        {action}
      </Link>
    ),
  },
  { header: "Target", width: 200, cell: auditTarget },
  {
    header: "By",
    width: 130,
    cell: ({ actor }) => <Link href={url("/audit", { query: { actor } })}>{actor}</Link>,
  },
  { header: "Detail", phone: "last", cell: (entry) => hasDetail(entry) && <Summary detail={entry.detail} /> },
  { header: "When", width: 132, align: "right", phone: "unlabelled", cell: ({ at }) => <Time at={at} /> },
  {
    header: "Whole detail",
    width: 48,
    actions: true,
    cell: (entry) =>
      hasDetail(entry) && (
        <Button
          size="sm"
          variant="ghost"
          icon={Braces}
          aria-label="Show the whole detail"
          onClick={() => showDetail(entry)}
        />
      ),
  },
];
