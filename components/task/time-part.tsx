import type { TimeSpent } from "@/lib/features/trends/model/task-report";
import type { ReactNode } from "react";

export const TIME_KIND: Record<TimeSpent["kind"], { label: string; color: string }> = {
  cpu: { label: "CPU", color: "var(--color-task-2)" },
  sql: { label: "SQL", color: "var(--color-task-0)" },
  http: { label: "HTTP", color: "var(--color-task-1)" },
  other: { label: "Other", color: "var(--color-task-3)" },
};

export function PartName({ part: { kind, name } }: { part: TimeSpent }): ReactNode {
  const isCode = kind === "sql" || kind === "http";
  return (
    <span
      translate={isCode ? "no" : undefined}
      title={name}
      className={isCode ? "font-mono text-xs" : undefined}
    >
      {name}
    </span>
  );
}
