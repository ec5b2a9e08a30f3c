import { SignalboxError } from "../../model/errors";
import { toJsonText } from "../../model/text/json-text";
import type { Row } from "./model/write";

// An escape of NUL or of half a surrogate pair, unless its backslash is itself escaped.
const UNSTORABLE = /(?<!\\)(?:\\\\)*\\u(?:0000|d[89a-f])/;

/** Values by column as they are after a trip through JSON: a Date is its text, and bytes are `bytea`'s hex. */
export function toJsonValues(row: Row, field: string): Row {
  const entries = Object.entries(row).map(([column, value]) => {
    if (value instanceof Uint8Array) return [column, `\\x${Buffer.from(value).toString("hex")}`];
    if (value instanceof Date && Number.isNaN(value.getTime())) {
      throw new SignalboxError("invalid", `${field}.${column} is an invalid Date`);
    }
    return [column, typeof value === "bigint" ? String(value) : value];
  });
  const text = toJsonText(Object.fromEntries(entries), field, true);
  if (text.includes("\\u") && UNSTORABLE.test(text)) {
    throw new SignalboxError("invalid", `${field} cannot hold a NUL character or half a surrogate pair`);
  }
  return JSON.parse(text) as Row;
}
