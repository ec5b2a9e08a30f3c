"use client";

import { newScheduleFaults, type Schedule } from "@/lib/features/subscriptions/model/cron/cron";
import { useId, useState, type ReactNode } from "react";
import { useLive } from "../../api/use-live";
import { Field, Input, Select, type Options } from "../../ui";
import { MINUTE_STEPS, MONTH_DAYS, MOVES, REPEATS, toCron, toPreset, WEEKDAYS, type Preset } from "./presets";
import type { TimingValues } from "./schedule-form";

interface TimingFieldsProps {
  timing: TimingValues;
  /** What is being edited. A stored schedule that would now be refused keeps its runs, and holds up no other edit. */
  stored?: Schedule;
  onChange: (changes: Partial<TimingValues>) => void;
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

export function DayOffFields({ timing: { calendar, onHoliday }, onChange }: TimingFieldsProps): ReactNode {
  const listed = useLive("/calendars", { everyMs: 30_000 }).data?.items.map(({ name }) => name) ?? [];
  const none = { value: "", label: onHoliday === "skip" ? "None" : "Weekends only" };
  const moves = [
    { value: "skip", label: calendar ? "Skip the run" : "Run anyway" },
    { value: "before", label: "Working day before" },
    { value: "after", label: "Working day after" },
  ];
  return (
    <>
      <Field label="Calendar">
        <Select
          options={[none, ...new Set([...listed, calendar].filter(Boolean))]}
          value={calendar}
          onChange={({ target }) => onChange({ calendar: target.value })}
        />
      </Field>
      <Field label="On a day off" name="onHoliday">
        <Select
          options={moves}
          value={onHoliday}
          onChange={({ target }) => onChange({ onHoliday: target.value })}
        />
      </Field>
    </>
  );
}

/** A cron with its presets, zone and calendar, for a grid of two columns. */
export function TimingFields({ timing, stored, onChange }: TimingFieldsProps): ReactNode {
  const { cron, timezone, onHoliday } = timing;
  const zonesId = useId();
  const [custom, setCustom] = useState(false);
  const preset = toPreset(cron, onHoliday);
  const repeat = custom ? "custom" : preset.repeat;
  const { cron: cronFault, timezone: zoneFault } = newScheduleFaults(timing);
  const faults = newScheduleFaults(timing, stored);
  const choose = (changes: Partial<Preset>): void => {
    const chosen = { ...preset, ...changes };
    const leavesMove = MOVES[preset.repeat] && chosen.repeat !== "custom";
    const move = MOVES[chosen.repeat] ?? (leavesMove ? "skip" : onHoliday);
    setCustom(chosen.repeat === "custom");
    onChange({ cron: toCron(chosen) ?? cron, ...(move !== onHoliday && { onHoliday: move }) });
  };
  const shown = { ...preset, repeat };
  const select = (label: string, key: keyof Preset, options: Options, className?: string): ReactNode => (
    <Field label={label} className={className}>
      <Select
        options={options}
        value={shown[key]}
        onChange={({ target }) => choose({ [key]: target.value })}
      />
    </Field>
  );

  return (
    <>
      {select("Repeat", "repeat", REPEAT_OPTIONS, MOVES[repeat] && "col-span-2")}
      {repeat === "minutes" && select("Every", "everyMinutes", STEP_OPTIONS)}
      {repeat === "hourly" && select("At minute", "time", MINUTE_OPTIONS)}
      {repeat === "weekly" && select("On", "weekday", WEEKDAYS)}
      {repeat === "monthly" && select("On", "day", DAY_OPTIONS)}
      {!["minutes", "hourly", "custom"].includes(repeat) && (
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
      <DayOffFields timing={timing} onChange={onChange} />
    </>
  );
}
