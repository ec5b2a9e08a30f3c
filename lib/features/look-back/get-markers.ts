import type { Queryable } from "../../../db/connection";
import { TRAFFIC_ACTIONS } from "../../server/audit/traffic";
import type { WorstMoment } from "../findings/model/worst-moment";
import type { Marker, Markers, RangeQuery } from "./model/api";
import { resolveRange } from "./resolve-range";

const MOST_OF_A_TYPE = 200;

/** The findings that were open at any moment of a range, each at its worst, and its deploys and operators' actions. */
export async function getMarkers(sql: Queryable, query: RangeQuery): Promise<Markers> {
  const range = await resolveRange(sql, query);
  const [from, to] = [new Date(range.from), new Date(range.to)];
  const latest = sql`order by at desc limit ${MOST_OF_A_TYPE + 1}::int`;
  type Row = { at: Date; closedAt?: Date | null; worst?: WorstMoment | null; detail?: { name?: unknown } };
  const types = await Promise.all([
    sql<Row[]>`
      select 'finding' as type, id, opened_at as at, closed_at as "closedAt", kind, severity, summary, worst
      from signalbox.finding where opened_at < ${to}::timestamptz and (closed_at is null or closed_at >= ${from}::timestamptz) ${latest}`,
    sql<Row[]>`
      select 'deploy' as type, id, at, code_version as "codeVersion", coalesce(release, code_version) as release
      from signalbox.deploy where at >= ${from}::timestamptz and at < ${to}::timestamptz ${latest}`,
    // Skips from action to action through the index, so that an application's millions of enqueues are not read.
    sql<Row[]>`
      with recursive kind (name) as (
        select min(action) from signalbox.audit
        union all
        select (select min(action) from signalbox.audit where action > name) from kind where name is not null)
      select 'action' as type, found.* from kind, lateral (
        select id, at, actor, action, target, detail from signalbox.audit
        where action = name and at >= ${from}::timestamptz and at < ${to}::timestamptz ${latest}) found
      where name <> all (${TRAFFIC_ACTIONS}::text[]) and name not like 'session.%' ${latest}`,
  ]);
  const items = types
    .flatMap((rows) => rows.slice(0, MOST_OF_A_TYPE))
    .sort((a, b) => a.at.getTime() - b.at.getTime())
    .map(({ at, closedAt, worst, detail, ...rest }) => ({
      ...rest,
      ...(typeof detail?.name === "string" && { name: detail.name }),
      ...(worst && { kind: worst.kind, summary: worst.summary }),
      at: at.toISOString(),
      ...(closedAt !== undefined && { closedAt: closedAt?.toISOString() ?? null }),
    }));
  return { items: items as Marker[], capped: types.some((rows) => rows.length > MOST_OF_A_TYPE) };
}
