"use client";

import clsx from "clsx";
import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { Fragment, useEffect, useState, type ReactNode } from "react";
import { Button } from "../button";
import { createStore, useStore } from "../store";
import { DialogBody } from "./dialog-body";
import { DialogFooter } from "./dialog-footer";
import { returnFocus, trackFocus } from "./return-focus";
import { DiscardQuestion, useUnsavedWork } from "./unsaved-work";

const shown = createStore<{ id: number; dialog: ReactNode } | null>(null);
let lastId = 0;

/** Shows a dialog at the top of the app, where it outlives the live row whose button opened it. */
export function showDialog(dialog: ReactNode): void {
  shown.set({ id: ++lastId, dialog });
}

export function closeDialog(): void {
  shown.set(null);
}

export function useDialogShown(): boolean {
  return useStore(shown) !== null;
}

export function DialogHost(): ReactNode {
  const current = useStore(shown);
  useEffect(() => trackFocus(), []);
  return current && <Fragment key={current.id}>{current.dialog}</Fragment>;
}

interface ModalProps {
  /** Called at Escape, or a click outside. */
  onDismiss?: (by: "escape" | "click") => void;
  wide?: boolean;
  children: ReactNode;
}

/** A dialog's frame and focus handling, without its heading. It is open for as long as it is rendered. */
export function Modal({ onDismiss = closeDialog, wide, children }: ModalProps): ReactNode {
  return (
    <Radix.Root open>
      <Radix.Portal>
        <Radix.Overlay
          // A press on the overlay would take the focus out of the dialog.
          onMouseDown={(event) => event.target === event.currentTarget && event.preventDefault()}
          className="fixed inset-0 z-50 flex flex-col items-center bg-scrim p-3 md:pt-[clamp(0.75rem,25vh-9rem,10vh)]"
        >
          <Radix.Content
            aria-describedby={undefined}
            onEscapeKeyDown={() => onDismiss("escape")}
            onPointerDownOutside={() => onDismiss("click")}
            onCloseAutoFocus={(event) => {
              event.preventDefault();
              returnFocus();
            }}
            className={clsx(
              "relative flex min-h-0 w-full flex-col overflow-clip rounded-xl border border-edge bg-surface shadow-2xl outline-none",
              wide ? "max-w-3xl" : "max-w-lg",
            )}
          >
            {children}
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

export interface DialogProps {
  title: ReactNode;
  /** Buttons, which stay in sight while the body scrolls. One with `type="submit"` calls `onSubmit`, as Enter in a field does. */
  footer?: ReactNode;
  onSubmit?: () => void;
  /** Needed only by a dialog that is rendered in place, and not through `showDialog`. */
  onClose?: () => void;
  /** It shows a secret that cannot be shown again. */
  shownOnce?: boolean;
  wide?: boolean;
  /** An alert that comes last stays in sight above the buttons. */
  children: ReactNode;
}

/** Once a field of its form has changed, or with `shownOnce`, Escape, a click outside and the browser's Back ask first. */
export function Dialog({
  title,
  footer,
  onSubmit,
  onClose = closeDialog,
  shownOnce = false,
  wide,
  children,
}: DialogProps): ReactNode {
  const [edited, setEdited] = useState(false);
  const [asking, setAsking] = useState(false);
  const [submits, setSubmits] = useState(0);
  const unsaved = shownOnce || (edited && onSubmit !== undefined);
  useUnsavedWork(unsaved, () => setAsking(true));

  function dismiss(by: "escape" | "click"): void {
    if (!unsaved) onClose();
    // A second Escape dismisses the question, so that no number of them discards anything.
    else setAsking(by === "click" || !asking);
  }

  return (
    <Modal onDismiss={dismiss} wide={wide}>
      <form
        className="flex min-h-0 flex-col"
        // React passes a portal's events up, so those of a dialog over a form would reach that form too.
        onChange={(event) => {
          event.stopPropagation();
          setEdited(true);
          setAsking(false);
        }}
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          setAsking(false);
          setSubmits(submits + 1);
          onSubmit?.();
        }}
      >
        <Radix.Title className="mt-3.5 mb-2.5 line-clamp-3 shrink-0 pr-12 pl-4 text-base font-semibold wrap-anywhere">
          {title}
        </Radix.Title>
        <DialogBody submits={submits}>{children}</DialogBody>
        {asking && unsaved && (
          <DiscardQuestion
            about={shownOnce ? "secret" : "form"}
            onDiscard={onClose}
            onKeep={() => setAsking(false)}
          />
        )}
        {footer && <DialogFooter>{footer}</DialogFooter>}
      </form>
      <Button
        variant="ghost"
        icon={X}
        aria-label="Close dialog"
        onClick={onClose}
        className="absolute top-2.5 right-2.5"
      />
    </Modal>
  );
}
