import type { ReactNode } from "react";
import { ConfirmDialog, type ConfirmDialogProps } from "../ui";

interface EditDialogProps extends ConfirmDialogProps<string> {
  /** The fields that have been changed. With none, there is nothing to confirm. */
  changed: readonly unknown[];
}

/** A form that changes settings. `onConfirm` saves them, and gives the text of the toast. */
export function EditDialog({ changed, ...dialog }: EditDialogProps): ReactNode {
  return <ConfirmDialog {...dialog} disabled={changed.length === 0} success={(receipt) => receipt} />;
}
