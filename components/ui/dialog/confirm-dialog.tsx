"use client";

import { messageOf } from "@/lib/model/errors";
import type { Role } from "@/lib/server/access/model/session";
import type { ReactNode } from "react";
import { useAction } from "../../api/use-action";
import { useRefusal } from "../../api/use-session";
import { Button } from "../button";
import { Notice } from "../notice";
import { closeDialog, Dialog } from "./dialog";

export interface ConfirmDialogProps<T> {
  title: ReactNode;
  /** Says what will be touched: "Kill 8 jobs". */
  confirmLabel: string;
  destructive?: boolean;
  /** While the preview loads, or when it finds nothing to do. */
  disabled?: boolean;
  /** Runs once, however often the button is pressed. If it throws, the dialog stays and shows why. */
  onConfirm: () => Promise<T>;
  /** The toast that follows. */
  success?: ReactNode | ((reply: T) => ReactNode);
  onClose?: () => void;
  /** In place of closing, once it has succeeded. */
  onDone?: (reply: T) => void;
  /** The least role that may confirm; any other sees the preview and the reason. */
  needs?: Role;
  wide?: boolean;
  /** The preview, or the fields of a form. */
  children: ReactNode;
}

export function ConfirmDialog<T>({
  title,
  confirmLabel,
  destructive,
  disabled,
  onConfirm,
  success,
  onClose = closeDialog,
  onDone = onClose,
  needs = "analyst",
  wide,
  children,
}: ConfirmDialogProps<T>): ReactNode {
  const action = useAction(onConfirm, { success, onSuccess: onDone, quietErrors: true });
  const refusal = useRefusal(needs);
  const footer = (
    <>
      <Button onClick={onClose}>Back</Button>
      <Button
        type="submit"
        variant={destructive ? "destructive" : "primary"}
        disabled={disabled}
        needs={needs}
        busy={action.busy}
      >
        {confirmLabel}
      </Button>
    </>
  );
  return (
    <Dialog title={title} footer={footer} wide={wide} onClose={onClose} onSubmit={() => action.run()}>
      {children}
      {refusal && <Notice>{refusal}</Notice>}
      {action.error && <Notice tone="bad">{messageOf(action.error)}</Notice>}
    </Dialog>
  );
}
