import type { Stack } from "@/lib/model/jobs/evidence";
import clsx from "clsx";
import { ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import { TONE_FILL, TONE_TEXT } from "../ui";

interface SourceLinesProps {
  source: NonNullable<Stack["source"]>;
  /** Of the marked line. */
  tone: "warn" | "bad";
  /** Only this many lines on each side of the marked one. */
  around?: number;
  className?: string;
}

export function SourceLines({ source, tone, around = Infinity, className }: SourceLinesProps): ReactNode {
  const shown = source.lines
    .map((text, index) => ({ text, line: source.firstLine + index }))
    .filter(({ line }) => Math.abs(line - source.line) <= around);
  // The indent that all of them share would only push the code off a phone.
  const indent = Math.min(...shown.map(({ text }) => text.search(/\S/)).filter((column) => column >= 0));
  return (
    <div
      translate="no"
      tabIndex={0}
      role="group"
      aria-label={`Source of ${source.file}`}
      className={clsx("overflow-x-auto py-2 font-mono text-xs leading-5.5 -outline-offset-2", className)}
    >
      <div className="w-max min-w-full">
        {shown.map(({ text, line }) => {
          const marked = line === source.line;
          return (
            <div
              key={line}
              aria-current={marked || undefined}
              className={clsx("flex items-center pr-3", marked && ["font-semibold", TONE_FILL[tone]])}
            >
              <span className="w-6 shrink-0 pl-2">
                {marked && (
                  <ArrowRight
                    role="img"
                    aria-label="The handler's line"
                    className={clsx("size-3.5", TONE_TEXT[tone])}
                  />
                )}
              </span>
              <span className="mr-4 min-w-6 text-right text-muted select-none">{line}</span>
              <code className="whitespace-pre">{text.slice(indent)}</code>
            </div>
          );
        })}
      </div>
    </div>
  );
}
