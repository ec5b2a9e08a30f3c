import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import type { JobContext } from "../../../model/jobs/task";
import type { Format } from "../../../model/rows";
import { monotonic } from "../../../runtime/clock";
import { isMidRender } from "../deliveries/waiting-jobs";
import { joinsOfDelivery, obstacleOf, type Checked } from "./check-delivery";

// The deliveries of a peak have consecutive ids, and a worker gets them in that order. So one that renders them quickly
// reads a run of them at once. A change that comes just after that read is met as one during the render: by the send.

const RUN = 1000;
const FRESH_MS = 500;
const PEAK_WITHIN_MS = 5000;

export interface ToRender extends Checked {
  id: string;
  name: string;
  /** Since 1970. */
  dueMs: number;
  /** Null unless a day off moved it. */
  movedFromMs: number | null;
  timezone: string;
  format: Format;
  skipEmpty: boolean;
  /** Null if its subscription has been deleted. */
  declared: boolean | null;
  rendered: boolean;
  listing: boolean;
  isRow: boolean;
  /** The params that come from its row, of which the task has to read one. */
  mustRead: string[] | null;
}

let latest: { first: bigint; count: number; at: number; rows: Promise<Map<string, ToRender>> } | undefined;

let peakExpectedUntil = -Infinity;

async function readRun(sql: Queryable, first: string, count: number): Promise<Map<string, ToRender>> {
  // As one JSON text, which a worker that has just started reads several times as fast as a thousand rows.
  const [{ rows }] = await byIndex(
    sql,
    sql<[{ rows: string }]>`
    select coalesce(json_agg(run), '[]')::text as rows from (
      select d.id::text, d.job_id::text as "jobId", d.name, date_part('epoch', d.due_at) * 1000 as "dueMs", s.declared,
        s.timezone, s.format, s.skip_empty as "skipEmpty", r.delivery_id is not null as rendered, ${obstacleOf(sql)} as obstacle,
        date_part('epoch', d.moved_from) * 1000 as "movedFromMs", d.listing, d.row_values is not null as "isRow",
        case when d.row_params is not null and not ${isMidRender(sql)} and (s.for_each ->> 'sameReport') is distinct from 'true'
          then array(select jsonb_object_keys(d.row_params)) end as "mustRead"
      from signalbox.delivery d ${joinsOfDelivery(sql)}
      where d.id >= ${first}::bigint and d.id < ${first}::bigint + ${count}::integer) run`,
  );
  return new Map((JSON.parse(rows) as ToRender[]).map((row) => [row.id, row]));
}

/** Has the connection plan the read, and the next render begin with a whole run. */
export async function expectPeak(sql: Queryable): Promise<void> {
  peakExpectedUntil = monotonic() + PEAK_WITHIN_MS;
  await readRun(sql, "0", 0);
}

/** A config's schedule has no send that would look again, so it is never taken from an earlier read. */
function isPlain(row: ToRender, jobId: string): boolean {
  return row.jobId === jobId && row.obstacle === null && row.declared === false && !row.rendered;
}

export async function readToRender(id: string, ctx: JobContext): Promise<ToRender | undefined> {
  const [first, at] = [BigInt(id), monotonic()];
  const fresh = latest && at - latest.at < FRESH_MS ? latest : undefined;
  if (!fresh || first < fresh.first || first >= fresh.first + BigInt(fresh.count)) {
    const count = fresh || at < peakExpectedUntil ? RUN : 1;
    peakExpectedUntil = -Infinity;
    const rows = readRun(ctx.sql, id, count);
    latest = { first, count, at, rows };
    return take(await rows, id);
  }
  // The read is another job's, and may have ended with it.
  const row = await fresh.rows.then((rows) => take(rows, id)).catch(() => undefined);
  return row && isPlain(row, ctx.job.id) ? row : (await readRun(ctx.sql, id, 1)).get(id);
}

/** A row serves one attempt. */
function take(rows: Map<string, ToRender>, id: string): ToRender | undefined {
  const row = rows.get(id);
  rows.delete(id);
  return row;
}
