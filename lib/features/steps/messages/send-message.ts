import { queryThrough } from "../../../engine/store";
import { SignalboxError } from "../../../model/errors";
import type { CallerTransaction } from "../../../model/jobs/task";
import { LIMITS } from "../../../model/limits";
import { toJsonText } from "../../../model/text/json-text";
import { isStorable, UNSTORABLE_HINT } from "../../../model/text/storable-text";

/** Checks a message, and gives its data as JSON text. Every worker loads this, so it does without zod. */
export function checkMessage(key: unknown, data: unknown = {}): string {
  if (typeof key !== "string" || key.length === 0 || key.length > LIMITS.nameLength)
    throw new SignalboxError("invalid", `key: expected text of 1 to ${LIMITS.nameLength} characters`);
  if (!isStorable(key)) throw new SignalboxError("invalid", `key: ${UNSTORABLE_HINT}`);
  return toJsonText(data, "data", true);
}

/** Stores a message, on a pool or in a transaction, and returns its id. */
export async function sendMessage(sql: CallerTransaction, key: string, data: unknown): Promise<string> {
  const values = [key, checkMessage(key, data)];
  const [row] = await queryThrough(
    sql,
    "select signalbox.add_message($1::text, $2::text)::text as id",
    values,
  );
  return String(row?.id);
}
