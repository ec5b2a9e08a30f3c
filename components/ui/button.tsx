"use client";

import type { Role } from "@/lib/server/access/model/session";
import clsx from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import NextLink from "next/link";
import type { ComponentProps, MouseEvent, ReactNode } from "react";
import { useIsHidden, useRefusal } from "../api/use-session";
import { toast } from "./toast";

const VARIANTS = {
  default: "border-edge bg-surface hover:bg-sunken",
  primary: "border-transparent bg-ink text-surface hover:bg-ink/85",
  /** Opens a destructive action's preview. */
  danger: "border-edge bg-surface text-bad hover:bg-bad-soft",
  /** Carries a destructive action out. */
  destructive: "border-transparent bg-bad text-surface hover:bg-bad/90",
  ghost: "border-transparent text-muted hover:bg-sunken hover:text-ink",
};

interface Look {
  variant?: keyof typeof VARIANTS;
  /** `sm` fits a table row. */
  size?: "sm" | "md";
  icon?: LucideIcon;
}

function classesOf({ variant = "default", size = "md" }: Look, iconOnly: boolean): string {
  return clsx(
    "inline-flex shrink-0 items-center justify-center gap-1.5 rounded-md border font-medium whitespace-nowrap transition-colors disabled:pointer-events-none disabled:opacity-50 aria-disabled:cursor-not-allowed aria-disabled:opacity-50",
    size === "sm" ? "h-6.5 text-xs" : "h-8 text-sm",
    iconOnly ? "aspect-square" : size === "sm" ? "px-2" : "px-3",
    VARIANTS[variant],
  );
}

export interface ButtonProps extends Look, ComponentProps<"button"> {
  /** Shows a spinner and ignores clicks, without losing focus as a disabled button would. */
  busy?: boolean;
  /** The least role that may press it. A button that acts, being red or able to be `busy`, needs an operator, or on their
   * own pages an analyst: say "operator" where an analyst may not. */
  needs?: Role;
}

/** Turns a control off for a lesser role. It stays focusable, and a press says why, since a phone has no hover. */
function useRefusedProps(needs: Role): object | undefined {
  const refusal = useRefusal(needs);
  if (!refusal) return undefined;
  return {
    disabled: undefined,
    "aria-disabled": true,
    title: refusal,
    onClick(event: MouseEvent): void {
      event.preventDefault();
      toast(refusal, "warn");
    },
  };
}

/** With an icon and no children, give it an `aria-label`, which is also its tooltip. */
export function Button({
  variant,
  size,
  icon,
  busy,
  needs = busy !== undefined || variant === "danger" || variant === "destructive" ? "analyst" : "viewer",
  className,
  children,
  onClick,
  ...props
}: ButtonProps): ReactNode {
  const refused = useRefusedProps(needs);
  if (useIsHidden(needs)) return null;
  const Icon = busy ? LoaderCircle : icon;
  return (
    <button
      type="button"
      title={children ? undefined : props["aria-label"]}
      aria-busy={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      className={clsx(classesOf({ variant, size }, !children), className)}
      {...props}
      {...refused}
    >
      {Icon && <Icon aria-hidden className={clsx("size-3.5", busy && "animate-spin")} />}
      {children}
    </button>
  );
}

export function ButtonLink({
  variant,
  size,
  icon: Icon,
  className,
  children,
  ...props
}: Look & ComponentProps<typeof NextLink>): ReactNode {
  return (
    <NextLink
      prefetch={false}
      className={clsx(classesOf({ variant, size }, !children), className)}
      {...props}
    >
      {Icon && <Icon aria-hidden className="size-3.5" />}
      {children}
    </NextLink>
  );
}

/** A plain link to a file, which the router must not take for a page. */
export function DownloadLink({
  variant,
  size,
  icon: Icon,
  needs = "viewer",
  children,
  ...props
}: Look & ComponentProps<"a"> & { needs?: Role }): ReactNode {
  const refused = useRefusedProps(needs);
  return (
    <a download className={classesOf({ variant, size }, !children)} {...props} {...refused}>
      {Icon && <Icon aria-hidden className="size-3.5" />}
      {children}
    </a>
  );
}
