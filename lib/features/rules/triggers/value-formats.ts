import { quoteName } from "../../../../db/sql-text";
/**
 * The settings that decide how a value is written as text, at PostgreSQL's own defaults. "ISO" alone keeps the
 * session's order of day and month, which bears only on how a date is read.
 */
export const VALUE_FORMATS = {
  datestyle: "ISO",
  intervalstyle: "postgres",
  extra_float_digits: "1",
  bytea_output: "hex",
};

/** The condition that `new` and `old` agree in these columns. Comparing stored images works for types with no equality too, such as json. */
export function unchanged(columns: readonly string[]): string {
  const image = (row: string): string =>
    `row(${columns.map((column) => `${row}.${quoteName(column)}`).join(", ")})::record`;
  return `${image("new")} *= ${image("old")}`;
}
