"use client";

import { hasDaysOff } from "@/lib/features/calendars/model/shared-schedule";
import { newScheduleFaults, type Schedule } from "@/lib/features/subscriptions/model/cron/cron";
import { zoneReadAs } from "@/lib/model/text/timezone-problem";
import type { ReactNode } from "react";
import { useLive } from "../api/use-live";
import { Field, Input, Select } from "../ui";
import { NextRuns } from "./schedule/next-runs";
import { readSchedule, toTimingValues, withoutBlanks, type ScheduleValues } from "./schedule/schedule-form";
import { DayOffFields, TimingFields } from "./schedule/timing-fields";

interface ScheduleFieldsProps {
  schedule: ScheduleValues;
  /** The subscription that is being edited. */
  stored?: Schedule & { description: string; startAt: string | null; endAt: string | null };
  name?: string;
  /** In milliseconds. With the name, it says how long after its due time each run starts. */
  spread?: number;
  onChange: (changes: Partial<ScheduleValues>) => void;
}

export function ScheduleFields({ schedule, stored, name, spread, onChange }: ScheduleFieldsProps): ReactNode {
  const { cron, timezone, schedule: followed } = schedule;
  const shared = useLive("/shared-schedules", { everyMs: 30_000 }).data?.items ?? [];
  const names = [...new Set([...shared.map((each) => each.name), followed].filter(Boolean))];
  const chosen = shared.find((each) => each.name === followed);
  const zone = followed ? chosen?.timezone : timezone;
  const isValid = followed ? zone !== undefined : Object.keys(newScheduleFaults(schedule)).length === 0;
  const isKept = !followed && cron === stored?.cron && timezone === stored.timezone;

  function follow(name: string): void {
    const next = shared.find((each) => each.name === name);
    const { calendar, onHoliday } = next && hasDaysOff(next) ? toTimingValues(next) : schedule;
    onChange({ schedule: name, calendar, onHoliday });
  }

  // A date field cannot show a time of day, which the API also takes.
  const bound = (label: string, key: "startAt" | "endAt", hint: string): ReactNode => (
    <Field label={label} name={key} hint={hint}>
      <Input
        type={stored?.[key]?.includes("T") ? "text" : "date"}
        value={schedule[key]}
        onChange={({ target }) => onChange({ [key]: target.value })}
      />
    </Field>
  );

  return (
    <div className="grid gap-3 md:grid-cols-2">
      <div className="grid grid-cols-2 content-start gap-3">
        {names.length > 0 && (
          <Field label="Shared schedule" name="schedule" className="col-span-2">
            <Select
              options={[{ value: "", label: "None: it has its own" }, ...names]}
              value={followed}
              onChange={({ target }) => follow(target.value)}
            />
          </Field>
        )}
        {!followed && <TimingFields timing={schedule} stored={stored} onChange={onChange} />}
        {chosen && !hasDaysOff(chosen) && <DayOffFields timing={schedule} onChange={onChange} />}
      </div>
      <div className="grid grid-cols-2 content-start gap-3">
        <div className="col-span-2">
          <NextRuns
            query={{ ...withoutBlanks(readSchedule(schedule)), ...(name && spread ? { name, spread } : {}) }}
            timezone={zone ?? "UTC"}
            valid={isValid}
            otherwise={
              isKept
                ? `Until you change it, it keeps its runs: ${stored.description}, on the clocks of ${zoneReadAs(timezone) ?? timezone}.`
                : "The next runs show once the schedule is valid."
            }
          />
        </div>
        {bound("Starts", "startAt", "At once, if empty.")}
        {bound("Ends", "endAt", "This day is included.")}
      </div>
    </div>
  );
}
