import { Braces } from "lucide-react";
import type { ReactNode } from "react";
import { DialogButton } from "../dialog/dialog-button";
import { Duration } from "../time";
import type { Column } from "./data-table";
import type { SortValue } from "./table-sort";

type Cell<Row> = Column<Row>["cell"];

export function actionsColumn<Row>(width: number, cell: Cell<Row>): Column<Row> {
  return { header: "Actions", width, actions: true, cell };
}

/** A number or a time, set to the right. */
export function figureColumn<Row>(header: string, width: number, cell: Cell<Row>): Column<Row> {
  return { header, width, align: "right", cell };
}

/** A figure that its table can be sorted by. */
export function sortableColumn<Row, Value extends SortValue>(
  header: string,
  width: number,
  valueOf: (row: Row) => Value,
  show: (value: Value, row: Row) => ReactNode,
): Column<Row> {
  return { header, width, align: "right", sortBy: valueOf, cell: (row) => show(valueOf(row), row) };
}

export const showDuration = (ms: number | null): ReactNode => <Duration ms={ms} />;

/** A button that opens all of a row, where it has more to show. */
export function detailColumn<Row>(what: string, dialogOf: Cell<Row>): Column<Row> {
  const label = `Show the whole ${what}`;
  function cell(row: Row): ReactNode {
    const dialog = dialogOf(row);
    return (
      dialog && <DialogButton size="sm" variant="ghost" icon={Braces} aria-label={label} dialog={dialog} />
    );
  }
  return { header: `Whole ${what}`, width: 48, actions: true, cell };
}
