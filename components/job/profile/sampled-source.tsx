import { sourceLine, type HotLine } from "@/lib/model/jobs/hot-lines";
import type { Profile } from "@/lib/model/jobs/profile";
import clsx from "clsx";
import type { ReactNode } from "react";
import { formatShare } from "../../look-back/format";

const [BEFORE, SHOWN] = [4, 11];

interface SampledSourceProps {
  profile: Profile;
  hot: HotLine[];
  file: string;
  line: number;
}

/** The source around a line, with the share of the time that each line took. */
export function SampledSource({ profile, hot, file, line: marked }: SampledSourceProps): ReactNode {
  const first = Math.max(1, marked - BEFORE);
  const lines = Array.from({ length: SHOWN }, (_, index) => first + index).flatMap((line) => {
    const text = sourceLine(profile, file, line);
    const share = hot.find((each) => each.file === file && each.line === line)?.share;
    return text === undefined ? [] : { line, text, share };
  });
  if (lines.length === 0) return <p className="p-3 text-muted">The profile has no source for this line.</p>;
  const indent = Math.min(...lines.map(({ text }) => text.search(/\S/)).filter((column) => column >= 0));
  return (
    <div
      translate="no"
      tabIndex={0}
      role="group"
      aria-label={`Sampled source of ${file}`}
      className="overflow-x-auto py-2 font-mono text-xs leading-5.5 -outline-offset-2"
    >
      <div className="w-max min-w-full">
        {lines.map(({ line, text, share }) => (
          <div
            key={line}
            aria-current={line === marked || undefined}
            className={clsx("flex pr-3", line === marked && "bg-warn-soft font-semibold")}
          >
            <span className="w-14 shrink-0 text-right select-none">
              {share !== undefined && formatShare(share)}
            </span>
            <span className="mr-4 min-w-10 text-right text-muted select-none">{line}</span>
            <code className="whitespace-pre">{text.slice(indent)}</code>
          </div>
        ))}
      </div>
    </div>
  );
}
