import type { Redactor } from "../../../model/masking/redactor";
import { toStorable } from "../../../model/text/storable-text";
import type { RowValues } from "../model/for-each";

const MOST_COLUMNS = 6;
const MOST_LETTERS = 60;

/** A row's values as others may see them. Its `to` may be a URL that is a secret. */
export function withoutTo(values: RowValues): RowValues {
  return Object.fromEntries(Object.entries(values).filter(([name]) => name !== "to"));
}

/** In a row's error, what comes before its values. */
export const BEFORE_VALUES = ". Its values: ";

/** `Row 12: to: is empty. Its values: {"customer":"7"}`. It is redacted here, since an error also leaves by mail. */
export function rowError(
  { number, values }: { number: number; values: RowValues },
  fault: string,
  redactor: Redactor,
): string {
  const first = Object.entries(withoutTo(values))
    .slice(0, MOST_COLUMNS)
    .map(([name, value]) => [name, value && toStorable(value.slice(0, MOST_LETTERS))]);
  const shown =
    first.length > 0 ? BEFORE_VALUES + redactor.data(JSON.stringify(Object.fromEntries(first))) : "";
  return `Row ${number}: ${toStorable(fault)}${shown}`;
}
