import { strandsJobs } from "@/lib/features/queues/model/stranded";
import type { WorkerStatus } from "@/lib/model/nodes/node-status";
import { formatCount } from "@/lib/model/text/words";
import clsx from "clsx";
import type { ReactNode } from "react";
import { jobUrl, url } from "../api/url";
import { useTaskColor } from "../charts/use-task-color";
import { Link, useNow } from "../ui";

const DRAWN = 4;

/** The jobs behind a worker's running one, a box for each in their order. */
export function PrefetchedJobs({ worker, node }: { worker: WorkerStatus; node: string }): ReactNode {
  const colorOf = useTaskColor();
  const stranded = strandsJobs(worker, useNow());
  const drawn = worker.prefetchedJobs.slice(0, DRAWN);
  return (
    <span className="inline-flex flex-wrap items-center align-middle md:-my-1">
      {drawn.map(({ id, name, task }) => (
        <Link
          key={id}
          href={jobUrl(id)}
          title={`#${id} ${name}`}
          aria-label={`Prefetched job ${id}`}
          className="flex size-6 shrink-0 items-center"
        >
          <span
            className="h-4 w-5 rounded-xs border-2 border-dashed"
            style={{ borderColor: colorOf(task) }}
          />
        </Link>
      ))}
      <Link
        href={url("/triggers", { query: { state: "prefetched", node } })}
        className={clsx("text-xs leading-6 md:w-full", stranded && "font-medium text-warn")}
      >
        {formatCount(worker.prefetched)} {stranded ? "stranded" : "next"}
      </Link>
    </span>
  );
}
