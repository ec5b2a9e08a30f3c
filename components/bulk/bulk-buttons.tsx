"use client";

import { formatCount } from "@/lib/model/text/words";
import type { JobAction } from "@/lib/server/bulk/model/api";
import { Ban, OctagonX, RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { Button, sentenceCase, showDialog, type Selection } from "../ui";
import { BulkDialog, type BulkDialogProps } from "./bulk-dialog";

const ICONS = { kill: OctagonX, cancel: Ban, rerun: RotateCw } satisfies Record<JobAction, unknown>;

interface BulkButtonsProps extends Omit<BulkDialogProps, "onStarted"> {
  action: JobAction;
  selection: Selection;
  /** When the list is empty. */
  disabled?: boolean;
}

/** For a table panel's `actions`: acts on the ticked rows, or with none ticked, on all that match `filter`. */
export function BulkButtons({ selection, disabled, ...props }: BulkButtonsProps): ReactNode {
  const { action } = props;
  const count = selection.ids.length;
  const open = (): void =>
    showDialog(
      <BulkDialog
        {...props}
        filter={count ? { ids: selection.ids } : props.filter}
        onStarted={selection.clear}
      />,
    );
  return (
    <>
      {count > 0 && (
        <>
          <span className="text-xs text-muted max-md:hidden">Rows hold still while selected</span>
          <Button size="sm" variant="ghost" onClick={selection.clear}>
            Clear selection
          </Button>
        </>
      )}
      <Button
        size="sm"
        variant={action === "rerun" ? "default" : "danger"}
        icon={ICONS[action]}
        disabled={disabled && !count}
        onClick={open}
      >
        {sentenceCase(action)} {count ? `${formatCount(count)} selected` : "all that match"}
      </Button>
    </>
  );
}
