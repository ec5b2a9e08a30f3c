import { createHash } from "node:crypto";
import { transaction, type Queryable } from "../../../db/connection";
import { deliveryError, isDeliveryError } from "../delivery-error";
import type { Publish } from "./write-file";

/** The trigger that ends a delivery knows this cause, and records the delivery as skipped. */
const SUPERSEDED = "superseded";
/** Long enough for a yearly report. */
const REMEMBERED_MS = 400 * 86_400_000;
const BATCH = 5000;

export function isSuperseded(error: unknown): boolean {
  return isDeliveryError(error) && error.code === SUPERSEDED;
}

/** Puts a report in place, unless the file there holds one that was due later. Writers of one path go one at a time. */
export function unlessSuperseded(sql: Queryable, dueAt: Date): Publish {
  return async ({ path, taken, putInPlace }) => {
    const hash = createHash("sha256").update(path).digest();
    const note = (tx: Queryable): Promise<[{ newest: Date }]> => tx<[{ newest: Date }]>`
      insert into signalbox.written_file as f (path_hash, due_at) values (${hash}::bytea, ${dueAt}::timestamptz)
      on conflict (path_hash) do update set due_at = greatest(f.due_at, excluded.due_at), written_at = now()
      returning due_at as newest`;
    // Committed first, so that a crash just after the rename cannot leave a newer file that no record protects.
    await transaction(sql, note);
    await transaction(sql, async (tx) => {
      const [{ newest }] = await note(tx);
      if (newest > dueAt) {
        if (await taken()) {
          const message = `"${path}" holds a newer report, the one due at ${newest.toISOString()}`;
          throw deliveryError(message, { cause: SUPERSEDED, permanent: true });
        }
        await tx`update signalbox.written_file set due_at = ${dueAt}::timestamptz where path_hash = ${hash}::bytea`;
      }
      await putInPlace();
    });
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
