import type { Queryable } from "../../../../db/connection";
import { readAllowEnv } from "../../../destinations/webhook/signing-secret";
import { nameSchema } from "../../../model/validate";
import type { ImportProblem, ImportWarning } from "../model/import";
import { analystFaults } from "../ownership/check-changes";
import { readBounds } from "../recipients/check-recipients";
import { readTimingCheck } from "../saving/check-timing";
import { readStored, type StoredSubscription } from "../saving/stored-subscription";
import type { Column } from "./columns";
import { warnOfDuplicates } from "./duplicates";
import { checksum, readDatabaseChecksum, readStamp, type Stamp } from "./export-stamp";
import { ImportError, MAX_PROBLEMS } from "./import-error";
import { inSteps } from "./in-steps";
import { editedColumns } from "./merge-row";
import { planRow, type PlannedRow, type RowChecks } from "./plan-row";
import type { Table, TableRow } from "./table";

export interface PlanOptions extends RowChecks {
  overwrite?: boolean;
  onProgress?(doing: string, done: number, total: number): void;
}

/** All that an import does. Its preview, its writes, its receipt and its audit row are made from this. */
export interface ImportPlan {
  /** Updates, then new rows. */
  changes: PlannedRow[];
  unchanged: number;
  skipped: number;
  warnings: ImportWarning[];
}

/** A name pasted from a web page has no-break spaces. It must not make a second subscription that looks the same. */
function withPlainSpaces(name: string): string {
  return name.replace(/\p{Space_Separator}+/gu, " ");
}

/** Nor must one whose accents are separate characters, as macOS writes them. */
function nameVariants(name: string): string[] {
  return [name, withPlainSpaces(name), withPlainSpaces(name).normalize()];
}

interface MatchedRow extends TableRow<Column> {
  stored: StoredSubscription | undefined;
  /** Only if this database exported the row, and under this name: a copy that was renamed is a row like any other. */
  stamp: Stamp | undefined;
  /** For a new row that was exported under another name, the checksum of that name. */
  otherName: number | undefined;
}

async function matchRows(
  sql: Queryable,
  rows: TableRow<Column>[],
  overwrite: boolean | undefined,
  problems: ImportProblem[],
): Promise<MatchedRow[]> {
  const matched: MatchedRow[] = [];
  const database = await readDatabaseChecksum(sql);
  // A sort that leaves out the last column puts each stamp on another row.
  const stampOfName = new Map<number, Stamp>();
  for (const { cells } of overwrite ? [] : rows) {
    const stamp = readStamp(cells.exportStamp ?? "");
    if (stamp?.database === database) stampOfName.set(stamp.name, stamp);
  }
  const firstRowOf = new Map<string, number>();
  for (const step of inSteps(rows)) {
    const named = step.flatMap(({ cells }) => nameSchema.safeParse(cells.name).data ?? []);
    const names = [...new Set(named.flatMap(nameVariants))];
    const existing = new Map((await readStored(sql, names)).map((each) => [each.name, each]));
    for (const { row, cells } of step) {
      const refuse = (column: Column, message: string): number => problems.push({ row, column, message });
      const stored = nameVariants(cells.name ?? "")
        .map((each) => existing.get(each))
        .find(Boolean);
      const name = stored?.name ?? cells.name;
      if (name && firstRowOf.has(name))
        refuse("name", `"${name.slice(0, 200)}" is also on row ${firstRowOf.get(name)}`);
      else if (name) firstRowOf.set(name, row);
      const written = overwrite ? undefined : cells.exportStamp;
      const stamp = written ? readStamp(written) : undefined;
      if (written && !stamp)
        refuse("exportStamp", "is not as the export wrote it. Empty it to have the row taken as it stands");
      const own = stamp?.database === database ? stamp : undefined;
      const exported =
        own && (own.had("name", name ?? "") ? own : stampOfName.get(checksum("name", name ?? "")));
      const otherName = exported || stored ? undefined : own?.name;
      matched.push({ row, cells: { ...cells, name }, stored, stamp: exported, otherName });
    }
    if (problems.length > MAX_PROBLEMS) break;
  }
  return matched;
}

const GONE = "has been deleted or renamed since the export";

/** It throws an `ImportError` for a file with faults or conflicts. */
export async function planImport(
  sql: Queryable,
  table: Table<Column>,
  options: PlanOptions,
): Promise<ImportPlan> {
  const problems = [...table.problems];
  const matched = await matchRows(sql, table.rows, options.overwrite, problems);
  // An export of which nothing is left can only be meant to bring it back.
  const restores = !matched.some(({ stamp, stored }) => stamp && stored);
  const planned: PlannedRow[] = [];
  const stale: ImportWarning[] = [];
  let skipped = 0;
  const checkTiming = await readTimingCheck(sql);
  const checking = (done: number): void => options.onProgress?.("Checking rows", done, matched.length);
  for (const step of inSteps(matched, checking)) {
    // Read at each step, which keeps the transaction from looking idle and lets other requests in.
    const context = {
      ...options,
      checkTiming,
      allowEnv: await readAllowEnv(sql),
      bounds: await readBounds(sql),
    };
    for (const { row, cells, stored, stamp } of step) {
      const warn = (message: string): number =>
        stale.push({ row, name: cells.name ?? "", kind: "stale", message });
      if (stamp && !stored && !restores) {
        const message = `${GONE}. Remove the row, or empty its exportStamp to create it again`;
        if (editedColumns(cells, stamp).length > 0)
          problems.push({ row, column: "name", message, conflict: true });
        warn(`${GONE}, so it is skipped. To create it again, empty its exportStamp.`);
        skipped++;
        continue;
      }
      if (stamp && !stored) warn(`${GONE}, and is created again.`);
      const outcome = planRow({ row, cells }, stored, stamp, context);
      problems.push(...outcome.problems);
      if (!outcome.planned) continue;
      planned.push(outcome.planned);
      const { kept } = outcome.planned;
      if (kept.length > 0) warn(`keeps what has been changed since the export: ${kept.join(", ")}.`);
    }
    if (problems.length > MAX_PROBLEMS) break;
  }
  const altered = planned.filter(({ stored, fields }) => !stored || fields.length > 0);
  for (const [{ row }, { field, message }] of await analystFaults(sql, altered))
    problems.push({
      row,
      column: field === "destination.secret.env" ? "secretEnv" : field.replace(".task", ""),
      message,
    });
  if (problems.length > 0) throw new ImportError(problems);

  const exportedAs = new Map(
    matched.flatMap(({ row, otherName }) => (otherName === undefined ? [] : [[row, otherName]])),
  );
  const duplicates = await warnOfDuplicates(sql, planned, exportedAs);
  const changes = [
    ...planned.filter(({ fields }) => fields.length > 0),
    ...planned.filter(({ stored }) => !stored),
  ];
  return {
    changes,
    unchanged: planned.length - changes.length,
    skipped,
    warnings: [...duplicates, ...stale],
  };
}
