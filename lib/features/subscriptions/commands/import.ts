import { createReadStream } from "node:fs";
import * as z from "zod";
import type { Work } from "../../../cli/toolkit/command";
import { say } from "../../../cli/toolkit/output";
import { printJsonText } from "../../../cli/toolkit/print";
import { messageOf, SignalboxError } from "../../../model/errors";
import { LIMITS } from "../../../model/limits";
import { counted } from "../../../model/text/words";
import { printable } from "../../../runtime/printable";
import { readBytes } from "../../../server/http/read-input";
import { describeProblem } from "../csv/import-error";
import { describeCounts, importProblemSchema, type ImportQuery, type ImportResult } from "../model/import";
import { tellSteered } from "../model/receipts";
import type { routes } from "../routes";

async function readInput(file: string): Promise<Blob> {
  try {
    return new Blob([
      await readBytes(file === "-" ? process.stdin : createReadStream(file), LIMITS.requestBytes, "it"),
    ]);
  } catch (error) {
    throw new SignalboxError("invalid", `Cannot import ${file}: ${messageOf(error).replace(/\.$/, "")}`);
  }
}

function describeImport(result: ImportResult, dryRun = false): string[] {
  const { ignoredColumns, changes, warnings, warningCount, plan, sheet } = result;
  const details = changes.map(({ row, name, fields }) => {
    const what = fields?.map(({ column, from, to }) => `${column} "${from}" -> "${to}"`).join(", ") ?? "new";
    return `row ${row}, ${name}: ${what}`;
  });
  const unlisted = result.created + result.changed - changes.length;
  const unwarned = warningCount - warnings.length;
  return [
    ...(dryRun ? details : []),
    ...(dryRun && unlisted > 0 ? [`and ${counted(unlisted, "more change")}`] : []),
    ...warnings.map(({ row, name, message }) => `Warning: row ${row}, "${name}" ${message}`),
    ...(unwarned > 0 ? [`and ${counted(unwarned, "more warning")}`] : []),
    ...(sheet === undefined ? [] : [`Read the sheet "${sheet}".`]),
    ...(ignoredColumns.length ? [`Ignored columns: ${ignoredColumns.join(", ")}`] : []),
    ...(dryRun && changes.length > 0
      ? [`To import just this, put --plan ${plan} in place of --dry-run.`]
      : []),
    `${dryRun ? "Nothing was stored. The file has" : "Imported"} ${describeCounts(result)}.`,
    ...[tellSteered(result)].filter(Boolean),
  ];
}

const refusalSchema = z.object({
  error: z.object({
    code: z.string(),
    message: z.string(),
    needs: z.string().optional(),
    problems: z.array(importProblemSchema).optional(),
  }),
});

export async function prepareImport(file: string, flags: Partial<ImportQuery>): Promise<Work<typeof routes>> {
  const { dryRun, encoding, overwrite, plan, sheet } = flags;
  const input = { query: { dryRun, encoding, overwrite, plan, sheet }, body: await readInput(file) };
  return async ({ send, json, progress, printReply }) => {
    const response = await send("POST /subscriptions/import", input);
    const reply = await response.json();
    progress.clear();
    if (response.ok) return printReply(reply, () => describeImport(reply, dryRun));
    const { code, message, needs, problems } = refusalSchema.parse(reply).error;
    if (!problems) throw new SignalboxError("invalid", `${message} The option for it is --${needs}.`);
    if (json) printJsonText(JSON.stringify(reply));
    else for (const problem of problems) say(printable(describeProblem(problem)));
    if (code !== "conflict")
      throw new SignalboxError("invalid", `${file} has faults, so nothing was imported.`);
    throw new SignalboxError(
      code,
      `${file} conflicts with changes made since its export, so nothing was imported. To undo those changes, add --overwrite.`,
    );
  };
}
