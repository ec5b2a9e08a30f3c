import { largestChange } from "@/lib/features/trends/model/compare-runs";
import type { ReleaseRuns, TaskReport } from "@/lib/features/trends/model/task-report";
import { formatDuration } from "@/lib/model/duration";
import { formatCount } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { taskUrl } from "../api/url";
import { formatShare } from "../look-back/format";
import { DataTable, Duration, figureColumn, Link, Panel, ReleaseName, Time, type Column } from "../ui";
import { Change } from "./change";
import { failsMore } from "./task-figures";
import { PartName } from "./time-part";

interface Row extends ReleaseRuns {
  before: ReleaseRuns | undefined;
}

/** A figure over its comparison with the release before. */
function Compared({ figure, children }: { figure: ReactNode; children: ReactNode }): ReactNode {
  return (
    <>
      <span className="md:block">{figure}</span> <span className="text-xs md:block">{children}</span>
    </>
  );
}

function percentileColumn(rank: "p50" | "p95"): Column<Row> {
  return figureColumn(`Duration ${rank}`, 108, ({ duration, before }) => (
    <Compared figure={<Duration ms={duration[`${rank}Ms`]} />}>
      <Change ms={duration[`${rank}Ms`]} before={before?.duration[`${rank}Ms`]} />
    </Compared>
  ));
}

function failures({ failureRate, before }: Row): ReactNode {
  const worse = before && failsMore(failureRate, before.failureRate);
  return (
    <Compared figure={formatShare(failureRate)}>
      {before && (failureRate > 0 || before.failureRate > 0) && (
        <span className={worse ? "font-medium text-bad" : "text-muted"}>
          {worse ? "up from" : "was"} {formatShare(before.failureRate)}
        </span>
      )}
    </Compared>
  );
}

function whatChanged(row: Row): ReactNode {
  const change = row.before && largestChange(row, row.before);
  if (!change) return null;
  return (
    <span className="line-clamp-2 wrap-anywhere">
      <span className="font-medium">
        {formatDuration(Math.abs(change.byMs))} {change.byMs > 0 ? "more" : "less"}:
      </span>{" "}
      <PartName part={change.part} />
    </span>
  );
}

export function ReleasesPanel({ task: { name, releases } }: { task: TaskReport }): ReactNode {
  const columns: Column<Row>[] = [
    {
      header: "Release",
      width: 168,
      cell: ({ release, from, to }) => (
        <Link href={taskUrl(name, { from, to })} title={`${release}: show the time in which it ran`}>
          <ReleaseName release={release} />
        </Link>
      ),
    },
    figureColumn("From", 128, ({ from }) => <Time at={from} />),
    figureColumn("Attempts", 84, ({ attempts }) => formatCount(attempts)),
    figureColumn("Failed", 108, failures),
    percentileColumn("p50"),
    percentileColumn("p95"),
    { header: "What changed most", minWidth: 200, wrap: true, phone: "last", cell: whatChanged },
  ];
  return (
    <Panel title="Releases" note="Each over its whole time, against the one before" flush>
      <DataTable
        label="Releases"
        columns={columns}
        rows={releases.map((release, index) => ({ ...release, before: releases[index + 1] }))}
        rowId={({ release, from }) => `${release} ${from}`}
        empty={<p className="p-3 text-muted">Each release shows here once it has run this task.</p>}
      />
    </Panel>
  );
}
