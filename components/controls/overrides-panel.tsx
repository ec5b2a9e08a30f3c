import type { OverrideView } from "@/lib/features/queues/model/controls";
import type { Expected } from "@/lib/model/api/expected";
import { formatControl, type Control } from "@/lib/model/config/controls";
import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { actorUrl, url } from "../api/url";
import { useExpectation } from "../api/use-edit";
import { causeUrl } from "../job/waiting-reason";
import {
  actionsColumn,
  ConfirmDialog,
  DataTable,
  DialogButton,
  Link,
  Panel,
  sentenceCase,
  Since,
  type Column,
} from "../ui";
import { patchControls } from "./patch-controls";

function titleOf({ kind, name, setting }: OverrideView): string {
  return kind === "engine" || kind === "events" ? setting : `${setting} of ${kind} ${name}`;
}

function reset({ kind, name, setting }: OverrideView, expected: Expected): Promise<unknown> {
  if (kind === "events") return api.patch("/events/settings", { body: { [setting]: null, expected } });
  return patchControls(kind, name, { reset: [setting as Control], expected });
}

function Owner({ kind, name }: OverrideView): ReactNode {
  if (kind === "events")
    return (
      <Link href={url("/events")} className="font-medium">
        Event buffers
      </Link>
    );
  return (
    <>
      {kind !== "engine" && <span className="text-muted">{sentenceCase(kind)} </span>}
      <Link href={causeUrl({ kind, name })} className="font-medium">
        {kind === "engine" ? "All queues" : name}
      </Link>
    </>
  );
}

function ResetDialog({ item }: { item: OverrideView }): ReactNode {
  const configured = formatControl(item.configured, item.setting);
  const edit = useExpectation<Record<string, OverrideView["value"]>>({ [item.setting]: item.value });
  const present = formatControl(edit.expected[item.setting] ?? null, item.setting);
  return (
    <ConfirmDialog
      title={`Reset ${titleOf(item)}?`}
      confirmLabel="Reset to the config"
      onConfirm={() => edit.save((expected) => reset(item, expected))}
      success={`Reset ${titleOf(item)} from ${present} to ${configured}`}
    >
      <p>
        It goes from <strong>{present}</strong> to <strong>{configured}</strong> on every node, and follows
        the config from then on. No running job is interrupted.
      </p>
    </ConfirmDialog>
  );
}

const COLUMNS: Column<OverrideView>[] = [
  {
    header: "Changed from the config",
    minWidth: 240,
    wrap: true,
    cell: (item) => (
      <>
        <Owner {...item} /> {item.setting}
      </>
    ),
  },
  {
    header: "Now",
    width: 130,
    cell: ({ value, setting }) => <span className="font-medium">{formatControl(value, setting)}</span>,
  },
  { header: "Config", width: 130, cell: ({ configured, setting }) => formatControl(configured, setting) },
  { header: "By", width: 130, cell: ({ by }) => <Link href={actorUrl(by)}>{by}</Link> },
  { header: "Since", width: 200, cell: ({ at }) => <Since at={at} /> },
  actionsColumn(108, (item) => (
    <DialogButton
      size="sm"
      icon={Undo2}
      aria-label={`Reset ${titleOf(item)}`}
      dialog={<ResetDialog item={item} />}
      className="w-21"
    >
      Reset
    </DialogButton>
  )),
];

export function OverridesPanel({ items }: { items: OverrideView[] | undefined }): ReactNode {
  if (!items?.length) return null;
  return (
    <Panel flush>
      <div className="md:max-h-80 md:overflow-y-auto">
        <DataTable label="Changed from the config" columns={COLUMNS} rows={items} rowId={titleOf} />
      </div>
    </Panel>
  );
}
