"use client";

import clsx from "clsx";
import { ArrowDown, ArrowUp } from "lucide-react";
import { useSearchParams } from "next/navigation";
import { useState, type ComponentProps, type CSSProperties, type PointerEvent, type ReactNode } from "react";
import { actionsDone } from "../../api/use-action";
import { useStore } from "../store";
import { useWidth } from "../use-width";
import { foldedColumns, widthOf, type ColumnLayout } from "./fold-columns";
import { useHeldRows } from "./held-rows";
import type { Selection } from "./selection";
import { sortRows, useTableSort, type SortValue, type TableSort } from "./table-sort";

export interface Column<Row> extends ColumnLayout {
  header: string;
  cell: (row: Row) => ReactNode;
  /** Its text takes more lines, where it would otherwise be cut. */
  wrap?: boolean;
  align?: "right";
  /** Makes the column sortable. Only for a table that holds its whole list. */
  sortBy?: (row: Row) => SortValue;
}

export interface DataTableProps<Row> {
  label: string;
  /** The first names the row. It and the actions are in sight at any width, and the others fold to make room. */
  columns: Column<Row>[];
  rows: readonly Row[];
  /** The field that tells rows apart, or a function for when no one field does. */
  rowId: keyof Row | ((row: Row) => string);
  selection?: Selection;
  /** The query's `isPlaceholderData`: these rows belong to the previous filter. */
  outdated?: boolean;
  empty?: ReactNode;
}

/** A row's padding, and the column of checkboxes. */
const PADDING_PX = 8;
const CHECKBOXES_PX = 32;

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
    id: typeof rowId === "function" ? rowId(row) : String(row[rowId]),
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
  const [measure, width] = useWidth();
  if (shown.length === 0) return empty;

  const allSelected = shown.every(({ id }) => selected.has(id));
  const toggleAll = (): void => selection?.set(allSelected ? [] : shown.map(({ id }) => id));
  const toggle = (id: string): void =>
    selection?.set(selected.has(id) ? selection.ids.filter((other) => other !== id) : [...selection.ids, id]);
  const folded = foldedColumns(columns, width - PADDING_PX - (selection ? CHECKBOXES_PX : 0));
  const rigid = columns.every((column) => folded.has(column) || column.width !== undefined);
  const fitOf = (column: Column<Row>, index: number): Fit => ({
    first: index === 0,
    folded: folded.has(column),
    grows: column.width === undefined || (rigid && index === 0),
  });
  return (
    <div ref={measure}>
      <table
        aria-label={label}
        aria-busy={outdated}
        data-selectable={selection && ""}
        data-folds={folded.size > 0 ? "" : undefined}
        className="data-table"
      >
        <thead>
          <tr className="min-h-8 border-b text-left text-xs text-muted">
            {selection && (
              <th scope="col" data-select>
                <RowCheckbox aria-label="Select all shown" checked={allSelected} onChange={toggleAll} />
              </th>
            )}
            {columns.map((column, index) => (
              <Heading key={column.header} column={column} fit={fitOf(column, index)} sort={sort} />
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
                "md:min-h-9",
                selected.has(id) ? "bg-busy-soft" : "hover:bg-canvas",
                gone && "text-muted line-through grayscale",
              )}
            >
              {selection && (
                <td data-select>
                  <RowCheckbox
                    aria-label={`Select ${id}`}
                    checked={selected.has(id)}
                    onChange={() => toggle(id)}
                  />
                </td>
              )}
              {columns.map((column, index) => (
                <Cell key={column.header} column={column} fit={fitOf(column, index)} row={row} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface Fit {
  first: boolean;
  folded: boolean;
  /** It takes a share of the room that is left over. */
  grows: boolean;
}

interface CellProps<Row> {
  column: Column<Row>;
  fit: Fit;
}

function layoutOf(
  column: ColumnLayout,
  { folded, grows }: Fit,
): { style: CSSProperties; "data-folded"?: "" } {
  const style = (flex: string): CSSProperties => ({ "--flex": flex }) as CSSProperties;
  if (!folded) return { style: style(`${Number(grows)} 0 ${widthOf(column)}px`) };
  return {
    style: style(column.phone === "last" ? `1 1 ${widthOf(column) * 2}px` : "0 1 auto"),
    "data-folded": "",
  };
}

/** Gives a cell whose text is cut the whole of it as a tooltip. */
function titleIfCut({ currentTarget: cell }: PointerEvent<HTMLElement>): void {
  const cut = [cell, ...cell.children].some(
    (box) => box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight + 2,
  );
  if (cut) cell.title = cell.innerText;
  else cell.removeAttribute("title");
}

function Heading<Row>({ column, fit, sort }: CellProps<Row> & { sort: TableSort }): ReactNode {
  const sorted = column.sortBy && sort.header === column.header;
  const Arrow = sort.descending ? ArrowDown : ArrowUp;
  return (
    <th
      scope="col"
      aria-sort={sorted ? (sort.descending ? "descending" : "ascending") : undefined}
      {...layoutOf(column, fit)}
      className={clsx(
        "font-medium whitespace-nowrap",
        column.align === "right" ? "flex justify-end" : "truncate",
        // A folded cell has its own label, so its heading shows only to sort by.
        fit.folded && !column.sortBy && "sr-only",
      )}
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

function Cell<Row>({ column, fit, row }: CellProps<Row> & { row: Row }): ReactNode {
  const content = column.cell(row);
  const labelled = !fit.first && !column.actions;
  return (
    <td
      {...layoutOf(column, fit)}
      onPointerEnter={titleIfCut}
      data-title={fit.first ? "" : undefined}
      data-actions={column.actions}
      data-unlabelled={column.phone ? "" : undefined}
      data-label={labelled ? column.header : undefined}
      className={clsx(
        fit.folded ? "md:py-0.5" : "md:py-1",
        !column.actions && (column.wrap ? "wrap-anywhere" : "md:truncate"),
        column.align === "right" && "md:text-right",
        column.phone === "hidden" && "max-md:hidden",
        column.phone === "line" && "max-md:w-full",
        column.phone === "last" && "max-md:order-last max-md:w-full",
      )}
    >
      {column.actions && content ? (
        <div className="flex flex-wrap items-center justify-end gap-1.5">{content}</div>
      ) : (
        content
      )}
    </td>
  );
}

function RowCheckbox(props: ComponentProps<"input">): ReactNode {
  return (
    <label className="flex size-6 cursor-pointer items-center justify-center">
      <input type="checkbox" className="size-3.5 cursor-pointer accent-busy" {...props} />
    </label>
  );
}
