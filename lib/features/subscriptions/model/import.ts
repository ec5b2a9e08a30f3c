import * as z from "zod";
import { booleanParam, oneOf } from "../../../model/api/common";
import { formatCount } from "../../../model/text/words";
import { strictObject } from "../../../model/validate";
import { steeredSchema, subscriptionFilterSchema } from "./subscriptions";

export const EXPORT_FORMATS = ["csv", "xlsx"] as const;

/** GET /subscriptions/export */
export const exportQuerySchema = strictObject({
  ...subscriptionFilterSchema.shape,
  /** Of the file. */
  format: oneOf(EXPORT_FORMATS).default("csv"),
});
export type ExportQuery = z.output<typeof exportQuerySchema>;

/** POST /subscriptions/import */
export const importQuerySchema = strictObject({
  /** Shows what would change, and stores nothing. */
  dryRun: booleanParam.default(false),
  /** A CSV file's encoding if it is not Unicode, such as `windows-1251`. A byte order mark overrides it. */
  encoding: z.string().max(100).optional(),
  /** The sheet of a workbook, where more than one could be meant. */
  sheet: z.string().max(100).optional(),
  /** Takes every cell of an export, even where that undoes a change made since. */
  overwrite: booleanParam.default(false),
  /** The `plan` of a dry run. If the import would now do anything else, it is refused with 409. */
  plan: z.string().max(100).optional(),
});
export type ImportQuery = z.output<typeof importQuerySchema>;

export const importProblemSchema = z.object({
  /** As a spreadsheet numbers it. */
  row: z.number(),
  column: z.string().nullable(),
  message: z.string(),
  /** The cell was edited, and someone has changed the same thing since the export. */
  conflict: z.boolean().optional(),
});
export type ImportProblem = z.infer<typeof importProblemSchema>;

const importWarningSchema = z.object({
  row: z.number(),
  name: z.string(),
  /** A new row is much like a stored one, or an export's row is out of date. */
  kind: z.enum(["duplicate", "stale"]),
  message: z.string(),
});
export type ImportWarning = z.infer<typeof importWarningSchema>;

const changeSchema = z.object({ column: z.string(), from: z.string(), to: z.string() });
export type FieldChange = z.infer<typeof changeSchema>;

export const importResultSchema = z.object({
  created: z.number(),
  /** Rows whose name existed: the changed and the unchanged. */
  updated: z.number(),
  changed: z.number(),
  unchanged: z.number(),
  /** Rows of an export whose subscription has since been deleted or renamed. */
  skipped: z.number(),
  ignoredColumns: z.array(z.string()),
  /** Of a workbook, the sheet that was read. */
  sheet: z.string().optional(),
  /** The first changes, updates before new rows. A new row has no `fields`. Long values show where they differ. */
  changes: z.array(z.object({ row: z.number(), name: z.string(), fields: z.array(changeSchema).nullable() })),
  /** The first of each kind. */
  warnings: z.array(importWarningSchema),
  warningCount: z.number(),
  /** Stands for all that this import does. */
  plan: z.string(),
  /** All 0 in a dry run. */
  ...steeredSchema.shape,
});
export type ImportResult = z.infer<typeof importResultSchema>;

/** "2 new, 1 changed and 40 unchanged": the words of the preview, the receipt and the audit row. */
export function describeCounts({ created, changed, unchanged, skipped }: ImportResult): string {
  const counts = Object.entries({ new: created, changed, unchanged, ...(skipped > 0 && { skipped }) }).map(
    ([word, count]) => `${formatCount(count)} ${word}`,
  );
  return `${counts.slice(0, -1).join(", ")} and ${counts.at(-1)}`;
}
