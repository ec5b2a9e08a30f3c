import type { Sql } from "../../../../db/connection";
import { pick } from "../../../model/pick";
import { writeAudit, type AuditNote } from "../../../server/audit/write-audit";
import { readRedactor } from "../../../server/redaction/read-redactor";
import { excerpts } from "../csv/excerpt";
import { importSubscriptions, type ImportOptions } from "../csv/import-subscriptions";
import type { PlannedRow } from "../csv/plan-row";
import type { ImportQuery, ImportResult } from "../model/import";
import { tellImport } from "../model/receipts";
import { auditedCell } from "./audited-settings";
import { readTaskChecks } from "./task-check";

export const IMPORT_ACTION = "subscription.import";

/** Of the rows that an import lists, which are its first hundred changes. */
function auditedCells(changes: PlannedRow[]): AuditNote {
  const [before, after] = [new Map<string, string>(), new Map<string, string>()];
  for (const { stored, settings, fields } of changes) {
    if (!stored) after.set(settings.name, "created");
    for (const { column, from, to } of fields) {
      // Masked first: the middle of a URL no longer looks like one.
      const [old, now] = excerpts(auditedCell(column, from, false), auditedCell(column, to, true));
      before.set(`${settings.name}: ${column}`, old);
      after.set(`${settings.name}: ${column}`, now);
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
  const { actor, overwrite } = options;
  return importSubscriptions(sql, file, {
    ...options,
    readChecks: readTaskChecks,
    redactor: await readRedactor(sql),
    onStored(tx, result, changes) {
      const counts = pick(result, ["created", "updated", "changed", "unchanged", "skipped"]);
      const detail = { message: tellImport(result), ...counts, ...(overwrite && { overwrite }) };
      return writeAudit(tx, { actor, action: IMPORT_ACTION, detail, ...auditedCells(changes) });
    },
  });
}
