import type { TaskReport } from "@/lib/features/trends/model/task-report";
import { formatBytes } from "@/lib/model/text/bytes";
import { plural } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { NodeLink, Panel } from "../ui";

const MOST = 6;

export function MemoryPanel({
  memory: { perJobBytes, workers },
}: {
  memory: TaskReport["memory"];
}): ReactNode {
  const largest = workers[0]?.memoryBytes ?? 1;
  return (
    <Panel title="Memory" note={workers.length > 0 && "Of the workers that have run it of late"}>
      {perJobBytes === null || perJobBytes < 1 ? (
        <p className="text-muted">
          {perJobBytes === null
            ? "No worker has grown enough to tell what its jobs leave behind."
            : "Its jobs leave nothing behind."}
        </p>
      ) : (
        <p>
          Each job leaves about <strong>{formatBytes(perJobBytes)}</strong> behind in its worker.
        </p>
      )}
      {workers.length > 0 && (
        <ul aria-label="Workers by memory" className="mt-2">
          {workers.slice(0, MOST).map(({ node, worker, memoryBytes }) => (
            <li key={`${node} ${worker}`} className="flex min-h-7 items-center gap-3">
              <span className="min-w-0 grow wrap-anywhere">
                {worker} <span className="text-muted">on</span> <NodeLink name={node} />
              </span>
              <span aria-hidden className="h-2 w-1/4 shrink-0 overflow-clip rounded-full bg-sunken">
                <span
                  className="block h-full bg-task-3"
                  style={{ width: `${(100 * memoryBytes) / largest}%` }}
                />
              </span>
              <span className="w-16 shrink-0 text-right">{formatBytes(memoryBytes)}</span>
            </li>
          ))}
        </ul>
      )}
      {workers.length > MOST && (
        <p className="mt-1 text-xs text-muted">And {plural(workers.length - MOST, "smaller one")}.</p>
      )}
    </Panel>
  );
}
