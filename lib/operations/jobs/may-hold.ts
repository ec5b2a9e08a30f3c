import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";

const SHORTEST_PIECE = 3;

/**
 * A quick test, on a source's columns, that every job which a search for `q` finds will pass. The search itself
 * parses errors and folds case by the locale, which costs several times as much.
 *
 * It looks for the longest piece of `q` that has one spelling wherever it stands: ASCII with nothing that JSON
 * escapes, no space, which may join two columns, and no i or k, which "İ" and the kelvin sign fold to.
 */
export function mayHold(sql: Queryable, q: string, id: string | undefined): postgres.Fragment {
  const [piece = ""] = q.split(/[^!-~]|["\\iIkK]/).sort((a, b) => b.length - a.length);
  if (piece.length < SHORTEST_PIECE) return sql`true`;
  const holds = (column: string): postgres.Fragment => {
    const text = sql`${sql(column)}::text collate "C"`;
    return sql`strpos(${/[a-z]/i.test(piece) ? sql`lower(${text})` : text}, ${piece.toLowerCase()}) > 0`;
  };
  return ["task", "name", "key", "error"].reduce<postgres.Fragment>(
    (any, column) => sql`${any} or ${holds(column)}`,
    id ? sql`id = ${id}::int8 or ${holds("payload")}` : holds("payload"),
  );
}
