import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import { COLON_PATTERN } from "../../model/redaction";

const STRING_BODY = String.raw`(?:[^"\\]|\\.)*`;
const STRING = `"${STRING_BODY}"`;
const SCALAR = String.raw`[^\s,}\]"\[{][^\s,}\]]*`;

function nested(depth: number): string {
  return String.raw`[\[{](?:[^"\[\]{}]|${STRING}${depth > 1 ? `|${nested(depth - 1)}` : ""})*[\]}]`;
}

// A regular expression cannot count brackets or quotings, so these hide more than a view does, never less: of JSON
// quoted in a string, the rest of that string, and after a value that is too deep or cut off, all that follows.
const VALUE = String.raw`(?:"${COLON_PATTERN}(?:${STRING}|${SCALAR}|${nested(4)})|\\+"${COLON_PATTERN}${STRING_BODY})`;
const REST = `"${COLON_PATTERN}.*`;

/** A character that JSON never holds, so that no match can span what was taken out. */
const GAP = "\u0001";

/** The pattern of the redacted keys, or null. The database works it out once for a statement. */
export function publishedKeys(sql: Queryable): postgres.Fragment {
  return sql`(select settings ->> 'redactPattern' from signalbox.catalogue where kind = 'engine' limit 1)`;
}

/**
 * The text without its redacted members, for a search: what a search finds would otherwise give a value away,
 * letter by letter. It is slow, so test the whole text first.
 */
export function searchable(sql: Queryable, text: postgres.Fragment, gap = GAP): postgres.Fragment {
  return sql`coalesce(
    regexp_replace(
      regexp_replace(${text}, '"' || ${publishedKeys(sql)} || ${VALUE}::text, ${gap}::text, 'gi'),
      '"' || ${publishedKeys(sql)} || ${REST}::text, ${gap}::text, 'i'),
    ${text})`;
}
