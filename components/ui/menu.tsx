"use client";

import clsx from "clsx";
import { Ellipsis, type LucideIcon } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactNode } from "react";
import { useIsHidden, useRefusal } from "../api/use-session";
import { Button, type ButtonProps } from "./button";

export interface MenuItem {
  label: string;
  icon?: LucideIcon;
  danger?: boolean;
  onSelect: () => void;
}

/** The less common actions, behind one button. Unless `needs` says otherwise, they are for operators and analysts. */
export function Menu({
  label,
  items,
  needs = "analyst",
  ...button
}: { label: string; items: MenuItem[] } & ButtonProps): ReactNode {
  const refusal = useRefusal(needs);
  if (useIsHidden(needs)) return null;
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        <Button variant="ghost" size="sm" icon={Ellipsis} aria-label={label} {...button} />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align="end"
          sideOffset={4}
          collisionPadding={8}
          className="z-50 min-w-44 rounded-lg border border-edge bg-surface p-1 shadow-lg"
        >
          {items.map(({ label, icon: Icon, danger, onSelect }) => (
            <DropdownMenu.Item
              key={label}
              disabled={Boolean(refusal)}
              onSelect={onSelect}
              className={clsx(
                "flex h-8 cursor-pointer items-center gap-2 rounded px-2 -outline-offset-2 data-disabled:cursor-not-allowed data-disabled:opacity-50 data-highlighted:bg-sunken",
                danger && "text-bad",
              )}
            >
              {Icon && <Icon aria-hidden className="size-3.5" />}
              {label}
            </DropdownMenu.Item>
          ))}
          {refusal && (
            <DropdownMenu.Label className="max-w-52 px-2 py-1 text-xs text-muted">
              {refusal}
            </DropdownMenu.Label>
          )}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
