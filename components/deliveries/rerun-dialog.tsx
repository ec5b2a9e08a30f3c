"use client";

import type { BulkRerunOptions } from "@/lib/features/subscriptions/model/deliveries";
import { useState, type ReactNode } from "react";
import { BulkDialog, type BulkDialogProps } from "../bulk/bulk-dialog";
import { Checkbox } from "../ui";

/** Previews, starts and follows a rerun of the deliveries that match `filter`. */
export function RerunDialog(props: Pick<BulkDialogProps, "filter" | "onStarted">): ReactNode {
  const [options, setOptions] = useState<BulkRerunOptions>({ latestOnly: false, render: false });
  return (
    <BulkDialog {...props} target="deliveries" action="rerun" options={options}>
      <Checkbox
        label="Only each subscription's latest failure"
        hint="For reports where the newest makes the earlier ones needless."
        checked={options.latestOnly}
        onChange={(event) => setOptions({ ...options, latestOnly: event.target.checked })}
      />
      <Checkbox
        label="Render the reports again"
        hint="Runs the task again and sends the new report to every recipient."
        checked={options.render}
        onChange={(event) => setOptions({ ...options, render: event.target.checked })}
      />
    </BulkDialog>
  );
}
