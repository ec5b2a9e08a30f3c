import { createHash } from "node:crypto";
import type { Queryable } from "../../../../db/connection";
import { confirmedRows, writePlan, type Intent } from "../../../server/plans/plan";
import type { FieldChange, ImportQuery, ImportResult } from "../model/import";
import { NONE_STEERED, type Steered } from "../model/subscriptions";
import { asWriter, writeSubscriptions } from "../saving/stored-subscription";
import { COLUMNS, type Column } from "./columns";
import { excerpts } from "./excerpt";
import { inSteps } from "./in-steps";
import { planImport, type ImportPlan, type PlanOptions } from "./plan-import";
import type { PlannedRow, TaskChecks } from "./plan-row";
import { readTable } from "./read-table";
import type { Table } from "./table";

const SHOWN = 100;

export interface ImportOptions extends PlanOptions, Partial<ImportQuery> {
  actor: string;
  /** Called under the import's lock, so that no report can be deleted or changed between its check and the write. */
  readChecks?(sql: Queryable): Promise<TaskChecks>;
  /** Runs last in the import's transaction. It gets the changes that the result lists, whole. */
  onStored?(tx: Queryable, result: ImportResult, changes: PlannedRow[]): Promise<void>;
}

function shortened({ column, from, to }: FieldChange): FieldChange {
  const [shortFrom, shortTo] = excerpts(from, to);
  return { column, from: shortFrom, to: shortTo };
}

function planContents(file: Buffer, { changes }: ImportPlan): Intent {
  return [
    createHash("sha256").update(file).digest("hex"),
    changes.map(({ row, stored, settings, fields }) => [row, stored?.id, settings.name, fields]),
  ];
}

function summarise(file: Buffer, plan: ImportPlan, { ignoredColumns, sheet }: Table<Column>): ImportResult {
  const { changes, unchanged, skipped, warnings } = plan;
  const changed = changes.filter(({ stored }) => stored).length;
  return {
    created: changes.length - changed,
    updated: changed + unchanged,
    changed,
    unchanged,
    skipped,
    ignoredColumns,
    ...(sheet !== undefined && { sheet }),
    changes: changes.slice(0, SHOWN).map(({ row, stored, settings, fields }) => ({
      row,
      name: settings.name,
      fields: stored ? fields.map(shortened) : null,
    })),
    warnings: ["duplicate", "stale"].flatMap((each) =>
      warnings.filter(({ kind }) => kind === each).slice(0, SHOWN),
    ),
    warningCount: warnings.length,
    plan: writePlan([planContents(file, plan), {}]),
    ...NONE_STEERED,
  };
}

/** Creates and updates subscriptions by name, all or none. */
export async function importSubscriptions(
  sql: Queryable,
  file: Buffer,
  options: ImportOptions,
): Promise<ImportResult> {
  const table = await readTable(file, COLUMNS, options.encoding, options.sheet);
  const planOn = async (db: Queryable): Promise<ImportPlan> =>
    planImport(db, table, { ...options, ...(await options.readChecks?.(db)) });
  if (options.dryRun) return summarise(file, await planOn(sql), table);

  return asWriter(sql, async (tx) => {
    const plan = await planOn(tx);
    confirmedRows(options.plan, planContents(file, plan), []);
    const result = summarise(file, plan, table);
    const { changes } = plan;
    const storing = (done: number): void => options.onProgress?.("Storing rows", done, changes.length);
    for (const step of inSteps(changes, storing)) {
      const steered = await writeSubscriptions(tx, step, options);
      for (const key of Object.keys(steered) as (keyof Steered)[]) result[key] += steered[key];
    }
    await options.onStored?.(tx, result, changes.slice(0, SHOWN));
    return result;
  });
}
