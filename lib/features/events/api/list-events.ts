import * as z from "zod";
import type { Queryable } from "../../../../db/connection";
import { allOf } from "../../../../db/fragments";
import { indexedRead } from "../../../../db/indexed-read";
import { idSchema } from "../../../model/validate";
import { decodeCursor, encodeCursor } from "../../../server/paging";
import { searchCondition } from "../../../server/search/search-condition";
import type { EventQuery, TrackedEvent } from "../model/api";

/** A search reads this many events at a time, so that it is quick at any size. */
const WINDOW = 100_000;
/** Fewer for a list of previews, whose reader shows each stretch as it comes. */
const PREVIEW_WINDOW = 25_000;
/** A page ends early once its data is this large. */
const PAGE_BYTES = 8 * 2 ** 20;
const PREVIEW_LENGTH = 300;

const positionSchema = z.tuple([z.iso.datetime().refine((time) => !time.startsWith("0000")), idSchema]);

interface Row extends Omit<TrackedEvent, "at" | "storedAt" | "data" | "preview"> {
  /** To the microsecond. */
  time: string;
  storedAt: Date;
  /** Null past the page's size. */
  text: string | null;
  matches: boolean;
  last: boolean;
}

function readRows(sql: Queryable, query: EventQuery): Promise<Row[]> {
  const { name, job, id, from, to, q, limit, preview } = query;
  const after = decodeCursor(positionSchema, query.cursor);
  const afterTime = after && sql`${after[0]}::text::timestamptz`;
  const indexed = allOf(sql, [
    name && sql`name = ${name}`,
    job && sql`job_id = ${job}::int8`,
    from && sql`at >= ${from}::timestamptz`,
    to && sql`at < ${to}::timestamptz`,
    // The comparison of the time alone is the one that prunes partitions.
    after && afterTime && sql`at <= ${afterTime} and (at, id) < (${afterTime}, ${after[1]}::int8)`,
  ]);
  const matches = allOf(sql, [
    q && searchCondition(sql, q, { open: [sql`name`], data: sql`data::text` }),
    id && sql`id = ${id}::int8`,
  ]);
  const window = q || id ? (preview ? PREVIEW_WINDOW : WINDOW) : limit + 2;
  const text = preview
    ? sql`left(data::text, ${PREVIEW_LENGTH}::int)`
    : sql`case when sum(bytes) over (order by number rows unbounded preceding) - bytes < ${PAGE_BYTES}::int then data::text end`;
  return sql<Row[]>`
    select id, name, job_id as "jobId", attempt, collector, bytes, stored_at as "storedAt", ${text} as text,
      to_char(at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') as time,
      ${matches} as matches, number = ${window}::int as last
    from (
      select * from (
        select *, row_number() over (order by at desc, id desc rows unbounded preceding) as number
        from signalbox.event where ${indexed} order by at desc, id desc limit ${window}::int) scanned
      where ${matches} or number = ${window}::int
      order by at desc, id desc limit ${limit + 1}::int) found
    order by number`;
}

/** The reply is put together as text, since `JSON.parse` would round large numbers in an event's data. */
export async function listEvents(sql: Queryable, query: EventQuery): Promise<Response> {
  const rows = await indexedRead(sql, (tx) => readRows(tx, query));
  const found = rows.filter((row) => row.matches);
  const shown = found.slice(0, query.limit).filter((row) => row.text !== null);
  const end = shown.length < found.length ? shown.at(-1) : rows.find((row) => row.last);

  const items = shown.map(({ time, text, matches: _matches, last: _last, ...row }) => {
    const fields = JSON.stringify({ ...row, at: new Date(time) }).slice(0, -1);
    return query.preview ? `${fields},"preview":${JSON.stringify(text)}}` : `${fields},"data":${text}}`;
  });
  const nextCursor = end ? encodeCursor([end.time, end.id]) : null;
  const searchedTo = end?.last && shown.length < query.limit ? new Date(end.time) : null;
  const json = `{"items":[${items.join(",")}],${JSON.stringify({ nextCursor, searchedTo }).slice(1)}`;
  return new Response(json, { headers: { "content-type": "application/json" } });
}
