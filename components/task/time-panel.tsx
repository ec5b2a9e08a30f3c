import { timeOfPart } from "@/lib/features/trends/model/compare-runs";
import { TIME_KINDS, type TaskReport, type TimeSpent } from "@/lib/features/trends/model/task-report";
import { sumOf } from "@/lib/model/lists";
import { useState, type ReactNode } from "react";
import { url } from "../api/url";
import { Legend } from "../charts/legend";
import { formatShare } from "../look-back/format";
import { Button, ButtonLink, DataTable, Duration, figureColumn, Panel, type Column } from "../ui";
import { Change } from "./change";
import { PartName, TIME_KIND } from "./time-part";

const TITLE = "Where its time goes";
const FEW = 6;

const percent = (share: number): string => formatShare(share < 0.01 ? share : Math.round(share * 100) / 100);

function ShareBar({ part: { kind, share } }: { part: TimeSpent }): ReactNode {
  return (
    <span className="flex items-center gap-2">
      <span aria-hidden className="h-2 w-28 shrink-0 overflow-clip rounded-full bg-sunken">
        <span
          className="block h-full"
          style={{ width: `${share * 100}%`, background: TIME_KIND[kind].color }}
        />
      </span>
      <span className="font-medium">{percent(share)}</span>
    </span>
  );
}

function columnsFor({ usual }: TaskReport): Column<TimeSpent>[] {
  const columns: Column<TimeSpent>[] = [
    {
      header: "Spent on",
      minWidth: 260,
      wrap: true,
      cell: (part) => (
        <span className="flex items-baseline gap-2">
          <span className="w-9 shrink-0 text-xs text-muted">{TIME_KIND[part.kind].label}</span>
          <span className="line-clamp-3 min-w-0 wrap-anywhere">
            <PartName part={part} />
          </span>
        </span>
      ),
    },
    { header: "Share", width: 190, phone: "unlabelled", cell: (part) => <ShareBar part={part} /> },
    figureColumn("Per attempt", 96, (part) => <Duration ms={part.meanMs} />),
  ];
  if (!usual?.timeSpent.length) return columns;
  function change(part: TimeSpent): ReactNode {
    const before = timeOfPart(part, usual);
    return before === 0 ? (
      <span className="text-muted">new</span>
    ) : (
      <Change ms={part.meanMs} before={before} />
    );
  }
  return [
    ...columns,
    figureColumn("Usually", 88, (part) => <Duration ms={timeOfPart(part, usual) || null} />),
    { ...figureColumn("Change", 112, change), phone: "unlabelled" },
  ];
}

export function TimePanel({ task }: { task: TaskReport }): ReactNode {
  const [all, setAll] = useState(false);
  const { name, timeSpent } = task;
  const kinds = TIME_KINDS.flatMap((kind) => {
    const share = sumOf(timeSpent, (part) => (part.kind === kind ? part.share : 0));
    return share > 0 ? { ...TIME_KIND[kind], label: `${TIME_KIND[kind].label} ${percent(share)}` } : [];
  });
  const actions = (
    <>
      {timeSpent.length > FEW && (
        <Button size="sm" variant="ghost" onClick={() => setAll(!all)}>
          {all ? "Show fewer" : `Show all ${timeSpent.length}`}
        </Button>
      )}
      <ButtonLink size="sm" href={url("/transactions", { query: { task: name } })}>
        Profile a running job
      </ButtonLink>
    </>
  );
  return (
    <Panel title={TITLE} note={kinds.length > 0 && <Legend items={kinds} />} actions={actions} flush>
      <DataTable
        label={TITLE}
        columns={columnsFor(task)}
        rows={all ? timeSpent : timeSpent.slice(0, FEW)}
        rowId={(part) => `${part.kind} ${part.name}`}
        empty={
          <p className="p-3 text-muted">
            No attempt in this range was measured. Once one is, its time on the CPU, in each statement and at
            each host shows here.
          </p>
        }
      />
    </Panel>
  );
}
