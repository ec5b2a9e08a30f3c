"use client";

import clsx from "clsx";
import { X } from "lucide-react";
import { Toast } from "radix-ui";
import type { ReactNode } from "react";
import { Button } from "./button";
import { TONE_ICON } from "./notice";
import { useStore } from "./store";
import { toasts } from "./toast";
import { TONE_TEXT } from "./tone";

export function Toasts(): ReactNode {
  return (
    <Toast.Provider>
      {useStore(toasts).map(({ id, message, tone }) => {
        const Icon = TONE_ICON[tone];
        return (
          <Toast.Root
            key={id}
            duration={tone === "ok" ? 5000 : 12_000}
            onOpenChange={() => toasts.set(toasts.get().filter((other) => other.id !== id))}
            className="flex items-start gap-2 rounded-lg border border-edge bg-surface py-2 pr-2 pl-3 shadow-lg"
          >
            <Icon aria-hidden className={clsx("mt-1 size-4 shrink-0", TONE_TEXT[tone])} />
            <Toast.Description className="min-w-0 grow py-0.5 wrap-anywhere">{message}</Toast.Description>
            <Toast.Close asChild>
              <Button variant="ghost" size="sm" icon={X} aria-label="Dismiss" />
            </Toast.Close>
          </Toast.Root>
        );
      })}
      {/* Clear of rows' names and buttons: between the two, or over the header and links where there is no room. */}
      <Toast.Viewport className="fixed z-40 flex w-96 max-w-[calc(100vw-1.5rem)] flex-col gap-2 max-lg:top-1 max-lg:left-3 lg:bottom-3 lg:left-[max(25.5rem,50%-12rem)]" />
    </Toast.Provider>
  );
}
