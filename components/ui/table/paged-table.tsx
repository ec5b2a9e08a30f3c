import type { ComponentProps, ReactNode } from "react";
import { Loaded, type Loadable } from "../states";
import { DataTable, type DataTableProps } from "./data-table";
import { Pager } from "./pager";
import { SearchProgress } from "./search-progress";

export interface PagedTableProps<Row> extends Omit<DataTableProps<Row>, "rows" | "rowId" | "outdated"> {
  query: Loadable<{ items: Row[]; nextCursor: string | null; searchedTo?: string | null }> & {
    isPlaceholderData: boolean;
  };
  filters: ComponentProps<typeof Pager>["filters"];
  /** `id`, unless given. */
  rowId?: keyof Row;
  /** How many rows to draw while it loads. */
  loadingRows?: number;
}

const idOf = (row: object): string => ("id" in row ? String(row.id) : "");

/** One page of a list from the API, with its loading and error states and its pager. */
export function PagedTable<Row extends object>({
  query,
  filters,
  loadingRows,
  rowId,
  ...table
}: PagedTableProps<Row>): ReactNode {
  return (
    <Loaded query={query} rows={loadingRows}>
      {({ items, nextCursor, searchedTo }) => (
        <>
          {(items.length > 0 || !searchedTo) && (
            <DataTable {...table} rows={items} rowId={rowId ?? idOf} outdated={query.isPlaceholderData} />
          )}
          {searchedTo ? (
            <SearchProgress to={searchedTo} query={query} />
          ) : (
            <Pager filters={filters} nextCursor={nextCursor} />
          )}
        </>
      )}
    </Loaded>
  );
}
