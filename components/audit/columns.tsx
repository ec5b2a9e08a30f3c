import type { AuditEntry } from "@/lib/server/audit/model";
import { Braces } from "lucide-react";
import type { ReactNode } from "react";
import { url } from "../api/url";
import {
  Button,
  Dialog,
  JobLink,
  JsonViewer,
  Link,
  NodeLink,
  Panel,
  QueueLink,
  RuleLink,
  showDialog,
  TaskLink,
  Time,
  type Column,
} from "../ui";
import { WhatItDid } from "./change";
import { actionInWords } from "./wording";

export function auditTarget({
  action,
  target,
  detail,
  before,
  after,
}: Pick<AuditEntry, "action" | "target" | "detail"> &
  Partial<Pick<AuditEntry, "before" | "after">>): ReactNode {
  if (target === null) return null;
  const name = [after?.name, detail.name, before?.name].find((value) => typeof value === "string");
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
      return <Link href={url("/subscriptions", { query: { ids: target } })}>{name ?? `#${target}`}</Link>;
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
  showDialog(
    <Dialog title={`${actionInWords(action)}, by ${actor}`}>
      <WhatItDid entry={entry} whole />
      <Panel flush>
        <JsonViewer label="Detail" value={{ before, after, detail }} />
      </Panel>
    </Dialog>,
  );
}

function hasDetail({ before, after, detail }: AuditEntry): boolean {
  return Object.keys({ ...before, ...after, ...detail }).length > 0;
}

export const AUDIT_COLUMNS: Column<AuditEntry>[] = [
  {
    header: "Action",
    width: 170,
    cell: ({ action }) => (
      <Link href={url("/audit", { query: { action } })} className="font-medium">
        {action}
      </Link>
    ),
  },
  { header: "Target", width: 170, cell: auditTarget },
  {
    header: "By",
    width: 110,
    cell: ({ actor }) => <Link href={url("/audit", { query: { actor } })}>{actor}</Link>,
  },
  {
    header: "What it did",
    minWidth: 260,
    wrap: true,
    phone: "last",
    cell: (entry) => hasDetail(entry) && <WhatItDid entry={entry} />,
  },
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
