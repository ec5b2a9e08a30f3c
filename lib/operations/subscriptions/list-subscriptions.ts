import { and, count, eq, gt, inArray, isNotNull, sql as raw, type SQL } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { subscription as s } from "../../../db/schema/subscriptions";
import type { Page } from "../../model/api/common";
import type {
  Subscription,
  SubscriptionCounts,
  SubscriptionFilter,
  SubscriptionListQuery,
} from "../../model/api/subscriptions";
import { idSchema, instantSchema, nameSchema } from "../../model/validate";
import { CSV_HEADER, toCsvRows } from "../../subscriptions/csv/write-csv";
import { describeCron } from "../../subscriptions/describe-schedule";
import { noSuchSubscription } from "../../subscriptions/stored-subscription";
import { decodeCursor, toPage } from "../paging";
import { readRedactor } from "../redaction/read-redactor";
import { searchedTarget, shownDestination, type UrlSight } from "../redaction/url-sight";

const RECENT = 12;
const LISTED_PARAMS_BYTES = 4096;
const EXPORT_PAGE = 500;

export const settingColumns = {
  name: s.name,
  cron: s.cron,
  timezone: s.timezone,
  task: s.task,
  destination: s.destination,
  secretEnv: s.secretEnv,
  catchUp: s.catchUp,
  skipOverlap: s.skipOverlap,
  spread: s.spreadMs,
  deadline: s.deadlineMs,
  paused: raw<boolean>`paused_at is not null`,
};

export function matchingSubscriptions(filter: SubscriptionFilter & UrlSight): SQL | undefined {
  const { q, name, task, type, paused, ids } = filter;
  const target = raw.raw(searchedTarget("target", filter));
  return and(
    q ? raw`strpos(lower(concat_ws(' ', ${s.name}, ${s.task}, ${target})), lower(${q})) > 0` : undefined,
    name ? eq(s.name, name) : undefined,
    task ? eq(s.task, task) : undefined,
    type && raw`coalesce(${s.destination} ->> 'type', 'none') = ${type}`,
    paused === undefined ? undefined : raw`(${s.pausedAt} is not null) = ${paused}::boolean`,
    ids && inArray(s.id, ids),
  );
}

async function read(
  sql: Queryable,
  where: SQL | undefined,
  order: SQL,
  limit: number,
): Promise<Subscription[]> {
  const rows = await orm(sql)
    .select({
      id: s.id,
      ...settingColumns,
      params: raw<string | null>`case when ${limit === 1}::boolean
        or octet_length(params::text) <= ${LISTED_PARAMS_BYTES}::integer then params::text end`,
      hasSecret: raw<boolean>`secret is not null or secret_env is not null`,
      declared: s.declared,
      problem: s.problem,
      offsetMs: s.offsetMs,
      pausedAt: s.pausedAt,
      pausedBy: s.pausedBy,
      nextDueAt: s.nextDueAt,
      createdAt: s.createdAt,
      updatedAt: s.updatedAt,
      recent: raw<Subscription["recent"]>`(
        select coalesce(json_agg(latest order by "dueAt"), '[]') from (
          select d.id::text, d.due_at as "dueAt", d.state from signalbox.delivery d
          where d.subscription_id = subscription.id order by d.due_at desc limit ${RECENT}::integer) latest)`,
    })
    .from(s)
    .where(where)
    .orderBy(order)
    .limit(limit);
  return rows.map(({ offsetMs, pausedAt, pausedBy, nextDueAt, ...row }) => ({
    ...row,
    description: describeCron(row.cron),
    params: row.params === null ? undefined : JSON.parse(row.params),
    pause: pausedAt && { by: pausedBy ?? "", at: pausedAt.toISOString() },
    nextDueAt: nextDueAt && nextDueAt.toISOString(),
    nextRunAt: nextDueAt && new Date(nextDueAt.getTime() + offsetMs).toISOString(),
    recent: row.recent.map((each) => ({ ...each, dueAt: new Date(each.dueAt).toISOString() })),
    createdAt: row.createdAt.toISOString(),
    updatedAt: row.updatedAt.toISOString(),
  }));
}

export async function getSubscription(sql: Queryable, id: string): Promise<Subscription> {
  const [found] = await read(sql, eq(s.id, id), raw`id`, 1);
  if (!found) throw noSuchSubscription(id);
  return found;
}

export async function listSubscriptions(
  sql: Queryable,
  query: SubscriptionListQuery & UrlSight,
): Promise<Page<Subscription>> {
  const { limit, cursor } = query;
  if (query.order === "next") {
    const last = decodeCursor(z.tuple([instantSchema, idSchema]), cursor);
    const after =
      last && raw`(next_due_at, id) > (${last[0].toISOString()}::timestamptz, ${last[1]}::bigint)`;
    const rows = await read(
      sql,
      and(matchingSubscriptions(query), isNotNull(s.nextDueAt), after),
      raw`next_due_at, id`,
      limit + 1,
    );
    return toPage(
      rows,
      limit,
      (row) => [row.nextDueAt, row.id],
      (row) => row,
    );
  }
  const last = decodeCursor(z.tuple([nameSchema, z.boolean()]), cursor);
  const after = last && raw`(name, declared) > (${last[0]}::text, ${last[1]}::boolean)`;
  const rows = await read(sql, and(matchingSubscriptions(query), after), raw`name, declared`, limit + 1);
  return toPage(
    rows,
    limit,
    (row) => [row.name, row.declared],
    (row) => row,
  );
}

export async function countSubscriptions(
  sql: Queryable,
  filter: SubscriptionFilter & UrlSight,
): Promise<SubscriptionCounts> {
  const [counts] = await orm(sql)
    .select({ total: count(), paused: count(s.pausedAt) })
    .from(s)
    .where(matchingSubscriptions(filter));
  return counts ?? { total: 0, paused: 0 };
}

/** CSV text, a page at a time. The config's schedules are left out, since an import could not take them. */
export async function* exportSubscriptions(
  sql: Queryable,
  filter: SubscriptionFilter & UrlSight,
): AsyncGenerator<string> {
  const redactor = await readRedactor(sql);
  let after = "";
  for (;;) {
    const page = await orm(sql)
      .select({ ...settingColumns, params: raw<string>`params::text` })
      .from(s)
      .where(and(matchingSubscriptions(filter), eq(s.declared, false), gt(s.name, after)))
      .orderBy(s.name)
      .limit(EXPORT_PAGE);
    const shown = page.map((row) => ({
      ...row,
      params: redactor.data(row.params),
      destination: shownDestination(row.destination, filter),
    }));
    yield (after ? "" : CSV_HEADER) + toCsvRows(shown);
    const last = page[EXPORT_PAGE - 1];
    if (!last) return;
    after = last.name;
  }
}
