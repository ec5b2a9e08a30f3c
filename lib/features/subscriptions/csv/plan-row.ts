import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../../model/errors";
import type { Redactor } from "../../../model/masking/redactor";
import { restoreWith } from "../../../server/redaction/restore";
import { forEachFault } from "../for-each/check-settings";
import type { FieldChange, ImportProblem } from "../model/import";
import { forEachSchema } from "../model/input";
import { recipientFaults, type Bounds } from "../recipients/check-recipients";
import type { TimingCheck } from "../saving/check-timing";
import { applyPatch, newSecretFault } from "../saving/save-subscription";
import {
  isAltered,
  type Change,
  type Settings,
  type StoredSubscription,
} from "../saving/stored-subscription";
import {
  COLUMNS,
  EXPORTED_COLUMNS,
  fromCells,
  toCells,
  type Cells,
  type Column,
  type ExportedColumn,
} from "./columns";
import { excerpts } from "./excerpt";
import type { Stamp } from "./export-stamp";
import { mergeRow } from "./merge-row";
import type { TableRow } from "./table";

export interface TaskChecks {
  /** Says what is wrong with a task that a row names, if anything. */
  checkTask(task: string): string | undefined;
  /** Says why the task would refuse a row's params, if it would. */
  checkParams(change: Change): string | undefined;
  /** The same for the task and params of its `forEach`. */
  checkListParams(change: Change): string | undefined;
}

export interface RowChecks extends Partial<TaskChecks> {
  /** What an export has hidden of params. A row that still hides a value keeps the stored one. */
  redactor?: Redactor;
}

type RowContext = RowChecks & { allowEnv: string[]; bounds: Bounds; checkTiming: TimingCheck };

export interface PlannedRow extends Change {
  row: number;
  /** What changes in a stored subscription: whole, and with no secret. */
  fields: FieldChange[];
  /** Columns whose stored value is newer than the file's, and stays. */
  kept: string[];
}

function changedFields(stored: StoredSubscription, settings: Settings, checks: RowChecks): FieldChange[] {
  if (!isAltered({ stored, settings })) return [];
  const [before, after] = [toCells(stored, checks.redactor), toCells(settings, checks.redactor)];
  if (stored.params !== settings.params && before.params === after.params)
    after.params = "(a new hidden value)";
  if (!isDeepStrictEqual(stored.forEach, settings.forEach) && before.forEach === after.forEach)
    after.forEach = "(a new hidden value)";
  const fields: FieldChange[] = EXPORTED_COLUMNS.filter((column) => before[column] !== after[column]).map(
    (column) => ({ column, from: before[column], to: after[column] }),
  );
  const secret = { from: stored.secret ? "(hidden)" : "", to: settings.secret ? "(new)" : "" };
  if (stored.secret !== settings.secret) fields.push({ column: "secret", ...secret });
  return fields;
}

/** The settings that cells give, laid over what is stored. */
function readSettings(
  cells: Cells,
  stored: StoredSubscription | undefined,
  { checkTask, checkParams, checkListParams, redactor, allowEnv, bounds, checkTiming }: RowContext,
): { settings?: Settings; faults: Map<Column, string> } {
  const { patch, faults } = fromCells(cells, stored);
  const { task } = cells;
  const unknownTask = task && task !== stored?.task && !faults.has("task") && checkTask?.(task);
  if (unknownTask) faults.set("task", unknownTask);
  if (!patch) return { faults };
  const rowsTask = patch.forEach?.task;
  const unknownRows = rowsTask && rowsTask !== stored?.forEach?.task && checkTask?.(rowsTask);
  if (unknownRows) faults.set("forEach", unknownRows);

  const { settings, faults: untimely } = checkTiming({ stored, settings: applyPatch(stored, patch) });
  for (const [key, message] of Object.entries(untimely)) {
    const column = COLUMNS.find((each) => each === key) ?? "cron";
    // An empty cell takes what its shared schedule sets.
    if (settings.schedule === null || cells[column] !== "") faults.set(column, message);
  }
  const badSecret = newSecretFault({ stored, settings }, allowEnv);
  if (badSecret) faults.set(settings.secretEnv ? "secretEnv" : "secret", badSecret);
  for (const { field, message } of recipientFaults({ stored, settings }, bounds))
    faults.set(COLUMNS.find((column) => column === field) ?? "to", message);
  try {
    if (redactor && patch.params !== undefined)
      settings.params = restoreWith(redactor, settings.params, stored?.params, "params");
    const badParams = checkParams?.({ stored, settings });
    if (badParams) faults.set("params", badParams);
  } catch (error) {
    faults.set("params", messageOf(error));
  }
  try {
    if (redactor && patch.forEach) {
      const [sent, old] = [JSON.stringify(patch.forEach), JSON.stringify(stored?.forEach ?? undefined)];
      settings.forEach = forEachSchema.parse(JSON.parse(restoreWith(redactor, sent, old, "forEach")));
    }
    const badList = checkListParams?.({ stored, settings });
    if (badList) faults.set("forEach", `params: ${badList}`);
  } catch (error) {
    faults.set("forEach", messageOf(error));
  }
  const badRows = faults.size === 0 && forEachFault(settings, stored);
  if (badRows) faults.set(badRows.startsWith("params") ? "params" : "forEach", badRows.replace(/^\w+: /, ""));
  return { settings, faults };
}

/** What one row would do, or else what is wrong with it. */
export function planRow(
  { row, cells: given }: TableRow<Column>,
  stored: StoredSubscription | undefined,
  stamp: Stamp | undefined,
  context: RowContext,
): { planned?: PlannedRow; problems: ImportProblem[] } {
  const present = stamp && stored && toCells(stored, context.redactor);
  const merged = present ? mergeRow(given, stamp, present) : undefined;
  const { cells = given, kept = [], contested = [] } = merged ?? {};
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
