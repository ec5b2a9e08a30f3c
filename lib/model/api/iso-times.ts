type IsoTime<Value> = Value extends Date ? string : Value;
type IsoTimes<Row> = { [Field in keyof Row]: IsoTime<Row[Field]> };

/** A row as a reply holds it: each of its own times as ISO 8601 text. */
export function isoTimes<Row extends object>(row: Row): IsoTimes<Row> {
  const fields = Object.entries(row).map(([key, value]) => [
    key,
    value instanceof Date ? value.toISOString() : value,
  ]);
  return Object.fromEntries(fields) as IsoTimes<Row>;
}
