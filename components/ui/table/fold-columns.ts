export interface ColumnLayout {
  /** In pixels, so that changing figures move nothing. Columns without one share the rest. */
  width?: number;
  /** The least that a column without a `width` needs. */
  minWidth?: number;
  /** Buttons: the header is hidden, and the cell is set to the right. */
  actions?: boolean;
  /**
   * On a phone's card: leave the cell out, show it without its label, or give it a line of its own, or the last.
   * It also says which columns a narrow table folds first: see `FOLDING_ORDER`.
   */
  phone?: "hidden" | "unlabelled" | "line" | "last";
}

const FOLDING_ORDER: ColumnLayout["phone"][] = ["hidden", "last", undefined, "unlabelled", "line"];

export function widthOf({ width, minWidth = 140 }: ColumnLayout): number {
  return width ?? minWidth;
}

/**
 * The columns that must leave a row's first line for the rest to fit in `room` pixels: the lesser ones first,
 * and among equals the rightmost. Never the first column, nor the actions.
 */
export function foldedColumns<Column extends ColumnLayout>(
  columns: readonly Column[],
  room: number,
): Set<Column> {
  const candidates = columns
    .slice(1)
    .filter((column) => !column.actions)
    .reverse()
    .sort((a, b) => FOLDING_ORDER.indexOf(a.phone) - FOLDING_ORDER.indexOf(b.phone));
  const folded = new Set<Column>();
  let needed = columns.reduce((sum, column) => sum + widthOf(column), 0);
  for (const column of candidates) {
    if (needed <= room) break;
    folded.add(column);
    needed -= widthOf(column);
  }
  return folded;
}
