import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { EVENTS_OVERRIDE } from "../event-settings";

/** The latest time at which the event settings may have changed. A reset leaves no override, only its audit row. */
export function eventSettingsSince(sql: Queryable): Fragment {
  return sql`greatest(
    (select max(changed_at) from signalbox.override where kind = ${EVENTS_OVERRIDE.kind} and name = ${EVENTS_OVERRIDE.name}),
    (select max(at) from signalbox.audit where action = 'event.change-settings'),
    (select at from signalbox.deploy order by id desc limit 1))`;
}
