/**
 * A column of a batch as an array literal, to send as text and cast. The driver's own takes a fifth of a busy node's
 * time; this one quotes a repeated value once. One that is null throughout is sent empty, and `unnest` pads it.
 */
export function arrayText<Row>(
  rows: readonly Row[],
  read: (row: Row) => string | number | null | undefined,
): string {
  const items: (string | number)[] = [];
  let filled = 0;
  let [last, quoted] = ["", '""'];
  for (const row of rows) {
    const value = read(row) ?? null;
    if (typeof value === "string" && value !== last)
      [last, quoted] = [value, `"${value.replace(/["\\]/g, "\\$&")}"`];
    items.push(typeof value === "string" ? quoted : (value ?? "NULL"));
    if (value !== null) filled = items.length;
  }
  items.length = filled;
  return `{${items.join(",")}}`;
}
