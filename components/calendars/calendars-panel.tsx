"use client";

import type { ListedCalendar } from "@/lib/features/calendars/model/calendar";
import { tellRunOut } from "@/lib/features/calendars/model/days";
import { plural } from "@/lib/model/text/words";
import { CalendarDays, Pencil, Plus, Trash2, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { useLive } from "../api/use-live";
import { useRefusal } from "../api/use-session";
import {
  Badge,
  ConfirmDialog,
  DataTable,
  DialogButton,
  Empty,
  Loaded,
  Menu,
  Panel,
  showDialog,
  type Column,
} from "../ui";
import { CalendarDialog, NewCalendarDialog, weekdayLabel } from "./calendar-editor";
import { UsedBy } from "./used-by";

const SOURCES = { console: undefined, config: "From the config", dropped: "No longer in the config" };

function DeleteDialog({ name, subscriptions, sharedSchedules }: ListedCalendar): ReactNode {
  const isUsed = subscriptions + sharedSchedules > 0;
  return (
    <ConfirmDialog
      destructive
      needs="operator"
      title={`Delete ${name}?`}
      confirmLabel="Delete calendar"
      disabled={isUsed}
      onConfirm={() => api.delete("/calendars/:name", { params: { name } })}
      success={`Deleted ${name}`}
    >
      <p>
        {isUsed
          ? `It is used by ${plural(subscriptions, "subscription")} and ${plural(sharedSchedules, "shared schedule")}. Give them another calendar first.`
          : "Nothing uses it."}
      </p>
    </ConfirmDialog>
  );
}

function Actions({ calendar }: { calendar: ListedCalendar }): ReactNode {
  const { name, source } = calendar;
  const editable = !useRefusal("operator") && source !== "config";
  const remove = {
    label: "Delete",
    icon: Trash2,
    danger: true,
    onSelect: () => showDialog(<DeleteDialog {...calendar} />),
  };
  return (
    <>
      <DialogButton
        size="sm"
        icon={editable ? Pencil : CalendarDays}
        dialog={<CalendarDialog name={name} editable={editable} />}
      >
        {editable ? "Edit" : "View"}
      </DialogButton>
      {editable && <Menu needs="operator" label={`More for ${name}`} items={[remove]} />}
    </>
  );
}

function Holidays({ name, holidayCount, knownUntil, runningOut }: ListedCalendar): ReactNode {
  if (!knownUntil) return <span className="text-muted">None</span>;
  return (
    <div className="flex flex-wrap items-center gap-x-2">
      {plural(holidayCount, "day")}, to the end of {knownUntil.slice(0, 4)}
      {runningOut && (
        <Badge tone="warn" icon={TriangleAlert} title={tellRunOut(name, knownUntil)}>
          Add more
        </Badge>
      )}
    </div>
  );
}

const COLUMNS: Column<ListedCalendar>[] = [
  {
    header: "Name",
    wrap: true,
    cell: ({ name, source }) => (
      <div>
        <div className="font-medium wrap-anywhere">{name}</div>
        <div className={source === "dropped" ? "text-xs text-warn" : "text-xs text-muted"}>
          {SOURCES[source]}
        </div>
      </div>
    ),
  },
  {
    header: "Weekend",
    width: 100,
    wrap: true,
    cell: ({ weekend }) => weekend.map(weekdayLabel).join(", ") || "None",
  },
  { header: "Holidays", width: 210, wrap: true, cell: (row) => <Holidays {...row} /> },
  {
    header: "Next holiday",
    wrap: true,
    cell: ({ nextHoliday: next }) => next && `${next.date} ${next.name}`,
  },
  {
    header: "Used by",
    width: 160,
    cell: ({ name, subscriptions }) => <UsedBy count={subscriptions} query={{ calendar: name }} />,
  },
  { header: "Actions", width: 110, actions: true, cell: (row) => <Actions calendar={row} /> },
];

export function CalendarsPanel(): ReactNode {
  const query = useLive("/calendars", { everyMs: 2000 });
  const add = (
    <DialogButton size="sm" needs="operator" icon={Plus} dialog={<NewCalendarDialog />}>
      New calendar
    </DialogButton>
  );
  const empty = (
    <Empty icon={CalendarDays} title="There are no calendars">
      A calendar lists your holidays, so that a report can skip them or move to a working day. Type them in,
      or read them from an .ics file.
    </Empty>
  );
  return (
    <Panel flush title="Calendars" note="The days on which the office is closed." actions={add}>
      <Loaded query={query}>
        {({ items }) => (
          <DataTable label="Calendars" columns={COLUMNS} rows={items} rowId="name" empty={empty} />
        )}
      </Loaded>
    </Panel>
  );
}
