import type { QueueView } from "@/lib/features/queues/model/queues";
import { Gauge, Pencil } from "lucide-react";
import type { ReactNode } from "react";
import { useLive } from "../api/use-live";
import { ChangedBadge } from "../controls/config-hint";
import { ConcurrencyUse, LimitUse, RateUse } from "../controls/limit-use";
import { LimitsDialog, MaxRunningDialog } from "../controls/limits-dialog";
import { actionsColumn, DataTable, DialogButton, Panel, QueueLink, type Column } from "../ui";
import { PrefetchDialog } from "./prefetch-dialog";

export function LimitsButton({ kind, name }: { kind: "queue" | "task"; name: string }): ReactNode {
  return (
    <DialogButton
      size="sm"
      icon={Gauge}
      aria-label={`Limits of ${kind} ${name}`}
      dialog={<LimitsDialog kind={kind} name={name} />}
      className="w-21"
    >
      Limits
    </DialogButton>
  );
}

const COLUMNS: Column<QueueView>[] = [
  {
    header: "Queue",
    minWidth: 200,
    cell: ({ name }) => <QueueLink name={name} className="font-medium" />,
  },
  {
    header: "Prefetch",
    width: 200,
    cell: ({ name, prefetch, prefetchChange, configuredPrefetch }) => (
      <>
        <DialogButton
          size="sm"
          icon={Pencil}
          title={`Set the prefetch of ${name}`}
          dialog={<PrefetchDialog name={name} />}
          className="mr-1 min-w-17 flex-row-reverse justify-between! align-middle"
        >
          {String(prefetch)}
        </DialogButton>{" "}
        <ChangedBadge change={prefetchChange} configured={configuredPrefetch} />
      </>
    ),
  },
  { header: "At once", minWidth: 200, cell: (queue) => <ConcurrencyUse of={queue} /> },
  { header: "Starts", minWidth: 200, cell: (queue) => <RateUse of={queue} /> },
  actionsColumn(108, ({ name }) => <LimitsButton kind="queue" name={name} />),
];

function MaxRunning(): ReactNode {
  const engine = useLive("/engine").data;
  if (!engine) return null;
  return (
    <>
      <p className="mr-2">
        <span className="mr-2 font-medium">All queues at once</span>{" "}
        <LimitUse
          used={engine.maxRunningUsed}
          limit={engine.maxRunning}
          configured={engine.configuredMaxRunning}
          change={engine.maxRunningChange}
        />
      </p>
      <DialogButton
        size="sm"
        icon={Gauge}
        aria-label="Limit on all queues"
        dialog={<MaxRunningDialog />}
        className="w-21"
      >
        Limit
      </DialogButton>
    </>
  );
}

export function LimitsPanel({ queues }: { queues: QueueView[] }): ReactNode {
  return (
    <div id="limits" className="scroll-mt-16">
      <Panel title="Prefetch and limits" actions={<MaxRunning />} flush>
        <DataTable label="Prefetch and limits" columns={COLUMNS} rows={queues} rowId="name" />
      </Panel>
    </div>
  );
}
