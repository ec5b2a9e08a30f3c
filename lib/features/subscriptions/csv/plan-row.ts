import { messageOf } from "../../../model/errors";
import type { ImportProblem } from "../model/import";
import { applyPatch, newSecretFault } from "../saving/save-subscription";
import {
  changedSettings,
  type Change,
  type Settings,
  type StoredSubscription,
} from "../saving/stored-subscription";
import {
  EXPORTED_COLUMNS,
  fromCells,
  toCells,
  type Cells,
  type Column,
  type ExportedCells,
  type ExportedColumn,
} from "./columns";
import { excerpts } from "./excerpt";
import type { Stamp } from "./export-stamp";
import { mergeRow, type MergedRow } from "./merge-row";
import type { TableRow } from "./read-table";

export interface RowChecks {
  /** Says what is wrong with a task that a row names, if anything. */
  checkTask?: (task: string) => string | undefined;
  /** Says why the task would refuse a row's params, if it would. */
  checkParams?: (change: Change) => string | undefined;
  /** Gives the params to store, as JSON text, for those of a row. It throws if there are none. */
  mergeParams?: (given: string, stored: string | undefined) => string;
  /** Params as an export shows them. */
  redactParams?: (params: string) => string;
}

export interface RowContext extends RowChecks {
  allowEnv: readonly string[];
}

export interface FieldChange {
  column: string;
  from: string;
  to: string;
}

export interface PlannedRow extends Change {
  row: number;
  /** What changes in a stored subscription: whole, and with no secret. */
  fields: FieldChange[];
  /** Columns whose stored value is newer than the file's, and stays. */
  kept: string[];
}

function shownCells(settings: Settings, { redactParams }: RowChecks): ExportedCells {
  return toCells({ ...settings, params: redactParams?.(settings.params) ?? settings.params });
}

function changedFields(stored: StoredSubscription, settings: Settings, checks: RowChecks): FieldChange[] {
  if (changedSettings({ stored, settings }).length === 0) return [];
  const [before, after] = [shownCells(stored, checks), shownCells(settings, checks)];
  if (stored.params !== settings.params && before.params === after.params)
    after.params = "(a new hidden value)";
  const fields: FieldChange[] = EXPORTED_COLUMNS.filter((column) => before[column] !== after[column]).map(
    (column) => ({ column, from: before[column], to: after[column] }),
  );
  if (stored.secret !== settings.secret)
    fields.push({
      column: "secret",
      from: stored.secret ? "(hidden)" : "",
      to: settings.secret ? "(new)" : "",
    });
  return fields;
}

/** The settings that cells give, laid over what is stored. */
function readSettings(
  cells: Cells,
  stored: StoredSubscription | undefined,
  { checkTask, checkParams, mergeParams, allowEnv }: RowContext,
): { settings?: Settings; faults: Map<Column, string> } {
  const { patch, faults } = fromCells(cells, stored);
  const { task } = cells;
  const unknownTask = task && task !== stored?.task && !faults.has("task") && checkTask?.(task);
  if (unknownTask) faults.set("task", unknownTask);
  if (!patch) return { faults };

  const settings = applyPatch(stored, patch);
  const badSecret = newSecretFault({ stored, settings }, allowEnv);
  if (badSecret) faults.set(settings.secretEnv ? "secretEnv" : "secret", badSecret);
  try {
    if (mergeParams && patch.params !== undefined)
      settings.params = mergeParams(settings.params, stored?.params);
    const badParams = checkParams?.({ stored, settings });
    if (badParams) faults.set("params", badParams);
  } catch (error) {
    faults.set("params", messageOf(error));
  }
  return { settings, faults };
}

/** What one row would do, or else what is wrong with it. */
export function planRow(
  { row, cells: given }: TableRow<Column>,
  stored: StoredSubscription | undefined,
  stamp: Stamp | undefined,
  context: RowContext,
): { planned?: PlannedRow; problems: ImportProblem[] } {
  const present = stamp && stored && shownCells(stored, context);
  const merged: MergedRow = present
    ? mergeRow(given, stamp, present)
    : { cells: given, kept: [], contested: [] };
  const { cells, kept, contested } = merged;
  const conflict = (column: ExportedColumn): ImportProblem => {
    const [now] = excerpts(present?.[column] ?? "", given[column] ?? "");
    const message = `has been changed since the export, and is now "${now}". Export again, and repeat your edit`;
    return { row, column, message, conflict: true };
  };
  // The other cells make no sense under the new type.
  if (contested.includes("type") && kept.includes("type")) return { problems: [conflict("type")] };

  const { settings, faults } = readSettings(cells, stored, context);
  if (!settings || faults.size > 0)
    return { problems: [...faults].map(([column, message]) => ({ row, column, message })) };
  const fields = stored ? changedFields(stored, settings, context) : [];
  return {
    planned: { row, stored, settings, fields, kept },
    // Two people may have made the same change.
    problems: contested.filter((each) => fields.some(({ column }) => column === each)).map(conflict),
  };
}
