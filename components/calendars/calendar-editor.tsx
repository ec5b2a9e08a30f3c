"use client";

import { sortHolidays, type Calendar } from "@/lib/features/calendars/model/calendar";
import { USUAL_WEEKEND, WEEKDAYS, type Weekday } from "@/lib/features/calendars/model/days";
import { sentences } from "@/lib/model/text/effects";
import { plural } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { useState } from "react";
import { api } from "../api/client";
import { useAction } from "../api/use-action";
import { useEdit } from "../api/use-edit";
import { useLive } from "../api/use-live";
import { usePreview } from "../plans/use-preview";
import { Checkbox, ConfirmDialog, Dialog, Field, Input, Loaded, Notice, sentenceCase, Textarea } from "../ui";
import { ChangeNotice } from "./change-notice";
import { readLines, toLines } from "./holiday-lines";

const WEEK = [...WEEKDAYS.slice(1), WEEKDAYS[0]];
const DROPPED =
  "No live node has this calendar in its config. It keeps its days, and saving it makes it the console's.";

export const weekdayLabel = (weekday: Weekday): string => sentenceCase(weekday.toLowerCase());

function WeekendField({
  weekend,
  onChange,
}: {
  weekend: Weekday[];
  onChange: (weekend: Weekday[]) => void;
}): ReactNode {
  return (
    <fieldset>
      <legend className="mb-1 font-medium">Weekend</legend>
      <div className="flex flex-wrap gap-x-4">
        {WEEK.map((day) => (
          <Checkbox
            key={day}
            label={weekdayLabel(day)}
            checked={weekend.includes(day)}
            onChange={({ target }) =>
              onChange(WEEK.filter((each) => (each === day ? target.checked : weekend.includes(each))))
            }
          />
        ))}
      </div>
    </fieldset>
  );
}

function Editor({ stored }: { stored?: Calendar }): ReactNode {
  const filled = {
    name: "",
    weekend: stored?.weekend ?? USUAL_WEEKEND,
    holidays: toLines(stored?.holidays ?? []),
  };
  const { form, change, bind, touched, save } = useEdit(stored, filled);
  const { holidays, fault } = readLines(form.holidays);
  const [imported, setImported] = useState("");
  const readFile = useAction(
    (file: File) => api.post("/calendars/read-ics", { body: new Blob([file], { type: "text/calendar" }) }),
    {
      quietErrors: true,
      onSuccess(read) {
        const all = sortHolidays([...holidays, ...read.holidays]);
        change({ holidays: toLines(all) });
        setImported(
          sentences(`Added ${plural(all.length - holidays.length, "holiday")} from the file`, ...read.notes),
        );
      },
    },
  );

  const params = { name: stored?.name ?? "" };
  const edit = {
    ...(touched.includes("weekend") && { weekend: form.weekend }),
    ...(touched.includes("holidays") && { holidays }),
  };
  const preview = usePreview(
    ["calendar", params, edit],
    () => api.patch("/calendars/:name", { params, body: { ...edit, dryRun: true } }),
    { enabled: stored !== undefined && touched.length > 0 && !fault },
  );
  const plan = preview.error ? undefined : preview.data?.plan;

  async function submit(): Promise<string> {
    if (!stored) {
      const body = { name: form.name.trim(), weekend: form.weekend, holidays };
      return `Saved ${(await api.post("/calendars", { body })).name}`;
    }
    const done = await save((expected) =>
      api.patch("/calendars/:name", { params, body: { ...edit, expected, plan } }),
    );
    return sentences(`Saved ${stored.name}`, done.message);
  }

  return (
    <ConfirmDialog
      needs="operator"
      title={stored ? `Edit ${stored.name}` : "New calendar"}
      confirmLabel={stored ? "Save" : "Create calendar"}
      disabled={Boolean(fault) || (stored !== undefined && !plan)}
      onConfirm={submit}
      success={(message) => message}
    >
      {stored?.source === "dropped" && <Notice tone="warn">{DROPPED}</Notice>}
      {!stored && (
        <Field label="Name">
          <Input autoFocus {...bind("name")} />
        </Field>
      )}
      <WeekendField weekend={form.weekend} onChange={(weekend) => change({ weekend })} />
      <Field
        label="Holidays"
        error={fault}
        hint="One on each line: its date as 2027-05-03, and then any name."
      >
        <Textarea rows={10} {...bind("holidays")} />
      </Field>
      <Field
        label="Add from an .ics file"
        error={readFile.error?.message}
        hint={imported || "As Outlook, Google Calendar or gov.uk exports it."}
      >
        <Input
          type="file"
          accept=".ics,text/calendar"
          disabled={Boolean(fault)}
          className="cursor-pointer pl-0 file:mr-3 file:h-full file:border-r file:border-edge file:bg-sunken file:px-3 file:font-medium"
          onChange={({ target }) => target.files?.[0] && readFile.run(target.files[0])}
        />
      </Field>
      {stored && <ChangeNotice preview={preview} />}
    </ConfirmDialog>
  );
}

function HolidayList({ name, weekend, holidays, source }: Calendar): ReactNode {
  return (
    <Dialog title={name}>
      {source === "config" && <Notice>This calendar comes from the config. Change it there.</Notice>}
      <p>Weekend: {weekend.map(weekdayLabel).join(", ") || "none"}</p>
      <Field label="Holidays">
        <Textarea readOnly rows={14} value={toLines(holidays)} />
      </Field>
    </Dialog>
  );
}

export function NewCalendarDialog(): ReactNode {
  return <Editor />;
}

export function CalendarDialog({ name, editable }: { name: string; editable: boolean }): ReactNode {
  const query = useLive("/calendars/:name", { params: { name } });
  if (query.data) return editable ? <Editor stored={query.data} /> : <HolidayList {...query.data} />;
  return (
    <Dialog title={name}>
      <Loaded query={query} rows={8} />
    </Dialog>
  );
}
