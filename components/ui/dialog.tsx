"use client";

import clsx from "clsx";
import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { Fragment, useState, type ReactNode } from "react";
import { Button } from "./button";
import { createStore, useStore } from "./store";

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
  return current && <Fragment key={current.id}>{current.dialog}</Fragment>;
}

interface ModalProps {
  /** Needed only by a dialog that is rendered in place, and not through `showDialog`. */
  onClose?: () => void;
  wide?: boolean;
  children: ReactNode;
}

/** A dialog's frame and focus handling, without its heading. It is open for as long as it is rendered. */
export function Modal({ onClose = closeDialog, wide, children }: ModalProps): ReactNode {
  const [opener] = useState(() => (typeof document === "undefined" ? null : document.activeElement));
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-50 overflow-y-auto bg-scrim px-3 py-3 md:py-[10vh]">
          <Radix.Content
            aria-describedby={undefined}
            onCloseAutoFocus={() => {
              if (opener instanceof HTMLElement && !shown.get()) opener.focus();
            }}
            className={clsx(
              "relative mx-auto overflow-clip rounded-xl border border-edge bg-surface shadow-2xl outline-none",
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

export interface DialogProps extends ModalProps {
  title: ReactNode;
  /** Buttons. One with `type="submit"` calls `onSubmit`, as Enter in a field does. */
  footer?: ReactNode;
  onSubmit?: () => void;
}

export function Dialog({
  title,
  footer,
  onSubmit,
  onClose = closeDialog,
  wide,
  children,
}: DialogProps): ReactNode {
  return (
    <Modal onClose={onClose} wide={wide}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit?.();
        }}
      >
        <Radix.Title className="py-3.5 pr-12 pl-4 text-base font-semibold wrap-anywhere">{title}</Radix.Title>
        <div className="flex flex-col gap-3 px-4 pb-4">{children}</div>
        {footer && (
          <div className="flex flex-wrap justify-end gap-2 border-t bg-canvas px-4 py-3">{footer}</div>
        )}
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
