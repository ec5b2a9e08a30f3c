"use client";

import { NUMBER_MARK } from "@/lib/model/jobs/step-pattern";
import { Ban, OctagonX, RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { formatCount } from "../../lib/model/text/words";
import { type BulkRequest, type JobAction } from "../../lib/server/bulk/model/api";
import {
  Button,
  DialogButton,
  PagedTable,
  Panel,
  sentenceCase,
  useSelection,
  type PagedTableProps,
} from "../ui";
import { BulkDialog } from "./bulk-dialog";

const ICONS = { kill: OctagonX, cancel: Ban, rerun: RotateCw } satisfies Record<JobAction, unknown>;

interface JobsPanelProps<Row> extends Omit<PagedTableProps<Row>, "selection">, Pick<BulkRequest, "filter"> {
  title: string;
  note: ReactNode;
  action: JobAction;
}

/** A page of jobs, with a button that acts on the ticked rows, or with none ticked, on all that match `filter`. */
export function JobsPanel<Row extends { id: string }>({
  title,
  note,
  action,
  filter,
  ...table
}: JobsPanelProps<Row>): ReactNode {
  const selection = useSelection();
  const { ids, clear } = selection;
  const count = ids.length;
  const step =
    typeof filter.step === "string" && !filter.step.includes(NUMBER_MARK) ? filter.step : undefined;
  const actions = (
    <>
      {count > 0 && (
        <>
          <span className="text-xs text-muted max-md:hidden">Rows hold still while selected</span>
          <Button size="sm" variant="ghost" onClick={clear}>
            Clear selection
          </Button>
        </>
      )}
      <DialogButton
        size="sm"
        variant={action === "rerun" ? "default" : "danger"}
        icon={ICONS[action]}
        disabled={!table.query.data?.items.length && !count}
        dialog={
          <BulkDialog
            target="jobs"
            action={action}
            filter={count ? { ids } : filter}
            step={step}
            onStarted={clear}
          />
        }
      >
        {sentenceCase(action)} {count ? `${formatCount(count)} selected` : "all that match"}
      </DialogButton>
    </>
  );
  return (
    <Panel title={title} note={note} actions={actions} flush>
      <PagedTable {...table} selection={selection} />
    </Panel>
  );
}
