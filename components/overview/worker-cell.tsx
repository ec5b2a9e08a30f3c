import type { WorkerJob, WorkerStatus } from "@/lib/model/nodes/node-status";
import clsx from "clsx";
import { TriangleAlert, Zap } from "lucide-react";
import NextLink from "next/link";
import type { ReactNode } from "react";
import { jobUrl } from "../api/url";
import { useStuck } from "../findings/use-stuck";
import { Elapsed } from "../ui";

/** A pool's cells share one row, so each says only as much as its width allows. */
const BOX = "@container h-7 max-w-36 min-w-6 flex-1 rounded-md border text-xs md:h-10";

export function FreeCell({ name, burst }: { name?: string; burst: boolean }): ReactNode {
  return (
    <div
      title={burst ? "A free place for a burst worker" : `${name}: free`}
      className={clsx(
        BOX,
        "flex items-center justify-center text-muted",
        burst ? "border-dashed" : "bg-canvas",
      )}
    >
      {burst && (
        <>
          <Zap aria-hidden className="size-3" />
          <span className="ml-1 @max-[4rem]:hidden">Burst</span>
        </>
      )}
    </div>
  );
}

export function BusyCell({
  worker,
  job,
  color,
}: {
  worker: WorkerStatus;
  job: WorkerJob;
  color: string;
}): ReactNode {
  const stuck = useStuck(job);
  const more = worker.prefetched + worker.running - 1;
  const label = `${worker.name}: #${job.id} ${job.name}${stuck ? ", stuck" : ""}`;
  return (
    <NextLink
      href={jobUrl(job.id)}
      prefetch={false}
      title={label}
      className={clsx(BOX, "flex flex-col justify-center overflow-clip hover:brightness-95")}
      style={{ background: `color-mix(in srgb, ${color} 14%, var(--color-surface))`, borderColor: color }}
    >
      <span className="truncate px-1 font-medium max-md:sr-only @max-[3rem]:sr-only">
        {job.rule ?? job.name}
      </span>
      <span
        className={clsx(
          "flex items-center gap-0.5 px-1 max-md:justify-center",
          stuck ? "text-bad" : "text-muted",
        )}
      >
        {stuck && <TriangleAlert role="img" aria-label="Stuck" className="size-3 shrink-0" />}
        <span className="grow truncate max-md:hidden @max-[3rem]:hidden">
          <Elapsed since={job.startedAt} />
          {more > 0 && <span title="More jobs in this worker"> +{more}</span>}
        </span>
        {worker.burst && <Zap role="img" aria-label="Burst worker" className="size-3 shrink-0" />}
      </span>
    </NextLink>
  );
}
