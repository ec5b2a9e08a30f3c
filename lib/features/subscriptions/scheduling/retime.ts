import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import type { WorkingDays } from "../../calendars/model/days";
import type { DecidedTiming } from "../../calendars/model/shared-schedule";
import { resumeDeliveries, stopDeliveries } from "../deliveries/pause-deliveries";
import { moveSpreadRuns } from "../deliveries/waiting-jobs";
import { nextOccurrence } from "../model/cron/cron";
import { keepDays } from "../model/cron/run-days";
import type { KeptDays } from "../model/cron/timing";
import { NONE_STEERED, type Steered } from "../model/subscriptions";
import { readCalendars, TIMING_COLUMNS, withCalendar, type StoredTiming } from "./read-timing";
import { databaseTime, recordAllDue } from "./record-occurrences";

/** A change to a calendar or a shared schedule, as its subscriptions see it. */
export type Retiming =
  | { calendar: WorkingDays & { name: string } }
  | { schedule: string; timing?: DecidedTiming; paused?: boolean };

export interface Retimed extends Steered {
  subscriptions: number;
  /** Those whose next run moves, and those that are left with none. */
  moved: number;
  stopped: number;
  /** Those that it pauses or resumes. */
  switched: number;
  pausedAlone: number;
  nextDueAt: Date | null;
}

/** Subscriptions that a change treats alike. */
interface Group extends StoredTiming {
  ids: string[];
  /** One that has `stopped` has a problem, or has left the config. */
  state: "running" | "paused-alone" | "paused-with-schedule" | "stopped";
}

interface Outcome {
  ids: string[];
  keptDays: KeptDays | null;
  nextDueAt: Date | null;
  /** What it does to their pause, if anything. */
  paused?: boolean;
}

// Thousands of different crons take long enough for the process to serve nobody, and a transaction to be ended as idle.
const GROUPS_PER_STEP = 100;

/** The ids of the subscriptions that a change reaches, as a query. */
export function reachedBy(tx: Queryable, change: Retiming): postgres.Fragment {
  const uses =
    "calendar" in change
      ? tx`calendar = ${change.calendar.name}::text`
      : tx`schedule = ${change.schedule}::text`;
  return tx`select id from signalbox.subscription where ${uses}`;
}

function readGroups(tx: Queryable, change: Retiming): Promise<Group[]> {
  return tx<Group[]>`
    select case when paused_with_schedule then 'paused-with-schedule' when paused_at is not null then 'paused-alone'
        when problem is not null or (dropped_at is not null and next_due_at is null) then 'stopped' else 'running' end as state,
      ${tx.unsafe(TIMING_COLUMNS)}, json_agg(id::text) as ids
    from signalbox.subscription where id in (${reachedBy(tx, change)}) group by 1, 2, 3, 4, 5, 6, 7, 8`;
}

async function plan(tx: Queryable, change: Retiming, now: Date): Promise<[Outcome[], Retimed]> {
  const groups = await readGroups(tx, change);
  const { timing, paused } = "schedule" in change ? change : {};
  const calendars = await readCalendars(tx, [...groups, { calendar: timing?.calendar ?? null }]);
  const outcomes: Outcome[] = [];
  const counts = { subscriptions: 0, moved: 0, stopped: 0, switched: 0, pausedAlone: 0 };
  let earliest: Date | null = null;

  for (const { ids, state, ...stored } of groups) {
    const before = withCalendar(stored, calendars);
    const after =
      "calendar" in change ? { ...before, ...change } : withCalendar({ ...stored, ...timing }, calendars);
    const keptDays = state === "stopped" ? stored.keptDays : keepDays(before, after, now);
    const switches = state !== "paused-alone" && paused === (state !== "paused-with-schedule");
    const runs = switches ? !paused : state === "running";
    const nextDueAt = runs ? nextOccurrence({ ...after, keptDays }, now) : null;
    const was = runs && !switches ? nextOccurrence(before, now) : nextDueAt;

    counts.subscriptions += ids.length;
    if (state === "paused-alone") counts.pausedAlone += ids.length;
    if (switches) counts.switched += ids.length;
    if (was?.getTime() !== nextDueAt?.getTime()) counts[nextDueAt ? "moved" : "stopped"] += ids.length;
    if (nextDueAt && !(earliest && earliest < nextDueAt)) earliest = nextDueAt;
    outcomes.push({ ids, keptDays, nextDueAt, paused: switches ? paused : undefined });
    if (outcomes.length % GROUPS_PER_STEP === 0) await tx`select`;
  }
  return [outcomes, { ...NONE_STEERED, ...counts, nextDueAt: earliest }];
}

/** What `retime` would do now. It locks nothing. */
export async function previewRetime(tx: Queryable, change: Retiming): Promise<Retimed> {
  const [, retimed] = await plan(tx, change, await databaseTime(tx));
  return retimed;
}

/**
 * Has subscriptions follow a change, inside `asWriter` and before a calendar's row is written. What they have due is
 * first recorded as it stood, and their rows stay locked, so a running scheduler sees all of the change or none.
 */
export async function retime(tx: Queryable, change: Retiming, actor: string): Promise<Retimed> {
  const reached = (await tx<{ id: string }[]>`${reachedBy(tx, change)}`).map(({ id }) => id);
  const [outcomes, retimed] = await plan(tx, change, await recordAllDue(tx, reached));
  const timing = "schedule" in change ? change.timing : undefined;
  const daysOff = timing?.onHoliday
    ? tx`calendar = ${timing.calendar ?? null}::text, on_holiday = ${timing.onHoliday}::text,`
    : tx``;
  const copies = timing
    ? tx`cron = ${timing.cron}::text, timezone = ${timing.timezone}::text, ${daysOff} updated_at = now(),`
    : tx``;
  // An update that unnested the groups would copy a group's whole list for each row of it.
  const rows = outcomes.flatMap(({ ids, ...outcome }) => ids.map((id) => ({ id, ...outcome })));
  await tx`
    update signalbox.subscription s
    set ${copies} kept_days = o."keptDays", next_due_at = o."nextDueAt",
        paused_with_schedule = coalesce(o.paused, s.paused_with_schedule),
        paused_at = case when o.paused then clock_timestamp() when o.paused is null then s.paused_at end,
        paused_by = case when o.paused then ${actor}::text when o.paused is null then s.paused_by end
    from json_to_recordset(${JSON.stringify(rows)}::text::json)
      o(id bigint, "keptDays" json, "nextDueAt" timestamptz, paused boolean)
    where s.id = o.id and (${Boolean(timing)}::boolean or o.paused is not null
      or (s.kept_days::jsonb, s.next_due_at) is distinct from (o."keptDays"::jsonb, o."nextDueAt"))`;
  await notify(tx, "schedules");

  const switched = (paused: boolean): string[] =>
    outcomes.flatMap((outcome) => (outcome.paused === paused ? outcome.ids : []));
  const stoppedDeliveries = await stopDeliveries(tx, switched(true), actor);
  const { resumed, missed } = await resumeDeliveries(tx, switched(false));
  if (resumed > 0) await moveSpreadRuns(tx, switched(false));
  return { ...retimed, stoppedDeliveries, resumedDeliveries: resumed, missedDeliveries: missed };
}
