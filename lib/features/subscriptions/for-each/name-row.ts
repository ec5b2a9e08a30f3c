import type { Redactor } from "../../../model/masking/redactor";
import { toStorable } from "../../../model/text/storable-text";
import type { RowValues } from "../model/for-each";

const MOST_COLUMNS = 6;
const MOST_LETTERS = 60;

/** A row's values as others may see them. Its `to` may be a URL that is a secret. */
export function withoutTo(values: RowValues): RowValues {
  return Object.fromEntries(Object.entries(values).filter(([name]) => name !== "to"));
}

/** `Row 12 {"customer":"7"}`. It is redacted here, since an error also leaves by mail and by alert. */
export function nameRow(
  { number, values }: { number: number; values: RowValues },
  redactor: Redactor,
): string {
  const first = Object.entries(withoutTo(values))
    .slice(0, MOST_COLUMNS)
    .map(([name, value]) => [name, value && toStorable(value.slice(0, MOST_LETTERS))]);
  const shown = first.length > 0 ? ` ${redactor.data(JSON.stringify(Object.fromEntries(first)))}` : "";
  return `Row ${number}${shown}`;
}
