"use client";

import { newScheduleFaults, type Schedule } from "@/lib/features/subscriptions/model/cron/cron";
import { zoneReadAs } from "@/lib/features/subscriptions/model/timezone-problem";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useId, useState, type ReactNode } from "react";
import { api } from "../api/client";
import { Field, formatTime, formatUtc, Input, RelativeTime, Select, type Options } from "../ui";
import { MINUTE_STEPS, MONTH_DAYS, REPEATS, toCron, toPreset, WEEKDAYS, type Preset } from "./presets";

interface ScheduleFieldsProps {
  schedule: Schedule;
  /** The subscription that is being edited. */
  stored?: Schedule & { description: string };
  name?: string;
  /** In milliseconds. With the name, it says how long after its due time each run starts. */
  spread?: number;
  onChange: (changes: Partial<Schedule>) => void;
}

const REPEAT_OPTIONS = Object.entries(REPEATS).map(([value, label]) => ({ value, label }));
const STEP_OPTIONS = MINUTE_STEPS.map((value) => ({ value, label: `${value} minutes` }));
const MINUTE_OPTIONS = [...Array(60).keys()].map((at) => ({
  value: `08:${`${at}`.padStart(2, "0")}`,
  label: at,
}));
const DAY_OPTIONS = MONTH_DAYS.map((day) => ({
  value: day,
  label: day === "L" ? "The last day" : `Day ${day}`,
}));
const CRON_HINT = "Minute, hour, day, month, weekday. Seconds may come first.";

const warning = (fault?: string): ReactNode => fault && <span className="text-warn">{fault}</span>;

export function ScheduleFields({ schedule, stored, name, spread, onChange }: ScheduleFieldsProps): ReactNode {
  const { cron, timezone } = schedule;
  const zonesId = useId();
  const [custom, setCustom] = useState(false);
  const preset = toPreset(cron);
  const repeat = custom ? "custom" : preset.repeat;
  const { cron: cronFault, timezone: zoneFault } = newScheduleFaults(schedule);
  // A stored schedule that would now be refused keeps its runs, and holds up no other edit.
  const faults = newScheduleFaults(schedule, stored);
  const isKept = cron === stored?.cron && timezone === stored.timezone && Boolean(cronFault ?? zoneFault);
  const choose = (changes: Partial<Preset>): void => {
    setCustom(changes.repeat === "custom");
    onChange({ cron: toCron({ ...preset, ...changes }) ?? cron });
  };
  const shown = { ...preset, repeat };
  const select = (label: string, key: keyof Preset, options: Options): ReactNode => (
    <Field label={label}>
      <Select
        options={options}
        value={shown[key]}
        onChange={({ target }) => choose({ [key]: target.value })}
      />
    </Field>
  );

  return (
    <div className="grid gap-3 md:grid-cols-2">
      <div className="grid grid-cols-2 content-start gap-3">
        {select("Repeat", "repeat", REPEAT_OPTIONS)}
        {repeat === "minutes" && select("Every", "everyMinutes", STEP_OPTIONS)}
        {repeat === "hourly" && select("At minute", "time", MINUTE_OPTIONS)}
        {repeat === "weekly" && select("On", "weekday", WEEKDAYS)}
        {repeat === "monthly" && select("On", "day", DAY_OPTIONS)}
        {["daily", "weekdays", "weekly", "monthly"].includes(repeat) && (
          <Field label="At">
            <Input
              type="time"
              value={preset.time}
              onChange={({ target }) => target.value && choose({ time: target.value })}
            />
          </Field>
        )}
        <Field label="Time zone" name="timezone" error={faults.timezone} hint={warning(zoneFault)}>
          <Input
            list={zonesId}
            value={timezone}
            onChange={(event) => onChange({ timezone: event.target.value })}
          />
        </Field>
        <datalist id={zonesId}>
          {[...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])].map((zone) => (
            <option key={zone} value={zone} />
          ))}
        </datalist>
        <Field label="Cron" error={faults.cron} hint={warning(cronFault) ?? CRON_HINT} className="col-span-2">
          <Input
            value={cron}
            className="font-mono"
            onChange={(event) => {
              setCustom(false);
              onChange({ cron: event.target.value });
            }}
          />
        </Field>
      </div>
      <NextRuns
        query={{ cron, timezone, ...(name && spread ? { name, spread } : {}) }}
        valid={!cronFault && !zoneFault}
        otherwise={
          isKept
            ? `Until you change it, it keeps its runs: ${stored.description}, on the clocks of ${zoneReadAs(timezone) ?? timezone}.`
            : "The next runs show once the schedule is valid."
        }
      />
    </div>
  );
}

interface NextRunsProps {
  query: Schedule & { name?: string; spread?: number };
  valid: boolean;
  /** Shown in place of the runs of a schedule that is not valid. */
  otherwise: string;
}

function NextRuns({ query, valid, otherwise }: NextRunsProps): ReactNode {
  const { data, error } = useQuery({
    queryKey: ["schedule-preview", query],
    queryFn: async () => ({
      timezone: query.timezone,
      ...(await api.get("/schedules/preview", { query: { ...query } })),
    }),
    enabled: valid,
    placeholderData: keepPreviousData,
    refetchInterval: 5000,
    gcTime: 0,
  });
  const preview = valid && !error ? data : undefined;
  const inZone = new Intl.DateTimeFormat("en-US", {
    timeZone: preview?.timezone,
    hourCycle: "h23",
    weekday: "short",
    year: "numeric",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    second: preview?.next.some((at) => !at.endsWith(":00.000Z")) ? "2-digit" : undefined,
  });
  return (
    <section aria-label="Next runs" className="min-h-44 rounded-md bg-sunken p-3">
      <p aria-live="polite" className="font-medium">
        {preview?.description ?? error?.message ?? (valid ? "" : otherwise)}
      </p>
      {preview && <p className="mb-2 text-xs text-muted">Next runs, on the clocks of {preview.timezone}</p>}
      <ol>
        {preview?.next.map((at) => (
          <li key={at} className="flex flex-wrap justify-between gap-x-3">
            <span title={`${formatUtc(at)}, or ${formatTime(at)} in your zone`}>
              {inZone.format(new Date(at))}
            </span>
            <span className="text-muted">
              <RelativeTime at={at} />
            </span>
          </li>
        ))}
      </ol>
    </section>
  );
}
