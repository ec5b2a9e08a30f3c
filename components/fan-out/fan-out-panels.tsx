import type { FanOutView } from "@/lib/features/fan-out/model";
import type { Job } from "@/lib/model/jobs/job";
import { formatCount, plural } from "@/lib/model/text/words";
import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { DialogButton, Fact, Facts, JobLink, Loaded, Panel, useFilters } from "../ui";
import { RerunTargetsDialog } from "./rerun-targets-dialog";
import { StageStrips } from "./stage-strips";
import { TargetFailures } from "./target-failures";
import { TargetGrid } from "./target-grid";
import { TARGET_FILTERS, useFanOut } from "./use-fan-out";

function Counts({ fan }: { fan: FanOutView }): ReactNode {
  const { total, completed, failed, cancelled, inFlight, maxParallel, tolerate, onSettled } = fan;
  return (
    <Facts className="p-3 md:flex md:flex-wrap md:gap-x-10">
      <Fact label="Completed">{formatCount(completed)}</Fact>
      <Fact label="Failed">
        <span className={failed > 0 ? "font-medium text-bad" : undefined}>{formatCount(failed)}</span>
        {tolerate !== null && <span className="text-muted"> ({formatCount(tolerate)} tolerated)</span>}
        {fan.rerun > 0 && <span className="text-muted">, {formatCount(fan.rerun)} rerun</span>}
      </Fact>
      <Fact label="Cancelled">{formatCount(cancelled)}</Fact>
      <Fact label="In flight">
        {formatCount(inFlight)}
        {maxParallel !== null && <span className="text-muted"> (at most {formatCount(maxParallel)})</span>}
      </Fact>
      <Fact label="Not started">{formatCount(total - completed - failed - cancelled - inFlight)}</Fact>
      {onSettled && (
        <Fact label="Once settled">
          {onSettled} {fan.followJobId && <JobLink id={fan.followJobId} />}
        </Fact>
      )}
    </Facts>
  );
}

/** The whole fan-out in bands, its failures by error, and one page of its targets by stages. */
export function FanOutPanels({ job }: { job: Job }): ReactNode {
  const query = useFanOut(job.id);
  const filters = useFilters(TARGET_FILTERS);
  const fan = query.data;
  const rerunnable =
    fan?.state === "settled" && fan.failed + fan.cancelled > fan.rerun && !fan.rerunJobId && !fan.reports;
  const rerun = rerunnable && (
    <DialogButton size="sm" icon={RotateCw} dialog={<RerunTargetsDialog id={job.id} fan={fan} />}>
      Rerun {fan.failed > fan.rerun ? "failed" : "cancelled"} targets
    </DialogButton>
  );
  return (
    <>
      <Panel
        title="Fan-out"
        note={fan && `${plural(fan.total, "target")} by ${plural(fan.stages.length, "stage")}`}
        actions={rerun}
        flush
      >
        <Loaded query={query} rows={3}>
          {(loaded) => (
            <>
              <Counts fan={loaded} />
              {loaded.total > 0 && <StageStrips fan={loaded} filters={filters} />}
            </>
          )}
        </Loaded>
      </Panel>
      {fan && <TargetFailures fan={fan} filters={filters} />}
      {fan && fan.total > 0 && <TargetGrid id={job.id} fan={fan} filters={filters} />}
    </>
  );
}
