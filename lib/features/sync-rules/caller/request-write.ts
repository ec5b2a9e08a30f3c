import type { Queryable } from "../../../../db/connection";
import { errorCode } from "../../../../db/faults";
import type { SyncSettings } from "../../../model/config/settings";
import { WriteError } from "../../../model/sync";
import { toJsonText } from "../../../model/text/json-text";
import { cannotLookUp } from "../../rules";
import { toJsonValues } from "../json-values";
import type { Write, WritePayload } from "../model/write";

/** A write does not start once its caller has been silent for this long. */
export const CALLER_LEASE_MS = 5000;

// What `to_regclass` says of a name that it cannot parse.
const BAD_NAME = /^(42601|42602|0A000)$/;

export interface Requested {
  id: string;
  /** To the microsecond. */
  createdAt: string;
  settings: SyncSettings;
}

export function payloadOf({ actor, table, op, values, where }: Write): WritePayload {
  return {
    actor,
    table,
    op,
    values: values && toJsonValues(values, "values"),
    where: where && toJsonValues(where, "where"),
  };
}

/** Queues a write as a job. Undefined if its table has no sync rule. */
export async function requestWrite(
  sql: Queryable,
  payload: WritePayload,
  caller: string,
  timeoutMs: number | undefined,
): Promise<Requested | undefined> {
  const { table, op, actor = null } = payload;
  const [row] = await sql<[Requested & { table: string | null; refusal: string | null }]>`
    select table_name as "table", id, created_at as "createdAt", settings, refusal
    from signalbox.queue_write(${table}, ${op}, ${actor}, ${toJsonText(payload, "The write", true)}::text::json,
      ${caller}, ${timeoutMs ?? null}, ${CALLER_LEASE_MS})`.catch((error: unknown) => {
    if (!BAD_NAME.test(errorCode(error) ?? "")) throw error;
    throw new WriteError("invalid", `table: ${cannotLookUp(table, error)}`);
  });
  if (row.refusal !== null) throw new WriteError("unavailable", `${row.refusal}. Nothing was written.`);
  return row.table === null ? undefined : row;
}
