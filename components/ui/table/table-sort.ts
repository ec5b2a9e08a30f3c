import { useQueryState } from "nuqs";

export type SortValue = string | number | null;

export interface TableSort {
  header: string | null;
  descending: boolean;
  /** Ascending, then descending, then back to the list's own order. */
  toggle: (header: string) => void;
}

/** The URL's `sort`: a column's header, after a minus sign for descending. */
export function useTableSort(): TableSort {
  const [sort, setSort] = useQueryState("sort");
  return {
    header: sort?.replace(/^-/, "") ?? null,
    descending: sort?.startsWith("-") ?? false,
    toggle: (header) => void setSort(sort === header ? `-${header}` : sort === `-${header}` ? null : header),
  };
}

/** Rows without a value come last in either direction. */
export function sortRows<Row>(
  rows: readonly Row[],
  valueOf: (row: Row) => SortValue,
  descending: boolean,
): Row[] {
  return rows.toSorted((first, second) => {
    const [a, b] = [valueOf(first), valueOf(second)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const order =
      typeof a === "number" && typeof b === "number"
        ? a - b
        : String(a).localeCompare(String(b), undefined, { numeric: true });
    return descending ? -order : order;
  });
}
