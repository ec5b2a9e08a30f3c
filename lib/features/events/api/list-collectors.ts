import type postgres from "postgres";
import * as z from "zod";
import type { Queryable } from "../../../../db/connection";
import type { Page, PageQuery } from "../../../model/api/common";
import { decodeCursor, toPage } from "../../../server/paging";
import type { CollectorView } from "../model/api";
import type { CollectorStatus } from "../model/collector";
import { LOST_AFTER_MS } from "../model/collector";
import { KEPT_FLUSHES } from "../storage/retention";

type Row = Pick<CollectorView, "id" | "name" | "kind" | "state" | "drops" | "flushes"> & {
  rank: number;
  reportedAt: Date;
  status: CollectorStatus;
};

const positionSchema = z.tuple([z.int32(), z.string().regex(/^[^\0]*$/), z.uuid()]);

/** Of a row `c` of the collector table. An idle client is silent by design. */
function collectorState(sql: Queryable): postgres.Fragment {
  return sql`case when c.stopped then 'stopped'
    when c.reported_at > now() - ${LOST_AFTER_MS}::int * interval '1 ms' then 'running'
    when c.kind = 'client' and c.status ->> 'buffered' = '0' then 'running' else 'lost' end`;
}

const iso = (time: string): string => new Date(time).toISOString();

/** Running collectors first. One that has gone stays for ten minutes, or for a day if it lost events. */
export async function listCollectors(
  sql: Queryable,
  { limit, cursor }: PageQuery,
): Promise<Page<CollectorView>> {
  const after = decodeCursor(positionSchema, cursor);
  const rows = await sql<Row[]>`
    select id, name, kind, state, rank, reported_at as "reportedAt", status,
      (select coalesce(json_agg(json_build_object('cause', cause, 'count', count, 'at', at, 'detail', detail) order by at desc), '[]')
       from signalbox.event_drop where collector_id = c.id) as drops,
      (select coalesce(json_agg(latest order by number desc), '[]') from (
         select number, at, reason, count,
           case when dropped then 'dropped' when moved_at is null then 'staged' else 'stored' end as state,
           round(date_part('epoch', moved_at - oldest_at) * 1000) as "delayMs"
         from signalbox.event_flush where collector_id = c.id order by number desc limit ${KEPT_FLUSHES}::int) latest) as flushes
    from (
      select * from (
        select *, array_position(array['running', 'lost', 'stopped'], state) * 10
          + array_position(array['node', 'console', 'client'], kind) as rank
        from (select *, ${collectorState(sql)} as state from signalbox.collector c) c
        where reported_at > now() - interval '10 minutes'
          or reported_at > now() - interval '1 day'
            and (status ->> 'buffered' <> '0' or exists (select from signalbox.event_drop where collector_id = c.id))) c
      where ${after ? sql`(rank, name, id) > (${after[0]}::int, ${after[1]}::text, ${after[2]}::uuid)` : sql`true`}
      order by rank, name, id limit ${limit + 1}::int) c
    order by rank, name, id`;
  return toPage(
    rows,
    limit,
    ({ rank, name, id }) => [rank, name, id],
    ({ status, reportedAt, drops, flushes, rank: _rank, ...row }) => ({
      ...row,
      ...status,
      reportedAt: reportedAt.toISOString(),
      dropped: drops.reduce((sum, { count }) => sum + count, 0),
      drops: drops.map((drop) => ({ ...drop, at: iso(drop.at) })),
      flushes: flushes.map((flush) => ({ ...flush, at: iso(flush.at) })),
    }),
  );
}
