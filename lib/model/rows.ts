// A report's rows, on their way from a cursor or a task to a file or to deliveries.

export const FORMATS = ["csv", "xlsx", "json", "html"] as const;
export type Format = (typeof FORMATS)[number];

/**
 * How a column's cells are written.
 *
 * - `number`: all its digits, as in `-12.50` or `1e+21`, or `NaN`, `Infinity` or `-Infinity`
 * - `boolean`: `true` or `false`
 * - `date`: `2030-01-31`
 * - `timestamp`: `2030-01-31T08:30:00`, with any fraction and no zone
 * - `instant`: the same in UTC, ending in `Z`
 * - `json`: JSON text
 *
 * A date or time that has no such form, as `infinity` has none, keeps PostgreSQL's.
 */
export const COLUMN_KINDS = ["text", "number", "boolean", "date", "timestamp", "instant", "json"] as const;
export type ColumnKind = (typeof COLUMN_KINDS)[number];

export interface Column {
  name: string;
  kind: ColumnKind;
}

/** Text, so that no digit is lost on the way. */
export type Cell = string | null;

const ROWS = Symbol.for("signalbox.rows");

export interface Rows {
  [ROWS]: true;
  columns: Column[];
  /** It can be read once. Whoever takes it reads it to its end or leaves the loop, which closes the cursor. */
  batches: AsyncIterable<Cell[][]> | Iterable<Cell[][]>;
}

export function rowsOf(columns: Column[], batches: Rows["batches"]): Rows {
  return { [ROWS]: true, columns, batches };
}

export function isRows(value: unknown): value is Rows {
  return typeof value === "object" && value !== null && ROWS in value;
}

function kindOf(value: unknown): ColumnKind {
  if (typeof value === "number" || typeof value === "bigint") return "number";
  if (typeof value === "boolean") return "boolean";
  if (value instanceof Date) return "instant";
  return typeof value === "object" ? "json" : "text";
}

function toCell(value: unknown): Cell {
  if (value === undefined || value === null) return null;
  if (value instanceof Date) return value.toJSON();
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

const BATCH = 1000;

/**
 * The array of objects that a report task returns. The columns are their keys, as they first appear, and one whose values
 * differ in kind is text.
 */
export function asRows(list: readonly unknown[]): Rows {
  const kinds = new Map<string, ColumnKind | undefined>();
  const records = list.map((row, index) => {
    if (typeof row !== "object" || row === null || Array.isArray(row))
      throw new TypeError(`Row ${index + 1} is not an object of columns and their values`);
    for (const [name, value] of Object.entries(row)) {
      const [before, kind] = [
        kinds.get(name),
        value === undefined || value === null ? undefined : kindOf(value),
      ];
      kinds.set(name, before && kind && before !== kind ? "text" : (before ?? kind));
    }
    return row as Record<string, unknown>;
  });
  const columns = [...kinds].map(([name, kind = "text"]): Column => ({ name, kind }));
  function* batches(): Generator<Cell[][]> {
    for (let from = 0; from < records.length; from += BATCH) {
      yield records
        .slice(from, from + BATCH)
        .map((row) => columns.map(({ name }) => (Object.hasOwn(row, name) ? toCell(row[name]) : null)));
    }
  }
  return rowsOf(columns, batches());
}
