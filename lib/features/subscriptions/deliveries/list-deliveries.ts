import type postgres from "postgres";
import * as z from "zod";
import type { Queryable } from "../../../../db/connection";
import type { delivery } from "../../../../db/schema/subscriptions";
import { inScope } from "../../../../db/scope";
import type { Body } from "../../../destinations/model/declaration";
import { selectJobs } from "../../../engine/store";
import type { Page } from "../../../model/api/common";
import { isoTimes } from "../../../model/api/iso-times";
import { SignalboxError } from "../../../model/errors";
import { idSchema, instantSchema } from "../../../model/validate";
import { decodeCursor, toPage } from "../../../server/paging";
import { withoutTo } from "../for-each/name-row";
import type { Delivery, DeliveryListQuery } from "../model/deliveries";
import { bodyOf, lengthOfReport, readSlices, reportColumns, type StoredReport } from "../reports/read-report";
import { deliveryWhere, isLate, isRetrying } from "./delivery-filter";
import { noSuchDelivery } from "./rerun-deliveries";

type Times = Pick<typeof delivery.$inferSelect, "dueAt" | "retryUntil" | "finishedAt"> & {
  deadlineAt: Date;
  nextTryAt: Date | null;
};
type RowColumns = Pick<typeof delivery.$inferSelect, "rowNumber" | "rowValues" | "rowTo">;
type Row = Omit<Delivery, keyof Times | "row"> & Times & RowColumns;

function toDelivery({ rowNumber, rowValues, rowTo, ...rest }: Row): Delivery {
  const row = rowValues && { number: rowNumber, values: withoutTo(rowValues), recipient: rowTo || null };
  return { ...isoTimes(rest), row };
}

function read(sql: Queryable, where: postgres.Fragment, limit: number): Promise<Row[]> {
  return sql<Row[]>`
    select d.id, d.subscription_id as "subscriptionId", d.name, d.job_id as "jobId", d.due_at as "dueAt",
           d.state, d.cause, d.error, d.origin, ${isLate(sql)} as late, d.late_at as "deadlineAt",
           d.finished_at as "finishedAt", d.sent_to as "sentTo", d.reruns, d.retry_until as "retryUntil",
           case when ${isRetrying(sql)}
             then (select run_at from (${selectJobs(sql, { state: "live", id: sql`d.job_id`, claimed: false })}) j) end as "nextTryAt",
           d.row_number as "rowNumber", d.row_values as "rowValues", d.row_to as "rowTo", d.listing,
           coalesce(d.accepted, '[]') as accepted, coalesce(d.refused, '[]') as refused,
           (select true from signalbox.subscription s where s.id = d.subscription_id) is null as "subscriptionDeleted",
           (select json_build_object('filename', filename, 'contentType', content_type, 'bytes', ${lengthOfReport(sql)})
            from signalbox.report r where r.delivery_id = d.id) as report
    from signalbox.delivery d where ${where}
    order by d.due_at desc, d.id desc limit ${limit}::integer`;
}

export async function listDeliveries(sql: Queryable, query: DeliveryListQuery): Promise<Page<Delivery>> {
  const last = decodeCursor(z.tuple([instantSchema, idSchema]), query.cursor);
  const before = last ? sql`and (d.due_at, d.id) < (${last[0]}::timestamptz, ${last[1]}::bigint)` : sql``;
  const rows = await read(sql, sql`${deliveryWhere(sql, query)} ${before}`, query.limit + 1);
  return toPage(rows, query.limit, (row) => [row.dueAt, row.id], toDelivery);
}

export async function getDelivery(sql: Queryable, id: string): Promise<Delivery> {
  const [row] = await read(sql, sql`d.id = ${id}::bigint and ${inScope(sql, "d.subscription_id")}`, 1);
  if (!row) throw noSuchDelivery(id);
  return toDelivery(row);
}

export async function getReport(sql: Queryable, id: string): Promise<StoredReport & { body: Body }> {
  const [found] = await sql<StoredReport[]>`
    select ${reportColumns(sql)} from signalbox.report r where r.delivery_id = ${id}::bigint`;
  if (found)
    return { ...found, body: bodyOf(id, found, async (slice) => (await readSlices(sql, [slice]))[0]) };
  await getDelivery(sql, id);
  throw new SignalboxError("not_found", `Delivery ${id} has no report, since none has been rendered.`);
}
