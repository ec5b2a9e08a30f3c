import { and, count, eq, inArray, sql as raw, type SQL } from "drizzle-orm";
import * as z from "zod";
import { transaction, type Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { subscription as s } from "../../../../db/schema/subscriptions";
import type { Page } from "../../../model/api/common";
import { isoTimes } from "../../../model/api/iso-times";
import { pick } from "../../../model/pick";
import { idSchema, instantSchema, nameSchema } from "../../../model/validate";
import { keyOfName, nameOfKey } from "../../../server/access/analysts/analyst-names";
import { decodeCursor, toPage } from "../../../server/paging";
import { searchedTarget, type UrlSight } from "../../../server/redaction/url-sight";
import { boundsOf } from "../model/cron/bounds";
import type {
  Subscription,
  SubscriptionCounts,
  SubscriptionFilter,
  SubscriptionListQuery,
} from "../model/subscriptions";
import { subscriptionsInScope } from "../ownership/in-scope";
import { IS_DROPPED } from "../saving/dropped-schedules";
import { noSuchSubscription, settingColumns } from "../saving/stored-subscription";
import { describeTiming } from "../scheduling/describe-timing";
import { NEXT_RUN, soonestIds } from "./next-run";
import { RECENT_OUTCOMES } from "./recent-outcomes";

const LISTED_PARAMS_BYTES = 4096;
const OWNERSHIP = raw`from signalbox.ownership o where o.subscription_id = subscription.id`;
/** Parsed only where the text has one of those keys, which most destinations lack. */
const OTHER_TARGETS = raw`case when ${s.destination}::text like any (array['%cc":%', '%"bucket":%'])
  then concat_ws(' ', ${s.destination} ->> 'cc', ${s.destination} ->> 'bcc', ${s.destination} ->> 'bucket') end`;
const stateColumns = pick(s, ["id", "declared", "problem", "pausedBy", "pausedWithSchedule"]);
const timeColumns = pick(s, ["pausedAt", "nextDueAt", "secretChangedAt", "createdAt", "updatedAt"]);

export function matchingSubscriptions(
  sql: Queryable,
  filter: SubscriptionFilter & UrlSight,
): SQL | undefined {
  const { q, name, task, report, type, calendar, schedule, paused, analyst, unowned, ids } = filter;
  const target = raw.raw(searchedTarget("target", filter));
  return and(
    subscriptionsInScope(sql),
    q
      ? raw`strpos(lower(concat_ws(' ', ${s.name}, ${s.task}, ${target}, ${OTHER_TARGETS})), lower(${q})) > 0`
      : undefined,
    name ? eq(s.name, name) : undefined,
    task ? eq(s.task, task) : undefined,
    report ? raw`${report}::text in (${s.task}, ${s.forEach} ->> 'task')` : undefined,
    type && raw`coalesce(${s.destination} ->> 'type', 'none') = ${type}`,
    calendar ? eq(s.calendar, calendar) : undefined,
    schedule ? eq(s.schedule, schedule) : undefined,
    paused === undefined ? undefined : raw`(${s.pausedAt} is not null) = ${paused}::boolean`,
    analyst
      ? raw`${s.id} in (select subscription_id from signalbox.ownership where analyst = ${keyOfName(analyst)})`
      : undefined,
    unowned === undefined ? undefined : raw`exists (select ${OWNERSHIP}) <> ${unowned}::boolean`,
    ids && inArray(s.id, ids),
  );
}

type Ending = Pick<Subscription, "timezone" | "endAt" | "nextRunAt" | "problem" | "dropped">;

/** One that is held has no next run whatever its end, so it has ended only once that is past. */
function hasEnded({ timezone, endAt, nextRunAt, problem, dropped }: Ending, paused: boolean): boolean {
  if (endAt === null || nextRunAt !== null || problem !== null) return false;
  return !(paused || dropped) || boundsOf({ timezone, endAt }).last < Date.now();
}

async function read(
  sql: Queryable,
  where: SQL | undefined,
  order: SQL,
  most: number,
): Promise<Subscription[]> {
  const rows = await orm(sql)
    .select({
      ...settingColumns,
      ...stateColumns,
      ...timeColumns,
      params: raw<string | null>`case when ${most === 1}::boolean
        or octet_length(params::text) <= ${LISTED_PARAMS_BYTES}::integer then params::text end`,
      analyst: raw<string | null>`(select ${nameOfKey(raw`o.analyst`)} ${OWNERSHIP})`,
      hasSecret: raw<boolean>`secret is not null or secret_env is not null`,
      dropped: raw<boolean>`${raw.raw(IS_DROPPED)}`,
      nextRunAt: raw`${NEXT_RUN}`.mapWith(s.nextDueAt),
      recent: RECENT_OUTCOMES,
    })
    .from(s)
    .where(where)
    .orderBy(order)
    .limit(most);
  return rows.map(isoTimes).map(({ pausedAt, pausedBy, ...row }) => ({
    ...row,
    description: describeTiming(row),
    ended: hasEnded(row, pausedAt !== null),
    params: row.params === null ? undefined : JSON.parse(row.params),
    pause: pausedAt === null ? null : { by: pausedBy ?? "", at: pausedAt },
    nextDueAt: row.dropped ? null : row.nextDueAt,
    recent: row.recent.map((each) => ({ ...each, dueAt: new Date(each.dueAt).toISOString() })),
  }));
}

export async function getSubscription(sql: Queryable, id: string): Promise<Subscription> {
  const [found] = await read(sql, and(eq(s.id, id), subscriptionsInScope(sql)), raw`id`, 1);
  if (!found) throw noSuchSubscription(id);
  return found;
}

export async function listSubscriptions(
  sql: Queryable,
  query: SubscriptionListQuery & UrlSight,
): Promise<Page<Subscription>> {
  const { limit, cursor } = query;
  if (query.order === "next") {
    const last = decodeCursor(z.tuple([instantSchema.nullable(), idSchema]), cursor);
    const after = last && { nextRunAt: last[0], id: last[1] };
    const ids = soonestIds(matchingSubscriptions(sql, query), after, limit + 1);
    const rows = await transaction(sql, async (tx) => {
      // At a peak, compiling the query would take longer than running it.
      await tx`set local jit = off`;
      return read(tx, raw`id = any(${ids})`, raw`${NEXT_RUN}, id`, limit + 1);
    });
    return toPage(rows, limit, (row) => [row.nextRunAt, row.id]);
  }
  const last = decodeCursor(z.tuple([nameSchema, z.boolean()]), cursor);
  const after = last && raw`(name, declared) > (${last[0]}::text, ${last[1]}::boolean)`;
  const rows = await read(sql, and(matchingSubscriptions(sql, query), after), raw`name, declared`, limit + 1);
  return toPage(rows, limit, (row) => [row.name, row.declared]);
}

export async function countSubscriptions(
  sql: Queryable,
  filter: SubscriptionFilter & UrlSight,
): Promise<SubscriptionCounts> {
  const [counts] = await orm(sql)
    .select({ total: count(), paused: count(s.pausedAt) })
    .from(s)
    .where(matchingSubscriptions(sql, filter));
  return counts ?? { total: 0, paused: 0 };
}
