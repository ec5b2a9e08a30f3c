import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { transaction, type Queryable } from "../../../db/connection";
import { replacingFault, writerOf, type Replacing, type Writer } from "../replacing";
import type { Draft, Publish } from "./write-file";

/** Long enough for a yearly report. */
const REMEMBERED_MS = 400 * 86_400_000;
const BATCH = 5000;

/** Locks the record of a path, and makes it this report's unless the file there may not be replaced. */
async function claim(tx: Queryable, { path, taken }: Draft, next: Replacing): Promise<Error | undefined> {
  const hash = createHash("sha256").update(path).digest();
  const [present] = await tx<[Writer]>`
    insert into signalbox.written_file (path_hash, due_at) values (${hash}::bytea, 'epoch')
    on conflict (path_hash) do update set written_at = now()
    returning due_at as "dueAt", subscription_id as "subscriptionId", row_delivery_id as "rowDeliveryId"`;
  const fault = await replacingFault(tx, path, present, next);
  if (fault && (await taken())) return fault;
  const writer = writerOf(next);
  if (isDeepStrictEqual({ ...present }, writer)) return undefined;
  await tx`
    update signalbox.written_file set due_at = ${writer.dueAt}::timestamptz,
      subscription_id = ${writer.subscriptionId}::bigint, row_delivery_id = ${writer.rowDeliveryId}::bigint
    where path_hash = ${hash}::bytea`;
  return undefined;
}

/** Puts a report in place, unless `replacingFault` objects. Writers of one path go one at a time. */
export function unlessSuperseded(sql: Queryable, next: Replacing): Publish {
  return async (draft) => {
    const fault =
      // Committed first, so that a crash just after the rename cannot leave a newer file that no record protects.
      (await transaction(sql, (tx) => claim(tx, draft, next))) ??
      (await transaction(sql, async (tx) => (await claim(tx, draft, next)) ?? draft.putInPlace()));
    if (fault) throw fault;
  };
}

/** Deletes a batch of the records of files that have long been left alone. Returns whether more wait. */
export async function forgetOldFiles(sql: Queryable, retentionMs: number): Promise<boolean> {
  const { count } = await sql`
    delete from signalbox.written_file where path_hash = any(array(
      select path_hash from signalbox.written_file
      where written_at < now() - ${Math.max(retentionMs, REMEMBERED_MS)}::bigint * interval '1 millisecond'
      order by written_at limit ${BATCH}::integer for update skip locked))`;
  return count === BATCH;
}
