import type { GuardView } from "@/lib/features/alerts/model/api";
import { RUNBOOK } from "@/lib/features/findings/model/runbook";
import { formatDuration } from "@/lib/model/duration";
import type { ReactNode } from "react";
import { actorUrl, findingUrl } from "../api/url";
import { useLive } from "../api/use-live";
import { DataTable, Link, Panel, sentenceCase, type Column } from "../ui";
import { Outcome } from "./outcome";

const COLUMNS: Column<GuardView>[] = [
  {
    header: "Guard",
    cell: ({ name }) => (
      <Link href={actorUrl(`guard:${name}`)} className="font-medium">
        {name}
      </Link>
    ),
  },
  {
    header: "When",
    phone: "line",
    cell: ({ kind, subject, afterMs }) =>
      `${RUNBOOK[kind].title}${subject ? ` (${subject})` : ""}${afterMs ? `, after ${formatDuration(afterMs)}` : ""}`,
  },
  { header: "Remedy", width: 190, cell: ({ remedy }) => sentenceCase(remedy) },
  { header: "Cool-down", width: 100, cell: ({ coolDownMs }) => formatDuration(coolDownMs) },
  {
    header: "Last acted",
    phone: "line",
    cell: ({ last }) => (
      <Outcome last={last} done="Applied">
        {last && (
          <>
            , <Link href={findingUrl(last.findingId)}>finding {last.findingId}</Link>
          </>
        )}
      </Outcome>
    ),
  },
];

/** Guards are declared in the config, so with none there is nothing to show or do here. */
export function GuardsPanel(): ReactNode {
  const guards = useLive("/alerts/guards").data?.items;
  if (!guards?.length) return null;
  return (
    <Panel title="Guards" note="They apply a remedy by themselves, as the config says." flush>
      <DataTable label="Guards" columns={COLUMNS} rows={guards} rowId="name" />
    </Panel>
  );
}
