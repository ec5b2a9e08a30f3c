"use client";

import type { ChangeReceipt, ChangeRequest } from "@/lib/features/calendars/model/change";
import type { SharedSchedule } from "@/lib/features/calendars/model/shared-schedule";
import { plural } from "@/lib/model/text/words";
import { CalendarClock, Pause, Pencil, Play, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { useLive } from "../api/use-live";
import { usePreview } from "../plans/use-preview";
import {
  ConfirmDialog,
  DataTable,
  DialogButton,
  Empty,
  formatTime,
  Loaded,
  Menu,
  Panel,
  RelativeTime,
  showDialog,
  StateBadge,
  type Column,
} from "../ui";
import { ChangeNotice } from "./change-notice";
import { SharedScheduleEditor } from "./shared-schedule-editor";
import { UsedBy } from "./used-by";

const SWITCHES = {
  pause: {
    label: "Pause",
    effect: "They send nothing by themselves until it is resumed, and what they have waiting is stopped.",
  },
  resume: {
    label: "Resume",
    effect: "They go on from their next run. What fell due during the pause is not sent.",
  },
};

function SwitchDialog({ name, verb }: { name: string; verb: keyof typeof SWITCHES }): ReactNode {
  const send = (body: ChangeRequest): Promise<ChangeReceipt> =>
    api.post(`/shared-schedules/:name/${verb}`, { params: { name }, body });
  const preview = usePreview(["shared-schedule", name, verb], () => send({ dryRun: true }));
  const data = preview.error ? undefined : preview.data;
  const { label, effect } = SWITCHES[verb];
  return (
    <ConfirmDialog
      needs="operator"
      title={`${label} ${name}?`}
      confirmLabel={data?.touched ? `${label} ${plural(data.touched, "subscription")}` : label}
      disabled={!data}
      onConfirm={() => send({ plan: data?.plan })}
      success={({ message }) => message}
    >
      <ChangeNotice preview={preview} />
      <p>{effect}</p>
    </ConfirmDialog>
  );
}

function DeleteDialog({ name, subscriptions }: SharedSchedule): ReactNode {
  return (
    <ConfirmDialog
      destructive
      needs="operator"
      title={`Delete ${name}?`}
      confirmLabel="Delete shared schedule"
      disabled={subscriptions > 0}
      onConfirm={() => api.delete("/shared-schedules/:name", { params: { name } })}
      success={`Deleted ${name}`}
    >
      <p>
        {subscriptions > 0
          ? `It is used by ${plural(subscriptions, "subscription")}. Give them another schedule first.`
          : "No subscription uses it."}
      </p>
    </ConfirmDialog>
  );
}

function Actions({ schedule }: { schedule: SharedSchedule }): ReactNode {
  const { name, pause } = schedule;
  const verb = pause ? "resume" : "pause";
  const items = [
    {
      label: SWITCHES[verb].label,
      icon: pause ? Play : Pause,
      onSelect: () => showDialog(<SwitchDialog name={name} verb={verb} />),
    },
    {
      label: "Delete",
      icon: Trash2,
      danger: true,
      onSelect: () => showDialog(<DeleteDialog {...schedule} />),
    },
  ];
  return (
    <>
      <DialogButton
        size="sm"
        needs="operator"
        icon={Pencil}
        dialog={<SharedScheduleEditor opened={schedule} />}
      >
        Edit
      </DialogButton>
      <Menu needs="operator" label={`More for ${name}`} items={items} />
    </>
  );
}

function NextRun({ pause, nextDueAt }: SharedSchedule): ReactNode {
  if (!pause) return nextDueAt ? <RelativeTime at={nextDueAt} /> : "Never";
  return (
    <span title={`By ${pause.by}, ${formatTime(pause.at)}`}>
      <StateBadge state="paused" />
    </span>
  );
}

const COLUMNS: Column<SharedSchedule>[] = [
  {
    header: "Name",
    wrap: true,
    cell: ({ name }) => <span className="font-medium wrap-anywhere">{name}</span>,
  },
  {
    header: "Schedule",
    minWidth: 220,
    wrap: true,
    phone: "unlabelled",
    cell: ({ description, cron, timezone }) => (
      <div title={cron}>
        <div className="wrap-anywhere">{description}</div>
        <div className="text-xs text-muted">{timezone}</div>
      </div>
    ),
  },
  { header: "Next run", width: 116, cell: (row) => <NextRun {...row} /> },
  {
    header: "Used by",
    width: 160,
    cell: ({ name, subscriptions }) => <UsedBy count={subscriptions} query={{ schedule: name }} />,
  },
  { header: "Actions", width: 110, actions: true, cell: (row) => <Actions schedule={row} /> },
];

export function SharedSchedulesPanel(): ReactNode {
  const query = useLive("/shared-schedules", { everyMs: 2000 });
  const add = (
    <DialogButton size="sm" needs="operator" icon={Plus} dialog={<SharedScheduleEditor />}>
      New shared schedule
    </DialogButton>
  );
  const empty = (
    <Empty icon={CalendarClock} title="There are no shared schedules">
      Subscriptions that name one all move when you edit it, and all stop when you pause it.
    </Empty>
  );
  return (
    <Panel flush title="Shared schedules" note="One schedule for many subscriptions." actions={add}>
      <Loaded query={query}>
        {({ items }) => (
          <DataTable label="Shared schedules" columns={COLUMNS} rows={items} rowId="name" empty={empty} />
        )}
      </Loaded>
    </Panel>
  );
}
