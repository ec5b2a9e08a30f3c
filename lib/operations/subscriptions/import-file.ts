import type { Sql } from "../../../db/connection";
import type { ImportResult } from "../../model/api/subscriptions";
import { importSubscriptions, type ImportOptions } from "../../subscriptions/csv/import-subscriptions";
import { writeAudit } from "../audit/write-audit";
import { readRedactor } from "../redaction/read-redactor";
import { restoreWith } from "../redaction/restore";
import { auditedCell } from "./audited-settings";
import { readTaskCheck } from "./task-check";

export const IMPORT_ACTION = "subscription.import";

/** Of the rows that an import reports, which are its first hundred changes. */
function auditedCells(changes: ImportResult["changes"], side: "from" | "to"): Record<string, string> {
  return Object.fromEntries(
    changes.flatMap(({ name, fields }) => {
      if (!fields) return side === "to" ? [[name, "created"]] : [];
      return fields.map((field) => [
        `${name}: ${field.column}`,
        auditedCell(field.column, field[side], side === "to"),
      ]);
    }),
  );
}

/** An import through the API: tasks must be known, and the audit log hears of it. */
export async function importFile(
  sql: Sql,
  file: Buffer,
  { actor, dryRun, onProgress }: Pick<ImportOptions, "actor" | "dryRun" | "onProgress">,
): Promise<ImportResult> {
  const redactor = await readRedactor(sql);
  return importSubscriptions(sql, file, {
    actor,
    dryRun,
    onProgress,
    checkTask: await readTaskCheck(sql),
    mergeParams: (given, stored) => restoreWith(redactor, given, stored, "params"),
    onStored: (tx, { created, updated, unchanged, changes }) =>
      writeAudit(tx, {
        actor,
        action: IMPORT_ACTION,
        detail: { created, updated, unchanged },
        before: auditedCells(changes, "from"),
        after: auditedCells(changes, "to"),
      }),
  });
}
