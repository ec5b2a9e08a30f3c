import type { Cell, Column, ColumnKind } from "../../../../model/rows";
import { digitsOf, keepsAmount, type Table } from "./table";

/** Columns of one name become `id` and `id_2`, since a reader would keep only the last. */
function keysOf(columns: readonly Column[]): string[] {
  const names = new Set(columns.map(({ name }) => name));
  const counts = new Map<string, number>();
  return columns.map(({ name }) => {
    let count = (counts.get(name) ?? 0) + 1;
    while (count > 1 && names.has(`${name}_${count}`)) count++;
    counts.set(name, count);
    return count > 1 ? `${name}_${count}` : name;
  });
}

/** Most readers take a number as a double. One that this would change, as it would a long id, is written as a string. */
function fitsDouble(number: string): boolean {
  const [digits, value] = [digitsOf(number), Number(number)];
  if (!digits || !Number.isFinite(value)) return false;
  if (digits.exponent) return true;
  if (!/[1-9]/.test(digits.decimals)) return Number.isSafeInteger(value);
  return keepsAmount(digits) || String(value) === number;
}

function valueText(cell: Cell, kind: ColumnKind | undefined): string {
  if (cell === null) return "null";
  const isLiteral = kind === "number" ? fitsDouble(cell) : kind === "boolean" || kind === "json";
  return isLiteral ? cell : JSON.stringify(cell);
}

export async function* writeJson({ columns, batches }: Table): AsyncGenerator<string> {
  const keys = keysOf(columns).map((key) => `${JSON.stringify(key)}:`);
  const objectOf = (row: Cell[]): string =>
    `{${row.map((cell, at) => keys[at] + valueText(cell, columns[at]?.kind)).join()}}`;
  let separator = "";
  yield "[";
  for await (const batch of batches) {
    if (batch.length === 0) continue;
    yield separator + batch.map(objectOf).join();
    separator = ",";
  }
  yield "]";
}

/** A task's own array keeps its shape. Only the numbers that JSON lacks are written as in rows. */
export function withExactNumbers(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
}
