import clsx from "clsx";
import { TriangleAlert } from "lucide-react";
import NextLink from "next/link";
import type { ReactNode } from "react";
import { TONE_TEXT } from "./tone";

/** A row of headline numbers. */
export function Figures({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className="grid grid-cols-2 gap-px overflow-clip rounded-lg border bg-line max-md:*:last:odd:col-span-2 md:grid-cols-3 md:max-xl:*:last:nth-[3n+1]:col-span-3 xl:auto-cols-fr xl:grid-flow-col xl:grid-cols-none">
      {children}
    </div>
  );
}

interface FigureProps {
  label: string;
  note?: ReactNode;
  tone?: "warn" | "bad";
  href?: string;
  children: ReactNode;
}

export function Figure({ label, note, tone, href, children }: FigureProps): ReactNode {
  const body = (
    <>
      <div className="truncate text-xs text-muted">{label}</div>
      <div
        className={clsx(
          "flex items-center gap-1.5 text-xl font-semibold tracking-tight whitespace-nowrap",
          tone && TONE_TEXT[tone],
        )}
      >
        {children}
        {tone && <TriangleAlert role="img" aria-label="Needs a look" className="size-4" />}
      </div>
      <div className="min-h-4 text-xs wrap-anywhere text-muted">{note}</div>
    </>
  );
  const classes = "min-w-0 bg-surface px-3 py-2.5";
  return href ? (
    <NextLink prefetch={false} href={href} className={clsx(classes, "-outline-offset-2 hover:bg-sunken")}>
      {body}
    </NextLink>
  ) : (
    <div className={classes}>{body}</div>
  );
}

/** Labelled values that wrap into as many columns as fit. */
export function Facts({ className, children }: { className?: string; children: ReactNode }): ReactNode {
  return (
    <dl
      className={clsx("grid grid-cols-[repeat(auto-fill,minmax(8.5rem,1fr))] gap-x-4 gap-y-2.5", className)}
    >
      {children}
    </dl>
  );
}

interface FactProps {
  label: string;
  wide?: boolean;
  children: ReactNode;
}

/** With no value, it is left out. */
export function Fact({ label, wide, children }: FactProps): ReactNode {
  if (children === null || children === undefined || children === false) return null;
  return (
    <div className={clsx("min-w-0", wide && "col-span-full")}>
      <dt className="text-xs text-muted">{label}</dt>
      <dd className="wrap-anywhere">{children}</dd>
    </div>
  );
}

/** Stands where there is no value. */
export function None(): ReactNode {
  return <span className="text-muted">–</span>;
}
