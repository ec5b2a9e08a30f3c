import type { Queryable } from "../../../db/connection";

/** How many names of each kind get a label of their own. */
export const MAX_LABELS = { task: 250, queue: 50, pool: 25 };
type Kind = keyof typeof MAX_LABELS;

/** Stands for the names past the limit, and for those that no config has declared. */
export const OTHER = "(other)";

export interface Labels {
  of(kind: Kind, name: string): string;
  /** Those with a label of their own. */
  named(kind: Kind): string[];
}

/**
 * SQL may enqueue under any name, so labels come from the catalogue. The first to be published keep theirs for ever:
 * if a name could move out of `(other)`, that counter would fall.
 */
export async function readLabels(sql: Queryable): Promise<Labels> {
  const rows = await sql<{ kind: Kind; name: string }[]>`
    select kind, name from signalbox.catalogue order by position`;
  const first = (kind: Kind): Set<string> =>
    new Set(rows.flatMap((row) => (row.kind === kind ? row.name : [])).slice(0, MAX_LABELS[kind]));
  const names = { task: first("task"), queue: first("queue"), pool: first("pool") };
  return { of: (kind, name) => (names[kind].has(name) ? name : OTHER), named: (kind) => [...names[kind]] };
}
