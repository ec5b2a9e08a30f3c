import type { BacklogReason, QueueView } from "@/lib/features/queues/model/queues";
import { formatCount } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { UnblockButton } from "../controls/unblock-button";
import { WaitingReason } from "../job/waiting-reason";
import { actionsColumn, DataTable, Duration, figureColumn, Link, Panel, QueueLink, type Column } from "../ui";

/** Every job waits for a moment, and its row would only flicker. */
const WORTH_A_ROW_MS = 1000;

type Row = BacklogReason & { queue: string };

function triggersUrl({ queue, reason, cause }: Row): string {
  const task = cause?.kind === "task" ? cause.name : undefined;
  return url("/triggers", { query: { queue, task, state: reason === "prefetched" ? reason : "ready" } });
}

const COLUMNS: Column<Row>[] = [
  {
    header: "Queue",
    width: 170,
    cell: ({ queue }) => <QueueLink name={queue} className="font-medium" />,
  },
  figureColumn("Jobs", 88, (row) => (
    <Link href={triggersUrl(row)}>{formatCount(row.count, row.capped)}</Link>
  )),
  { header: "Reason", phone: "last", cell: (row) => <WaitingReason {...row} /> },
  figureColumn("Oldest", 96, (row) => <Duration ms={row.oldestAgeMs} />),
  actionsColumn(140, (row) => <UnblockButton wait={row} />),
];

export function BacklogPanel({ queues }: { queues: QueueView[] }): ReactNode {
  const rows = queues.flatMap(({ name, waitingFor }) =>
    waitingFor.filter((wait) => wait.oldestAgeMs >= WORTH_A_ROW_MS).map((wait) => ({ ...wait, queue: name })),
  );
  return (
    <Panel title="Why jobs wait" flush>
      <DataTable
        label="Why jobs wait"
        columns={COLUMNS}
        rows={rows}
        rowId={({ queue, reason, cause, pool }) => JSON.stringify([queue, reason, cause, pool])}
        empty={<p className="px-3 py-2.5 text-muted">No due job has waited for as long as a second.</p>}
      />
    </Panel>
  );
}
