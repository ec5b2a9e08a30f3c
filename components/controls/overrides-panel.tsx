import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import type { OverrideView } from "@/lib/model/api/controls";
import { formatControl } from "@/lib/model/controls";
import { url } from "../api/url";
import { causeUrl } from "../job/waiting-reason";
import { Button } from "../ui/button";
import { ConfirmDialog } from "../ui/confirm-dialog";
import { DataTable, type Column } from "../ui/data-table";
import { showDialog } from "../ui/dialog";
import { sentenceCase } from "../ui/format";
import { Link } from "../ui/link";
import { Panel } from "../ui/panel";
import { Elapsed, Time } from "../ui/time";
import { patchControls } from "./patch-controls";

function titleOf({ kind, name, setting }: OverrideView): string {
  return kind === "engine" ? setting : `${setting} of ${kind} ${name}`;
}

function ResetDialog({ item }: { item: OverrideView }): ReactNode {
  const configured = formatControl(item.configured);
  return (
    <ConfirmDialog
      title={`Reset ${titleOf(item)}?`}
      confirmLabel="Reset to the config"
      onConfirm={() => patchControls(item.kind, item.name, { reset: [item.setting] })}
      success={`Reset ${titleOf(item)} to ${configured}`}
    >
      <p>
        It goes from <strong>{formatControl(item.value)}</strong> to <strong>{configured}</strong> on every
        node, and follows the config from then on. No running job is interrupted.
      </p>
    </ConfirmDialog>
  );
}

const COLUMNS: Column<OverrideView>[] = [
  {
    header: "Changed from the config",
    cell: (item) => (
      <>
        {item.kind !== "engine" && <span className="text-muted">{sentenceCase(item.kind)} </span>}
        <Link href={causeUrl(item)} className="font-medium">
          {item.kind === "engine" ? "All queues" : item.name}
        </Link>{" "}
        {item.setting}
      </>
    ),
  },
  {
    header: "Now",
    width: 160,
    cell: ({ value }) => <span className="font-medium">{formatControl(value)}</span>,
  },
  { header: "Config", width: 160, cell: ({ configured }) => formatControl(configured) },
  {
    header: "By",
    width: 160,
    cell: ({ by }) => <Link href={url("/audit", { query: { actor: by } })}>{by}</Link>,
  },
  {
    header: "Since",
    width: 240,
    cell: ({ at }) => (
      <>
        <Time at={at} />{" "}
        <span className="text-muted">
          (<Elapsed since={at} />)
        </span>
      </>
    ),
  },
  {
    header: "Actions",
    width: 140,
    actions: true,
    cell: (item) => (
      <Button
        size="sm"
        icon={Undo2}
        aria-label={`Reset ${titleOf(item)}`}
        onClick={() => showDialog(<ResetDialog item={item} />)}
        className="w-21"
      >
        Reset
      </Button>
    ),
  },
];

export function OverridesPanel({ items }: { items: OverrideView[] }): ReactNode {
  if (items.length === 0) return null;
  return (
    <Panel flush>
      <div className="max-h-80 overflow-y-auto">
        <DataTable
          label="Changed from the config"
          columns={COLUMNS}
          rows={items}
          rowId={titleOf}
          empty={null}
        />
      </div>
    </Panel>
  );
}
