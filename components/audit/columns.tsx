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
import { changeParts, detailParts } from "./change";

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
    case "finding":
      return <Link href={url("/findings/:id", { params: { id: target } })}>#{target}</Link>;
    default:
      return <Link href={url("/audit", { query: { target } })}>{target}</Link>;
  }
}

function showWhole(entry: AuditEntry): void {
  const { action, actor, before, after, detail } = entry;
  const changes = changeParts(entry);
  showDialog(
    <Dialog title={`${action} by ${actor}`}>
      {changes.length > 0 && <div className="flex flex-col gap-1 wrap-anywhere">{changes}</div>}
      <Panel flush>
        <JsonViewer label="Detail" value={{ before, after, detail }} />
      </Panel>
    </Dialog>,
  );
}

function line(parts: ReactNode[]): ReactNode {
  return parts.length > 0 && <div className="truncate">{parts}</div>;
}

function hasDetail({ before, after, detail }: AuditEntry): boolean {
  return Object.keys({ ...before, ...after, ...detail }).length > 0;
}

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
  { header: "Change", phone: "line", cell: (entry) => line(changeParts(entry)) },
  { header: "Detail", phone: "last", cell: (entry) => line(detailParts(entry)) },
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
          onClick={() => showWhole(entry)}
        />
      ),
  },
];
