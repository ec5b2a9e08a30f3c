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
