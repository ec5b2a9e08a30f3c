import type { AuditEntry } from "@/lib/server/audit/model";
import type { ReactNode } from "react";
import { actorUrl, findingUrl, url } from "../api/url";
import {
  detailColumn,
  Dialog,
  figureColumn,
  JobLink,
  JsonViewer,
  Link,
  NodeLink,
  Panel,
  QueueLink,
  RuleLink,
  TaskLink,
  Time,
  type Column,
} from "../ui";
import { AuditChanges } from "./change";
import { actionInWords } from "./wording";

/** `name` is what the target was called, for one that goes by an id. */
export function auditTarget(
  { action, target }: Pick<AuditEntry, "action" | "target">,
  name?: string | null,
): ReactNode {
  if (target === null) return null;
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
      return <Link href={findingUrl(target)}>#{target}</Link>;
    case "message":
      return `Message #${target}`;
    default:
      return <Link href={url("/audit", { query: { target } })}>{target}</Link>;
  }
}

function DetailDialog({ entry }: { entry: AuditEntry }): ReactNode {
  const { action, actor, before, after, detail } = entry;
  return (
    <Dialog title={`${actionInWords(action)}, by ${actor}`}>
      <AuditChanges entry={entry} whole />
      <Panel flush>
        <JsonViewer label="Detail" value={{ before, after, detail }} />
      </Panel>
    </Dialog>
  );
}

function nameIn({ before, after, detail }: AuditEntry): string | undefined {
  return [after?.name, detail.name, before?.name].find((value) => typeof value === "string");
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
  { header: "Target", width: 170, cell: (entry) => auditTarget(entry, nameIn(entry)) },
  {
    header: "By",
    width: 110,
    cell: ({ actor }) => <Link href={actorUrl(actor)}>{actor}</Link>,
  },
  {
    header: "What it did",
    minWidth: 260,
    wrap: true,
    phone: "last",
    cell: (entry) => hasDetail(entry) && <AuditChanges entry={entry} />,
  },
  { ...figureColumn("When", 132, ({ at }) => <Time at={at} />), phone: "unlabelled" },
  detailColumn("detail", (entry) => hasDetail(entry) && <DetailDialog entry={entry} />),
];
