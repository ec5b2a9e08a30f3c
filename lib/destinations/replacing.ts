import type { Queryable } from "../../db/connection";
import { deliveryError, isDeliveryError } from "./delivery-error";
import type { OutgoingReport } from "./model/declaration";

// When a report may take the place of another, in a file or in a bucket.

/** The hook that ends a delivery knows this cause, and records the delivery as skipped. */
const SUPERSEDED = "superseded";

/** Whose report a path holds. All are null for what Signalbox did not write. */
export interface Writer {
  dueAt: Date | null;
  subscriptionId: string | null;
  /** Set for a row of a data-driven subscription. */
  rowDeliveryId: string | null;
}

export type Replacing = Pick<OutgoingReport, "id" | "subscriptionId" | "dueAt" | "row" | "ofAnalyst">;

export function writerOf({ dueAt, subscriptionId, row, id }: Replacing): Writer & { dueAt: Date } {
  return { dueAt, subscriptionId, rowDeliveryId: row ? id : null };
}

export function isSuperseded(error: unknown): boolean {
  return isDeliveryError(error) && error.code === SUPERSEDED;
}

/** Whether a subscription of the same analyst wrote it. Where no writer is on record, the deliveries may tell. */
async function isAnalystsOwn(
  sql: Queryable,
  path: string,
  present: Writer,
  next: Replacing,
): Promise<boolean> {
  if (present.subscriptionId === next.subscriptionId) return true;
  const { count } = await (present.subscriptionId === null
    ? sql`
      select from signalbox.delivery
      where subscription_id = ${next.subscriptionId}::bigint and state = 'delivered' and sent_to = ${path}::text limit 1`
    : sql`
      select from signalbox.ownership a join signalbox.ownership b using (analyst)
      where a.subscription_id = ${next.subscriptionId}::bigint and b.subscription_id = ${present.subscriptionId}::bigint`);
  return count > 0;
}

/** Or an analyst could keep an operator's report out of its file, by writing there first. */
async function yieldsTo(sql: Queryable, { subscriptionId }: Writer, next: Replacing): Promise<boolean> {
  if (next.ofAnalyst || subscriptionId === null || subscriptionId === next.subscriptionId) return false;
  return (
    (await sql`select from signalbox.ownership where subscription_id = ${subscriptionId}::bigint`).count > 0
  );
}

/** Why `next` may not replace what is at `path`. */
export async function replacingFault(
  sql: Queryable,
  path: string,
  present: Writer,
  next: Replacing,
): Promise<Error | undefined> {
  const fault = (cause: string, holds: string): Error =>
    deliveryError(`"${path}" holds ${holds}`, { cause, permanent: true });
  const { dueAt, subscriptionId, rowDeliveryId } = present;
  if (next.ofAnalyst && !(await isAnalystsOwn(sql, path, present, next)))
    return fault("path-taken", "someone else's file, which an analyst cannot replace. Choose another path");
  if (dueAt && dueAt > next.dueAt && !(await yieldsTo(sql, present, next)))
    return fault(SUPERSEDED, `a newer report, the one due at ${dueAt.toISOString()}`);
  const sameOccurrence = subscriptionId === next.subscriptionId && dueAt?.getTime() === next.dueAt.getTime();
  if (!sameOccurrence || !next.row || rowDeliveryId === null || rowDeliveryId === next.id) return undefined;
  return fault(
    "path-clash",
    `the report of another row, delivery ${rowDeliveryId}. Put a {column} in the path that differs for each row`,
  );
}
