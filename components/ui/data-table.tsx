"use client";

import clsx from "clsx";
import { ArrowDown, ArrowUp } from "lucide-react";
import { useSearchParams } from "next/navigation";
import { useState, type ReactNode } from "react";
import { actionsDone } from "../api/use-action";
import { useHeldRows } from "./held-rows";
import type { Selection } from "./selection";
import { useStore } from "./store";
import { sortRows, useTableSort, type SortValue, type TableSort } from "./table-sort";

export interface Column<Row> {
  header: string;
  cell: (row: Row) => ReactNode;
  /** In pixels, so that changing figures move nothing. Columns without one share the rest. */
  width?: number;
  align?: "right";
  /** Makes the column sortable. Only for a table that holds its whole list. */
  sortBy?: (row: Row) => SortValue;
  /** Buttons: the header is hidden, and the cell is set to the right. */
  actions?: boolean;
  /** On a phone's card: leave the cell out, show it without its label, or give it a line of its own, or the last. */
  phone?: "hidden" | "unlabelled" | "line" | "last";
}

export interface DataTableProps<Row> {
  label: string;
  /** The first is the title of a row's card on a phone. */
  columns: Column<Row>[];
  rows: readonly Row[];
  rowId: (row: Row) => string;
  selection?: Selection;
  /** The query's `isPlaceholderData`: these rows belong to the previous filter. */
  outdated?: boolean;
  empty: ReactNode;
}

const FLEXIBLE_COLUMN_PX = 140;
const CELL = "md:px-2 md:first:pl-3 md:last:pr-3";

export function DataTable<Row>({
  label,
  columns,
  rows,
  rowId,
  selection,
  outdated,
  empty,
}: DataTableProps<Row>): ReactNode {
  const sort = useTableSort();
  const sortBy = columns.find((column) => column.header === sort.header)?.sortBy;
  const fresh = (sortBy ? sortRows(rows, sortBy, sort.descending) : rows).map((row) => ({
    id: rowId(row),
    row,
    gone: false,
  }));

  // The operator's own action ends a hover's hold, so that its effect shows under a pointer that has not moved.
  const actions = useStore(actionsDone);
  const [hoveredAt, setHoveredAt] = useState<number | null>(null);
  const [keyboardAt, setKeyboardAt] = useState<number | null>(null);
  const selected = new Set(selection?.ids);
  const hold = !outdated && (hoveredAt === actions || keyboardAt === actions || selected.size > 0);
  const shown = useHeldRows(fresh, hold, useSearchParams().toString());
  if (shown.length === 0) return empty;

  const allSelected = shown.every(({ id }) => selected.has(id));
  const minWidth = columns.reduce(
    (sum, column) => sum + (column.width ?? FLEXIBLE_COLUMN_PX),
    selection ? 40 : 0,
  );
  return (
    <div className="relative overflow-x-auto">
      <table
        aria-label={label}
        aria-busy={outdated}
        data-selectable={selection && ""}
        style={{ "--min": `${minWidth}px` } as object}
        className="data-table w-full table-fixed md:min-w-(--min)"
      >
        <thead>
          <tr className="h-8 border-b text-left text-xs text-muted">
            {selection && (
              <th scope="col" className="w-9 pl-2">
                <Tick
                  label="Select all shown"
                  checked={allSelected}
                  onChange={() => selection.set(allSelected ? [] : shown.map(({ id }) => id))}
                />
              </th>
            )}
            {columns.map((column) => (
              <Heading key={column.header} column={column} sort={sort} />
            ))}
          </tr>
        </thead>
        <tbody
          className="divide-y"
          onPointerMove={(event) => setHoveredAt(event.pointerType === "mouse" ? actions : null)}
          onPointerLeave={() => setHoveredAt(null)}
          onFocus={(event) => setKeyboardAt(event.target.matches(":focus-visible") ? actions : null)}
          onBlur={() => setKeyboardAt(null)}
        >
          {shown.map(({ id, row, gone }) => (
            <tr
              key={id}
              title={gone ? "No longer in this list" : undefined}
              className={clsx(
                "md:h-9",
                selected.has(id) ? "bg-busy-soft" : "hover:bg-canvas",
                gone && "text-muted line-through grayscale",
              )}
            >
              {selection && (
                <td data-select className="md:pl-2">
                  <Tick
                    label={`Select ${id}`}
                    checked={selected.has(id)}
                    onChange={() =>
                      selection.set(
                        selected.has(id)
                          ? selection.ids.filter((other) => other !== id)
                          : [...selection.ids, id],
                      )
                    }
                  />
                </td>
              )}
              {columns.map((column, index) => (
                <Cell key={column.header} column={column} row={row} first={index === 0} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Heading<Row>({ column, sort }: { column: Column<Row>; sort: TableSort }): ReactNode {
  const sorted = column.sortBy && sort.header === column.header;
  const Arrow = sort.descending ? ArrowDown : ArrowUp;
  return (
    <th
      scope="col"
      aria-sort={sorted ? (sort.descending ? "descending" : "ascending") : undefined}
      style={{ width: column.width }}
      className={clsx(CELL, "font-medium whitespace-nowrap", column.align === "right" && "text-right")}
    >
      {column.sortBy ? (
        <button
          type="button"
          onClick={() => sort.toggle(column.header)}
          className={clsx("inline-flex h-6 items-center gap-1 hover:text-ink", sorted && "text-ink")}
        >
          {column.header}
          {sorted && <Arrow aria-hidden className="size-3" />}
        </button>
      ) : (
        <span className={clsx(column.actions && "sr-only")}>{column.header}</span>
      )}
    </th>
  );
}

function Cell<Row>({ column, row, first }: { column: Column<Row>; row: Row; first: boolean }): ReactNode {
  const content = column.cell(row);
  const labelled = !first && !column.actions && !column.phone;
  return (
    <td
      data-title={first ? "" : undefined}
      data-actions={column.actions}
      data-label={labelled ? column.header : undefined}
      className={clsx(
        CELL,
        "md:py-1",
        !column.actions && "md:truncate",
        column.align === "right" && "md:text-right",
        column.phone === "hidden" && "max-md:hidden",
        column.phone === "line" && "max-md:w-full",
        column.phone === "last" && "max-md:order-last max-md:w-full",
      )}
    >
      {column.actions && content ? (
        <div className="flex items-center justify-end gap-1.5">{content}</div>
      ) : (
        content
      )}
    </td>
  );
}

function Tick({
  label,
  checked,
  onChange,
}: {
  label: string;
  checked: boolean;
  onChange: () => void;
}): ReactNode {
  return (
    <label className="flex size-6 cursor-pointer items-center justify-center">
      <input
        type="checkbox"
        aria-label={label}
        checked={checked}
        onChange={onChange}
        className="size-3.5 cursor-pointer accent-busy"
      />
    </label>
  );
}
