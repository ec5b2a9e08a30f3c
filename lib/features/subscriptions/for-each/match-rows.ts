import { groupBy } from "../../../model/group-by";
import type { RowValues } from "../model/for-each";
import type { JudgedList, JudgedRow } from "./judge-rows";

// A matched record takes its params and its recipient together from one row of the new list. So a mistake here could send
// a customer their own report twice, but never another's.

/** A row as its occurrence has it on record. */
export interface RecordedRow {
  id: string;
  values: RowValues;
  delivered: boolean;
  /** It could be sent as it is. */
  sound: boolean;
}

interface Likeness {
  columns: string[];
  /** Rows that are alike in these are the same row, however many there are. */
  certain?: boolean;
  /** A sound row keeps the params that it was listed with. */
  unsoundOnly?: boolean;
}

/** From the surest to the loosest. */
function likenesses({ columns }: JudgedList): Likeness[] {
  const names = (some: JudgedList["columns"]): string[] => some.map(({ name }) => name);
  const to = names(columns.filter(({ isTo }) => isTo));
  const others = columns.filter(({ isTo }) => !isTo);
  const params = names(others.filter(({ param }) => param !== null));
  return [
    { columns: names(columns), certain: true },
    { columns: [...params, ...to], certain: true },
    { columns: names(others) },
    { columns: params },
    { columns: to, unsoundOnly: true },
  ];
}

/** Finds the records of an occurrence in a new list, by id. Where it is not plain which row is whose, none is matched. */
export function matchRows(records: readonly RecordedRow[], list: JudgedList): Map<string, JudgedRow> {
  const matches = new Map<string, JudgedRow>();
  let rows = list.rows;
  for (const { columns, certain, unsoundOnly } of likenesses(list)) {
    const lookOf = ({ values }: { values: RowValues }): string => {
      const cells = columns.map((name) => values[name] ?? null);
      return cells.some((cell) => cell) ? JSON.stringify(cells) : "";
    };
    const free = new Map(groupBy(rows, lookOf).map((alike) => [lookOf(alike[0]), alike]));
    free.delete("");
    const taken = new Set<JudgedRow>();
    const unmatched = records.filter(({ id }) => !matches.has(id));
    for (const alike of groupBy(unmatched, lookOf)) {
      const found = free.get(lookOf(alike[0])) ?? [];
      const isPlain =
        alike.length === found.length && (found.length === 1 || !alike.some((each) => each.delivered));
      if (!certain && !isPlain) continue;
      alike.forEach(({ id, sound }, at) => {
        const row = found[at];
        if (!row || (unsoundOnly && sound)) return;
        matches.set(id, row);
        taken.add(row);
      });
    }
    rows = rows.filter((row) => !taken.has(row));
  }
  return matches;
}
