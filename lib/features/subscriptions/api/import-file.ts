import type { Sql } from "../../../../db/connection";
import { writeAudit, type AuditNote } from "../../../server/audit/write-audit";
import { readRedactor } from "../../../server/redaction/read-redactor";
import { restoreWith } from "../../../server/redaction/restore";
import {
  importSubscriptions,
  shortened,
  type ImportOptions,
} from "../csv/import-subscriptions";
import type { PlannedRow } from "../csv/plan-row";
import type { ImportQuery, ImportResult } from "../model/import";
import { tellImport } from "../model/receipts";
import { auditedCell } from "./audited-settings";
import { readParamsCheck, readTaskCheck } from "./task-check";

export const IMPORT_ACTION = "subscription.import";

/** Of the rows that an import reports, which are its first hundred changes. */
function auditedCells(changes: PlannedRow[]): AuditNote {
  const [before, after] = [new Map<string, string>(), new Map<string, string>()];
  for (const { stored, settings, fields } of changes) {
    if (!stored) after.set(settings.name, "created");
    for (const { column, from, to } of fields) {
      // Masked first: the middle of a URL no longer looks like one.
      const shown = shortened({
        column,
        from: auditedCell(column, from, false),
        to: auditedCell(column, to, true),
      });
      before.set(`${settings.name}: ${column}`, shown.from);
      after.set(`${settings.name}: ${column}`, shown.to);
    }
  }
  return { before: Object.fromEntries(before), after: Object.fromEntries(after) };
}

/** An import through the API: tasks must be known and take their params, and the audit log hears of it. */
export async function importFile(
  sql: Sql,
  file: Buffer,
  options: ImportQuery & Pick<ImportOptions, "actor" | "onProgress">,
): Promise<ImportResult> {
  const redactor = await readRedactor(sql);
  return importSubscriptions(sql, file, {
    ...options,
    checkTask: await readTaskCheck(sql),
    checkParams: await readParamsCheck(sql),
    mergeParams: (given, stored) => restoreWith(redactor, given, stored, "params"),
    redactParams: (params) => redactor.data(params),
    onStored(tx, result, changes) {
      const { created, updated, changed, unchanged, skipped } = result;
      const message = tellImport(result);
      return writeAudit(tx, {
        actor: options.actor,
        action: IMPORT_ACTION,
        detail: {
          message,
          created,
          updated,
          changed,
          unchanged,
          skipped,
          ...(options.overwrite && { overwrite: true }),
        },
        ...auditedCells(changes),
      });
    },
  });
}
