import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { allOf } from "../../../db/fragments";
import { limitKey } from "../../destinations/limit-key";
import { consoleUrl } from "../../model/api/url";
import type { Harmed, Incident, LeftoverPart } from "../findings";
import { isOrphan, taskToRun } from "./for-each/row-sql";

/** The ways in which trouble with its task ends a delivery. */
const BY_ITS_JOB = ["render-failed", "render-timeout", "list-failed", "killed", "node-lost"];

/** Conditions on the delivery `d` and its subscription `s`, of which any will do. */
function scopesOf(sql: Queryable, { reach, tasks, byRemedy }: Incident): Fragment[] {
  const scopes = (reach.deliveries ?? []).map(({ cause, destination, task }) =>
    allOf(sql, [
      cause ? sql`d.cause = ${cause}` : sql`d.cause <> 'cancelled'`,
      destination && sql`${limitKey(sql, sql`d.row_to`)} = ${destination}`,
      task && sql`${task}::text in (s.task, s.for_each ->> 'task')`,
    ]),
  );
  // A finding about deliveries names its own, and the others of their task have other findings.
  if (reach.deliveries || reach.deliveryIds || tasks.length === 0) return scopes;
  const stopped = sql`d.cause = 'cancelled' and ${byRemedy(sql`d.finished_at`)}`;
  return [
    sql`${taskToRun(sql)} = any (${tasks}::text[]) and (d.cause = any (${BY_ITS_JOB}::text[]) or ${stopped})`,
  ];
}

function read(sql: Queryable, where: Fragment, limit: number): Promise<Harmed[]> {
  return sql<Harmed[]>`
    select d.id, to_json(d.finished_at) as at, case d.state when 'missed' then 'missed' else 'failed' end as fate,
      json_build_object('type', 'subscription', 'name', d.name) as subject
    from signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id
    where ${where} order by d.id + 0 limit ${limit}::int`;
}

/** A rerun keeps a delivery's id, so each row stands for itself. The cursor is the last id that was read. */
export const leftovers: LeftoverPart<string> = {
  target: "deliveries",

  async find(sql, incident, limit, after) {
    const { deliveryIds = [] } = incident.reach;
    const named =
      after || deliveryIds.length === 0
        ? []
        : await read(sql, sql`d.id = any (${deliveryIds}::int8[])`, deliveryIds.length);
    const scopes = scopesOf(sql, incident);
    if (scopes.length === 0) return { found: named };
    const undelivered = sql`
      d.state in ('failed', 'missed') and not d.dismissed and d.id > ${after ?? "0"}::int8 and d.id <> all (${deliveryIds}::int8[])
      and d.finished_at between ${incident.since}::timestamptz and ${incident.until}::timestamptz
      and (${scopes.reduce((any, next) => sql`${any} or ${next}`)})`;
    const others = await read(sql, undelivered, limit);
    return { found: [...named, ...others], cursor: others[limit - 1]?.id };
  },

  // One whose subscription has gone cannot be rerun, and one that was cancelled after the incident was not wanted.
  follow: (sql) => sql`
    select given.finding_id, d.id, d.finished_at as at, d.name, nullif(d.state, 'pending') as state
    from given, lateral (select * from signalbox.delivery where id = given.id offset 0) d
    where d.state in ('pending', 'failed', 'missed') and not d.dismissed
      and (d.cause is distinct from 'cancelled' or d.finished_at = given.at)
      and exists (select from signalbox.subscription s where id = d.subscription_id and not ${isOrphan(sql)} offset 0)`,

  dismiss: (tx, ids) => tx`
    update signalbox.delivery set dismissed = true where id in (
      select id from signalbox.delivery where id = any (${ids}::int8[]) and state in ('failed', 'missed') order by id for update)`,

  href: ({ name, state }) => consoleUrl("/deliveries", { query: { subscription: name, state } }),
};
