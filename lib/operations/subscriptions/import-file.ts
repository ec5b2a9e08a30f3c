import type { Sql } from "../../../db/connection";
import type { ImportResult } from "../../model/api/subscriptions";
import { importSubscriptions } from "../../subscriptions/csv/import-subscriptions";
import { writeAudit } from "../audit/write-audit";
import { readTaskCheck } from "./task-check";

export const IMPORT_ACTION = "subscription.import";

/** An import as the console and the command line do it: tasks must be known, and the audit log hears of it. */
export async function importFile(
  sql: Sql,
  file: Buffer,
  { actor, dryRun }: { actor: string; dryRun?: boolean },
): Promise<ImportResult> {
  return importSubscriptions(sql, file, {
    actor,
    dryRun,
    checkTask: await readTaskCheck(sql),
    onStored: (tx, { created, updated, unchanged }) =>
      writeAudit(tx, { actor, action: IMPORT_ACTION, detail: { created, updated, unchanged } }),
  });
}
