import type { ChannelView, HeartbeatView } from "@/lib/features/alerts/model/api";
import { RUNBOOK } from "@/lib/features/findings/model/runbook";
import { formatDuration } from "@/lib/model/duration";
import { formatCount } from "@/lib/model/text/words";
import { BellOff, Plus, Send } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { useAction } from "../api/use-action";
import { useLive } from "../api/use-live";
import {
  actionsColumn,
  Button,
  Code,
  DataTable,
  DialogButton,
  Empty,
  Loaded,
  Notice,
  Panel,
  type Column,
} from "../ui";
import { AddChannelDialog, CHANNEL_TYPES, RemoveChannelDialog } from "./channel-dialogs";
import { Outcome } from "./outcome";

function Actions({ channel }: { channel: ChannelView }): ReactNode {
  const { name, added } = channel;
  async function sendTest(): Promise<void> {
    const { error } = await api.post("/alerts/channels/:name/test", { params: { name } });
    if (error) throw new Error(error);
  }
  const test = useAction(sendTest, { success: `Sent a test alert to ${name}` });
  return (
    <>
      {added && (
        <DialogButton
          size="sm"
          variant="danger"
          needs="admin"
          aria-label={`Remove ${name}`}
          dialog={<RemoveChannelDialog channel={channel} />}
        >
          Remove
        </DialogButton>
      )}
      <Button size="sm" icon={Send} aria-label={`Test ${name}`} busy={test.busy} onClick={() => test.run()}>
        Test
      </Button>
    </>
  );
}

function takes({ minSeverity, kinds }: ChannelView): string {
  const titles = kinds?.map((kind) => RUNBOOK[kind].title).join(", ");
  if (minSeverity === "critical") return titles ? `Critical: ${titles}` : "Critical findings";
  return titles ?? "All findings";
}

const COLUMNS: Column<ChannelView>[] = [
  { header: "Channel", width: 170, cell: ({ name }) => <span className="font-medium">{name}</span> },
  {
    header: "To",
    phone: "line",
    cell: ({ type, signed, to }) => (
      <>
        <span className="text-muted">{signed ? "Signed webhook" : CHANNEL_TYPES[type]}</span> {to}
      </>
    ),
  },
  { header: "Takes", width: 170, cell: (channel) => <span title={takes(channel)}>{takes(channel)}</span> },
  { header: "Set by", width: 110, cell: ({ added }) => added?.by ?? "The config" },
  {
    header: "Last send",
    phone: "line",
    cell: ({ last, pending }) => (
      <Outcome last={last} done="Sent">
        {pending > 0 && `, ${formatCount(pending)} waiting`}
      </Outcome>
    ),
  },
  actionsColumn(160, (channel) => <Actions channel={channel} />),
];

function Heartbeat({ heartbeat: { to, everyMs, last } }: { heartbeat: HeartbeatView }): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-x-3 border-t px-3 py-2">
      <span className="font-medium">Heartbeat</span>
      {to ? (
        <>
          <span className="min-w-0 wrap-anywhere">
            {to}, every {formatDuration(everyMs ?? 0)}
          </span>
          <Outcome last={last} done="Pinged" />
        </>
      ) : (
        <span className="text-muted">
          Off. With <Code>alerts.heartbeat</Code> in the config, an outside monitor notices when everything is
          down.
        </span>
      )}
    </div>
  );
}

export function AlertChannelsPanel(): ReactNode {
  const query = useLive("/alerts/channels");
  const heartbeat = useLive("/alerts/heartbeat").data;
  const problems = [
    ...(query.data?.items.flatMap(({ name, problems }) => problems.map((text) => `${name}: ${text}`)) ?? []),
    ...(heartbeat?.problems.map((text) => `Heartbeat: ${text}`) ?? []),
  ];
  const add = (
    <DialogButton size="sm" icon={Plus} needs="admin" dialog={<AddChannelDialog />}>
      Add channel
    </DialogButton>
  );
  const empty = (
    <Empty icon={BellOff} title="Nobody is told of findings">
      Add a channel here, or under <Code>alerts</Code> in the config, to hear when a finding opens and closes.
    </Empty>
  );
  return (
    <Panel title="Alert channels" actions={add} flush>
      {problems.length > 0 && (
        <div className="flex flex-col gap-2 border-b p-3">
          {problems.map((problem) => (
            <Notice key={problem} tone="warn">
              {problem}
            </Notice>
          ))}
        </div>
      )}
      <Loaded query={query} rows={2}>
        {({ items }) => (
          <DataTable label="Alert channels" columns={COLUMNS} rows={items} rowId="name" empty={empty} />
        )}
      </Loaded>
      {heartbeat && <Heartbeat heartbeat={heartbeat} />}
    </Panel>
  );
}
