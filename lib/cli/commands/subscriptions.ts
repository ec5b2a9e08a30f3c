import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { destinationTarget } from "../../destinations/model";
import { describeProblem } from "../../features/subscriptions";
import {
  describeCounts,
  type ImportProblem,
  type ImportQuery,
  type ImportResult,
} from "../../features/subscriptions/model/import";
import { tellSteered } from "../../features/subscriptions/model/receipts";
import type { Subscription, SubscriptionCounts } from "../../features/subscriptions/model/subscriptions";
import type { Page } from "../../model/api/common";
import { messageOf, SignalboxError, type ErrorCode } from "../../model/errors";
import { LIMITS } from "../../model/limits";
import { counted } from "../../model/words";
import { printable, printableLines } from "../../runtime/printable";
import { withApi, type ApiFlags, type PageFlags } from "../local-api";
import { printJson, printReply, table } from "../print";
import { say } from "../report";

type Filters = { search?: string; task?: string };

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

export function listCommand(flags: PageFlags & Filters): Promise<void> {
  const { search: q, task, limit, cursor } = flags;
  return withApi(flags, async (api) => {
    const page = await api.call<Page<Subscription>>("GET /subscriptions", {
      query: { q, task, limit, cursor },
    });
    printReply(flags, page, ({ items }) => tableOf(items));
    if (flags.json || !page.nextCursor) return;
    const { total } = await api.call<SubscriptionCounts>("GET /subscriptions/counts", { query: { q, task } });
    say(`${page.items.length} of ${total} shown. For the next page, add --cursor ${page.nextCursor}`);
  });
}

export function exportCommand(file: string | undefined, flags: ApiFlags & Filters): Promise<void> {
  const query = { q: flags.search, task: flags.task };
  return withApi(flags, async (api) => {
    // Read whole first, so that a fault leaves no half of a file.
    const csv = Buffer.from(await (await api.send("GET /subscriptions/export", { query })).arrayBuffer());
    if (file && file !== "-") await writeFile(file, csv);
    else process.stdout.write(process.stdout.isTTY ? printableLines(csv.toString()) : csv);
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

function describeImport(result: ImportResult, dryRun = false): string[] {
  const { ignoredColumns, changes, warnings, warningCount, plan } = result;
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
    ...(ignoredColumns.length ? [`Ignored columns: ${ignoredColumns.join(", ")}`] : []),
    ...(dryRun && changes.length > 0
      ? [`To import just this, put --plan ${plan} in place of --dry-run.`]
      : []),
    `${dryRun ? "Nothing was stored. The file has" : "Imported"} ${describeCounts(result)}.`,
    ...[tellSteered(result)].filter(Boolean),
  ];
}

interface Refusal {
  error: { code: ErrorCode; message: string; problems?: ImportProblem[] };
}

export async function importCommand(file: string, flags: ApiFlags & Partial<ImportQuery>): Promise<void> {
  const { dryRun, encoding, overwrite, plan } = flags;
  const input = { query: { dryRun, encoding, overwrite, plan }, body: await readInput(file) };
  return withApi(flags, async (api) => {
    const reply = await api.call<ImportResult | Refusal>("POST /subscriptions/import", input);
    api.progress.clear();
    if (!("error" in reply)) return printReply(flags, reply, () => describeImport(reply, dryRun));
    const { code, message, problems } = reply.error;
    if (!problems) throw new SignalboxError(code, `${message} The option for it is --encoding.`);
    if (flags.json) printJson(reply);
    else for (const problem of problems) say(printable(describeProblem(problem)));
    throw new SignalboxError(
      code,
      code === "conflict"
        ? `${file} conflicts with changes made since its export, so nothing was imported. To undo those changes, add --overwrite.`
        : `${file} has faults, so nothing was imported.`,
    );
  });
}
