import { formatCount } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { Code } from "../../ui";

const MOST_NAMED = 12;

/** The first few of `count` steps, under a heading. */
export function StepNames({
  label,
  names,
  count,
}: {
  label: string;
  names: string[];
  count: number;
}): ReactNode {
  const shown = names.slice(0, MOST_NAMED);
  return (
    <div role="group" aria-label={label} className="flex flex-wrap items-baseline gap-1.5">
      <span className="font-medium">{label}:</span>
      {shown.map((name) => (
        <Code key={name}>{name}</Code>
      ))}
      {count === 0 && <span className="text-muted">none</span>}
      {count > shown.length && (
        <span className="text-muted">and {formatCount(count - shown.length)} more</span>
      )}
    </div>
  );
}
