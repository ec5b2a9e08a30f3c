import type { SwitchedOff } from "@/lib/features/overview/model";
import type { ReactNode } from "react";
import { actorUrl, taskUrl, url } from "../api/url";
import { RuleButton } from "../job/actions/rule-button";
import { PauseButton } from "../queues/pause";
import {
  actionsColumn,
  DataTable,
  Link,
  None,
  Panel,
  sentenceCase,
  Since,
  StateBadge,
  type Column,
} from "../ui";
import { ResumeNodeButton } from "../workers/node-actions";

function urlOf({ kind, name }: SwitchedOff): string {
  if (kind === "node") return url("/workers", { query: { node: name } });
  return kind === "task" ? taskUrl(name) : url(`/${kind}s`, { query: { q: name } });
}

function switchOn({ kind, name }: SwitchedOff): ReactNode {
  if (kind === "queue" || kind === "task") return <PauseButton kind={kind} name={name} paused />;
  if (kind === "node") return <ResumeNodeButton name={name} />;
  if (kind === "rule") return <RuleButton name={name} size="sm" />;
  return null;
}

const COLUMNS: Column<SwitchedOff>[] = [
  {
    header: "Paused or deactivated",
    cell: (item) => (
      <>
        <span className="text-muted">{sentenceCase(item.kind)}</span>{" "}
        <Link href={urlOf(item)} className="font-medium">
          {item.name}
        </Link>
      </>
    ),
  },
  { header: "State", width: 120, phone: "unlabelled", cell: ({ state }) => <StateBadge state={state} /> },
  { header: "By", width: 160, cell: ({ by }) => (by ? <Link href={actorUrl(by)}>{by}</Link> : <None />) },
  { header: "Since", width: 240, cell: ({ since }) => <Since at={since} /> },
  actionsColumn(140, switchOn),
];

export function SwitchedOffPanel({ items }: { items: SwitchedOff[] }): ReactNode {
  if (items.length === 0) return null;
  return (
    <Panel flush>
      <div className="max-h-80 overflow-y-auto">
        <DataTable
          label="Paused or deactivated"
          columns={COLUMNS}
          rows={items}
          rowId={({ kind, name }) => `${kind} ${name}`}
        />
      </div>
    </Panel>
  );
}
