import { transaction, type Queryable } from "../../../db/connection";
import { readAllowEnv } from "../../destinations/signing-secret";
import type { ImportProblem, ImportResult } from "../../model/api/subscriptions";
import { messageOf, SignalboxError } from "../../model/errors";
import { nameSchema } from "../../model/validate";
import { applyPatch, newSecretFault } from "../save-subscription";
import {
  changedSettings,
  readStored,
  takeWritersTurn,
  writeSubscriptions,
  type Change,
} from "../stored-subscription";
import { COLUMNS, EXPORTED_COLUMNS, fromCells, toCells, type Column } from "./columns";
import { readTable, type TableRow } from "./read-table";

// Small enough that the work between two statements stays far below the idle limit of a transaction.
const ROWS_PER_STEP = 1000;
const CHANGES_SHOWN = 100;
const PROBLEMS_IN_MESSAGE = 100;
const MAX_PROBLEMS = 100_000;

export interface ImportOptions {
  actor: string;
  /** Says what is wrong with a task that a row names, if anything. */
  checkTask?: (task: string) => string | undefined;
  /** Gives the params to store, as JSON text, for those of a row. It throws if there are none. */
  mergeParams?: (given: string, stored: string | undefined) => string;
  dryRun?: boolean;
  onProgress?(doing: string, done: number, total: number): void;
  /** Runs last in the import's transaction. */
  onStored?(tx: Queryable, result: ImportResult): Promise<void>;
}

export function describeProblem({ row, column, message }: ImportProblem): string {
  return `row ${row}${column ? `, column ${column}` : ""}: ${message}`;
}

/** A file's faults. The message lists the first of them, and `problems` all. */
export class ImportError extends SignalboxError {
  readonly problems: ImportProblem[];

  constructor(problems: ImportProblem[]) {
    problems.sort((a, b) => a.row - b.row);
    const lines = problems.slice(0, PROBLEMS_IN_MESSAGE).map(describeProblem);
    if (problems.length > lines.length) lines.push(`and ${problems.length - lines.length} more`);
    super("invalid", `The file has faults, so nothing was imported.\n${lines.join("\n")}`);
    this.problems = problems.slice(0, MAX_PROBLEMS);
  }
}

type RowChange = Change & { row: number };

function* inSteps<Item>(items: readonly Item[], onStep: (done: number) => void): Generator<Item[]> {
  for (let start = 0; start < items.length; start += ROWS_PER_STEP) {
    if (start > 0) onStep(start);
    yield items.slice(start, start + ROWS_PER_STEP);
  }
}

/** A name pasted from a web page has no-break spaces. It must not make a second subscription that looks the same. */
function withPlainSpaces(name: string): string {
  return name.replace(/\p{Space_Separator}+/gu, " ");
}

async function planChanges(
  sql: Queryable,
  rows: TableRow<Column>[],
  problems: ImportProblem[],
  { checkTask, mergeParams, onProgress }: ImportOptions,
): Promise<RowChange[]> {
  const changes: RowChange[] = [];
  const allowEnv = await readAllowEnv(sql);
  const firstRowOf = new Map<string, number>();
  for (const step of inSteps(rows, (done) => onProgress?.("Checking rows", done, rows.length))) {
    const named = step.flatMap(({ cells }) => nameSchema.safeParse(cells.name).data ?? []);
    const names = [...new Set([...named, ...named.map(withPlainSpaces)])];
    const existing = new Map((await readStored(sql, { names })).map((each) => [each.name, each]));
    for (const { row, cells } of step) {
      const { name: typed = "", task } = cells;
      const stored = existing.get(typed) ?? existing.get(withPlainSpaces(typed));
      const name = stored?.name ?? typed;
      const { patch, faults } = fromCells(stored ? { ...cells, name } : cells, stored);
      if (name && firstRowOf.has(name))
        faults.set("name", `"${name.slice(0, 200)}" is also on row ${firstRowOf.get(name)}`);
      else firstRowOf.set(name, row);
      const unknownTask = task && task !== stored?.task && !faults.has("task") && checkTask?.(task);
      if (unknownTask) faults.set("task", unknownTask);
      const settings = patch && applyPatch(stored, patch);
      const badSecret = settings && newSecretFault({ stored, settings }, allowEnv);
      if (badSecret) faults.set(settings.secretEnv ? "secretEnv" : "secret", badSecret);
      try {
        if (settings && mergeParams && cells.params)
          settings.params = mergeParams(settings.params, stored?.params);
      } catch (error) {
        faults.set("params", messageOf(error));
      }
      for (const [column, message] of faults) problems.push({ row, column, message });
      if (settings) changes.push({ row, stored, settings });
    }
    if (problems.length > MAX_PROBLEMS) break;
  }
  if (problems.length > 0) throw new ImportError(problems);
  return changes;
}

function describeChange({ row, stored, settings }: RowChange): ImportResult["changes"][number] {
  if (!stored) return { row, name: settings.name, fields: null };
  const [before, after] = [toCells(stored), toCells(settings)];
  const cut = (text: string): string => (text.length > 200 ? `${text.slice(0, 200)}…` : text);
  const fields = EXPORTED_COLUMNS.filter((column) => before[column] !== after[column]).map((column) => ({
    column: column as string,
    from: cut(before[column]),
    to: cut(after[column]),
  }));
  if (stored.secret !== settings.secret) {
    fields.push({
      column: "secret",
      from: stored.secret ? "(hidden)" : "",
      to: settings.secret ? "(new)" : "",
    });
  }
  return { row, name: settings.name, fields };
}

function summarise(changes: RowChange[], ignoredColumns: string[]): ImportResult {
  const created = changes.filter(({ stored }) => !stored);
  const altered = changes.filter((change) => change.stored && changedSettings(change).length > 0);
  const updated = changes.length - created.length;
  return {
    created: created.length,
    updated,
    unchanged: updated - altered.length,
    ignoredColumns,
    changes: [...altered, ...created].slice(0, CHANGES_SHOWN).map(describeChange),
  };
}

/** Creates and updates subscriptions by name, all or none. */
export async function importSubscriptions(
  sql: Queryable,
  file: Buffer,
  options: ImportOptions,
): Promise<ImportResult> {
  const { rows, problems, ignoredColumns } = await readTable(file, COLUMNS);
  if (options.dryRun) return summarise(await planChanges(sql, rows, problems, options), ignoredColumns);

  return transaction(sql, async (tx) => {
    await takeWritersTurn(tx);
    const changes = await planChanges(tx, rows, problems, options);
    const storing = (done: number): void => options.onProgress?.("Storing rows", done, changes.length);
    for (const step of inSteps(changes, storing)) await writeSubscriptions(tx, step, options);
    const result = summarise(changes, ignoredColumns);
    await options.onStored?.(tx, result);
    return result;
  });
}
