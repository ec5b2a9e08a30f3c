import { DESTINATION_OPTIONS } from "../../../destinations/model";
import { hostOnly } from "../../../model/masking/mask-url";
import { EXPORTED_COLUMNS, type Cells, type ExportedCells, type ExportedColumn } from "./columns";
import type { Stamp } from "./export-stamp";

export interface MergedRow {
  /** The name, and those that were edited. For the rest the stored values stay. */
  cells: Cells;
  /** Changed since the export, and not edited in the file. */
  kept: ExportedColumn[];
  /** Changed since the export, and edited in the file too. */
  contested: ExportedColumn[];
}

/** What these hold depends on the destination's type. */
const OF_TYPE: readonly ExportedColumn[] = ["to", ...DESTINATION_OPTIONS, "secretEnv"];

export function editedColumns(cells: Cells, stamp: Stamp): ExportedColumn[] {
  return EXPORTED_COLUMNS.filter(
    (column) => cells[column] !== undefined && !stamp.had(column, cells[column]),
  );
}

/** A three-way merge of a row, the stamp of its export, and the subscription as an export would show it now. */
export function mergeRow(row: Cells, stamp: Stamp, present: ExportedCells): MergedRow {
  // A viewer's export has a URL's host alone.
  const sameHost = stamp.had("to", hostOnly(present.to));
  const changed = editedColumns(present, stamp).filter((column) => column !== "to" || !sameHost);
  const edited = editedColumns(row, stamp);
  const kept = changed.filter((column) => row[column] !== undefined && !edited.includes(column));
  const cells = { ...row };
  for (const column of EXPORTED_COLUMNS)
    if (column !== "name" && !edited.includes(column)) delete cells[column];
  const contested = changed.filter((column) => edited.includes(column));
  const forOldType =
    kept.includes("type") && (row.secret || edited.some((column) => OF_TYPE.includes(column)));
  return { cells, kept, contested: forOldType ? ["type", ...contested] : contested };
}
