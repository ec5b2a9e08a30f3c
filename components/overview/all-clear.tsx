import type { Overview } from "@/lib/features/overview/model";
import { formatCount, plural } from "@/lib/model/text/words";
import clsx from "clsx";
import type { ReactNode } from "react";
import { outage } from "../api/connection";
import { useLeftovers } from "../findings/use-findings";
import { useEngineState } from "../shell/use-engine-state";
import { Code, Link, LoadedPanel, Time, TONE_FILL, TONE_ICON, TONE_TEXT, useStore, type Tone } from "../ui";
import { failedJobsUrl } from "./use-overview";

function StatusCard({
  tone,
  title,
  children,
}: {
  tone: Tone;
  title: string;
  children: ReactNode;
}): ReactNode {
  const Icon = TONE_ICON[tone];
  return (
    <div className="flex gap-3 rounded-lg border bg-surface px-3 py-2.5">
      <Icon
        aria-hidden
        className={clsx("mt-1 size-7 shrink-0 rounded-md p-1.5", TONE_FILL[tone], TONE_TEXT[tone])}
      />
      <div>
        <h2 className="font-semibold">{title}</h2>
        <p className="text-muted">{children}</p>
      </div>
    </div>
  );
}

/** What stands in place of findings. It says "All clear" only when it knows that. */
export function AllClear({ overview, muted }: { overview: Overview | undefined; muted: number }): ReactNode {
  const lost = useStore(outage);
  const engine = useEngineState();
  const leftovers = useLeftovers();
  if (lost) {
    return (
      <StatusCard
        tone="bad"
        title={`The ${lost.of === "database" ? "database" : "console's server"} does not answer`}
      >
        No finding needed you at <Time at={lost.since} />. Nothing is known since then.
      </StatusCard>
    );
  }
  // The banner above says what is wrong.
  if (!overview || engine?.held || engine?.unwritable) return null;
  const { nodes, switchedOff, failedJobs, now } = overview;
  if (nodes === 0) {
    return (
      <StatusCard tone="warn" title="No node is running, so no job can start">
        Start one with <Code>signalbox worker</Code>. Waiting jobs are safe in the database.
      </StatusCard>
    );
  }
  if (!leftovers.data) return <LoadedPanel query={leftovers} rows={1} />;
  // An answer from before the last finding closed would not know what that has left.
  if (!leftovers.isFetchedAfterMount || leftovers.data.items.length > 0 || leftovers.data.nextCursor)
    return null;
  const but = [muted > 0 && "muted", switchedOff.length > 0 && "switched off"].filter(Boolean).join(" or ");
  return (
    <StatusCard tone="ok" title={but ? `All clear, apart from what is ${but}` : "All clear"}>
      {plural(nodes, "node is", "nodes are")} up, and no {muted > 0 && "other "}finding is open.{" "}
      {failedJobs.count > 0 && (
        <Link href={failedJobsUrl(now)}>
          {formatCount(failedJobs.count, failedJobs.capped)} {failedJobs.count === 1 ? "job" : "jobs"} failed
          in the last hour.
        </Link>
      )}
    </StatusCard>
  );
}
