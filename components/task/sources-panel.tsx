import type { TaskSource } from "@/lib/features/trends/model/task-report";
import { plural } from "@/lib/model/text/words";
import { CalendarClock, Code, Send, Zap, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { Link, Panel, sentenceCase } from "../ui";

const ICONS: Record<TaskSource["kind"], LucideIcon> = {
  rule: Zap,
  schedule: CalendarClock,
  subscriptions: Send,
  direct: Code,
};

export function SourcesPanel({ sources }: { sources: TaskSource[] }): ReactNode {
  return (
    <Panel title="Enqueued by" flush>
      {sources.length === 0 ? (
        <p className="p-3 text-muted">
          No rule, schedule or subscription has it, and nothing else has enqueued it in this range.
        </p>
      ) : (
        <ul className="divide-y">
          {sources.map(({ kind, name, detail, attempts, href }) => {
            const Icon = ICONS[kind];
            return (
              <li key={`${kind} ${name}`} className="flex gap-2 px-3 py-2">
                <Icon aria-hidden className="mt-0.5 size-4 shrink-0 text-muted" />
                <span className="min-w-0 grow wrap-anywhere">
                  {(kind === "rule" || kind === "schedule") && (
                    <span className="text-muted">{sentenceCase(kind)} </span>
                  )}
                  {href ? <Link href={url(href)}>{name}</Link> : name}{" "}
                  {detail && <span className="ml-1 text-xs text-muted">{detail}</span>}
                </span>
                {attempts !== null && (
                  <span className="shrink-0 text-muted">{plural(attempts, "attempt")}</span>
                )}
              </li>
            );
          })}
        </ul>
      )}
    </Panel>
  );
}
