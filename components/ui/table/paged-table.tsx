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
  /** How many rows to draw while it loads. */
  loadingRows?: number;
}

/** One page of a list from the API, with its loading and error states and its pager. */
export function PagedTable<Row extends { id: string }>({
  query,
  filters,
  loadingRows,
  ...table
}: PagedTableProps<Row>): ReactNode {
  return (
    <Loaded query={query} rows={loadingRows}>
      {({ items, nextCursor, searchedTo }) => (
        <>
          {(items.length > 0 || !searchedTo) && (
            <DataTable {...table} rows={items} rowId="id" outdated={query.isPlaceholderData} />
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
