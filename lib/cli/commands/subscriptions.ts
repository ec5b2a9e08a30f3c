import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import {
  subscriptionListQuerySchema,
  subscriptionFilterSchema,
  type ImportResult,
  type Subscription,
} from "../../model/api/subscriptions";
import { destinationTarget } from "../../model/destination";
import { messageOf, SignalboxError } from "../../model/errors";
import { LIMITS } from "../../model/limits";
import { validate } from "../../model/validate";
import { importFile } from "../../operations/subscriptions/import-file";
import {
  countSubscriptions,
  exportSubscriptions,
  listSubscriptions,
} from "../../operations/subscriptions/list-subscriptions";
import { describeProblem, ImportError } from "../../subscriptions/csv/import-subscriptions";
import type { DatabaseFlags } from "../flags";
import { print, printable, printJson, table } from "../print";
import { say } from "../report";
import { ACTOR, withDatabase } from "../with-database";

type Flags = DatabaseFlags & { json?: boolean; search?: string; task?: string };

function tableOf(items: readonly Subscription[]): string[] {
  return table([
    ["NAME", "CRON", "ZONE", "NEXT RUN", "LAST", "TASK", "TO"],
    ...items.map(({ name, cron, timezone, nextRunAt, paused, recent, task, destination }) => [
      name,
      cron,
      timezone,
      nextRunAt ?? (paused ? "paused" : "stopped"),
      recent.at(-1)?.state ?? "-",
      task,
      destination ? destinationTarget(destination) : "-",
    ]),
  ]);
}

export function listCommand(flags: Flags & { limit: string; cursor?: string }): Promise<void> {
  const query = validate(subscriptionListQuerySchema, {
    q: flags.search,
    task: flags.task,
    limit: flags.limit,
    cursor: flags.cursor,
  });
  return withDatabase(flags, async (sql) => {
    const page = await listSubscriptions(sql, query);
    if (flags.json) return printJson(page);
    print(tableOf(page.items));
    if (!page.nextCursor) return;
    const { total } = await countSubscriptions(sql, query);
    say(`${page.items.length} of ${total} shown. For the next page, add --cursor ${page.nextCursor}`);
  });
}

export function exportCommand(file: string | undefined, flags: Flags): Promise<void> {
  const filter = validate(subscriptionFilterSchema, { q: flags.search, task: flags.task });
  return withDatabase(flags, async (sql) => {
    // Read whole first, so that a fault leaves no half of a file.
    const pages: string[] = [];
    for await (const page of exportSubscriptions(sql, filter)) pages.push(page);
    if (file && file !== "-") await writeFile(file, pages);
    else process.stdout.write(pages.join(""));
  });
}

async function readInput(file: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
      chunks.push(chunk as Buffer);
      size += (chunk as Buffer).length;
      if (size > LIMITS.requestBytes)
        throw new Error(`it is larger than the limit of ${LIMITS.requestBytes / 2 ** 20} MiB`);
    }
  } catch (error) {
    throw new SignalboxError("invalid", `Cannot import ${file}: ${messageOf(error)}`);
  }
  return Buffer.concat(chunks);
}

function describeImport(
  { created, updated, unchanged, ignoredColumns, changes }: ImportResult,
  dryRun = false,
): string[] {
  const details = changes.map(({ row, name, fields }) => {
    const what = fields?.map(({ column, from, to }) => `${column} "${from}" -> "${to}"`).join(", ") ?? "new";
    return `row ${row}, ${name}: ${what}`;
  });
  return [
    ...(dryRun ? details : []),
    ...(ignoredColumns.length ? [`Ignored columns: ${ignoredColumns.join(", ")}`] : []),
    `${dryRun ? "Nothing was stored. The file has " : "Imported "}${created} new, ${updated - unchanged} changed and ${unchanged} unchanged.`,
  ];
}

export async function importCommand(file: string, flags: Flags & { dryRun?: boolean }): Promise<void> {
  const bytes = await readInput(file);
  return withDatabase(flags, async (sql) => {
    try {
      const result = await importFile(sql, bytes, { actor: ACTOR, dryRun: flags.dryRun });
      if (flags.json) printJson(result);
      else print(describeImport(result, flags.dryRun));
    } catch (error) {
      if (!(error instanceof ImportError)) throw error;
      const { code, message, problems } = error;
      if (flags.json) printJson({ error: { code, message, problems } });
      else for (const problem of problems) say(printable(describeProblem(problem)));
      throw new SignalboxError("invalid", `${file} has faults, so nothing was imported.`);
    }
  });
}
