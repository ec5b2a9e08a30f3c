import { isDeepStrictEqual } from "node:util";
import { transaction, type Sql } from "../../../db/connection";
import { takeLock } from "../../../db/locks";
import type { ConfigData } from "../../model/config/config";
import type { ExpectSettings } from "../../model/config/expect";
import { declaredCalendar } from "../calendars/model/config";
import { nextOccurrence } from "../subscriptions/model/cron/cron";
import { publishApplication } from "./application";
import { isOverdue, nextDeadline, type Counted } from "./due";
import { IN_FORCE, type ExpectationKey } from "./read-expectations";

type Declared = ExpectationKey & { expect: ExpectSettings };
type Row = ExpectationKey & Counted & { applicationId: string; declared: boolean; inForce: boolean };

const keyOf = ({ kind, name }: ExpectationKey): string => `${kind} ${name}`;

function declaredIn({ tasks, checkIns }: ConfigData): Declared[] {
  return [
    ...tasks.flatMap(({ name, expect }) => (expect ? { kind: "task" as const, name, expect } : [])),
    ...checkIns.map((checkIn) => ({ kind: "check-in" as const, ...checkIn })),
  ];
}

/** Now, unless the task's schedules have no occurrence before the first deadline: nothing could meet that one. */
function startOfCount(
  { kind, name, expect }: Declared,
  { schedules, calendars }: ConfigData,
  now: Date,
): Date {
  const own = schedules
    .filter(({ task }) => kind === "task" && task === name)
    .map((schedule) => ({ ...schedule, calendar: declaredCalendar(calendars, schedule.calendar) }));
  if ("every" in expect || own.length === 0) return now;
  const deadline = nextDeadline(expect, now.getTime());
  const inTime = own.some((schedule) => (nextOccurrence(schedule, now)?.getTime() ?? Infinity) <= deadline);
  return inTime || deadline === Infinity ? now : new Date(deadline);
}

/**
 * The count starts for one that is new or changed, or that fell due while it was out of the config. It goes on for any other,
 * or daily deploys would hide a daily job that never runs. A row that needs no change is not locked, since a check-in may hold
 * it for as long as its caller's transaction.
 */
export function publishExpectations(sql: Sql, config: ConfigData): Promise<void> {
  return transaction(sql, async (tx) => {
    await takeLock(tx, "expectation");
    const [{ now }] = await tx<[{ now: Date }]>`select clock_timestamp() as now`;
    const applicationId = await publishApplication(tx, config);
    const rows = await tx<Row[]>`
      select kind, name, expect, declared, counts_from as "countsFrom", met_at as "metAt",
        application_id as "applicationId", ${tx.unsafe(IN_FORCE)} as "inForce"
      from signalbox.expectation`;
    const stored = new Map(rows.map((row) => [keyOf(row), row]));
    const declared = declaredIn(config);
    const changed = declared.flatMap((each) => {
      const row = stored.get(keyOf(each));
      const goesOn =
        row && isDeepStrictEqual(row.expect, each.expect) && (row.inForce || !isOverdue(row, now.getTime()));
      if (goesOn && row.declared && row.applicationId === applicationId) return [];
      return { ...each, counts_from: goesOn ? row.countsFrom : startOfCount(each, config, now) };
    });
    await tx`
      insert into signalbox.expectation (kind, name, expect, counts_from, declared, application_id)
      select *, true, ${applicationId}::int8 from jsonb_to_recordset(${JSON.stringify(changed)}::text::jsonb)
        as e (kind text, name text, expect jsonb, counts_from timestamptz)
      on conflict (kind, name) do update
      set expect = excluded.expect, counts_from = excluded.counts_from, declared = true, application_id = excluded.application_id`;
    const plainTasks = config.tasks.flatMap(({ name, expect }) => (expect ? [] : name));
    await tx`delete from signalbox.expectation where kind = 'task' and name = any (${plainTasks}::text[])`;
    await tx`
      update signalbox.expectation set declared = false
      where declared and application_id = ${applicationId}::int8 and kind || ' ' || name <> all (${declared.map(keyOf)}::text[])`;
  });
}
